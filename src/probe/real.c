#include "probe/real.h"

#include "probe/arch.h"
#include "probe/loading.h"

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

static int first_lock(pthread_mutex_t *mutex)
{
    real_resolve();
    return real_functions.pthread_mutex_lock(mutex);
}

static int first_unlock(pthread_mutex_t *mutex)
{
    real_resolve();
    return real_functions.pthread_mutex_unlock(mutex);
}

struct real_functions real_functions = {.malloc = first_malloc,
                                        .free = first_free,
                                        .pthread_mutex_lock = first_lock,
                                        .pthread_mutex_unlock = first_unlock};

/* Before glibc 2.36, dlsym gives a function's oldest version. dlvsym alone would pass over another
 * library's hook. */
static void *newest(const char *name, const void *oldest)
{
    void *const found = dlsym(RTLD_NEXT, name);
    return found == oldest ? dlvsym(RTLD_NEXT, name, ARCH_COND_VERSION) : found;
}

#define RESOLVE(name, ...) real_functions.name = dlsym(RTLD_NEXT, #name);
#define RESOLVE_IN_LIBC(name, ...) real_functions.name = loading_libc_function(#name);

/* Only once, since libc's symbols are then rebound to the hooks (loading.h). */
static void resolve_behind_libc(void)
{
    if (real_functions.cond_wait)
        return;
    REAL_FUNCTIONS(RESOLVE_IN_LIBC, RESOLVE_IN_LIBC)
    real_functions.first_cond_timedwait = real_functions.cond_timedwait =
        loading_libc_function("pthread_cond_timedwait");
    real_functions.first_cond_wait = real_functions.cond_wait =
        loading_libc_function("pthread_cond_wait");
}

void real_resolve(void)
{
    if (!loading_is_in_front()) {
        resolve_behind_libc();
        return;
    }
    REAL_FUNCTIONS(RESOLVE, RESOLVE)
#ifdef ARCH_FIRST_COND_VERSION
    real_functions.first_cond_wait =
        dlvsym(RTLD_NEXT, "pthread_cond_wait", ARCH_FIRST_COND_VERSION);
    real_functions.first_cond_timedwait =
        dlvsym(RTLD_NEXT, "pthread_cond_timedwait", ARCH_FIRST_COND_VERSION);
#endif
    real_functions.cond_wait = newest("pthread_cond_wait", real_functions.first_cond_wait);
    real_functions.cond_timedwait =
        newest("pthread_cond_timedwait", real_functions.first_cond_timedwait);
}
