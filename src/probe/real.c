#include "probe/real.h"

static void *first_malloc(size_t size)
{
    real_resolve();
    return real_functions.malloc(size);
}

static void first_free(void *block)
{
    real_resolve();
    real_functions.free(block);
}

struct real_functions real_functions = {.malloc = first_malloc, .free = first_free};

#define RESOLVE(name, ...) real_functions.name = dlsym(RTLD_NEXT, #name);

void real_resolve(void)
{
    REAL_FUNCTIONS(RESOLVE, RESOLVE)
}
