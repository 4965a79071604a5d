/* wick_frames: a row for each frame of each sample, the leaf first. */
#include "sql/samples.h"

enum { SAMPLE = SQL_SAMPLE_COLUMN, DEPTH, NAME, FILE_NAME, LINE, INLINED, MODULE, ADDRESS, VALUE };

struct state {
    struct sql_samples samples;
    size_t n_locations_begun;
    struct index_range left; /* The frames of this location that are still to come. */
    const struct wick_frame *frame;
    int64_t depth;
};

static int start(struct sql_scan *scan, struct wick_error *err)
{
    return sql_samples_start(&((struct state *)scan->state)->samples, scan, err);
}

static int next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    (void)err;
    struct state *const state = scan->state;
    struct sql_samples *const samples = &state->samples;
    state->depth++;
    if (state->left.count == 0) {
        while (state->n_locations_begun == samples->sample.n_locations) {
            if (!(*has_row = sql_samples_next(samples)))
                return WICK_OK;
            state->n_locations_begun = 0;
            state->depth = 0;
        }
        state->left =
            stacks_location(samples->stacks, samples->sample.locations[state->n_locations_begun++]);
    }
    state->frame = &samples->stacks->frames[state->left.first++];
    state->left.count--;
    scan->row_id = (int64_t)samples->number << 32 | state->depth;
    *has_row = true;
    return WICK_OK;
}

static void give_known_text(sqlite3_context *result, const char *text)
{
    if (*text)
        sql_result_text(result, text);
}

static void give_known_number(sqlite3_context *result, int64_t number)
{
    if (number != 0)
        sqlite3_result_int64(result, number);
}

static int column(struct sql_scan *scan, int index, sqlite3_context *result, struct wick_error *err)
{
    (void)err;
    const struct state *const state = scan->state;
    const struct wick_frame *const frame = state->frame;
    const struct wick_profile *const profile = scan->profile->profile;
    const struct profile_location *const location = &profile->locations.items[frame->location - 1];
    switch (index) {
    case SAMPLE:
        sqlite3_result_int64(result, (int64_t)state->samples.number);
        break;
    case DEPTH:
        sqlite3_result_int64(result, state->depth);
        break;
    case NAME:
        sql_result_text(result, frame->name);
        break;
    case FILE_NAME:
        give_known_text(result, frame->filename);
        break;
    case LINE:
        give_known_number(result, frame->line);
        break;
    case INLINED:
        sqlite3_result_int(result, frame->is_inlined);
        break;
    case MODULE:
        if (location->mapping)
            give_known_text(result, profile->mappings.items[location->mapping - 1].filename);
        break;
    case ADDRESS:
        give_known_number(result, (int64_t)location->address);
        break;
    default:
        sql_result_amount(result, *state->samples.sample.values, state->samples.unit);
    }
    return WICK_OK;
}

const struct sql_table sql_frames = {
    .name = "wick_frames",
    .columns = "sample INTEGER, depth INTEGER, name TEXT, file TEXT, line INTEGER, "
               "inlined INTEGER, module TEXT, address INTEGER, value INTEGER",
    .arguments = SQL_PROFILE_ARGUMENTS,
    .searched_columns = 1 << SAMPLE,
    .key_columns = 1 << SAMPLE,
    .state_size = sizeof(struct state),
    .start = start,
    .next = next,
    .column = column,
};
