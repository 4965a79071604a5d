/* custom.h: the kinds that programs define (wick/custom.h). They extend the table in kind.h, and
 * last as long as the agent does. One name is one kind, in every process. */
#ifndef WICK_COLLECT_KINDS_CUSTOM_H
#define WICK_COLLECT_KINDS_CUSTOM_H

#include "arena/custom.h"
#include "collect/kinds/kind.h"

enum { MAX_CUSTOM_KINDS = 256 };

/* The built-in kind of this name, or else the custom one, which no process need have used yet.
 * Returns NULL if no kind can have the name, or there are too many. */
const struct kind *custom_lookup_kind(const char *name);

/* Takes in a process's note, whose count has grown by so much. Returns the kind that it is about,
 * or NULL if that was refused. */
const struct kind *custom_book_note(struct custom_note *note, uint64_t growth);

/* The nth of those that a process has been seen to use, or NULL. */
const struct kind *custom_in_use(size_t n);

/* Is told once of each custom kind that a process has used: by `captures_discover_kinds`, or as the
 * process ends, in time to open a capture for its last state. If it returns false, it is told
 * again. */
typedef bool custom_listener(const struct kind *kind, void *context);

void custom_listen(custom_listener *listener, void *context);

void custom_tell_listener(void);

/* Adds comments on the custom profiles that were refused, and so have no profile of their own. */
void custom_explain_refusals(struct wick_profile *profile);

/* How often each event had happened when a capture was last taken. */
struct custom_baseline {
    uint64_t events[CUSTOM_EVENTS];
};

/* A zeroed one, for a built-in kind. */
struct custom_baseline custom_baseline(const struct kind *kind);

/* Adds comments on what went wrong since the baseline. Does nothing for a built-in kind. */
void custom_explain_events(const struct kind *kind, const struct custom_baseline *baseline,
                           struct wick_profile *profile);

/* Adds what is known of a custom kind as a whole. */
void custom_explain(const struct kind *kind, struct wick_profile *profile);

#endif
