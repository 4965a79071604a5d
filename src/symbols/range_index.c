#include "symbols/range_index.h"

enum { MIN_RADIX_RANGES = 256 };

bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, uint32_t value)
{
    if (start >= end)
        return true;
    return index->ranges.count < UINT32_MAX &&
           vec_push(&index->ranges, (struct range){.start = start, .end = end, .value = value});
}

static int compare_ranges(const void *left, const void *right)
{
    const struct range *const a = left;
    const struct range *const b = right;

    if (a->start != b->start)
        return a->start < b->start ? -1 : 1;
    if (a->end != b->end)
        return a->end > b->end ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

/* By radix, since a large binary's symbols take qsort longer than all else that naming does. */
static void sort_by_start(struct range *ranges, struct range *spare, size_t count)
{
    enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };
    uint64_t varying = 0;
    for (size_t i = 1; i < count; i++)
        varying |= ranges[i].start ^ ranges[0].start;
    struct range *from = ranges, *to = spare;
    for (unsigned shift = 0; shift < 64 && varying >> shift != 0; shift += DIGIT_BITS) {
        uint32_t places[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            places[(from[i].start >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            places[digit] += places[digit - 1];
        for (size_t i = 0; i < count; i++)
            to[places[(from[i].start >> shift) % DIGITS]++] = from[i];
        struct range *const sorted = to;
        to = from;
        from = sorted;
    }
    if (from != ranges)
        memcpy(ranges, from, count * sizeof *ranges);
}

void range_index_sort(struct range_index *index)
{
    struct range *const ranges = index->ranges.items;

    const size_t count = index->ranges.count;
    struct range *const spare = count >= MIN_RADIX_RANGES ? malloc(count * sizeof *spare) : NULL;

    if (spare)
        sort_by_start(ranges, spare, count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && (!spare || ranges[end].start == ranges[first].start))
            end++;
        if (end - first > 1)
            qsort(ranges + first, end - first, sizeof *ranges, compare_ranges);
    }
    free(spare);

    /* The links form a stack of open ranges, so this takes linear time. */
    for (uint32_t i = 0; i < index->ranges.count; i++) {
        uint32_t outer = i;
        while (outer > 0 && ranges[outer - 1].end <= ranges[i].start)
            outer = ranges[outer - 1].outer;
        ranges[i].outer = outer;
    }
}

void range_index_free(struct range_index *index)
{
    vec_free(&index->ranges);
}

struct range_search range_index_search(const struct range_index *index, uint64_t address)
{
    size_t low = 0;

    for (size_t high = index->ranges.count; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (index->ranges.items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return (struct range_search){.address = address, .next = (uint32_t)low};
}

const struct range *range_index_next(const struct range_index *index, struct range_search *search)
{
    while (search->next > 0 && search->steps++ < RANGE_MAX_OVERLAP) {
        const struct range *const range = &index->ranges.items[search->next - 1];
        search->next = range->outer;
        if (search->address < range->end)
            return range;
    }
    return NULL;
}

const struct range *range_index_before(const struct range_index *index, uint64_t address)
{
    const uint32_t count = range_index_search(index, address).next;
    return count > 0 ? &index->ranges.items[count - 1] : NULL;
}

const struct range *range_index_find(const struct range_index *index, uint64_t address)
{
    struct range_search search = range_index_search(index, address);
    return range_index_next(index, &search);
}
