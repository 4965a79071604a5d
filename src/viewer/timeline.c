#include "viewer/timeline.h"

#include "base/clock.h"
#include "base/error.h"
#include "input/events.h"
#include "profile/kinds.h"

#include <sys/param.h>

struct measured_file {
    struct period window;
    struct index_range types;
};

struct measured_type {
    const char *type, *unit;
    int64_t total;
    bool is_default;
};

static int oldest_first(const void *left, const void *right)
{
    const struct timeline_entry *const a = left;
    const struct timeline_entry *const b = right;
    return (a->window.since_ns > b->window.since_ns) - (a->window.since_ns < b->window.since_ns);
}

static bool add_entries(struct timeline *timeline, const struct input *input,
                        const struct input_options *options)
{
    const struct period starts = timeline->is_snapshot
                                     ? period_overlap(input_period(options), input_starts(options))
                                     : windows_reaching(input, options);
    const int64_t until_ns = MIN(starts.until_ns, input_period(options).until_ns);
    period_vec idle = {0};
    bool is_whole = windows_find_idle(input, options, &idle);
    vec_for_each (window, &idle)
        is_whole = is_whole && vec_push(&timeline->entries, (struct timeline_entry){*window, NULL});
    vec_free(&idle);
    vec_for_each (file, &input->sources) {
        const struct timeline_entry entry = {{file->time_ns, file->time_ns}, file};
        if (file->time_ns >= until_ns && timeline_start_ns(timeline, &entry) >= until_ns)
            break;
        is_whole =
            is_whole && (file->time_ns < starts.since_ns || vec_push(&timeline->entries, entry));
    }
    return is_whole;
}

int64_t timeline_times_bytes(const struct timeline *timeline, int64_t start_ns)
{
    int64_t bytes = 0;
    vec_for_each (input, &timeline->inputs)
        bytes += times_file_bytes(input->sources.items[0].name, start_ns);
    return bytes;
}

static bool may_have_times(const char *file)
{
    const struct profile_kind *const kind = profile_kind_find(file, file_kind_length(file));
    return kind && !kind->is_snapshot && !kind->of_allocations;
}

int timeline_open(struct timeline *timeline, const struct selection *selection,
                  struct wick_error *err)
{
    const int status = inputs_open(&timeline->inputs, selection->inputs, selection->n_inputs,
                                   &selection->options, err);
    if (status != WICK_OK)
        return status;
    timeline->is_snapshot = timeline->inputs.items[0].is_snapshot;
    timeline->may_have_times =
        may_have_times(basename(timeline->inputs.items[0].sources.items[0].name));
    /* Snapshots from several directories add up, while those in one replace each other. */
    bool is_timeline = !timeline->is_snapshot || timeline->inputs.count == 1;
    vec_for_each (input, &timeline->inputs)
        vec_for_each (file, &input->sources)
            is_timeline &= file->has_time_in_name;
    vec_for_each (input, &timeline->inputs)
        if (is_timeline && !add_entries(timeline, input, &selection->options))
            return wick_fail_memory(err);
    if (timeline->entries.count > 1)
        qsort(timeline->entries.items, timeline->entries.count, sizeof *timeline->entries.items,
              oldest_first);
    else if (timeline->entries.count == 1 && !selection->options.has_starts &&
             !(timeline->may_have_times &&
               timeline_times_bytes(timeline, timeline->entries.items[0].window.since_ns) > 0))
        timeline->entries.count = 0;
    return WICK_OK;
}

void timeline_free(struct timeline *timeline)
{
    inputs_close(&timeline->inputs);
    vec_free(&timeline->entries);
}

int64_t timeline_start_ns(const struct timeline *timeline, const struct timeline_entry *entry)
{
    return timeline->is_snapshot ? windows_start_of_snapshot(timeline->inputs.items, entry->file)
                                 : entry->window.since_ns;
}

void timeline_cache_free(struct timeline_cache *cache)
{
    interner_free(&cache->names);
    interner_free(&cache->texts);
    vec_free(&cache->files);
    vec_free(&cache->types);
}

static const char *keep_text(struct timeline_cache *cache, const char *text)
{
    const uint32_t number = interner_add_text(&cache->texts, text);
    return number == INTERNER_NONE ? NULL : interner_text(&cache->texts, number);
}

static int keep_totals(struct timeline_cache *cache, const struct wick_profile *profile,
                       struct wick_error *err)
{
    size_t preferred = 0;
    int status = wick_profile_find_sample_type(profile, NULL, &preferred, err);
    for (size_t i = 0; status == WICK_OK && i < profile->types.count; i++) {
        struct sums sums;
        status = sums_take(&sums, profile, i, err);
        const struct measured_type total = {keep_text(cache, profile->types.items[i].type),
                                            keep_text(cache, profile->types.items[i].unit),
                                            sums.net, i == preferred};
        if (!total.type || !total.unit || !vec_push(&cache->types, total))
            status = wick_fail_memory(err);
    }
    return status;
}

