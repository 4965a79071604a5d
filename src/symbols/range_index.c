#include "symbols/range_index.h"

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

void range_index_sort(struct range_index *index)
{
    struct range *const ranges = index->ranges.items;

    if (index->ranges.count > 1)
        qsort(ranges, index->ranges.count, sizeof *ranges, compare_ranges);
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
