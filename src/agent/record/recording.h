/* recording.h: the captures that a run writes: one over the whole tree for each kind in its plan,
 * and for each custom profile from when it appears. The schedule cuts it into windows. */
#ifndef WICK_AGENT_RECORD_RECORDING_H
#define WICK_AGENT_RECORD_RECORDING_H

#include "agent/plan.h"
#include "agent/record/writer.h"

struct recorded {
    const struct kind *kind;
    struct capture *capture;
};

struct recording {
    const struct plan *plan;
    struct collector *collector;
    struct writer writer;
    VEC(struct recorded) recorded;
    VEC(struct capture *) last_heaps; /* Of killed processes, waiting to be written. */
    int64_t last_heaps_due_ns;
    int64_t next_forgetting_ns, next_checkpoint_ns, next_retry_ns;

    bool
        is_enabled; /* The schedule's. While it is not, nothing is written at a death or the end. */
    bool is_running;
    bool is_listening;      /* It is not running, but keeps the last moments for a trigger. */
    struct window *earlier; /* Those before the ones that the captures hold, or NULL. */
    bool has_window;        /* Some time has been recorded and not yet written. */
    bool has_paused;        /* Ever. */
    bool is_divided;        /* Into windows, rather than one profile of each kind. */
    bool follows_kill;      /* This window is the first since an agent was killed. */
    struct run_state *state;
};

/* What the agent knows of a window that ends, and who is told of each file. */
struct recording_window {
    const char *reason;    /* Of the trigger that it is for, or NULL. */
    bool is_last;          /* Its snapshots include the processes that have just ended. */
    int64_t kernel_cpu_ns; /* The kernel's count for the run, to compare with; or 0. */
    size_t n_outliving;    /* Processes still running when the agent had to finish. */

    /* As in a `struct window`. */
    void (*tell)(void *context, enum file_outcome outcome, const struct kind *kind,
                 const char *text);
    void (*done)(void *context);
    void *context;
};

/* The recording must stay where it is. It starts running. Returns false if memory ran out. */
bool recording_open(struct recording *recording, const struct parts *parts);

/* Pauses a recording that has just been opened, and so has no window to write. */
void recording_put_off(struct recording *recording);

/* Write the window before resuming, which starts a new one. */
void recording_pause(struct recording *recording);
void recording_resume(struct recording *recording);

/* While it is not running: starts to listen; or goes on, and forgets what it had heard before the
 * last call. */
void recording_listen(struct recording *recording);

/* Resumes for a trigger. The new window begins with what was heard, and what was heard before that
 * is written. */
void recording_resume_for_trigger(struct recording *recording, const char *reason);

/* A tree's `on_death`, with the recording as its context. */
void recording_note_death(pid_t pid, void *context);

/* Writes the heaps of killed processes, once the tree has gone on without them for a moment, and
 * does what else is due. */
void recording_poll(struct recording *recording, int64_t now_ns);

/* Has a profile of each kind that has news written, and starts the next window with no gap. If the
 * workers are far behind, the window goes on instead. */
void recording_write(struct recording *recording, const struct recording_window *window);

#endif
