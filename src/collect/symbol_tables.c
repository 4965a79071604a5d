#include "collect/symbol_tables.h"

#include "base/clock.h"
#include "proc/procfs.h"

#include <malloc.h>
#include <unistd.h>

#define NEEDED_AGAIN_NS (60 * NS_PER_SECOND)
#define KEEP_NS (300 * NS_PER_SECOND)

enum { MAX_RESIDENT_KB = 32 * 1024 };

static void close_tables(struct collector *collector, bool closes_all)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    bool has_closed = false;
    collector->n_open_symbolizers = 0;
    vec_for_each (slot, &collector->binaries.all) {
        struct binary *const binary = *slot;
        if (!binary->symbolizer)
            continue;
        if (now < binary->keep_if_opened_by_ns ||
            (collector->takes_often && binary->keep_until_ns == 0)) {
            binary->keep_if_opened_by_ns = 0;
            binary->keep_until_ns = now + KEEP_NS;
        }
        if (!closes_all && now < binary->keep_until_ns) {
            collector->n_open_symbolizers++;
            continue;
        }
        symbolizer_close(binary->symbolizer);
        binary->symbolizer = NULL;
        binary->keep_until_ns = 0;
        binary->keep_if_opened_by_ns = now + NEEDED_AGAIN_NS;
        has_closed = true;
    }
    if (has_closed)
        malloc_trim(0);
}

void symbol_tables_expect_takes(struct collector *collector, int64_t interval_ns)
{
    collector->takes_often = interval_ns > 0 && interval_ns <= NEEDED_AGAIN_NS;
}

void symbol_tables_rest(struct collector *collector)
{
    if (collector->n_open_symbolizers > 0)
        close_tables(collector, procfs_status_number(getpid(), "VmRSS") > MAX_RESIDENT_KB);
}

void symbol_tables_expire(struct collector *collector)
{
    if (collector->n_open_symbolizers > 0)
        close_tables(collector, false);
}
