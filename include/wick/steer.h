/* wick/steer.h: steers the agent's schedule, as `wick ctl` does. See wick.h for what holds for
 * every call. Each acts on the whole process tree, waits for the agent's answer, and fails with
 * WICK_ERR_NOT_RUNNING if no profiling runs. */
#ifndef WICK_STEER_H
#define WICK_STEER_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>
#include <wick/error.h>

WICK_API_BEGIN

/* Starts recording on the schedule. Does nothing if it is enabled already. */
int wick_enable(struct wick_error *err);

/* Writes the window so far, and records no more. Triggers and captures still work. */
int wick_disable(struct wick_error *err);

struct wick_trigger_options {
    size_t size;
    int64_t duration_ns; /* Up to 24 hours. Default: that of `wick ctl PID trigger`. */
    const char *reason;  /* For the profiles' comments. The first 255 bytes are kept. */
};

/* Records every kind once, even while disabled, and keeps the 5 seconds or more before the call:
 * an executable that uses this function is sampled between windows too, unless --trigger-before is
 * 0s. Returns as soon as that has begun. Fails with WICK_ERR_BUSY if a trigger is running. */
int wick_trigger(const struct wick_trigger_options *options, struct wick_error *err);

enum wick_agent_flag {
    WICK_AGENT_ENABLED = 1,
    WICK_AGENT_SAMPLING = 2, /* A window is being recorded now. */
    WICK_AGENT_TRIGGERED = 4 /* A trigger is running. */
};

struct wick_agent_status {
    size_t size;
    uint64_t flags; /* A sum of WICK_AGENT_ values. */
    int64_t agent_pid;
    uint64_t n_processes;
    int64_t every_ns;        /* 0 for one window over the whole run. */
    int64_t for_ns;          /* 0 for all of each interval. */
    int64_t next_window_ns;  /* When the next one ends, in Unix time; or 0. */
    int64_t trigger_ends_ns; /* The same for the running trigger. */
    uint64_t n_windows, n_triggers;
    uint64_t n_files, n_failed_files;
    uint64_t n_uploaded, n_waiting_uploads, n_dropped_uploads; /* Over all destinations. */
};

/* Set `size` first: no more is written. Fields that the agent does not know become zero. After a
 * failure the struct is unchanged. */
int wick_get_status(struct wick_agent_status *status, struct wick_error *err);

WICK_API_END

#endif
