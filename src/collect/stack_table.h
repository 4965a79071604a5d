/* stack_table.h: sums values by stack and labels, before any frame has a name. Stacks share their
 * common roots, so memory grows with the variety of a program's stacks and not with time. */
#ifndef WICK_COLLECT_STACK_TABLE_H
#define WICK_COLLECT_STACK_TABLE_H

#include "base/hash_index.h"
#include "base/vec.h"
#include "binaries/frame.h"
#include "collect/label_table.h"

enum { SAMPLE_VALUES = 2, STACK_TABLE_MAX_NODES = 1 << 22, STACK_TABLE_MAX_ROWS = 1 << 21 };

/* Of each value over a whole table, so that no sum of its rows can overflow. */
#define STACK_TABLE_MAX_TOTAL (INT64_C(1) << 62)

/* Past so many rows, processes that are new to a table share rows, under this pid. */
enum { STACK_TABLE_ROWS_BY_PID = 1 << 17, STACK_TABLE_MANY_PIDS = -1 };

/* The names are the collector's. */
struct sample_labels {
    uint32_t process;
    uint32_t thread;
    int32_t pid;
    uint32_t tags;               /* From `collector_tags`, or 0. */
    const struct label_set *own; /* The program's, or NULL. A table keeps a copy. */
};

struct sample {
    const struct frame *frames; /* Leaf first. */
    size_t n_frames;
    struct sample_labels labels;
    int64_t values[SAMPLE_VALUES];
};

/* Nodes are numbered from 1, so that 0 can be the parent of a root. */
struct stack_node {
    uint64_t address;
    uint32_t source;
    uint32_t parent;
};

struct stack_row {
    uint32_t leaf;
    uint32_t process, thread;
    int32_t pid;
    uint32_t tags;
    uint32_t own; /* In the table's `labels`. */
    int64_t values[SAMPLE_VALUES];
};

/* The next stack mostly shares its root with the last, so this much of that one is remembered. */
enum { STACK_TABLE_RECENT_DEPTH = 64 };

/* A zeroed one is empty. */
struct stack_table {
    VEC(struct stack_node) nodes;
    struct hash_index node_index;
    uint32_t recent[STACK_TABLE_RECENT_DEPTH]; /* The last node at each depth, or 0. */
    VEC(struct stack_row) rows;
    struct hash_index row_index;
    struct hash_index pids; /* Those in the rows, as its positions. */
    bool has_folded_pids;
    struct label_table labels;
    int64_t overflow[SAMPLE_VALUES]; /* Of samples that found the table full. */
    int64_t totals[SAMPLE_VALUES];
    uint64_t n_refused; /* Samples that would have taken a total past the limit. */
};

void stack_table_add(struct stack_table *table, const struct sample *sample);
void stack_table_free(struct stack_table *table);

#endif
