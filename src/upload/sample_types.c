#include "upload/sample_types.h"

#include "base/error.h"
#include "base/units.h"
#include "profile/kinds.h"
#include "profile/values.h"

enum { MAX_NAMES = 5, MAX_COLUMNS = 2 };

/* A longer one is some writer's mistake of units, and would give absurd times. */
#define MAX_PERIOD_NS 60e9

/* The types that services know. */
static const struct known_type {
    const char *unit;
    const char *names[MAX_NAMES]; /* wick's, then other profilers'. */
} known_types[] = {
    {"count", {"samples", "sample", "cpu-samples", "cpu_samples"}},
    {"nanoseconds", {"cpu", "cpu-time", "cpu_time", "cpu-clock", "task-clock"}},
    {"nanoseconds", {"wall", "wall-time", "wall_time"}},
    {"count", {"inuse_objects", "objects"}},
    {"bytes", {"inuse_space", "space"}},
    {"count", {"alloc_objects", "alloc-samples", "alloc_samples", "objects"}},
    {"bytes", {"alloc_space", "alloc-space", "alloc-size", "alloc_size", "space"}},
    {"count", {"contentions", "lock-count", "lock_count"}},
    {"nanoseconds", {"delay", "lock-time", "lock_time"}},
    {"count", {"threads", "thread", "goroutine", "goroutines"}},
};

static const struct known_type *find_type(const char *name)
{
    for (size_t i = 0; name && i < ARRAY_COUNT(known_types); i++)
        if (strcmp(known_types[i].names[0], name) == 0)
            return &known_types[i];
    return NULL;
}

struct selection {
    size_t count;
    size_t columns[MAX_COLUMNS];
    double factors[MAX_COLUMNS];
    const struct known_type *types[MAX_COLUMNS];
};

/* Returns false, having done nothing, for a factor that is not positive. */
static bool select_column(struct selection *selection, const struct known_type *known,
                          size_t column, double factor)
{
    if (factor <= 0)
        return false;
    selection->columns[selection->count] = column;
    selection->factors[selection->count] = factor;
    selection->types[selection->count++] = known;
    return true;
}

static bool select_by_name(struct selection *selection, const struct known_type *known,
                           const struct wick_profile *profile)
{
    for (size_t n = 0; n < MAX_NAMES && known->names[n]; n++) {
        for (size_t i = 0; i < profile->types.count; i++) {
            const struct wick_value_type type = profile->types.items[i];
            const int64_t factor = units_time_scale(known->unit)
                                       ? units_time_scale(type.unit)
                                       : strcmp(type.unit, known->unit) == 0;
            if (strcmp(type.type, known->names[n]) == 0 &&
                select_column(selection, known, i, (double)factor))
                return true;
        }
    }
    return false;
}

static struct selection select_types(const struct wick_profile *profile,
                                     const struct known_type *count,
                                     const struct known_type *amount)
{
    struct selection selection = {0};
    const bool has_count = select_by_name(&selection, count, profile);
    const bool has_amount = amount && select_by_name(&selection, amount, profile);
    const double period_ns = (double)profile->numbers[WICK_PROFILE_PERIOD] *
                             (double)units_time_scale(profile->texts[WICK_PROFILE_PERIOD_UNIT]);
    if (has_count && amount && !has_amount && count == find_type("samples") &&
        period_ns <= MAX_PERIOD_NS)
        select_column(&selection, amount, selection.columns[0], period_ns);
    return selection;
}

static int apply_selection(struct wick_profile *profile, const struct selection *selection,
                           struct wick_error *err)
{
    if (!values_select(profile, selection->columns, selection->count))
        return wick_fail_memory(err);
    for (size_t i = 0; i < selection->count; i++)
        profile->types.items[i] =
            (struct wick_value_type){profile_intern(profile, selection->types[i]->names[0]),
                                     profile_intern(profile, selection->types[i]->unit)};
    wick_profile_set_text(profile, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, NULL);
    vec_for_each (value, &profile->values)
        if (*value < 0)
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "the profile has negative values; the service takes no differences");
    const int status = values_scale(profile, selection->factors, err);
    return status ? status : wick_profile_compact(profile, err);
}

int sample_types_extract(const struct wick_profile *profile, const char *kind,
                         struct wick_profile **copy, struct wick_error *err)
{
    *copy = NULL;
    const struct profile_kind *const row = profile_kind_find(kind, strlen(kind));
    const struct known_type *const count = row ? find_type(row->count_type) : NULL;
    if (!count)
        return wick_fail(err, WICK_ERR_ARGUMENT, "the service takes no %s profiles", kind);

    const struct known_type *const amount = find_type(row->amount_type);
    const struct selection selection = select_types(profile, count, amount);
    if (selection.count == 0) {
        const struct known_type *const wanted = amount ?: count;
        return wick_fail(err, WICK_ERR_NOT_FOUND, "a %s profile needs a sample type such as %s/%s",
                         kind, wanted->names[0], wanted->unit);
    }
    int status = wick_profile_merge(&profile, 1, copy, err);
    if (status == WICK_OK)
        status = apply_selection(*copy, &selection, err);
    if (status != WICK_OK) {
        wick_profile_free(*copy);
        *copy = NULL;
    }
    return status;
}
