/* answer.h: makes a profile that somebody waits for, on the naming worker. */
#ifndef WICK_AGENT_ANSWER_H
#define WICK_AGENT_ANSWER_H

#include "agent/parts.h"
#include "collect/naming.h"

/* Fill in the first group, and leave the rest zero. It must stay where it is until `done`. */
struct answer {
    struct job job;
    struct take *takes[NAMING_MAX_TAKES]; /* Taken over. The first may be NULL for a failure. */
    struct naming_options options;
    /* On the worker: takes over the profile, and may set `bytes`. NULL is for `answer_encode`. */
    void (*encode)(struct answer *answer, struct wick_profile *profile);
    void (*done)(struct answer *answer); /* On the loop. */
    void *context;

    const struct parts *parts;
    void *bytes; /* For `done` to free. */
    size_t size;
    struct wick_error err; /* Its code is WICK_OK unless it failed. */
};

void answer_start(struct answer *answer, const struct parts *parts);

/* As gzipped pprof. */
void answer_encode(struct answer *answer, struct wick_profile *profile);

#endif
