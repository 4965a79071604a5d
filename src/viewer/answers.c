#include "viewer/answers.h"

#include "base/clock.h"
#include "input/live.h"
#include "input/url.h"
#include "profile/kinds.h"
#include "viewer/sections.h"

#include <sys/param.h>

static bool are_all(bool (*is)(const char *), const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!is(names[i]))
            return false;
    return true;
}

static bool is_live(const char *name)
{
    return live_is_source(name) || url_is(name);
}

static bool leaves_kind_open(const char *name)
{
    return live_is_source(name) && !strstr(name, "kind=");
}

static int add_kind(struct viewer *viewer, const char *kind, size_t length, struct wick_error *err)
{
    return interner_add(&viewer->kinds, kind, length) == INTERNER_NONE ? wick_fail_memory(err)
                                                                       : WICK_OK;
}

/* Asks for its status, which unlike a capture takes no time. */
static int check_process(const char *name, const char *kind, const struct live_wait *wait,
                         struct wick_error *err)
{
    struct live_request capture;
    byte_vec answer = {0};
    int status = live_parse_source(name, kind, &capture, err);
    if (status == WICK_OK)
        status = live_ask(&(struct live_request){.pid = capture.pid, .command = REQUEST_STATUS},
                          wait, &answer, err);
    vec_free(&answer);
    if (status != WICK_OK)
        error_prefix(err, "%s", name);
    return status;
}

static int open_live(struct viewer *viewer, struct wick_error *err)
{
    const struct selection *const selection = &viewer->selection;
    const char *const wanted = selection->options.kind ?: INPUT_DEFAULT_KIND;
    viewer->mode = VIEWER_LIVE;
    viewer->has_kinds = (selection->options.kind || !selection->options.type) &&
                        are_all(leaves_kind_open, selection->inputs, selection->n_inputs);
    const char *const first = viewer->has_kinds ? wanted : "profile";
    int status = add_kind(viewer, first, strlen(first), err);
    for (const struct profile_kind *kind = profile_kinds; viewer->has_kinds && kind->name; kind++)
        if (status == WICK_OK && !kind->is_foreign)
            status = add_kind(viewer, kind->name, strlen(kind->name), err);
    for (size_t i = 0; status == WICK_OK && i < selection->n_inputs; i++)
        if (live_is_source(selection->inputs[i]))
            status = check_process(selection->inputs[i], wanted, selection->options.live_wait, err);
    return status;
}

/* Unlike a report, the viewer can begin with any kind. */
static int open_first_kind(const struct selection *selection, input_vec *inputs,
                           struct wick_error *err)
{
    struct input_options options = selection->options;
    const int status = inputs_open(inputs, selection->inputs, selection->n_inputs, &options, err);
    for (const struct profile_kind *kind = profile_kinds;
         status == WICK_ERR_NOT_FOUND && !selection->options.kind && kind->name; kind++) {
        inputs_close(inputs);
        options.kind = kind->name;
        if (inputs_open(inputs, selection->inputs, selection->n_inputs, &options, NULL) == WICK_OK)
            return WICK_OK;
    }
    return status;
}

static int add_if_all_hold(struct viewer *viewer, const input_vec *inputs, const char *kind,
                           struct wick_error *err)
{
    vec_for_each (input, inputs)
        if (interner_find(&input->kinds, kind, strlen(kind)) == INTERNER_NONE)
            return WICK_OK;
    return add_kind(viewer, kind, strlen(kind), err);
}

/* First the one that other commands would read. None, if the files' names say nothing of kinds. */
static int add_held_kinds(struct viewer *viewer, const input_vec *inputs, struct wick_error *err)
{
    const char *const first = basename(inputs->items[0].sources.items[0].name);
    const size_t length = file_kind_length(first);
    vec_for_each (input, inputs)
        vec_for_each (source, &input->sources)
            if (file_kind_length(basename(source->name)) != length ||
                strncmp(basename(source->name), first, length) != 0)
                return WICK_OK;
    int status = add_kind(viewer, first, length, err);
    for (const struct profile_kind *kind = profile_kinds; kind->name; kind++)
        status = status ?: add_if_all_hold(viewer, inputs, kind->name, err);
    vec_for_each (kind, &inputs->items[0].kinds.entries)
        status = status ?: add_if_all_hold(viewer, inputs, kind->bytes, err);
    return status;
}