/* Leaves in the file what the selection counts. Only a filter needs names. */
static int read_file(const struct selection *selection, const struct timeline *timeline,
                     const char *name, struct input_sum *sum, struct wick_error *err)
{
    struct selection one = *selection;
    one.inputs = &name;
    one.n_inputs = 1;
    one.keeps_missing_names |= !selection_has_filter(selection);
    one.options.has_period &= !timeline->is_snapshot;
    one.options.warn = NULL;
    one.options.progress = NULL;
    struct filter_outcome outcome;
    return selection_read_side(&one, false, sum, err)
               ?: selection_filter(selection, sum->profile, &outcome, err);
}

static int measure(const struct selection *selection, const struct timeline *timeline,
                   const struct timeline_entry *entry, struct timeline_cache *cache,
                   struct measured_file *file, struct wick_error *err)
{
    const char *const name = entry->file->name;
    const uint32_t known = interner_find(&cache->names, name, strlen(name));
    if (known != INTERNER_NONE) {
        *file = cache->files.items[known];
        return WICK_OK;
    }
    struct input_sum sum;
    file->types.first = (uint32_t)cache->types.count;
    const int status =
        read_file(selection, timeline, name, &sum, err) ?: keep_totals(cache, sum.profile, err);
    file->types.count = (uint32_t)cache->types.count - file->types.first;
    const int64_t start_ns = timeline_start_ns(timeline, entry);
    if (timeline->is_snapshot)
        file->window = (struct period){start_ns, entry->file->time_ns};
    else if (status == WICK_OK)
        file->window = (struct period){
            MAX(start_ns, sum.extent.since_ns),
            MAX(start_ns, sum.extent.since_ns) +
                MIN(period_length_ns(window_of_profile(sum.profile)), INT64_MAX / 4)};
    wick_profile_free(sum.profile);
    if (status != WICK_OK)
        return status;
    if (!vec_reserve(&cache->files, 1) || interner_add_text(&cache->names, name) == INTERNER_NONE)
        return wick_fail_memory(err);
    cache->files.items[cache->files.count++] = *file;
    return WICK_OK;
}

/* That of the type, or else of the default one. NULL for an idle window. */
static const struct measured_type *choose_type(const struct timeline_cache *cache,
                                               struct index_range types, const char *type)
{
    const struct measured_type *chosen = NULL;
    for (uint32_t i = 0; i < types.count; i++) {
        const struct measured_type *const each = &cache->types.items[types.first + i];
        if (type && strcmp(each->type, type) == 0)
            return each;
        if (each->is_default)
            chosen = each;
    }
    return chosen;
}

int timeline_describe(const struct selection *selection, const char *type,
                      struct timeline_cache *cache, json_t **json, struct wick_error *err)
{
    struct timeline timeline = {0};
    int status = timeline_open(&timeline, selection, err);
    json_t *windows = json_array();
    const char *unit = "";
    for (size_t i = 0; status == WICK_OK && i < timeline.entries.count; i++) {
        const struct timeline_entry *const entry = &timeline.entries.items[i];
        struct measured_file file = {.window = entry->window};
        const int outcome =
            entry->file ? measure(selection, &timeline, entry, cache, &file, err) : WICK_OK;
        /* It is damaged, or retention has just removed it. A range that holds it says so. */
        if (outcome != WICK_OK) {
            status = outcome == WICK_ERR_MEMORY ? outcome : WICK_OK;
            continue;
        }
        const struct measured_type *const chosen = choose_type(cache, file.types, type);
        unit = chosen ? chosen->unit : unit;
        const int64_t start_ns =
            timeline.is_snapshot ? file.window.since_ns : entry->window.since_ns;
        const int64_t bytes = timeline_times_bytes(&timeline, start_ns);
        // clang-format off
        windows = report_json_append(windows, json_pack(
            "{s:I, s:I, s:I, s:I, s:b}",
            "start", (json_int_t)(file.window.since_ns / NS_PER_MS),
            "duration", (json_int_t)(period_length_ns(file.window) / NS_PER_MS),
            "total", (json_int_t)(chosen ? chosen->total : 0),
            "bytes", (json_int_t)bytes,
            "isTimed", timeline.may_have_times && bytes > 0));
        // clang-format on
    }
    if (status == WICK_OK && !windows)
        status = wick_fail_memory(err);
    *json = status != WICK_OK || json_array_size(windows) == 0
                ? json_null()
                : json_pack("{s:o, s:b, s:O}", "unit", report_json_text(unit), "isSnapshot",
                            timeline.is_snapshot, "windows", windows);
    json_decref(windows);
    timeline_free(&timeline);
    return status;
}
