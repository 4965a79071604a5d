/* residency.h: estimates how much of some ranges of addresses is resident, at a bounded cost.
 *
 * It examines windows of 256 pages: all of them if the budget allows, and else evenly spaced ones.
 * Between a window that is empty and one that is not it bisects, so a huge reservation that is
 * used from one end comes out exactly. Async-signal-safe if `count` is. */
#ifndef WICK_SYS_RESIDENCY_H
#define WICK_SYS_RESIDENCY_H

#include <stdint.h>

enum { RESIDENCY_WINDOW_PAGES = 256 };

struct residency {
    /* How many of these pages are resident. They are at most a window. */
    uint64_t (*count)(void *context, uint64_t address, uint64_t n_pages);
    void *context;
    /* The rest starts as zero. */
    uint64_t n_short_windows, n_long_ranges;
    uint64_t stride, most_windows, place, spare;
};

/* First add every range, then plan for about `budget` windows, then ask of each range. */
void residency_add(struct residency *residency, uint64_t start, uint64_t end);
void residency_plan(struct residency *residency, uint64_t budget);

/* The share of the range's pages that is not resident. Of very many short ranges, most give 0 and
 * the others stand for them, so one result can be above 1 while their sum is right. */
double residency_missing(struct residency *residency, uint64_t start, uint64_t end);

#endif
