/* capture.h: the one way to get a profile. A capture is a view on one kind, for some processes.
 * Any number may be open over the one sampler, and none affects another. */
#ifndef WICK_COLLECT_CAPTURE_H
#define WICK_COLLECT_CAPTURE_H

#include "collect/kinds/kind.h"

enum { CAPTURE_WHOLE_TREE = 0 };

/* Starts a window now, for one pid or CAPTURE_WHOLE_TREE. Returns NULL if memory ran out. */
struct capture *capture_open(struct collector *collector, const struct kind *kind, pid_t pid);
void capture_close(struct capture *capture);

/* What happens during a pause is left out, and so is its length. */
void capture_pause(struct capture *capture);
void capture_resume(struct capture *capture);

/* Pauses several at the same moment. The second resumes them, with new windows that start together.
 */
void captures_pause(struct capture *const *captures, size_t count);
void captures_restart(struct capture *const *captures, size_t count);

/* From now on, a snapshot gets the last state of a process that ends during a pause too. */
void capture_outlast_pauses(struct capture *capture);

/* Has a snapshot leave out the processes that have ended so far. */
void capture_forget_ended(struct capture *capture);

/* Forgets the window so far. */
void capture_reset(struct capture *capture);

/* Ends the window and starts the next with no gap. The profile is the caller's, and reports a lack
 * of memory when it is validated or written. Call `symbol_tables_rest` after a round of takes. */
struct wick_profile *capture_take(struct capture *capture);

/* A take in two steps, with nothing read in between. If the profile did not arrive, the window goes
 * on, and the next take covers it. */
struct wick_profile *capture_begin_take(struct capture *capture);
void capture_end_take(struct capture *capture, bool has_arrived);

/* Reads the arenas once for several captures, which must be taken next, and gives their windows the
 * same end. NULL entries are skipped. */
void captures_prepare_takes(struct capture *const *captures, size_t count);

/* What it holds now. */
const struct stack_table *capture_table(const struct capture *capture);

/* The RECORDS_ values that the captures which are not paused need of a process. For
 * CAPTURE_WHOLE_TREE, those that they need of every process. */
uint64_t captures_need(const struct collector *collector, pid_t pid);

/* For the kinds: gives a sample to each capture that wants it. */
void captures_add(struct collector *collector, const struct kind *kind,
                  const struct sample *sample);

/* Gives the captures what a process that is ending holds as state. */
void captures_add_last_state(struct process *process, enum process_end end);

#endif
