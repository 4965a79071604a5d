#include "viewer/load.h"

#include "cli/read/inputs.h"
#include "selection/builds.h"

int viewer_choose_kind(struct viewer_data *data, const char *kind, struct wick_error *err)
{
    const uint32_t number = kind ? interner_find(&data->kinds, kind, strlen(kind)) : INTERNER_NONE;
    if (number == INTERNER_NONE)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no '%s' profile", kind ? kind : "");
    if (data->has_kinds)
        data->request.options.kind = interner_text(&data->kinds, number);
    return WICK_OK;
}

int viewer_load(struct viewer_data *data, const char *const *names, size_t count,
                struct viewer_profile *loaded, struct wick_error *err)
{
    struct input_sum sum;
    int status = input_request_read(&data->request, names, count, &sum, err);
    *loaded = (struct viewer_profile){.profile = sum.profile};
    if (status != WICK_OK)
        return status;
    const size_t n_types = wick_profile_count(sum.profile, WICK_PROFILE_SAMPLE_TYPES);
    loaded->unfiltered_totals = calloc(n_types + 1, sizeof *loaded->unfiltered_totals);
    if (!loaded->unfiltered_totals)
        return wick_fail_memory(err);
    for (size_t i = 0; i < sum.profile->values.count; i++) {
        int64_t *const total = &loaded->unfiltered_totals[i % n_types];
        if (__builtin_add_overflow(*total, sum.profile->values.items[i], total))
            return wick_fail(err, WICK_ERR_LIMIT, "the profile's values sum past 64 bits");
    }
    return input_request_edit(&data->request, loaded->profile, &loaded->outcome, err);
}

void viewer_profile_free(struct viewer_profile *loaded)
{
    wick_profile_free(loaded->profile);
    free(loaded->unfiltered_totals);
    *loaded = (struct viewer_profile){0};
}

int viewer_windows(struct viewer_data *data, source_vec *windows, struct wick_error *err)
{
    return data->mode == VIEWER_DIRECTORY
               ? viewer_list_windows(data->inputs, data->n_inputs, &data->request.options, windows,
                                     err)
               : WICK_OK;
}

int viewer_load_any_time(struct viewer_data *data, const char *const *names, size_t count,
                         struct viewer_profile *loaded, struct wick_error *err)
{
    const bool had_period = data->request.options.has_period;
    data->request.options.has_period = false;
    const int status = viewer_load(data, names, count, loaded, err);
    data->request.options.has_period = had_period;
    return status;
}

/* Only directories are read again for another kind, since a pipe cannot be. */
static int load_base(struct viewer_data *data, struct wick_error *err)
{
    const text_vec *const names = &data->request.bases;
    struct viewer_base *const base = &data->base;
    if (base->loaded.profile && (base->kind == data->request.options.kind ||
                                 !viewer_are_directories(names->items, names->count)))
        return WICK_OK;
    viewer_profile_free(&base->loaded);
    *base = (struct viewer_base){.kind = data->request.options.kind};
    const int status = viewer_load_any_time(data, names->items, names->count, &base->loaded, err);
    if (status != WICK_OK)
        viewer_profile_free(&base->loaded);
    return status;
}

/* A base that cannot be read is reported when it is asked for. */
static int reconcile(struct viewer_data *data, struct wick_profile *profile, struct wick_error *err)
{
    if (data->request.bases.count == 0 || load_base(data, NULL) != WICK_OK)
        return WICK_OK;
    size_t n_joined;
    const int status = builds_reconcile(profile, data->base.loaded.profile, &n_joined, err);
    if (status == WICK_OK && n_joined > 0)
        wick_profile_add_comment(profile, INPUT_BUILDS_DIFFER);
    data->base.is_reconciled = true;
    return status;
}

static struct page_section section_of(const struct viewer_profile *loaded)
{
    return (struct page_section){
        .profile = loaded->profile,
        .start_ns = wick_profile_get_number(loaded->profile, WICK_PROFILE_TIME_NS),
        .span_ns = wick_profile_get_number(loaded->profile, WICK_PROFILE_DURATION_NS),
        .unfiltered_totals = loaded->unfiltered_totals};
}

