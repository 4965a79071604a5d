#include "profile/kinds.h"

#include "base/text.h"

#include <string.h>

// clang-format off
const struct profile_kind profile_kinds[] = {
    {"cpu", "CPU time, user and kernel", "samples", "cpu", .is_snapshot = false},
    {"wall", "Every thread's time, running or not", "samples", "wall", .is_snapshot = false},
    {"heap", "Heap blocks in use", "inuse_objects", "inuse_space",
     .is_snapshot = true, .of_allocations = true},
    {"peak", "Heap blocks in use at each process's peak", "inuse_objects", "inuse_space",
     .is_snapshot = true, .of_allocations = true},
    {"allocs", "All allocations, freed or not", "alloc_objects", "alloc_space",
     .of_allocations = true},
    {"mapped", "Anonymous memory that the program mapped itself", "inuse_objects", "inuse_space",
     .is_snapshot = true},
    {"faults", "Page faults, and the memory that they brought in", "faults", "space",
     .is_snapshot = false},
    {"block", "Waits, by the thread that waited", "contentions", "delay", .is_snapshot = false},
    {"mutex", "Waits for locks, by their holder", "contentions", "delay", .is_snapshot = false},
    {"threads", "Where each thread is", "threads", .is_snapshot = true},
    {"goroutine", "Where each goroutine is", "goroutine", .is_snapshot = true, .is_foreign = true},
    {"spans", "The program's own spans", "count", "time", .is_snapshot = false},
    {0},
};
// clang-format on

const struct profile_kind *profile_kind_find(const char *name, size_t length)
{
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++)
        if (strlen(kind->name) == length && strncmp(kind->name, name, length) == 0)
            return kind;
    return NULL;
}

bool profile_kind_has_type(const struct profile_kind *kind, const char *sample_type)
{
    return strcmp(kind->count_type, sample_type) == 0 ||
           (kind->amount_type && strcmp(kind->amount_type, sample_type) == 0);
}

const struct profile_kind *profile_kind_of_type(const char *sample_type)
{
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++)
        if (profile_kind_has_type(kind, sample_type))
            return kind;
    return NULL;
}

bool sample_type_is_snapshot(const char *sample_type)
{
    const struct profile_kind *const kind = profile_kind_of_type(sample_type);
    /* A custom profile's amount is "inuse_" too. */
    return kind ? kind->is_snapshot : text_starts_with(sample_type, "inuse_");
}
