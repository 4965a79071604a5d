#include "base/clock.h"
#include "input/live.h"
#include "input/url.h"
#include "viewer/load.h"

static bool are_live(const struct viewer_data *data)
{
    for (size_t i = 0; i < data->n_inputs; i++)
        if (!live_is_source(data->inputs[i]) && !url_is(data->inputs[i]))
            return false;
    return data->n_inputs > 0;
}

static int add_kind(struct viewer_data *data, const char *kind, struct wick_error *err)
{
    return interner_add_text(&data->kinds, kind) == INTERNER_NONE ? wick_fail_memory(err) : WICK_OK;
}

/* Asks for its status, which unlike a capture takes no time. */
static int check_process(const char *name, const char *kind, struct wick_error *err)
{
    if (!live_is_source(name))
        return WICK_OK;
    struct live_request capture;
    byte_vec answer = {0};
    int status = live_parse_source(name, kind, &capture, err);
    if (status == WICK_OK)
        status = live_ask(&(struct live_request){.pid = capture.pid, .command = CONTROL_STATUS},
                          NULL, &answer, err);
    vec_free(&answer);
    if (status != WICK_OK)
        error_prefix(err, "%s", name);
    return status;
}

static int open_live(struct viewer_data *data, struct wick_error *err)
{
    static const char *const kinds[] = {"cpu",   "wall",  "heap",    "allocs",
                                        "block", "mutex", "threads", "spans"};
    const struct input_options *const options = &data->request.options;
    data->mode = VIEWER_LIVE;
    data->has_kinds = options->kind || !options->type;
    for (size_t i = 0; i < data->n_inputs; i++)
        data->has_kinds &= live_is_source(data->inputs[i]) && !strstr(data->inputs[i], "kind=");
    int status = add_kind(data, data->has_kinds ? options->kind ?: kinds[0] : "profile", err);
    for (size_t i = 0; data->has_kinds && status == WICK_OK && i < ARRAY_COUNT(kinds); i++)
        status = add_kind(data, kinds[i], err);
    for (size_t i = 0; status == WICK_OK && i < data->n_inputs; i++)
        status = check_process(data->inputs[i], options->kind ?: kinds[0], err);
    return status;
}

static int open_fixed(struct viewer_data *data, struct wick_error *err)
{
    const struct input_options *const options = &data->request.options;
    size_t type;
    int status = viewer_load(data, data->inputs, data->n_inputs, &data->fixed, err);
    if (status == WICK_OK)
        status = wick_profile_find_sample_type(data->fixed.profile, options->type, &type, err);
    return status == WICK_OK ? add_kind(data, options->kind ?: "profile", err) : status;
}

static int open_inputs(struct viewer_data *data, struct wick_error *err)
{
    if (are_live(data))
        return open_live(data, err);
    if (!viewer_are_directories(data->inputs, data->n_inputs))
        return open_fixed(data, err);
    const int status =
        viewer_list_kinds(data->inputs, data->n_inputs, &data->request.options, &data->kinds, err);
    if (status != WICK_OK || data->kinds.entries.count == 0)
        return status == WICK_OK ? open_fixed(data, err) : status;
    data->mode = VIEWER_DIRECTORY;
    data->has_kinds = true;
    return WICK_OK;
}

