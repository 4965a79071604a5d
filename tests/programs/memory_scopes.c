/* memory_scopes deep|namespace LIBRARY: trades blocks with a library that does not look its symbols
 * up in libwick.so. With -DPLUGIN it is that library. */
#include "memory_truth.h"

#include <dlfcn.h>
#include <string.h>

enum { COUNT = 100, SIZE = 4000 };

#ifdef PLUGIN
void *make(void);
void *make(void)
{
    return keep(malloc(SIZE));
}
void release(void *block);
void release(void *block)
{
    free(block);
}
#else
SITE static void *lend(void)
{
    return keep(malloc(SIZE));
}

int main(int argc, char **argv)
{
    MUST(argc == 3);
    const int is_deep = strcmp(argv[1], "deep") == 0;
    /* More namespaces than there can be at once. */
    for (int i = 0; i < 20 && !is_deep; i++)
        MUST(dlclose(dlmopen(LM_ID_NEWLM, argv[2], RTLD_NOW)) == 0);
    void *const library = is_deep ? dlopen(argv[2], RTLD_LAZY | RTLD_DEEPBIND)
                                  : dlmopen(LM_ID_NEWLM, argv[2], RTLD_NOW);
    MUST(library);
    void *(*const make)(void) = dlsym(library, "make");
    void (*const release)(void *) = dlsym(library, "release");
    const int shares_allocator = is_deep && !dlsym(RTLD_DEFAULT, "mallocx");
    for (int i = 0; i < COUNT; i++) {
        make();
        release(make());
        (shares_allocator ? release : free)(lend());
    }
    report_allocated("make", (size_t)2 * COUNT, SIZE);
    report_live("make", COUNT, SIZE);
    report_live("lend", 0, 0);
    return 0;
}
#endif
