/* recording.h: the captures that a run writes: one over the whole tree for each kind in its plan,
 * and for each custom profile from when it appears. The schedule cuts it into windows. */
#ifndef WICK_AGENT_RECORD_RECORDING_H
#define WICK_AGENT_RECORD_RECORDING_H

#include "agent/plan.h"
#include "agent/record/writer.h"

/* How the comment with a trigger's reason begins. */
#define COMMENT_TRIGGER "Triggered: "

struct recorded {
    const struct kind *kind;
    struct capture *capture;
    uint64_t stored_digest; /* Of the last file: a snapshot's samples, or a window's comments. */
    int64_t stored_ns;      /* On the monotonic clock. */
};

struct recording {
    const struct plan *plan;
    struct collector *collector;
    struct store store;
    VEC(struct recorded) recorded;
    VEC(struct capture *) last_heaps; /* Of killed processes, waiting to be written. */
    int64_t last_heaps_due_ns;
    int64_t next_forgetting_ns;

    bool
        is_enabled; /* The schedule's. While it is not, nothing is written at a death or the end. */
    bool is_running;
    bool has_window; /* Some time has been recorded and not yet written. */
    bool has_paused; /* Ever. */
    bool is_divided; /* Into windows, rather than one profile of each kind. */
    uint64_t n_windows;
};

/* What the agent knows of a window that ends, and who is told of each file. */
struct recording_window {
    const char *reason;    /* Of the trigger that it is for, or NULL. */
    bool is_last;          /* Its snapshots include the processes that have just ended. */
    int64_t kernel_cpu_ns; /* The kernel's count for the run, to compare with; or 0. */
    size_t n_outliving;    /* Processes still running when the agent had to finish. */

    /* Gets the path, or the reason for a failure. `place` is the kind's in `kinds`, and that of
     * `kind_custom` for a custom one. With nothing to write, it is called once with an empty path.
     * If this is NULL, failures go to the log. */
    void (*tell)(void *context, bool was_written, int place, const char *text);
    void *context;
};

/* The recording must stay where it is. It starts running. Returns false if memory ran out. */
bool recording_open(struct recording *recording, const struct parts *parts);

/* Pauses a recording that has just been opened, and so has no window to write. */
void recording_put_off(struct recording *recording);

/* Write the window before resuming, which starts a new one. */
void recording_pause(struct recording *recording);
void recording_resume(struct recording *recording);

/* A tree's `on_death`, with the recording as its context. */
void recording_note_death(pid_t pid, void *context);

/* Writes the heaps of killed processes, once the tree has gone on without them for a moment, and
 * forgets processes that ended long ago. */
void recording_poll(struct recording *recording, int64_t now_ns);

/* Writes a profile of each kind that has news, and starts the next window with no gap. */
void recording_write(struct recording *recording, const struct recording_window *window);

#endif
