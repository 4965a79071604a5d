/* offline.c: every answer, ahead of time. The first part of the page is JSON that says which of
 * the others is what; web/source_embedded.js describes it. */
#include "viewer/answers.h"
#include "viewer/html.h"
#include "viewer/viewer.h"

enum { MAX_BARS = 120 };

/* The first entry past those that share a bar with `first`. */
static size_t end_of_bar(const struct timeline *timeline, size_t first)
{
    const struct timeline_entry *const entries = timeline->entries.items;
    const size_t count = timeline->entries.count;
    const int64_t whole_ns = entries[count - 1].window.start_ns - entries[0].window.start_ns;
    const int64_t width_ns = count > MAX_BARS ? whole_ns / MAX_BARS + 1 : 1;
    size_t end = first + 1;
    while (end < count && entries[end].window.start_ns - entries[first].window.start_ns < width_ns)
        end++;
    return end;
}

/* Each section is what --since and --until would give for its bar. Snapshots get one more, with no
 * bar, for the page to show when no range is chosen. */
static int write_bars(const struct selection *selection, const struct timeline *timeline,
                      bool is_first, byte_vec *bytes, struct wick_error *err)
{
    const size_t count = timeline->entries.count;
    const struct input_options *const whole = &selection->options;
    struct page_profile page = {0};
    struct filter_outcome all = {.unmatched = ~0U, .is_empty = true};
    int64_t start_ns = timeline_start_ns(timeline, timeline->entries.items);
    int status = WICK_OK;
    for (size_t first = 0, end; status == WICK_OK && first < count + timeline->is_snapshot;
         first = end) {
        struct input_options options = *whole;
        const int64_t bar_ns = first < count ? start_ns : 0;
        end = first < count ? end_of_bar(timeline, first) : first + 1;
        if (first < count) {
            start_ns = end < count ? timeline_start_ns(timeline, &timeline->entries.items[end])
                       : whole->has_period && whole->until_ns < INT64_MAX ? whole->until_ns
                                                                          : INT64_MAX - 1;
            options.has_period = true;
            options.since_ns = timeline->is_snapshot ? INT64_MIN : bar_ns;
            options.until_ns = start_ns;
        }
        struct input_sum sum;
        struct filter_outcome outcome = all;
        size_t type;
        status = selection_read(selection, &timeline->inputs, &options, &sum, err);
        if (status != WICK_OK && timeline->is_snapshot && first < count &&
            status != WICK_ERR_MEMORY) {
            status = WICK_OK; /* The oldest cannot be read, and has had its warning. */
            continue;
        }
        if (status == WICK_OK && is_first)
            status = wick_profile_find_sample_type(sum.profile, whole->type, &type, err);
        status = status ?: viewer_add_section(selection, &sum, bar_ns, &page, &outcome, err);
        wick_profile_free(sum.profile);
        all = (struct filter_outcome){all.unmatched & outcome.unmatched,
                                      all.is_empty && outcome.is_empty, outcome.keys};
    }
    if (status == WICK_OK && is_first)
        selection_explain(selection, &all);
    status = status ?: page_profile_write(&page, bytes, err);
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
static int add_kind(struct viewer *viewer, const char *kind, bool is_first, page_part_vec *parts,
                    json_t **entries, struct wick_error *err)
{
    const struct input_options *const options = &viewer->selection.options;
    struct timeline timeline = {0};
    byte_vec bytes = {0};
    int status = viewer_choose_kind(viewer, kind, err);
    if (status == WICK_OK && viewer->mode == VIEWER_DIRECTORY)
        status = timeline_open(&timeline, &viewer->selection, err);
    const bool has_timeline = timeline.entries.count > 0;
    if (status == WICK_OK)
        status = has_timeline ? write_bars(&viewer->selection, &timeline, is_first, &bytes, err)
                              : viewer_profile(viewer, NULL, is_first, &bytes, err);
    if (status != WICK_OK && status != WICK_ERR_NOT_FOUND && !is_first && options->warn) {
        struct wick_error lack = *err;
        error_prefix(&lack, "the page lacks %s", kind);
        options->warn(options->context, lack.message);
    }
    json_t *const profile = keep_part(parts, bytes, status, err);
    json_t *base = json_null();
    if (status == WICK_OK && viewer->selection.n_bases > 0) {
        bytes = (byte_vec){0};
        status = viewer_base(viewer, &bytes, err);
        base = keep_part(parts, bytes, status, err);
    }
    *entries = report_json_append(*entries, json_pack("{s:o, s:o, s:b, s:b}", "profile", profile,
                                                      "base", base, "hasTimeline", has_timeline,
                                                      "isSnapshot", timeline.is_snapshot));
    timeline_free(&timeline);
    return is_first ? status : WICK_OK;
}

int viewer_write_page(const struct selection *selection, byte_vec *html, struct wick_error *err)
{
    struct viewer viewer;
    page_part_vec parts = {0};
    json_t *entries = json_array();
    int status = viewer_open(&viewer, selection, err);
    if (status == WICK_OK && !vec_push(&parts, (byte_vec){0}))
        status = wick_fail_memory(err);
    const size_t n_kinds = viewer.mode == VIEWER_DIRECTORY ? viewer.kinds.entries.count : 1;
    for (uint32_t i = 0; status == WICK_OK && i < n_kinds; i++)
        status = add_kind(&viewer, interner_text(&viewer.kinds, i), i == 0, &parts, &entries, err);
    if (status == WICK_OK)
        status = viewer_write_json(json_pack("{s:o, s:O}", "catalog",
                                             viewer_catalog(&viewer, false), "entries", entries),
                                   &parts.items[0], err)
                     ?: page_write(&parts, html, err);
    json_decref(entries);
    vec_for_each (part, &parts)
        vec_free(part);
    vec_free(&parts);
    viewer_free(&viewer);
    return status;
}
