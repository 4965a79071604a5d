/* offline.c: every answer, ahead of time. The first part of the page is JSON that says which of
 * the others is what; web/source_embedded.js describes it. */
#include "viewer/answers.h"
#include "viewer/html.h"
#include "viewer/sections.h"
#include "viewer/viewer.h"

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
        status = has_timeline
                     ? sections_write_bars(&viewer->selection, &timeline, is_first, &bytes, err)
                     : viewer_profile(viewer, NULL, is_first, &bytes, err);
    if (status != WICK_OK && status != WICK_ERR_NOT_FOUND && !is_first && options->warn) {
        struct wick_error lack = *err;
        error_prefix(&lack, "the page lacks %s", kind);
        options->warn(options->context, lack.message);
    }
    json_t *const profile = keep_part(parts, bytes, status, err);
    json_t *base = json_null();
    if (status == WICK_OK && selection_has_base(&viewer->selection)) {
        bytes = (byte_vec){0};
        status = viewer_base(viewer, &bytes, err);
        base = keep_part(parts, bytes, status, err);
    }
    *entries = report_json_append(*entries, json_pack("{s:o, s:o, s:b}", "profile", profile, "base",
                                                      base, "isSnapshot", timeline.is_snapshot));
    timeline_free(&timeline);
    return is_first ? status : WICK_OK;
}

int viewer_write_page(const struct selection *selection, byte_vec *html, struct wick_error *err)
{
    struct viewer viewer;
    page_part_vec parts = {0};
    json_t *entries = json_array();
    int status = viewer_open(&viewer, selection, false, err);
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
