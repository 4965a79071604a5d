/* timeline.c: each window's total, for a server. Windows never change, so they are kept. */
#include "base/clock.h"
#include "report/report.h"
#include "viewer/load.h"

static const char *keep_name(struct viewer_data *data, const char *name)
{
    const uint32_t number = interner_add_text(&data->type_names, name);
    return number == INTERNER_NONE ? NULL : interner_text(&data->type_names, number);
}

static int keep_totals(struct viewer_data *data, const struct wick_profile *profile,
                       struct wick_error *err)
{
    size_t preferred = 0;
    int status = wick_profile_find_sample_type(profile, NULL, &preferred, err);
    for (size_t i = 0; status == WICK_OK && i < profile->types.count; i++) {
        struct sums sums;
        status = sums_take(&sums, profile, i, err);
        const struct viewer_total total = {
            .type = keep_name(data, profile->types.items[i].type),
            .unit = keep_name(data, profile->types.items[i].unit),
            .total = sums.net,
            .duration_ns = wick_profile_get_number(profile, WICK_PROFILE_DURATION_NS),
            .is_default = i == preferred};
        if (!total.type || !total.unit || !vec_push(&data->totals, total))
            status = wick_fail_memory(err);
    }
    return status;
}

static int measure(struct viewer_data *data, const char *name, struct index_range *totals,
                   struct wick_error *err)
{
    const uint32_t known = interner_find(&data->measured, name, strlen(name));
    if (known != INTERNER_NONE) {
        *totals = data->totals_of_measured.items[known];
        return WICK_OK;
    }
    /* Only a filter needs names. */
    struct viewer_profile loaded = {0};
    int status = input_request_has_filter(&data->request)
                     ? viewer_load_any_time(data, &name, 1, &loaded, err)
                     : source_read(name, &loaded.profile, err);
    totals->first = (uint32_t)data->totals.count;
    if (status == WICK_OK)
        status = keep_totals(data, loaded.profile, err);
    totals->count = (uint32_t)data->totals.count - totals->first;
    viewer_profile_free(&loaded);
    if (status != WICK_OK)
        return status;
    if (!vec_reserve(&data->totals_of_measured, 1) ||
        interner_add_text(&data->measured, name) == INTERNER_NONE)
        return wick_fail_memory(err);
    data->totals_of_measured.items[data->totals_of_measured.count++] = *totals;
    return WICK_OK;
}

/* That of the type, or else of the default one. */
static struct viewer_total choose_total(const struct viewer_data *data, struct index_range totals,
                                        const char *type)
{
    struct viewer_total chosen = {.unit = ""};
    for (uint32_t i = 0; i < totals.count; i++) {
        const struct viewer_total total = data->totals.items[totals.first + i];
        if (type && strcmp(total.type, type) == 0)
            return total;
        if (total.is_default)
            chosen = total;
    }
    return chosen;
}

static int describe(struct viewer_data *data, const source_vec *windows, const char *type,
                    byte_vec *json, struct wick_error *err)
{
    json_t *list = json_array();
    const char *unit = "";
    vec_for_each (window, windows) {
        struct index_range totals;
        const int status = measure(data, window->name, &totals, err);
        if (status == WICK_ERR_MEMORY) {
            json_decref(list);
            return status;
        }
        /* Retention may just have removed it. */
        if (status != WICK_OK) {
            cli_note("left out of the timeline: %s", err->message);
            continue;
        }
        const struct viewer_total total = choose_total(data, totals, type);
        unit = total.unit;
        list = report_json_append(
            list, json_pack("{s:I, s:I, s:I}", "start", (json_int_t)(window->time_ns / NS_PER_MS),
                            "duration", (json_int_t)(total.duration_ns / NS_PER_MS), "total",
                            (json_int_t)total.total));
    }
    return viewer_write_json(json_pack("{s:o, s:b, s:o}", "unit", report_json_text(unit),
                                       "isSnapshot", windows->items[0].is_snapshot, "windows",
                                       list),
                             json, err);
}

int viewer_data_timeline(struct viewer_data *data, const char *kind, const char *type,
                         byte_vec *json, struct wick_error *err)
{
    source_vec windows = {0};
    int status = viewer_choose_kind(data, kind, err) ?: viewer_windows(data, &windows, err);
    if (status == WICK_OK)
        status = windows.count > 0 ? describe(data, &windows, type, json, err)
                                   : viewer_write_json(json_null(), json, err);
    sources_free(&windows);
    return status;
}
