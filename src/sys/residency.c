#include "sys/residency.h"

#include "sys/machine.h"

#include <sys/param.h>

enum { SHORT_WINDOWS = 16 };

struct pages {
    struct residency *residency;
    uint64_t first, count;
};

static struct pages pages_of(struct residency *residency, uint64_t start, uint64_t end)
{
    return (struct pages){residency, start / page_bytes(),
                          start < end ? (end - 1) / page_bytes() + 1 - start / page_bytes() : 0};
}

void residency_add(struct residency *residency, uint64_t start, uint64_t end)
{
    const uint64_t n_windows =
        howmany(pages_of(residency, start, end).count, RESIDENCY_WINDOW_PAGES);
    if (n_windows > SHORT_WINDOWS)
        residency->n_long_ranges++;
    else
        residency->n_short_windows += n_windows;
}

/* Long ranges get equal parts, so that a huge one costs the others no accuracy. */
void residency_plan(struct residency *residency, uint64_t budget)
{
    const uint64_t for_long = budget - MIN(residency->n_short_windows, budget / 2);
    residency->most_windows = MAX(SHORT_WINDOWS, for_long / MAX(residency->n_long_ranges, 1));
    residency->stride = MAX(
        1, howmany(residency->n_short_windows + residency->n_long_ranges * residency->most_windows,
                   budget));
    residency->place = residency->stride / 2;
    residency->spare = budget / 2;
}

static uint64_t examine(const struct pages *pages, uint64_t window)
{
    const uint64_t skipped = window * RESIDENCY_WINDOW_PAGES;
    return pages->residency->count(pages->residency->context,
                                   (pages->first + skipped) * page_bytes(),
                                   MIN(pages->count - skipped, RESIDENCY_WINDOW_PAGES));
}

/* The resident pages from window `low` up to `high`, given those of both. */
static uint64_t estimate(const struct pages *pages, uint64_t low, uint64_t in_low, uint64_t high,
                         uint64_t in_high)
{
    uint64_t sum = 0;
    while (high - low > 1 && (in_low == 0) != (in_high == 0) && pages->residency->spare > 0) {
        const uint64_t middle = low + (high - low) / 2, in_middle = examine(pages, middle);
        pages->residency->spare--;
        if ((in_middle == 0) == (in_low == 0)) {
            sum += (middle - low) * in_low;
            low = middle;
            in_low = in_middle;
        } else {
            sum += (high - middle) * in_middle;
            high = middle;
        }
    }
    return sum + (high - low) * in_low;
}

double residency_missing(struct residency *residency, uint64_t start, uint64_t end)
{
    const struct pages pages = pages_of(residency, start, end);
    const uint64_t n_windows = howmany(pages.count, RESIDENCY_WINDOW_PAGES),
                   stride = residency->stride;
    if (n_windows == 0)
        return 0;
    if (n_windows < stride && (residency->place += n_windows) < stride)
        return 0;
    residency->place %= stride;

    const uint64_t step = stride * howmany(n_windows, residency->most_windows);
    uint64_t in_window = examine(&pages, 0), resident = 0;
    for (uint64_t window = 0; window < n_windows - 1;) {
        const uint64_t next = MIN(window + step, n_windows - 1), in_next = examine(&pages, next);
        resident += estimate(&pages, window, in_window, next, in_next);
        window = next;
        in_window = in_next;
    }
    return (1 - (double)(resident + in_window) / (double)pages.count) *
           (double)MAX(stride, n_windows) / (double)n_windows;
}
