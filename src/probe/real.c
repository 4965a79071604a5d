#include "probe/real.h"

#include "probe/arch.h"
#include "probe/loading.h"
#include "probe/lookup.h"

#include <string.h>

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

struct real_functions real_functions = {.pthread_mutex_lock = first_lock,
                                        .pthread_mutex_unlock = first_unlock};

/* One that is known stays, since its symbol may have been rebound to the hook (rebind.h). */
static void resolve(void **slot, const struct link_map *first, const char *name, uint64_t version)
{
    if (!*slot || *slot == first_lock || *slot == first_unlock)
        *slot = lookup_from(first, name, version);
}

#define RESOLVE(name, ...) \
    resolve((void **)&real_functions.name, first, #name, LOOKUP_DEFAULT_VERSION);

void real_resolve(void)
{
    const struct link_map *first = loading_first_behind_hooks();
    REAL_FUNCTIONS(RESOLVE, RESOLVE)
#ifdef ARCH_FIRST_COND_VERSION
    resolve((void **)&real_functions.first_cond_wait, first, "pthread_cond_wait",
            LOOKUP_OLD_VERSION);
    resolve((void **)&real_functions.first_cond_timedwait, first, "pthread_cond_timedwait",
            LOOKUP_OLD_VERSION);
#endif
}

bool real_create_key(pthread_key_t *key, void (*destructor)(void *))
{
    return REAL(pthread_key_create) && real_functions.pthread_key_create(key, destructor) == 0;
}

const char *real_error_text(int error)
{
    return (real_functions.strerrordesc_np ? real_functions.strerrordesc_np(error)
                                           : strerror(error))
               ?: "unknown error";
}
