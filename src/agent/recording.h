/* recording.h: the captures that a run writes: one over the whole tree for each kind in its plan,
 * and for each custom profile from when it appears. */
#ifndef WICK_AGENT_RECORDING_H
#define WICK_AGENT_RECORDING_H

#include "agent/plan.h"
#include "export/directory.h"

struct recorded {
    const struct kind *kind;
    struct capture *capture;
};

struct recording {
    const struct plan *plan;
    const struct directory *directory;
    struct collector *collector;
    VEC(struct recorded) recorded;
    VEC(struct capture *) last_heaps; /* Of killed processes, waiting to be written. */
    int64_t last_heaps_due_ns;
};

/* What the agent knows of a window that ends, and who is told of each file. */
struct recording_window {
    struct delivery *delivery;
    int64_t kernel_cpu_ns; /* The kernel's count for the run, to compare with; or 0. */
    size_t n_outliving;    /* Processes still running when the agent had to finish. */

    /* Gets the path, or the reason for a failure. `place` is the kind's in `kinds`, and that of
     * `kind_custom` for a custom one. With nothing to write, it is called once with an empty path.
     */
    void (*tell)(void *context, bool was_written, int place, const char *text);
    void *context;
};

/* The recording must stay where it is. Returns false if memory ran out. */
bool recording_open(struct recording *recording, const struct plan *plan,
                    const struct directory *directory, struct collector *collector);

/* A tree's `on_death`, with the recording as its context. */
void recording_note_death(pid_t pid, void *context);

/* Writes the heaps of killed processes, once the tree has gone on without them for a moment. */
void recording_poll(struct recording *recording, int64_t now_ns);

/* Writes a profile of each kind, and starts the next window with no gap. */
void recording_write(struct recording *recording, const struct recording_window *window);

#endif
