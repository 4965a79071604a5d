#include "collect/kinds/kind.h"

#include "base/vec.h"

#define DEFINE(name, place, records, traits, count, amount, unit, period, period_unit, ...) \
    const struct kind kind_##name = {                                                       \
        #name, {{count, "count"}, {amount, unit}}, {period, period_unit}, records, traits};
#define ADDRESS(name, ...) &kind_##name,

KINDS(DEFINE)

const struct kind kind_custom = {.name = "custom", .records = RECORDS_CUSTOM};

const struct kind *const kinds[] = {KINDS(ADDRESS) & kind_custom, NULL};

_Static_assert(ARRAY_COUNT(kinds) <= MAX_KINDS, "a set of kinds is an array of MAX_KINDS");

int kind_find(const char *name, size_t length)
{
    for (int i = 0; kinds[i]; i++)
        if (strlen(kinds[i]->name) == length && memcmp(kinds[i]->name, name, length) == 0)
            return i;
    return -1;
}

int kind_place(const struct kind *kind)
{
    const char *name = kind->traits & KIND_CUSTOM ? kind_custom.name : kind->name;
    return kind_find(name, strlen(name));
}

int64_t kind_period(const struct kind *kind, const struct settings *settings)
{
    if (kind == &kind_cpu)
        return (int64_t)settings->cpu_period_ns;
    if (kind == &kind_faults)
        return (int64_t)settings->fault_period;
    if (kind == &kind_wall)
        return (int64_t)settings->wall_period_ns;
    return kind->records == RECORDS_HEAP ? (int64_t)settings->heap_interval : 1;
}
