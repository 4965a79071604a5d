#include "probe/unhook.h"

#include "probe/lookup.h"
#include "probe/probe.h"
#include "probe/real.h"
#include "probe/rebind.h"
#include "probe/stack/modules.h"

#define FOR_LOCKS (RECORDS_WAITS | RECORDS_HOLDS)

// clang-format off
#define BUSY_HOOKS(X) \
    X(malloc, RECORDS_HEAP) X(free, RECORDS_HEAP) X(calloc, RECORDS_HEAP) X(realloc, RECORDS_HEAP) \
    X(aligned_alloc, RECORDS_HEAP) X(posix_memalign, RECORDS_HEAP) X(memalign, RECORDS_HEAP) \
    X(valloc, RECORDS_HEAP) X(pvalloc, RECORDS_HEAP) \
    X(pthread_mutex_lock, FOR_LOCKS) X(pthread_mutex_trylock, FOR_LOCKS) \
    X(pthread_mutex_unlock, FOR_LOCKS) X(pthread_rwlock_rdlock, FOR_LOCKS) \
    X(pthread_rwlock_wrlock, FOR_LOCKS) X(pthread_rwlock_unlock, FOR_LOCKS)
// clang-format on

static uint64_t unhooked; /* A sum of RECORDS_ values. */

void unhook_unwanted(void)
{
#define ROW(name, records) {#name, (void *)real_functions.name, records, NULL},
    struct {
        const char *name;
        void *real;
        uint64_t records;
        void *ours;
    } hooks[] = {BUSY_HOOKS(ROW)};
    struct rebinding rebindings[sizeof hooks / sizeof *hooks];
    size_t count = 0;
    for (size_t i = 0; i < sizeof hooks / sizeof *hooks; i++) {
        if ((probe.settings.records & hooks[i].records) || !hooks[i].real)
            continue;
        /* Here it is the real function that comes to stand for ours. */
        rebindings[count++] = (struct rebinding){hooks[i].name, hooks[i].real, &hooks[i].ours};
        unhooked |= hooks[i].records;
    }
    /* A program that starts recordings itself may yet ask for more. */
    if (count == 0 || lookup_program_imports("wick_start"))
        unhooked = 0;
    else
        rebind(modules_object_at(&probe), rebindings, count, REBIND_PROCESS);
}

void unhook_check(void)
{
    if (probe.settings.records & unhooked)
        probe_count(COUNTER_UNHOOKED, 1);
}
