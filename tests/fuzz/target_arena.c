/* target_arena.c: whatever an arena holds, every kind gives a valid profile, and so do the running
 * totals that are served over HTTP. */
#include "forged_arena.h"

#include "agent/scrape/totals.h"
#include "collect/kinds/custom.h"
#include "collect/reclaim.h"

#include <signal.h>
#include <unistd.h>

enum { CALLS_EXEC = 1, IS_KILLED = 2, RECLAIMS = 4, RUNS_AGAIN = 8 | 16, ALL_OPTIONS = 31 };

static void run(const uint8_t *bytes, size_t size)
{
    const struct kind *const taken[] = {
        &kind_cpu,   &kind_heap,  &kind_peak,  &kind_mapped,
        &kind_block, &kind_mutex, &kind_spans, custom_lookup_kind("things")};
    struct capture *captures[ARRAY_COUNT(taken)];
    struct forged_header header;
    struct totals totals;
    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    struct collector *const collector = collector_new(&forged_settings, false);
    require(collector && totals_open(&totals, collector, &kind_allocs), "no memory");
    for (size_t i = 0; i < ARRAY_COUNT(taken); i++)
        captures[i] = capture_open(collector, taken[i], CAPTURE_WHOLE_TREE);

    for (unsigned runs = 1 + (header.options & RUNS_AGAIN) / 4; runs > 0; runs--) {
        /* No process can have this pid. */
        const struct message hello = {
            .text = "forged", .fds = {forged_arena_open(bytes, size), -1}, .pid = INT32_MAX};
        struct process *const process = collector_attach(collector, &hello);
        require(process, "the arena was refused");
        close(hello.fds[0]);
        if (header.options & IS_KILLED)
            collector_note_death(collector, process, SIGKILL);
        require(totals_update(&totals), "the running totals are broken");
        collector_detach(collector, process,
                         header.options & CALLS_EXEC ? PROCESS_CALLED_EXEC : PROCESS_EXITED);
    }
    if (header.options & RECLAIMS)
        reclaim(collector);
    for (size_t i = 0; i < ARRAY_COUNT(taken); i++) {
        require_valid(capture_take(captures[i]));
        capture_close(captures[i]);
    }
    struct copy copy = totals_begin_copy(&totals);
    totals_read_growth(&totals, &copy);
    require_valid(copy_end(&copy));
    totals_close(&totals);
    collector_free(collector);
}

static void make_seeds(void)
{
    byte_vec seed = {0};
    forged_arena_describe(&seed, 0, 4096);
    seed_save(&seed);
    forged_arena_describe(&seed, ALL_OPTIONS, 4096);
    seed_save(&seed);
    /* Each amount is believed, and their sums are beyond 2^63. */
    forged_arena_describe(&seed, RUNS_AGAIN, (UINT64_C(1) << 60) - 1);
    seed_save(&seed);
    vec_free(&seed);
}

const struct target target_arena = {"arena", run, make_seeds};
