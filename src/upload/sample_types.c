#include "upload/sample_types.h"

#include "base/error.h"
#include "base/units.h"
#include "profile/values.h"

enum { MAX_NAMES = 5, MAX_COLUMNS = 2 };

/* A longer one is some writer's mistake of units, and would give absurd times. */
#define MAX_PERIOD_NS 60e9

struct measure {
    const char *unit;
    const char *names[MAX_NAMES]; /* wick's, then other profilers'. */
};

static const struct measure
    samples = {"count", {"samples", "sample", "cpu-samples", "cpu_samples"}},
    cpu = {"nanoseconds", {"cpu", "cpu-time", "cpu_time", "cpu-clock", "task-clock"}},
    wall = {"nanoseconds", {"wall", "wall-time", "wall_time"}},
    live_objects = {"count", {"inuse_objects", "objects"}},
    live_space = {"bytes", {"inuse_space", "space"}},
    new_objects = {"count", {"alloc_objects", "alloc-samples", "alloc_samples", "objects"}},
    new_space = {"bytes", {"alloc_space", "alloc-space", "alloc-size", "alloc_size", "space"}},
    contentions = {"count", {"contentions", "lock-count", "lock_count"}},
    delay = {"nanoseconds", {"delay", "lock-time", "lock_time"}},
    threads = {"count", {"threads", "thread", "goroutine", "goroutines"}};

static const struct kind_measures {
    const char *kind;
    const struct measure *count, *amount;
} kinds[] = {
    {"cpu", &samples, &cpu},
    {"wall", &samples, &wall},
    {"heap", &live_objects, &live_space},
    {"peak", &live_objects, &live_space},
    {"allocs", &new_objects, &new_space},
    {"block", &contentions, &delay},
    {"threads", &threads, NULL},
};

struct selection {
    size_t count;
    size_t columns[MAX_COLUMNS];
    double factors[MAX_COLUMNS];
    const struct measure *measures[MAX_COLUMNS];
};

/* Returns false, having done nothing, for a factor that is not positive. */
static bool select_column(struct selection *selection, const struct measure *measure, size_t column,
                          double factor)
{
    if (factor <= 0)
        return false;
    selection->columns[selection->count] = column;
    selection->factors[selection->count] = factor;
    selection->measures[selection->count++] = measure;
    return true;
}

static bool select_by_name(struct selection *selection, const struct measure *measure,
                           const struct wick_profile *profile)
{
    for (size_t n = 0; n < MAX_NAMES && measure->names[n]; n++) {
        for (size_t i = 0; i < profile->types.count; i++) {
            const struct wick_value_type type = profile->types.items[i];
            const int64_t factor = units_time_scale(measure->unit)
                                       ? units_time_scale(type.unit)
                                       : strcmp(type.unit, measure->unit) == 0;
            if (strcmp(type.type, measure->names[n]) == 0 &&
                select_column(selection, measure, i, (double)factor))
                return true;
        }
    }
    return false;
}

static struct selection select_measures(const struct wick_profile *profile,
                                        const struct kind_measures *kind)
{
    struct selection selection = {0};
    const bool has_count = select_by_name(&selection, kind->count, profile);
    const bool has_amount = kind->amount && select_by_name(&selection, kind->amount, profile);
    const double period_ns = (double)profile->numbers[WICK_PROFILE_PERIOD] *
                             (double)units_time_scale(profile->texts[WICK_PROFILE_PERIOD_UNIT]);
    if (has_count && !has_amount && kind->count == &samples && period_ns <= MAX_PERIOD_NS)
        select_column(&selection, kind->amount, selection.columns[0], period_ns);
    return selection;
}

static int apply_selection(struct wick_profile *profile, const struct selection *selection,
                           struct wick_error *err)
{
    if (!values_select(profile, selection->columns, selection->count))
        return wick_fail_memory(err);
    for (size_t i = 0; i < selection->count; i++)
        profile->types.items[i] =
            (struct wick_value_type){profile_intern(profile, selection->measures[i]->names[0]),
                                     profile_intern(profile, selection->measures[i]->unit)};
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
    const struct kind_measures *row = NULL;
    for (size_t i = 0; i < ARRAY_COUNT(kinds); i++)
        if (strcmp(kinds[i].kind, kind) == 0)
            row = &kinds[i];
    if (!row)
        return wick_fail(err, WICK_ERR_ARGUMENT, "the service takes no %s profiles", kind);

    const struct selection selection = select_measures(profile, row);
    if (selection.count == 0) {
        const struct measure *const wanted = row->amount ? row->amount : row->count;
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
