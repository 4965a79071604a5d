/* offline.c: every answer, ahead of time. The first part of the page is JSON that says which of
 * the others is what; web/source_embedded.js describes it. */
#include "cli/live/live_wait.h"
#include "viewer/html.h"
#include "viewer/load.h"

enum { MAX_BUCKETS = 120 };

/* How many windows from `first` on share a stretch of the timeline. */
static size_t bucket_size(const source_vec *windows, size_t first)
{
    if (windows->count <= MAX_BUCKETS)
        return 1;
    const struct source *const items = windows->items;
    const int64_t width_ns =
        (items[windows->count - 1].time_ns - items[0].time_ns) / MAX_BUCKETS + 1;
    size_t end = first + 1;
    while (end < windows->count && items[end].time_ns - items[first].time_ns < width_ns)
        end++;
    return end - first;
}

static int add_buckets(struct viewer_data *data, const source_vec *windows,
                       struct page_profile *page, struct filter_outcome *whole,
                       struct wick_error *err)
{
    *whole = (struct filter_outcome){.unmatched = ~0U, .is_empty = true};
    int status = WICK_OK;
    for (size_t first = 0, size; status == WICK_OK && first < windows->count; first += size) {
        struct filter_outcome outcome;
        size = bucket_size(windows, first);
        status = viewer_add_windows(data, windows->items + first, size, page, &outcome, err);
        whole->unmatched &= outcome.unmatched;
        whole->is_empty &= outcome.is_empty;
        whole->keys = outcome.keys;
    }
    return status;
}

static int check_type(const struct page_profile *page, const char *wanted, struct wick_error *err)
{
    struct wick_profile *const header = wick_profile_new();
    vec_for_each (type, &page->types)
        wick_profile_add_sample_type(header, interner_text(&page->stacks.texts, type->type),
                                     interner_text(&page->stacks.texts, type->unit));
    size_t index;
    const int status = wick_profile_find_sample_type(header, wanted, &index, err);
    wick_profile_free(header);
    return status;
}

static int write_profile(struct viewer_data *data, const source_vec *windows, bool is_first,
                         byte_vec *bytes, struct wick_error *err)
{
    struct page_profile page = {0};
    struct filter_outcome outcome;
    int status = windows->count > 0 ? add_buckets(data, windows, &page, &outcome, err)
                                    : viewer_add_whole(data, &page, &outcome, err);
    if (status == WICK_OK && is_first) {
        input_request_explain(&data->request, &outcome);
        status = check_type(&page, data->request.options.type, err);
    }
    if (status == WICK_OK)
        status = page_profile_write(&page, bytes, err);
    page_profile_free(&page);
    return status;
}

/* Gives the number of the part, or else the reason that there is none. Takes over the bytes. */
static json_t *keep_part(page_part_vec *parts, byte_vec bytes, int status,
                         const struct wick_error *failure)
{
    if (status == WICK_OK && vec_push(parts, bytes))
        return json_integer((json_int_t)parts->count - 1);
    vec_free(&bytes);
    return status == WICK_OK ? NULL : report_json_text(failure->message);
}

/* A failure is fatal only in the kind that was asked for. In another, the page shows it. */
static int add_kind(struct viewer_data *data, uint32_t number, page_part_vec *parts,
                    json_t **entries, struct wick_error *err)
{
    const char *const kind = interner_text(&data->kinds, number);
    source_vec windows = {0};
    byte_vec bytes = {0};
    int status = viewer_choose_kind(data, kind, err) ?: viewer_windows(data, &windows, err);
    if (status == WICK_OK)
        status = write_profile(data, &windows, number == 0, &bytes, err);
    if (status != WICK_OK && status != WICK_ERR_NOT_FOUND && number > 0)
        cli_note("the page lacks %s: %s", kind, err->message);
    json_t *const profile = keep_part(parts, bytes, status, err);

    json_t *base = json_null();
    if (status == WICK_OK && data->request.bases.count > 0) {
        bytes = (byte_vec){0};
        status = viewer_data_base(data, kind, &bytes, err);
        base = keep_part(parts, bytes, status, err);
    }
    *entries =
        report_json_append(*entries, json_pack("{s:o, s:o, s:b, s:b}", "profile", profile, "base",
                                               base, "hasTimeline", windows.count > 0, "isSnapshot",
                                               windows.count && windows.items[0].is_snapshot));
    sources_free(&windows);
    return number == 0 ? status : WICK_OK;
}

int viewer_data_page(struct viewer_data *data, byte_vec *html, struct wick_error *err)
{
    data->request.options.live_wait = &live_wait_for_user;
    data->request.options.progress = data->show_progress;
    const size_t n_kinds = data->mode == VIEWER_DIRECTORY ? data->kinds.entries.count : 1;
    page_part_vec parts = {0};
    json_t *entries = json_array();
    int status = vec_push(&parts, (byte_vec){0}) ? WICK_OK : wick_fail_memory(err);
    for (uint32_t i = 0; status == WICK_OK && i < n_kinds; i++)
        status = add_kind(data, i, &parts, &entries, err);
    if (status == WICK_OK)
        status =
            viewer_write_json(json_pack("{s:o, s:O}", "catalog",
                                        viewer_catalog(data, n_kinds, false), "entries", entries),
                              &parts.items[0], err);
    if (status == WICK_OK)
        status = page_write(&parts, html, err);
    json_decref(entries);
    vec_for_each (part, &parts)
        vec_free(part);
    vec_free(&parts);
    return status;
}
