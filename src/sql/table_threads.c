/* wick_threads: a row for each frame of each thread or goroutine, leaf first. */
#include "sql/table_threads.h"

#include "base/error.h"
#include "formats/go_listing.h"
#include "input/input.h"
#include "input/live.h"
#include "input/sources.h"
#include "sql/process_dump.h"

#include <stdio.h>

/* Marks a listing, which never leaves the process. */
#define LISTING_URL "wick:go-listing"

static bool threads_is_listing(const struct wick_profile *profile)
{
    return strcmp(wick_profile_get_text(profile, WICK_PROFILE_DOC_URL), LISTING_URL) == 0;
}

static int threads_read_bytes(const void *bytes, size_t size, struct wick_profile **profile,
                              struct wick_error *err)
{
    const char *format;
    const int status = wick_profile_read(bytes, size, NULL, profile, &format, err);
    struct wick_profile *const listing =
        status == WICK_OK && strcmp(format, "go-traceback") == 0
            ? go_listing_new((struct slice){bytes, (const char *)bytes + size}, *profile)
            : NULL;
    if (!listing)
        return status;
    wick_profile_free(*profile);
    *profile = listing;
    wick_profile_set_text(listing, WICK_PROFILE_DOC_URL, LISTING_URL);
    return wick_profile_validate(listing, err);
}

/* `input` is as for `input_add_up`, and may be NULL. A goroutine dump keeps its lines as Go printed
 * them (formats/go_listing.h), and `threads_is_listing` is then true. */
static int threads_read(const char *input, struct input_options options,
                        struct wick_profile **profile, struct wick_error *err)
{
    options.kind = "threads";
    if (!input || live_is_source(input) || input_is_directory(input)) {
        struct input_sum sum;
        const int status = input_add_up(&input, input ? 1 : 0, &options, &sum, err);
        *profile = sum.profile;
        return status;
    }
    byte_vec bytes = {0};
    int status = source_read_bytes(input, &options, &bytes, err);
    if (status == WICK_OK)
        status = threads_read_bytes(bytes.items, bytes.count, profile, err);
    vec_free(&bytes);
    if (status != WICK_OK)
        error_prefix(err, "%s", source_title(input).text);
    return status;
}

enum {
    FUNCTION,
    ID,
    STATE,
    LOCATION,
    NAME,
    DEPTH,
    THREAD,
    PID,
    SYSCALL,
    SECONDS,
    LOCK,
    WAITS_FOR,
    COUNT,
    LABELS
};

/* The labels that have a column, and what their numbers are multiplied by. */
static const struct {
    const char *key;
    int column;
    double scale;
} shown[] = {
    {"tid", ID, 0},
    {"goroutine", ID, 0},
    {"state", STATE, 0},
    {"thread", THREAD, 0},
    {"pid", PID, 0},
    {"syscall", SYSCALL, 0},
    {"state_ns", SECONDS, 1e-9},
    {"wait_minutes", SECONDS, 60},
    {"lock", LOCK, 0},
    {"waits_for", WAITS_FOR, 0},
};

/* One with no frames still gets a row, and so does a location with no lines. */
static struct wick_location current_location(const struct sql_scan *scan)
{
    const struct sql_threads_state *const state = scan->state;
    struct wick_location location = {0};
    if (state->frame < state->sample.n_locations)
        wick_profile_get_location(scan->profile->profile, state->sample.locations[state->frame],
                                  &location);
    return location;
}

static bool is_last_row(const struct sql_scan *scan)
{
    const struct sql_threads_state *const state = scan->state;
    return state->frame + 1 >= state->sample.n_locations &&
           state->line + 1 >= current_location(scan).n_lines;
}

int sql_threads_next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    (void)err;
    struct sql_threads_state *const state = scan->state;
    *has_row = true;
    if (is_last_row(scan)) {
        *state = (struct sql_threads_state){.n_samples = state->n_samples};
        *has_row =
            wick_profile_get_sample(scan->profile->profile, state->n_samples++, &state->sample);
        return WICK_OK;
    }
    state->depth++;
    if (++state->line >= current_location(scan).n_lines) {
        state->frame++;
        state->line = 0;
    }
    return WICK_OK;
}

static char *describe_place(const struct wick_profile *profile,
                            const struct wick_location *location, const char *file, int64_t line)
{
    struct wick_mapping mapping;
    if (*file)
        return line > 0 ? sqlite3_mprintf("%s:%lld", file, (long long)line)
                        : sqlite3_mprintf("%s", file);
    if (!wick_profile_get_mapping(profile, location->mapping, &mapping) || !*mapping.filename)
        return sqlite3_mprintf("");
    const uint64_t offset = location->address - mapping.memory_start + mapping.file_offset;
    return sqlite3_mprintf("%s +0x%llx", mapping.filename, (unsigned long long)offset);
}

