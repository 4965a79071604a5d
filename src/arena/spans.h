/* spans.h: how spans lie among the sites (sites.h). Every number here is the offset of a text site,
 * or 0 for none.
 *
 * A name, a stack and a path are each stored once, as text. The probe only numbers them: weaving
 * the names into the stacks is left to the agent. */
#ifndef WICK_ARENA_SPANS_H
#define WICK_ARENA_SPANS_H

#include "arena/labels.h"

#include <stdint.h>

enum {
    SPAN_MAX_OPEN = 256, /* On one thread. */
    SPAN_MAX_NAME_BYTES = 255,
    SPAN_SLOW_NS = 1000000, /* One this long gets a RECORD_INTERVAL. */
    SPAN_PIECE_FRAMES = LABELS_MAX_BYTES / sizeof(uint64_t) - 1,
    SPAN_PATH_LOST = 1, /* No offset: there was no room for the path. */
};

/* A stack is a chain of these, from its leaf. Only the frames in use are stored. */
struct span_stack_piece {
    uint32_t callers;
    uint32_t truncated;
    uint64_t frames[SPAN_PIECE_FRAMES];
};

/* A span, with all that enclose it. */
struct span_path {
    uint32_t parent;
    uint32_t name;
    uint32_t stack;
};

/* What a total is of. */
struct span_key {
    uint32_t path;
    uint32_t labels;
    uint32_t thread_name;
    uint32_t shard; /* Spreads threads over cache lines. */
};

/* The payload of a REQUEST_SPAN_PROFILE: this, and then its rows. */
struct span_window {
    int64_t start_ns; /* Unix time. */
    int64_t duration_ns;
};

struct span_row {
    uint32_t path;
    uint32_t labels;
    uint64_t count;
    uint64_t self_ns;
};

#endif