static bool is_empty(const char *directory)
{
    source_vec files = {0};
    const bool has_none = sources_list_all(&files, directory, NULL) == WICK_OK && files.count == 0;
    sources_free(&files);
    return has_none;
}

static bool is_waiting(const struct viewer *viewer)
{
    const struct selection *const selection = &viewer->selection;
    return viewer->may_wait && viewer->kinds.entries.count == 0 && selection->n_inputs > 0 &&
           are_all(is_empty, selection->inputs, selection->n_inputs);
}

int viewer_find_kinds(struct viewer *viewer, struct wick_error *err)
{
    if (viewer->mode != VIEWER_DIRECTORY)
        return WICK_OK;
    if (viewer->has_kinds)
        viewer->selection.options.kind = interner_text(&viewer->kinds, 0);
    input_vec inputs = {0};
    const int status =
        open_first_kind(&viewer->selection, &inputs, err) ?: add_held_kinds(viewer, &inputs, err);
    inputs_close(&inputs);
    viewer->has_kinds = viewer->kinds.entries.count > 0;
    return status == WICK_ERR_NOT_FOUND && is_waiting(viewer) ? WICK_OK : status;
}

int viewer_open(struct viewer *viewer, const struct selection *selection, bool may_wait,
                struct wick_error *err)
{
    *viewer =
        (struct viewer){.selection = *selection, .mode = VIEWER_DIRECTORY, .may_wait = may_wait};
    viewer->selection.options.cache = &viewer->pipes;
    if (selection->n_inputs > 0 && are_all(is_live, selection->inputs, selection->n_inputs))
        return open_live(viewer, err);
    const int status = are_all(input_is_directory, selection->inputs, selection->n_inputs)
                           ? viewer_find_kinds(viewer, err)
                           : WICK_OK;
    if (status != WICK_OK || viewer->has_kinds || is_waiting(viewer))
        return status;
    const char *const kind = selection->options.kind ?: "profile";
    viewer->mode = VIEWER_FIXED;
    byte_vec fixed = {0};
    const int outcome = add_kind(viewer, kind, strlen(kind), err)
                            ?: viewer_profile(viewer, NULL, true, &fixed, err);
    viewer->fixed = fixed;
    return outcome;
}

void viewer_free(struct viewer *viewer)
{
    interner_free(&viewer->kinds);
    vec_free(&viewer->fixed);
    vec_free(&viewer->fixed_base);
    timeline_cache_free(&viewer->cache);
    source_cache_free(&viewer->pipes);
}

int viewer_choose_kind(struct viewer *viewer, const char *kind, struct wick_error *err)
{
    const uint32_t number = interner_find(&viewer->kinds, kind, strlen(kind));
    if (number == INTERNER_NONE)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no '%s' profile", kind);
    if (viewer->has_kinds)
        viewer->selection.options.kind = interner_text(&viewer->kinds, number);
    return WICK_OK;
}

