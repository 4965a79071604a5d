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
static void resolve(void **slot, const struct lookup_tables *tables, const char *name,
                    uint64_t version)
{
    void *const found = !*slot || *slot == first_lock || *slot == first_unlock
                            ? lookup_address(tables, name, version)
                            : NULL;
    if (found)
        *slot = found;
}

#define RESOLVE(name, ...) \
    resolve((void **)&real_functions.name, &tables, #name, LOOKUP_DEFAULT_VERSION);

void real_resolve(void)
{
    for (const struct link_map *object = loading_first_behind_hooks(); object;
         object = object->l_next) {
        const struct lookup_tables tables = lookup_tables_of(object);
        REAL_FUNCTIONS(RESOLVE, RESOLVE)
#ifdef ARCH_FIRST_COND_VERSION
        resolve((void **)&real_functions.first_cond_wait, &tables, "pthread_cond_wait",
                LOOKUP_OLD_VERSION);
        resolve((void **)&real_functions.first_cond_timedwait, &tables, "pthread_cond_timedwait",
                LOOKUP_OLD_VERSION);
#endif
    }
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
