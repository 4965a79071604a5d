#include "formats/allocations.h"

#include <math.h>

/* Once addresses have names, the cost belongs to the allocator's caller. */
static const char allocator_frames[] =
    "(tc_|je_|_rjem_|__libc_|__)?(malloc|calloc|realloc|p?valloc|(posix_)?memalign|aligned_alloc|c?"
    "free)|"
    "(_rjem_)?(je_)?([mr]allocx|malloc_default|prof_backtrace.*|prof_tctx_create|prof_alloc_prep)|"
    "imalloc.*|(void ?\\* ?)?(fallback_impl|newImpl|alignedNewImpl)<(true|false)>|"
    "tcmalloc::.*|tc_(new|delete).*|(::)?do_(malloc.*|memalign)|DoSampledAllocation|cpp_alloc|"
    "operator new(\\[\\])?|__gnu_cxx::new_allocator::allocate|_M_allocate|allocate|runtime\\..*";
static const char callback_frames[] = "runtime\\.(panic|reflectcall|call[0-9]*)";

static bool take_amount(struct slice *line, struct amount *amount)
{
    return take_decimal(line, &amount->objects) && take_literal(line, ":") &&
           take_decimal(line, &amount->bytes);
}

/* A library of an allocator is often stripped, so its frames are told by their file. */
void allocations_push_callers(const struct memory_map *map, struct reading *reading,
                              struct slice list)
{
    struct slice rest = list;
    for (uint64_t address;
         take_hex(&rest, &address) && !slice_is_empty(rest) &&
         memory_map_file_matches(map, address - 1, "lib@(jemalloc|tcmalloc)*.so*");)
        list = rest;
    memory_map_push_callers(map, reading, list);
}

bool take_allocations(struct slice *line, struct allocations *allocations)
{
    struct slice rest = *line;
    if (!take_amount(&rest, &allocations->live) || !take_literal(&rest, "[") ||
        !take_amount(&rest, &allocations->ever) || !take_literal(&rest, "]"))
        return false;
    *line = rest;
    return true;
}

void allocations_add_types(struct reading *reading, bool has_history)
{
    if (has_history) {
        wick_profile_add_sample_type(reading->profile, "alloc_objects", "count");
        wick_profile_add_sample_type(reading->profile, "alloc_space", "bytes");
    }
    wick_profile_add_sample_type(reading->profile, "inuse_objects", "count");
    wick_profile_add_sample_type(reading->profile, "inuse_space", "bytes");
}

void allocations_set_interval(struct reading *reading, int64_t interval)
{
    reading_set_period(reading, "space", "bytes", interval);
    wick_profile_set_text(reading->profile, WICK_PROFILE_DROP_FRAMES, allocator_frames);
    wick_profile_set_text(reading->profile, WICK_PROFILE_KEEP_FRAMES, callback_frames);
}

/* An allocation of `size` is sampled with probability 1 - exp(-size / interval). */
static void unsample(struct reading *reading, struct amount amount, int64_t values[static 2])
{
    const int64_t interval = wick_profile_get_number(reading->profile, WICK_PROFILE_PERIOD);
    values[0] = reading_value(reading, amount.objects);
    values[1] = reading_value(reading, amount.bytes);
    if (amount.objects == 0 && amount.bytes != 0) {
        reading_fail(reading, WICK_ERR_FORMAT, "corrupt: a record has bytes but no objects");
    } else if (interval > 1 && amount.bytes == 0) {
        values[0] = 0;
    } else if (interval > 1) {
        const double size = (double)amount.bytes / (double)amount.objects;
        const double weight = 1 / (1 - exp(-size / (double)interval));
        values[0] = reading_truncate(reading, (double)amount.objects * weight);
        values[1] = reading_truncate(reading, (double)amount.bytes * weight);
    }
}

void allocations_append_sample(struct reading *reading, struct allocations allocations)
{
    const bool has_history = wick_profile_count(reading->profile, WICK_PROFILE_SAMPLE_TYPES) > 2;
    int64_t values[4];
    if (has_history)
        unsample(reading, allocations.ever, values);
    unsample(reading, allocations.live, has_history ? values + 2 : values);

    const struct amount amount = allocations.live.objects ? allocations.live : allocations.ever;
    if (amount.objects > 0 && amount.bytes >= amount.objects) {
        const int64_t size = reading_value(reading, amount.bytes / amount.objects);
        reading_label(reading, (struct wick_label){.key = "bytes", .number = size});
    }
    reading_append_sample(reading, values);
}
