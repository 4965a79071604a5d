/* wick_samples: a row for each sample. */
#include "base/error.h"
#include "sql/samples.h"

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
        return sql_samples_give_stack(samples, result, err);
    default:
        return sql_result_labels(result, &samples->sample, NULL, err);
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