/* `page` is NULL if the inputs are wanted only for their effect on the base's names. */
int viewer_add_whole(struct viewer_data *data, struct page_profile *page,
                     struct filter_outcome *outcome, struct wick_error *err)
{
    struct viewer_profile fresh = {0};
    const struct viewer_profile *const loaded = data->mode == VIEWER_FIXED ? &data->fixed : &fresh;
    int status =
        loaded == &fresh ? viewer_load(data, data->inputs, data->n_inputs, &fresh, err) : WICK_OK;
    if (status == WICK_OK)
        status = reconcile(data, loaded->profile, err);
    if (status == WICK_OK && page) {
        const struct page_section section = section_of(loaded);
        status = page_profile_add(page, &section, err);
    }
    *outcome = loaded->outcome;
    viewer_profile_free(&fresh);
    return status;
}

/* `comment` may be NULL. */
static int add_windows(struct viewer_data *data, const struct source *windows, size_t count,
                       const char *comment, struct page_profile *page,
                       struct filter_outcome *outcome, struct wick_error *err)
{
    const struct source *const last = &windows[count - 1];
    const struct source *const first = last->is_snapshot ? last : windows;
    text_vec names = {0};
    struct viewer_profile loaded = {0};
    int status = WICK_OK;
    for (const struct source *window = first; status == WICK_OK && window <= last; window++)
        status = vec_push(&names, window->name) ? WICK_OK : wick_fail_memory(err);
    if (status == WICK_OK)
        status = viewer_load_any_time(data, names.items, names.count, &loaded, err);
    if (status == WICK_OK && comment)
        wick_profile_add_comment(loaded.profile, comment);
    if (status == WICK_OK)
        status = reconcile(data, loaded.profile, err);
    if (status == WICK_OK) {
        struct page_section section = section_of(&loaded);
        section.start_ns = first->time_ns;
        section.span_ns = last->time_ns - first->time_ns + section.span_ns / (last - first + 1);
        status = page_profile_add(page, &section, err);
    }
    *outcome = loaded.outcome;
    viewer_profile_free(&loaded);
    vec_free(&names);
    return status;
}

int viewer_add_windows(struct viewer_data *data, const struct source *windows, size_t count,
                       struct page_profile *page, struct filter_outcome *outcome,
                       struct wick_error *err)
{
    return add_windows(data, windows, count, NULL, page, outcome, err);
}

int viewer_add_readable(struct viewer_data *data, const struct source *windows, size_t count,
                        struct page_profile *page, struct wick_error *err)
{
    struct source *const readable = calloc(count, sizeof *readable);
    if (!readable)
        return wick_fail_memory(err);
    /* From the newest, since of snapshots one is enough. */
    size_t first = count, n_lost = 0;
    int status = WICK_OK;
    for (size_t i = count; i-- > 0 && status != WICK_ERR_MEMORY;) {
        struct wick_profile *profile = NULL;
        const int outcome = source_read(windows[i].name, &profile, err);
        wick_profile_free(profile);
        if (outcome != WICK_OK) {
            status = outcome;
            n_lost++;
            continue;
        }
        readable[--first] = windows[i];
        if (windows[i].is_snapshot)
            break;
    }
    if (first < count && status != WICK_ERR_MEMORY) {
        char comment[sizeof err->message + 64];
        snprintf(comment, sizeof comment, "%zu %s left out: %s", n_lost,
                 n_lost == 1 ? "window is" : "windows are", n_lost ? err->message : "");
        struct filter_outcome outcome;
        status = add_windows(data, readable + first, count - first, n_lost ? comment : NULL, page,
                             &outcome, err);
    }
    free(readable);
    return status;
}

int viewer_add_base(struct viewer_data *data, struct page_profile *page, struct wick_error *err)
{
    if (data->request.bases.count == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no base; name one with --base");
    int status = load_base(data, err);
    struct filter_outcome outcome;
    if (status == WICK_OK && !data->base.is_reconciled)
        status = viewer_add_whole(data, NULL, &outcome, err);
    if (status != WICK_OK)
        return status;
    page->normalizes = arguments_flag(data->request.arguments, &option_normalize);
    const struct page_section section = section_of(&data->base.loaded);
    return page_profile_add(page, &section, err);
}
