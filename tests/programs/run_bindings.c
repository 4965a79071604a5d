/* run_bindings.c: prints each of two functions that is wick's: as linked, and as looked up. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void show(const char *name, void *linked)
{
    void *const functions[] = {linked, dlsym(RTLD_DEFAULT, name)};
    Dl_info place;
    for (size_t i = 0; i < 2; i++)
        if (!dladdr(functions[i], &place) || strstr(place.dli_fname, "libwick"))
            puts(name);
}

int main(void)
{
    show("malloc", (void *)malloc);
    show("pthread_mutex_lock", (void *)pthread_mutex_lock);
    return 0;
}
