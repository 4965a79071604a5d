/* target_arena.c: whatever an arena holds, every kind gives a valid profile, and so do the running
 * totals that are served over HTTP. */
#include "forged_arena.h"

#include "collect/capture.h"
#include "collect/kinds/custom.h"
#include "collect/naming.h"
#include "collect/processes.h"
#include "collect/reclaim.h"
#include "collect/sources/probe/probe.h"

#include <signal.h>
#include <unistd.h>

enum { CALLS_EXEC = 1, IS_KILLED = 2, RECLAIMS = 4, RUNS_AGAIN = 8 | 16, ALL_OPTIONS = 31 };

static void run(const uint8_t *bytes, size_t size)
{
    const struct kind *const taken[] = {
        &kind_cpu,   &kind_heap,  &kind_peak,  &kind_mapped,
        &kind_block, &kind_mutex, &kind_spans, custom_lookup_kind("things"),
        &kind_allocs};
    struct capture *captures[ARRAY_COUNT(taken)];
    struct forged_header header;

    if (size < sizeof header)
        return;
    memcpy(&header, bytes, sizeof header);
    struct namer *const namer = namer_new(0);
    struct collector *const collector = collector_new(&forged_settings, false);
    require(collector && namer, "no memory");
    for (size_t i = 0; i < ARRAY_COUNT(taken); i++)
        captures[i] = capture_open(collector, taken[i], CAPTURE_WHOLE_TREE,
                                   taken[i] == &kind_allocs ? CAPTURE_LASTING : 0);

    for (unsigned runs = 1 + (header.options & RUNS_AGAIN) / 4; runs > 0; runs--) {
        /* No process can have this pid. */
        const struct message hello = {
            .text = "forged", .fds = {forged_arena_open(bytes, size), -1}, .pid = INT32_MAX};
        size_t arena_size;
        struct arena *const arena = probe_map_arena(hello.fds[0], &forged_settings, &arena_size);
        struct process *const process = process_new(collector, hello.pid, 0, 0, hello.text);
        require(arena && process && probe_open(process, &hello, arena, arena_size) &&
                    processes_add(process),
                "the arena was refused");
        close(hello.fds[0]);
        if (header.options & IS_KILLED)
            processes_note_death(process, SIGKILL);
        processes_remove(process,
                         header.options & CALLS_EXEC ? PROCESS_CALLED_EXEC : PROCESS_EXITED);
    }
    if (header.options & RECLAIMS)
        reclaim(collector);
    for (size_t i = 0; i < ARRAY_COUNT(taken); i++) {
        struct take *const take = capture_take(captures[i]);
        require_valid(naming_make_profile(
            namer, &take, 1,
            &(struct naming_options){.has_stable_addresses = taken[i] == &kind_allocs}));
        take_free(take);
        capture_close(captures[i]);
    }
    namer_free(namer);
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
