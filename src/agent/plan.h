/* plan.h: turns what the user asked for into the settings that this machine can give. */
#ifndef WICK_AGENT_PLAN_H
#define WICK_AGENT_PLAN_H

#include "agent/record/schedule.h"
#include "agent/scrape/endpoint.h"
#include "arena/settings.h"
#include "base/error.h"
#include "collect/kinds/kind.h"
#include "proc/kernel_symbols.h"
#include "store/retention.h"
#include "upload/delivery.h"

enum {
    DEFAULT_HZ = 100,
    MAX_HZ = 10000,
    DEFAULT_WALL_HZ = 20,
    MAX_WALL_HZ = 500,
    DEFAULT_BLOCK_THRESHOLD_NS = 1000000,
    MAX_HEAP_INTERVAL = 1 << 30
};

#define PLAN_NEEDS_PROBE                                                                           \
    "'%s' needs wick inside the program: start it with `wick run -- COMMAND`. From outside there " \
    "are cpu, wall, threads, resident, highwater, and faults, which shows who makes memory grow"

struct plan { /* The user's. */
    int64_t hz;
    int64_t heap_interval;
    int64_t block_threshold_ns;
    int64_t wall_hz;       /* 0 for the default, which adapts. */
    bool kinds[MAX_KINDS]; /* By place in the table of kinds. */
    bool keeps_own_frames, keeps_dispatch_frames, wants_kernel_frames, may_stop_threads;
    pid_t target;        /* A running process to attach to, or 0. */
    int64_t duration_ns; /* After which to leave it, or to end the command; or 0. */
    bool is_private;     /* It serves one request, and is not listed. */
    struct schedule_plan schedule;
    struct retention_plan retention;
    struct endpoint_plan endpoint;
    struct delivery_plan delivery;
    bool names_service;  /* Rather than leave it to follow from the program. */
    const char *program; /* The command's name. */

    /* Filled in by `plan_settle`. */
    struct settings settings;
    char rate_caveat[320];   /* Empty if the rate is the one asked for. */
    char kernel_caveat[640]; /* Likewise. */
    struct kernel_symbols kernel_symbols;
};

/* Every option at its default, and no kind. */
struct plan plan_default(const char *program, pid_t target);

/* Chooses the kinds of a comma-separated list, or the usual ones for NULL. */
int plan_choose_kinds(struct plan *plan, const char *list, struct wick_error *err);

/* Whether every process is watched from outside, even with a probe in it. */
bool plan_watches_all(const struct plan *plan);

int plan_settle(struct plan *plan, struct wick_error *err);

#endif
