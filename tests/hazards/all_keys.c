/* Takes every thread-specific key that is left, before its first thread starts. Its threads fill
 * them all: each value must stay as set, and reach its destructor once. */
#include "hazard.h"
#include <limits.h>
#include <stdatomic.h>

enum { THREADS = 12, LEFT_TO_LIBRARIES = 8 };
static pthread_key_t keys[PTHREAD_KEYS_MAX];
static int n_keys;
static atomic_int destroyed;

static void destroy(void *value)
{
    MUST((uintptr_t)value - (uintptr_t)keys < sizeof keys);
    spin(5000);
    destroyed++;
}

static void *fill_keys(void *unused)
{
    for (int i = 0; i < n_keys; i++)
        MUST(pthread_getspecific(keys[i]) == NULL && pthread_setspecific(keys[i], &keys[i]) == 0);
    compute(0.02);
    for (int i = 0; i < n_keys; i++)
        MUST(pthread_getspecific(keys[i]) == &keys[i]);
    return unused;
}

int main(void)
{
    while (n_keys < COUNT(keys) && pthread_key_create(&keys[n_keys], destroy) == 0)
        n_keys++;
    CHECK(n_keys >= COUNT(keys) - LEFT_TO_LIBRARIES, "only %d keys were free", n_keys);
    for (int i = 0; i < THREADS; i++)
        join(start(fill_keys, NULL));
    MUST(destroyed == THREADS * n_keys);
    return pass();
}
