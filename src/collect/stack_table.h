/* stack_table.h: sums values by stack and labels, before any frame has a name. Stacks share their
 * common roots, so memory grows with the variety of a program's stacks and not with time. */
#ifndef WICK_COLLECT_STACK_TABLE_H
#define WICK_COLLECT_STACK_TABLE_H

#include "base/hash_index.h"
#include "base/vec.h"
#include "collect/sample.h"

enum { STACK_TABLE_MAX_NODES = 1 << 22, STACK_TABLE_MAX_ROWS = 1 << 21 };

/* Of each value over a whole table, so that no sum of its rows can overflow. */
#define STACK_TABLE_MAX_TOTAL (INT64_C(1) << 62)

/* Past so many rows, processes that are new to a table share rows, under this pid. */
enum { STACK_TABLE_ROWS_BY_PID = 1 << 17, STACK_TABLE_MANY_PIDS = -1 };

/* Likewise past so many threads. A sum has no thread, and gets 0. */
enum { STACK_TABLE_MAX_TIDS = 1024, STACK_TABLE_MANY_TIDS = -1 };

/* Nodes are numbered from 1, so that 0 can be the parent of a root. */
struct stack_node {
    uint64_t address;
    uint32_t owner : 30, type : 2;
    uint32_t parent;
};

static inline struct frame stack_node_frame(const struct stack_node *node)
{
    return (struct frame){node->address, node->owner, node->type};
}

struct stack_row {
    uint32_t leaf;
    uint32_t process, thread, title;
    int32_t pid, tid;
    uint32_t tags;
    uint32_t own; /* In the table's `labels`. */
    int64_t values[SAMPLE_VALUES];
};

/* The next stack mostly shares its root with the last, so this much of that one is remembered. */
enum { STACK_TABLE_RECENT_DEPTH = 64 };

/* A table that lasts has this many rows at most. New ones lose their labels once half are used. */
enum { STACK_TABLE_LASTING_ROWS = 1 << 16 };

/* A zeroed one is empty. */
struct stack_table {
    /* It adds up for as long as the agent runs. So it is small, and leaves out the pid and the
     * labels that differ from request to request. */
    bool is_lasting;
    bool has_dropped_labels;
    VEC(struct stack_node) nodes;
    struct hash_index node_index;
    uint32_t recent[STACK_TABLE_RECENT_DEPTH]; /* The last node at each depth, or 0. */
    VEC(struct stack_row) rows;
    struct hash_index row_index;
    struct hash_index pids, tids; /* Those in the rows, as its positions. */
    size_t n_tids;
    bool has_folded_pids;
    struct label_table labels;
    int64_t overflow[SAMPLE_VALUES]; /* Of samples that found the table full. */
    int64_t totals[SAMPLE_VALUES];
    uint64_t n_refused; /* Samples that would have taken a total past the limit. */
};

/* Returns the sample's row, from 1; or 0 if it got none. */
uint32_t stack_table_add(struct stack_table *table, const struct sample *sample);
struct sink stack_table_sink(struct stack_table *table);

/* Empties it. */
void stack_table_free(struct stack_table *table);

#endif
