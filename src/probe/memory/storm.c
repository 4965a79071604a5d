#include "probe/memory/storm.h"

#include "probe/memory/blocks.h"
#include "sys/machine.h"

#include <sys/param.h>

#define GOLDEN UINT64_C(0x9e3779b97f4a7c15)

enum {
    BUSY_SAMPLES = 16,
    BUSY_SECONDS = 2,
    /* Should an origin begin to keep its blocks, the first sample has this weight. More would show
     * in the error of a heap of 100 MB. */
    TRANSIENT_THINNING = 2,

    CALM_SAMPLES = 2048,
    MOST_SAMPLES = 65536,
    PACES_PER_SECOND = 16,
    MAX_PACE = 24,
    SLEEPS_PER_PACE = 32,

    /* Each doubling of the size, from this part of the interval up, counts as another caller. */
    SMALL_BLOCK_FRACTION = 8,
};

uint32_t storm_count(struct storm *storm, size_t size, const void *caller)
{
    const uint32_t second = (uint32_t)(machine_cycles() >> MACHINE_CYCLES_SHIFT);
    if (storm->second != second) {
        const bool was_busy = second == storm->second + 1 && storm->n_due >= BUSY_SAMPLES;
        *storm = (struct storm){.second = second,
                                .n_busy_seconds = was_busy ? storm->n_busy_seconds + 1 : 0};
        ledger_n_sleeps = 0;
    } else if (ledger_n_sleeps >= SLEEPS_PER_PACE) {
        storm->pace += storm->pace < MAX_PACE;
        ledger_n_sleeps = 0;
    }

    if (storm->address && block_may_be_sampled((void *)storm->address) &&
        blocks_may_hold(storm->address)) {
        uint32_t *const count = &storm->counts[storm->place];
        *count -= *count < 2 * storm->multiple ? *count : 2 * storm->multiple;
    }
    storm->address = 0;

    const uint64_t scale = size / (probe.settings.heap_interval / SMALL_BLOCK_FRACTION + 1);
    const uint32_t doublings = scale ? 64 - (uint32_t)__builtin_clzll(scale) : 0;
    const uint64_t hash = (uintptr_t)caller * GOLDEN >> 32;
    storm->place = (doublings < STORM_SIZES ? doublings : STORM_SIZES - 1) * STORM_CALLERS +
                   (uint32_t)hash % STORM_CALLERS;
    const uint32_t laps = storm->counts[storm->place]++ / CALM_SAMPLES;
    const uint32_t thinning = laps ? 32 - (uint32_t)__builtin_clz(laps) : 0;

    const uint64_t depth = current_thread->stack_end - (uintptr_t)__builtin_frame_address(0);
    const uint64_t size_class = (uint64_t)__builtin_clzll(size | 1);
    storm->origin = ((hash + (depth << 6 | size_class)) * GOLDEN >> 32) % BLOCK_ORIGINS;
    storm->n_due++;
    const bool is_transient = storm->n_busy_seconds >= BUSY_SECONDS &&
                              probe.settings.heap_interval >= DEFAULT_HEAP_INTERVAL &&
                              size < probe.settings.heap_interval &&
                              blocks_are_transient(storm->origin);
    return 1U << MAX(MAX(thinning, storm->pace), is_transient ? TRANSIENT_THINNING : 0);
}

void storm_keep(struct storm *storm, uintptr_t address, uint32_t multiple)
{
    storm->address = address;
    storm->multiple = multiple;
    if (++storm->n_kept % (MOST_SAMPLES / PACES_PER_SECOND) != 0)
        return;
    const uint64_t cycles = machine_cycles();
    storm->pace += storm->n_kept >= MOST_SAMPLES && storm->pace < MAX_PACE &&
                   (cycles - storm->paced_cycles) * PACES_PER_SECOND >> MACHINE_CYCLES_SHIFT == 0;
    storm->paced_cycles = cycles;
}
