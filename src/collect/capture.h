/* capture.h: the one way to get a profile. A capture is a view on one kind, for some processes.
 * Any number may be open over the same sources, and none affects another. */
#ifndef WICK_COLLECT_CAPTURE_H
#define WICK_COLLECT_CAPTURE_H

#include "collect/process.h"
#include "collect/take.h"

enum { CAPTURE_WHOLE_TREE = 0 };

enum capture_flag {
    CAPTURE_OUTLASTS_PAUSES = 1, /* A snapshot gets the last state of a process that ends in one. */
    CAPTURE_OF_TOTALS = 2,       /* A snapshot of what each process has added up since it began. */
    CAPTURE_LASTING = 4,         /* For running totals. See `is_lasting` in stack_table.h. */
    CAPTURE_KEEPS_TIMES = 8,     /* For `capture_take` to give, if its samples have any. */
    CAPTURE_THRIFTY = 16,        /* A snapshot that is costly may be a while old. */
};

/* Starts a window now, for one pid or CAPTURE_WHOLE_TREE. Returns NULL if memory ran out. */
struct capture *capture_open(struct collector *collector, const struct kind *kind, pid_t pid,
                             unsigned flags);

/* Takes NULL. */
void capture_close(struct capture *capture);

/* What happens during a pause is left out, and so is its length. */
void capture_pause(struct capture *capture);
void capture_resume(struct capture *capture);

/* Pauses several at the same moment. The second resumes them, with new windows that start together.
 */
void captures_pause(struct capture *const *captures, size_t count);
void captures_restart(struct capture *const *captures, size_t count);

/* Has a snapshot leave out the processes that have ended so far. */
void capture_forget_ended(struct capture *capture);

/* Forgets the window so far. */
void capture_reset(struct capture *capture);

/* Gives the window so far, which goes on; or NULL if memory ran out. */
struct take *capture_peek(struct capture *capture);

/* The same, but the window ends, and the next starts with no gap. */
struct take *capture_take(struct capture *capture);

/* Right after a peek: opens a capture whose window starts there. Returns NULL if memory ran out. */
struct capture *capture_open_next(const struct capture *capture);

/* Reads the sources once for several captures, which must be taken next, and gives their windows
 * the same end. NULL entries are skipped. */
void captures_prepare_takes(struct capture *const *captures, size_t count);

/* Looks for new custom kinds in the processes that are running (kinds/custom.h). */
void captures_discover_kinds(struct collector *collector);

pid_t capture_pid(const struct capture *capture);

/* What it holds now. */
const struct stack_table *capture_table(const struct capture *capture);

/* The RECORDS_ values that the captures which are not paused need of a process. For
 * CAPTURE_WHOLE_TREE, those that they need of every process. */
uint64_t captures_need(const struct collector *collector, pid_t pid);

/* The collector's sink: gives a sample to each capture that wants it. */
void captures_add(void *collector, const struct sample *sample);

/* Gives the captures what a process that is ending holds. */
void captures_add_last_state(struct process *process, enum process_end end);

#endif
