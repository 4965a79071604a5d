#include "base/library.h"

#include "base/error.h"

#include <dlfcn.h>
#include <string.h>

int library_load(const char *const *sonames, const char *package,
                 const struct library_function *functions, size_t count, struct wick_error *err)
{
    void *library = NULL;
    for (size_t i = 0; !library && sonames[i]; i++)
        library = dlopen(sonames[i], RTLD_NOW);
    if (!library)
        return wick_fail(err, WICK_ERR_SYSTEM, "cannot load %s; install %s", sonames[0], package);
    for (size_t i = 0; i < count; i++) {
        const void *function = dlsym(library, functions[i].name);
        if (!function)
            return wick_fail(err, WICK_ERR_SYSTEM, "%s has no %s; install a newer %s", sonames[0],
                             functions[i].name, package);
        memcpy(functions[i].pointer, &function, sizeof function);
    }
    return WICK_OK;
}
