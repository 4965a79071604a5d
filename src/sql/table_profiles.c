/* wick_profiles: a row for each file of a directory, oldest first. A file is read only when a
 * column is wanted that its name does not give. */
#include "base/clock.h"
#include "base/error.h"
#include "base/file_time.h"
#include "input/sources.h"
#include "profile/values.h"
#include "sql/table.h"

#include <limits.h>
#include <stdio.h>

enum { PATH, KIND, TIME, DURATION, TYPE, UNIT, TOTAL };

struct text {
    char bytes[NAME_MAX + 1];
};

struct state {
    source_vec files; /* One that fails a condition has no name. */
    size_t n_passed;
    bool is_read;
};

static struct text kind_of(const struct source *file)
{
    struct text text;
    snprintf(text.bytes, sizeof text.bytes, "%.*s", (int)file_kind_length(basename(file->name)),
             basename(file->name));
    return text;
}

/* In doubt it says no, and leaves the matter to SQLite. */
static bool fails(const struct source *file, const struct sql_condition *condition)
{
    if (sqlite3_value_type(condition->value) != SQLITE_TEXT ||
        (condition->column == TIME && !file->has_time_in_name))
        return false;
    const char *const wanted = (const char *)sqlite3_value_text(condition->value);
    if (!wanted || strlen(wanted) != (size_t)sqlite3_value_bytes(condition->value))
        return false;
    const int order = strcmp(condition->column == TIME ? sql_format_time(file->time_ns).text
                                                       : kind_of(file).bytes,
                             wanted);
    switch (condition->op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        return order != 0;
    case SQLITE_INDEX_CONSTRAINT_NE:
        return order == 0;
    case SQLITE_INDEX_CONSTRAINT_LT:
        return order >= 0;
    case SQLITE_INDEX_CONSTRAINT_LE:
        return order > 0;
    case SQLITE_INDEX_CONSTRAINT_GT:
        return order <= 0;
    default:
        return order < 0;
    }
}

static int start(struct sql_scan *scan, struct wick_error *err)
{
    source_vec *const files = &((struct state *)scan->state)->files;
    const char *directory;
    const int status = sql_value_text(scan->arguments[0], "dir", &directory, err)
                           ?: sources_list_all(files, directory ?: RUNS_FOLDER, err);
    if (status != WICK_OK)
        return status;
    vec_for_each (file, files) {
        for (size_t i = 0; file->name && i < scan->n_conditions; i++) {
            if (fails(file, &scan->conditions[i])) {
                free(file->name);
                file->name = NULL;
            }
        }
    }
    return WICK_OK;
}

static int next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    struct state *const state = scan->state;
    *has_row = state->is_read = false;
    while (!*has_row && state->n_passed < state->files.count)
        *has_row = state->files.items[state->n_passed++].name != NULL;
    scan->row_id = (int64_t)state->n_passed;
    return !*has_row || sql_statement_note_listed(scan->statement,
                                                  state->files.items[state->n_passed - 1].name)
               ? WICK_OK
               : wick_fail_memory(err);
}

static int give_content(const struct wick_profile *profile, int index, sqlite3_context *result,
                        struct wick_error *err)
{
    if (index == TIME || index == DURATION) {
        const int64_t ns = wick_profile_get_number(
            profile, index == TIME ? WICK_PROFILE_TIME_NS : WICK_PROFILE_DURATION_NS);
        if (ns != 0 && index == TIME)
            sql_result_text(result, sql_format_time(ns).text);
        else if (ns != 0)
            sqlite3_result_double(result, (double)ns / NS_PER_SECOND);
        return WICK_OK;
    }
    size_t type_index;
    struct wick_value_type type;
    int status = wick_profile_find_sample_type(profile, NULL, &type_index, err);
    if (status != WICK_OK || !wick_profile_get_sample_type(profile, type_index, &type))
        return status;
    struct sums sums;
    if (index == TYPE)
        sql_result_text(result, type.type);
    else if (index == UNIT)
        sql_result_unit(result, type.unit);
    else if ((status = sums_take(&sums, profile, type_index, err)) == WICK_OK)
        sql_result_amount(result, sums_whole(sums), type.unit);
    return status;
}

static int column(struct sql_scan *scan, int index, sqlite3_context *result, struct wick_error *err)
{
    struct state *const state = scan->state;
    const struct source *const file = &state->files.items[state->n_passed - 1];
    if (index == PATH) {
        /* Unrepaired, since it must still open the file. */
        sqlite3_result_text(result, file->name, -1, SQLITE_TRANSIENT);
        return WICK_OK;
    }
    if (index == KIND || (index == TIME && file->has_time_in_name)) {
        sql_result_text(result,
                        index == KIND ? kind_of(file).bytes : sql_format_time(file->time_ns).text);
        return WICK_OK;
    }
    int status = WICK_OK;
    if (!state->is_read) {
        const struct sql_request request = {.input = sql_value_of_text(file->name),
                                            .is_whole = true};
        status = request.input ? sql_profile_get(scan->statement, &request, &scan->profile, err)
                               : wick_fail_memory(err);
        sql_value_release(request.input);
    }
    state->is_read = status == WICK_OK;
    if (status == SQL_LEFT_OUT)
        return WICK_OK;
    if (state->is_read && (status = give_content(scan->profile->profile, index, result, err)))
        error_prefix(err, "%s", file->name);
    return status;
}

static void stop(struct sql_scan *scan)
{
    sources_free(&((struct state *)scan->state)->files);
}

const struct sql_table sql_profiles = {
    .name = "wick_profiles",
    .columns =
        "path TEXT, kind TEXT, time TEXT, duration REAL, type TEXT, unit TEXT, total INTEGER",
    .arguments = {"dir"},
    .searched_columns = 1 << KIND | 1 << TIME,
    .state_size = sizeof(struct state),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};
