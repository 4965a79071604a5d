/* wick_samples: a row for each sample. */
#include "base/error.h"
#include "report/json.h"
#include "sql/samples.h"
#include "sql/tables.h"

enum { SAMPLE = SQL_SAMPLE_COLUMN, VALUE, UNIT, NAME, DEPTH, STACK, LABELS };

static int start(struct sql_scan *scan, struct wick_error *err)
{
    return sql_samples_start(scan->state, scan, err);
}

static int next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    (void)err;
    struct sql_samples *const samples = scan->state;
    *has_row = sql_samples_next(samples);
    scan->row_id = (int64_t)samples->number;
    return WICK_OK;
}

static struct index_range frames_at(const struct sql_samples *samples, size_t index)
{
    return stacks_location(samples->stacks, samples->sample.locations[index]);
}

static int64_t count_frames(const struct sql_samples *samples)
{
    int64_t count = 0;
    for (size_t i = 0; i < samples->sample.n_locations; i++)
        count += frames_at(samples, i).count;
    return count;
}

static int give_stack(const struct sql_samples *samples, sqlite3_context *result,
                      struct wick_error *err)
{
    sqlite3_str *const text = sqlite3_str_new(sqlite3_context_db_handle(result));
    for (size_t i = samples->sample.n_locations; i-- > 0 && !sqlite3_str_errcode(text);) {
        const struct index_range range = frames_at(samples, i);
        for (uint32_t j = range.count; j-- > 0;) {
            sqlite3_str_appendall(text, samples->stacks->frames[range.first + j].name);
            sqlite3_str_append(text, ";", i > 0 || j > 0);
        }
    }
    const int code = sqlite3_str_errcode(text);
    char *const stack = sqlite3_str_finish(text);
    sql_result_text(result, stack ?: "");
    sqlite3_free(stack);
    return code == SQLITE_OK ? WICK_OK
                             : wick_fail(err, WICK_ERR_LIMIT, "the stack of sample %zu: %s",
                                         samples->number, sqlite3_errstr(code));
}

/* A key that comes more than once gets an array. */
static bool add_label(json_t *object, const struct wick_label *label)
{
    json_t *const key = report_json_text(label->key);
    json_t *value = *label->text ? report_json_text(label->text) : json_integer(label->number);
    json_t *const earlier = json_object_get(object, json_string_value(key));
    if (json_is_array(earlier))
        value = report_json_append(json_incref(earlier), value);
    else if (earlier)
        value = report_json_append(json_pack("[O]", earlier), value);
    const bool added = json_object_set_new_nocheck(object, json_string_value(key), value) == 0;
    json_decref(key);
    return added;
}

static int append_piece(const char *piece, size_t size, void *text)
{
    sqlite3_str_append(text, piece, (int)size);
    return sqlite3_str_errcode(text);
}

static int give_labels(const struct wick_sample *sample, sqlite3_context *result,
                       struct wick_error *err)
{
    json_t *const object = json_object();
    bool is_whole = object != NULL;
    for (size_t i = 0; is_whole && i < sample->n_labels; i++)
        is_whole = add_label(object, &sample->labels[i]);
    sqlite3_str *const text = sqlite3_str_new(sqlite3_context_db_handle(result));
    is_whole = is_whole && json_dump_callback(object, append_piece, text, JSON_COMPACT) == 0;
    json_decref(object);
    sqlite3_result_text(result, sqlite3_str_finish(text), -1, sqlite3_free);
    return is_whole ? WICK_OK : wick_fail_memory(err);
}

static int column(struct sql_scan *scan, int index, sqlite3_context *result, struct wick_error *err)
{
    const struct sql_samples *const samples = scan->state;
    const struct stacks *const stacks = samples->stacks;
    switch (index) {
    case SAMPLE:
        sqlite3_result_int64(result, (int64_t)samples->number);
        break;
    case VALUE:
        sql_result_amount(result, *samples->sample.values, samples->unit);
        break;
    case UNIT:
        sql_result_unit(result, samples->unit);
        break;
    case NAME:
        if (samples->sample.n_locations > 0)
            sql_result_text(result, stacks->frames[frames_at(samples, 0).first].name);
        break;
    case DEPTH:
        sqlite3_result_int64(result, count_frames(samples));
        break;
    case STACK:
        return give_stack(samples, result, err);
    default:
        return give_labels(&samples->sample, result, err);
    }
    return WICK_OK;
}

const struct sql_table sql_samples = {
    .name = "wick_samples",
    .columns = "sample INTEGER, value INTEGER, unit TEXT, name TEXT, depth INTEGER, stack TEXT, "
               "labels TEXT",
    .arguments = SQL_PROFILE_ARGUMENTS,
    .searched_columns = 1 << SAMPLE,
    .key_columns = 1 << SAMPLE,
    .state_size = sizeof(struct sql_samples),
    .start = start,
    .next = next,
    .column = column,
};