int viewer_write_json(json_t *document, byte_vec *bytes, struct wick_error *err)
{
    char *const text = document ? json_dumps(document, JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    json_decref(document);
    if (!text)
        return wick_fail_memory(err);
    *bytes = (byte_vec){(uint8_t *)text, strlen(text), strlen(text)};
    return WICK_OK;
}

json_t *viewer_catalog(struct viewer *viewer, bool is_served)
{
    const struct selection *const selection = &viewer->selection;
    const bool is_live = viewer->mode == VIEWER_LIVE;
    json_t *kinds = json_array(), *descriptions = json_array();
    for (uint32_t i = 0; i < (is_live && !is_served ? 1 : viewer->kinds.entries.count); i++) {
        const struct interned name = viewer->kinds.entries.items[i];
        const struct profile_kind *const kind = profile_kind_find(name.bytes, name.size);
        kinds = report_json_append(kinds, report_json_text(name.bytes));
        descriptions = report_json_append(descriptions, json_string(kind ? kind->description : ""));
    }
    const char *const first = viewer->kinds.entries.count ? interner_text(&viewer->kinds, 0) : "";
    viewer_choose_kind(viewer, first, NULL);
    // clang-format off
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:b, s:b, s:o, s:o, s:b, s:b}",
        "title", report_json_text(selection_title(selection, false).text),
        "kinds", kinds,
        "descriptions", descriptions,
        "kind", report_json_text(first),
        "type", report_json_text(selection->options.type ?: ""),
        "hasBase", selection_has_base(selection),
        "isBaseOfInputs", selection->has_base_period && selection->n_bases == 0,
        "baseTitle", report_json_text(selection_title(selection, true).text),
        "filter", report_json_text(selection_filter_text(selection).text),
        "isLive", is_live && is_served,
        "isFollowed", viewer->mode == VIEWER_DIRECTORY && is_served);
    // clang-format on
}

int viewer_timeline(struct viewer *viewer, const char *type, byte_vec *json, struct wick_error *err)
{
    json_t *timeline = json_null();
    const int status =
        viewer->mode == VIEWER_DIRECTORY
            ? timeline_describe(&viewer->selection, type, &viewer->cache, &timeline, err)
            : WICK_OK;
    return status ?: viewer_write_json(timeline, json, err);
}

static int copy_bytes(const byte_vec *from, byte_vec *to, struct wick_error *err)
{
    return vec_append(to, from->items, from->count) ? WICK_OK : wick_fail_memory(err);
}

/* A range is --since and --until. */
int viewer_profile(struct viewer *viewer, const struct period *range, bool is_first,
                   byte_vec *bytes, struct wick_error *err)
{
    if (viewer->fixed.count > 0)
        return copy_bytes(&viewer->fixed, bytes, err);
    struct selection selection = viewer->selection;
    struct input_options *const options = &selection.options;
    if (range && viewer->mode == VIEWER_DIRECTORY) {
        options->period = period_overlap(input_period(options), *range);
        options->has_period = true;
        options->warn = NULL; /* The page has the comments. */
    }
    return sections_write_one(&selection, false, viewer->mode == VIEWER_FIXED, is_first, bytes,
                              err);
}

int viewer_history(struct viewer *viewer, struct period starts, byte_vec *bytes,
                   struct wick_error *err)
{
    if (viewer->mode != VIEWER_DIRECTORY)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "only a directory has a history");
    struct selection selection = viewer->selection;
    selection.options.has_starts = true;
    selection.options.starts = starts;
    selection.options.warn = NULL;
    struct timeline timeline = {0};
    const int status = timeline_open(&timeline, &selection, err)
                           ?: sections_write_bars(&selection, &timeline, false, bytes, err);
    timeline_free(&timeline);
    return status;
}

uint64_t viewer_version(const struct viewer *viewer)
{
    const struct selection *const selection = &viewer->selection;
    uint64_t version = 0;
    for (size_t i = 0; viewer->mode == VIEWER_DIRECTORY && i < MAX(selection->n_inputs, 1); i++)
        version = hash_pair(
            version, input_directory_version(selection->n_inputs ? selection->inputs[i] : NULL));
    return version;
}

int viewer_base(struct viewer *viewer, byte_vec *bytes, struct wick_error *err)
{
    const struct selection *const selection = &viewer->selection;
    if (!selection_has_base(selection))
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no base; name one with --base");
    if (viewer->fixed_base.count > 0)
        return copy_bytes(&viewer->fixed_base, bytes, err);
    const int status = sections_write_one(selection, true, false, false, bytes, err);
    if (status != WICK_OK || are_all(input_is_directory, selection->bases, selection->n_bases))
        return status;
    return copy_bytes(bytes, &viewer->fixed_base, err);
}
