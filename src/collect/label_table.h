/* label_table.h: the sets of labels in one window of one capture. It holds its own copies, so they
 * are forgotten with the window, and its limits start afresh with the next. */
#ifndef WICK_COLLECT_LABEL_TABLE_H
#define WICK_COLLECT_LABEL_TABLE_H

#include "arena/labels.h"
#include "base/interner.h"

#include <wick/profile.h>

enum {
    LABEL_TABLE_MAX_VALUES = 1 << 15, /* Of one key. */
    LABEL_TABLE_MAX_SETS = 1 << 17,
    LABEL_TABLE_MAX_BYTES = 32 << 20, /* Of the sets' text. */
};

/* A set that has passed `collector_labels`. It is not empty, and has no padding. */
struct label_set {
    size_t size;
    char text[];
};

/* A copy to free. NULL for NULL, or if memory ran out. */
struct label_set *label_set_copy(const struct label_set *set);

struct label_use {
    uint32_t n_values;
    bool has_overflowed; /* Here or in the probe. */
};

/* A zeroed one is empty. */
struct label_table {
    struct interner sets, pairs, keys;
    VEC(struct label_use) uses; /* By key. */
    size_t set_bytes;
    uint64_t n_folded; /* Samples that lost a value here. */
};

/* Numbers a set, with values past the limits as LABELS_OVERFLOW. Gives 0 for NULL, or if memory ran
 * out. */
uint32_t label_table_add(struct label_table *table, const struct label_set *set);

/* The text of a set whose number is not 0. */
struct interned label_table_get(const struct label_table *table, uint32_t number);

/* Whether the key's values change so often that a scraper's series must do without it. */
bool label_is_fleeting(const char *key);

void label_table_free(struct label_table *table);

#endif