int viewer_data_open(struct viewer_data **opened, const struct arguments *arguments)
{
    struct wick_error err;
    struct viewer_data *const data = *opened = calloc(1, sizeof *data);
    if (!data) {
        cli_note("out of memory");
        return EXIT_FAILURE;
    }
    data->inputs = (const char *const *)arguments->operands;
    data->n_inputs = arguments->n_operands;
    const int status = input_request_take(&data->request, arguments);
    if (status != EXIT_SUCCESS)
        return status;
    /* A server's signals and terminal are its own. */
    data->show_progress = data->request.options.progress;
    data->request.options.progress = NULL;
    data->request.options.live_wait = NULL;
    return open_inputs(data, &err) == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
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

struct source_title viewer_title(const char *const *inputs, size_t n_inputs, const char *kind)
{
    source_vec newest = {0};
    if (n_inputs == 0)
        sources_add(&newest, NULL, &(struct input_options){.kind = kind}, NULL);
    const char *const name = n_inputs ? inputs[0] : newest.count ? newest.items[0].name : "wick";
    struct source_title path = source_title(name);
    char *end = newest.count ? basename(path.text) : strchr(path.text, '\0');
    for (*end = '\0'; end > path.text + 1 && end[-1] == '/';)
        *--end = '\0';
    const char *const shown = url_is(name) ? path.text : basename(path.text);
    struct source_title title;
    const int room = (int)sizeof title.text - 32;
    if (n_inputs > 1)
        snprintf(title.text, sizeof title.text, "%.*s and %zu more", room, shown, n_inputs - 1);
    else
        snprintf(title.text, sizeof title.text, "%s", shown);
    sources_free(&newest);
    return title;
}

json_t *viewer_catalog(const struct viewer_data *data, size_t n_kinds, bool is_live)
{
    json_t *kinds = json_array();
    for (uint32_t i = 0; i < n_kinds; i++)
        kinds = report_json_append(kinds, report_json_text(interner_text(&data->kinds, i)));
    const struct source_title title =
        viewer_title(data->inputs, data->n_inputs, interner_text(&data->kinds, 0));
    return json_pack("{s:o, s:o, s:o, s:o, s:b, s:b}", "title", report_json_text(title.text),
                     "kinds", kinds, "kind", report_json_text(interner_text(&data->kinds, 0)),
                     "type", report_json_text(data->request.options.type ?: ""), "hasBase",
                     data->request.bases.count > 0, "isLive", is_live);
}

int viewer_data_catalog(struct viewer_data *data, byte_vec *json, struct wick_error *err)
{
    int status = viewer_choose_kind(data, interner_text(&data->kinds, 0), err);
    if (status == WICK_OK && data->mode == VIEWER_DIRECTORY)
        status = viewer_list_kinds(data->inputs, data->n_inputs, &data->request.options,
                                   &data->kinds, err);
    if (status != WICK_OK)
        return status;
    return viewer_write_json(
        viewer_catalog(data, data->kinds.entries.count, data->mode == VIEWER_LIVE), json, err);
}

static int add_range(struct viewer_data *data, const source_vec *windows,
                     const struct viewer_range *range, struct page_profile *page,
                     struct wick_error *err)
{
    size_t first = 0, end = 0;
    vec_for_each (window, windows) {
        /* A snapshot holds until the next. */
        first += !window->is_snapshot && window->time_ns / NS_PER_MS < range->since_ms;
        end += window->time_ns / NS_PER_MS < range->until_ms;
    }
    if (first >= end)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "no profile starts in that period");
    struct filter_outcome outcome;
    const int status =
        viewer_add_windows(data, windows->items + first, end - first, page, &outcome, err);
    return status == WICK_OK
               ? WICK_OK
               : viewer_add_readable(data, windows->items + first, end - first, page, err);
}

/* One window that is damaged, or that retention has just removed, does not hide the others. */
static int add_all(struct viewer_data *data, struct page_profile *page, struct wick_error *err)
{
    struct filter_outcome outcome;
    source_vec windows = {0};
    int status = viewer_add_whole(data, page, &outcome, err);
    if (status != WICK_OK && viewer_windows(data, &windows, NULL) == WICK_OK && windows.count > 0)
        status = viewer_add_readable(data, windows.items, windows.count, page, err);
    sources_free(&windows);
    return status;
}

int viewer_data_profile(struct viewer_data *data, const char *kind,
                        const struct viewer_range *range, byte_vec *bytes, struct wick_error *err)
{
    struct page_profile page = {0};
    source_vec windows = {0};
    int status = viewer_choose_kind(data, kind, err);
    if (status == WICK_OK && range)
        status = viewer_windows(data, &windows, err);
    if (status == WICK_OK)
        status = range && windows.count > 0 ? add_range(data, &windows, range, &page, err)
                                            : add_all(data, &page, err);
    if (status == WICK_OK)
        status = page_profile_write(&page, bytes, err);
    sources_free(&windows);
    page_profile_free(&page);
    return status;
}

int viewer_data_base(struct viewer_data *data, const char *kind, byte_vec *bytes,
                     struct wick_error *err)
{
    struct page_profile page = {0};
    const int status = viewer_choose_kind(data, kind, err)
                           ?: viewer_add_base(data, &page, err)
                                  ?: page_profile_write(&page, bytes, err);
    page_profile_free(&page);
    return status;
}

void viewer_data_free(struct viewer_data *data)
{
    if (!data)
        return;
    input_request_free(&data->request);
    interner_free(&data->kinds);
    viewer_profile_free(&data->fixed);
    viewer_profile_free(&data->base.loaded);
    interner_free(&data->measured);
    vec_free(&data->totals_of_measured);
    vec_free(&data->totals);
    interner_free(&data->type_names);
    free(data);
}
