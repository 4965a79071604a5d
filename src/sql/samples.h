/* samples.h: walks the samples of a scan's profile, for wick_samples and wick_frames. */
#ifndef WICK_SQL_SAMPLES_H
#define WICK_SQL_SAMPLES_H

#include "profile/tree/stacks.h"
#include "sql/table.h"

/* The first column of both tables, and their key: a sample's place in the profile, from 1. */
enum { SQL_SAMPLE_COLUMN = 0 };

struct sql_samples {
    const struct stacks *stacks;
    const char *unit;
    size_t number, last;
    struct wick_sample sample;
};

int sql_samples_start(struct sql_samples *samples, struct sql_scan *scan, struct wick_error *err);

/* Skips samples whose value is zero. Returns false after the last. */
bool sql_samples_next(struct sql_samples *samples);

/* The sample's names from root to leaf, joined by ";". */
int sql_samples_give_stack(const struct sql_samples *samples, sqlite3_context *result,
                           struct wick_error *err);

#endif