static int give_frame(const struct sql_scan *scan, int column, sqlite3_context *result,
                      struct wick_error *err)
{
    const struct sql_threads_state *const state = scan->state;
    const struct wick_profile *const profile = scan->profile->profile;
    const struct wick_location location = current_location(scan);
    const struct wick_line line =
        location.n_lines > 0 ? location.lines[state->line] : (struct wick_line){0};
    struct wick_function function = {"", "", "", 0};
    wick_profile_get_function(profile, line.function, &function);
    if (column == NAME) {
        sql_result_text(result, *function.name ? function.name : NULL);
        return WICK_OK;
    }
    const char *const shown_name =
        threads_is_listing(profile) ? function.system_name : function.name;
    const char *const glyph = state->depth == 0 ? "" : is_last_row(scan) ? "└─" : "├─";
    char *const text = column == LOCATION
                           ? describe_place(profile, &location, function.filename, line.line)
                           : sqlite3_mprintf("%s%s", glyph, *shown_name ? shown_name : "<unknown>");
    sql_result_text(result, text);
    const int status = text ? WICK_OK : wick_fail_memory(err);
    sqlite3_free(text);
    return status;
}

/* The label's place in `shown`, or -1. A program's own label may have the same key as a number. */
static int find_shown(const struct wick_label *label)
{
    for (size_t i = 0; i < ARRAY_COUNT(shown); i++) {
        const bool is_text = shown[i].column == STATE || shown[i].column == THREAD ||
                             shown[i].column == SYSCALL || shown[i].column == LOCK;
        if (strcmp(shown[i].key, label->key) == 0 && is_text == (*label->text != '\0'))
            return (int)i;
    }
    return -1;
}

static void give_label(const struct wick_sample *sample, int column, sqlite3_context *result)
{
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label *const label = &sample->labels[i];
        const int place = find_shown(label);
        if (place < 0 || shown[place].column != column)
            continue;
        if (*label->text)
            sql_result_text(result, label->text);
        else if (shown[place].scale != 0)
            sqlite3_result_double(result, (double)label->number * shown[place].scale);
        else
            sqlite3_result_int64(result, label->number);
        return;
    }
}

static bool has_no_column(const struct wick_label *label)
{
    return find_shown(label) < 0;
}

int sql_threads_column(struct sql_scan *scan, int column, sqlite3_context *result,
                       struct wick_error *err)
{
    const struct sql_threads_state *const state = scan->state;
    if (column == FUNCTION || column == LOCATION || column == NAME)
        return give_frame(scan, column, result, err);
    if (column == LABELS)
        return sql_result_labels(result, &state->sample, has_no_column, err);
    if (column == DEPTH || column == COUNT)
        sqlite3_result_int64(result, column == DEPTH ? state->depth : state->sample.values[0]);
    else
        give_label(&state->sample, column, result);
    return WICK_OK;
}

/* Reading a process from outside tells more than its agent can, but may not be allowed. */
static int read_process(struct sql_statement *statement, pid_t pid, struct wick_profile **profile,
                        struct wick_error *err)
{
    const struct live_wait wait = sql_statement_live_wait(statement);
    char name[32];
    snprintf(name, sizeof name, "pid:%d", pid);
    const int status = process_dump(pid, statement, profile, err);
    if (status == WICK_OK)
        return status;
    wick_profile_free(*profile);
    struct wick_error unused;
    return threads_read(name, (struct input_options){.live_wait = &wait}, profile, &unused) ==
                   WICK_OK
               ? WICK_OK
               : status;
}

static int read_input(struct sql_statement *statement, struct sql_profile *read,
                      struct wick_error *err)
{
    const struct sql_value *const input = read->request.input;
    if (input && input->type == SQLITE_BLOB)
        return threads_read_bytes(input->bytes, input->size, &read->profile, err);
    const char *name;
    int status = sql_value_text(input, "input", &name, err);
    if (status != WICK_OK)
        return status;
    pid_t pid;
    if (input && input->type == SQLITE_INTEGER)
        return live_parse_pid(name, &pid)
                   ? read_process(statement, pid, &read->profile, err)
                   : wick_fail(err, WICK_ERR_ARGUMENT, "'%s' is not a process id", name);
    if (name && live_is_source(name) && live_parse_pid(strchr(name, ':') + 1, &pid))
        return read_process(statement, pid, &read->profile, err);
    const struct live_wait wait = sql_statement_live_wait(statement);
    struct input_options options;
    if ((status = sql_request_options(statement, &read->request, &wait, &options, err)) != WICK_OK)
        return status;
    return sql_statement_judge(statement, input, threads_read(name, options, &read->profile, err),
                               err);
}

static int start(struct sql_scan *scan, struct wick_error *err)
{
    const struct sql_request request = {.input = scan->arguments[0]};
    const int status =
        sql_profile_get_with(scan->statement, &request, read_input, &scan->profile, err);
    if (status != WICK_OK)
        return status;
    struct wick_value_type type = {"nothing", ""};
    wick_profile_get_sample_type(scan->profile->profile, 0, &type);
    if (strncmp(type.type, "thread", strlen("thread")) == 0 ||
        strncmp(type.type, "goroutine", strlen("goroutine")) == 0)
        return WICK_OK;
    return wick_fail(err, WICK_ERR_ARGUMENT,
                     "this profile holds %s; give a pid, a threads profile or a goroutine dump",
                     type.type);
}

const struct sql_table sql_threads = {
    .name = "wick_threads",
    .arguments = {"input"},
    .start = start,
    SQL_THREADS_FIELDS,
};
