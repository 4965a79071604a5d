/* wick_events: a row for each sample, sleep, wait or span that has a time. It holds one window at a
 * time. */
#include "base/clock.h"
#include "base/error.h"
#include "input/events.h"
#include "sql/samples.h"

enum { TIME, START_NS, DURATION, PID, TID, VALUE, NAME, STACK, LABELS };

struct state {
    struct live_wait wait;
    struct input_options options;
    input_vec inputs;
    struct timed_reader reader;

    struct timed_profile window;
    struct interner names;
    struct stacks stacks;
    size_t n_passed; /* Of its events. */
};

static int start(struct sql_scan *scan, struct wick_error *err)
{
    struct state *const state = scan->state;
    const struct sql_request request = {.input = scan->arguments[0],
                                        .kind = scan->arguments[1],
                                        .since = scan->arguments[2],
                                        .until = scan->arguments[3]};
    const char *name = NULL;
    state->wait = sql_statement_live_wait(scan->statement);
    state->reader = (struct timed_reader){.inputs = &state->inputs, .options = &state->options};
    const int status =
        sql_request_options(scan->statement, &request, &state->wait, &state->options, err)
            ?: sql_value_text(request.input, "input", &name, err);
    return status ?: inputs_open(&state->inputs, &name, name ? 1 : 0, &state->options, err);
}

static void free_window(struct state *state)
{
    stacks_free(&state->stacks);
    interner_free(&state->names);
    timed_profile_free(&state->window);
    state->stacks = (struct stacks){0};
    state->names = (struct interner){0};
    state->n_passed = 0;
}

static int next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    struct state *const state = scan->state;
    *has_row = false;
    while (state->n_passed == state->window.times.events.count) {
        free_window(state);
        int status = timed_reader_next(&state->reader, &state->window, err);
        if (status == WICK_OK && state->window.profile)
            status = stacks_init(&state->stacks, state->window.profile, NULL, &state->names, err);
        else if (status == WICK_OK && state->reader.n_sums > 0)
            input_warn(&state->options, NULL,
                       "wick_events has no rows for windows with only sums: %zu",
                       state->reader.n_sums);
        if (status != WICK_OK || !state->window.profile)
            return status;
    }
    state->n_passed++;
    *has_row = true;
    return WICK_OK;
}

static int column(struct sql_scan *scan, int index, sqlite3_context *result, struct wick_error *err)
{
    const struct state *const state = scan->state;
    const struct time_event *const event = &state->window.times.events.items[state->n_passed - 1];
    const struct sql_samples samples = {.stacks = &state->stacks,
                                        .number = event->sample + 1,
                                        .sample = stacks_sample(&state->stacks, event->sample)};
    switch (index) {
    case TIME:
        sql_result_text(result, sql_format_time(event->start_ns).text);
        break;
    case DURATION:
        sqlite3_result_double(result, (double)event->length_ns / NS_PER_SECOND);
        break;
    case NAME:
        if (samples.sample.n_locations > 0)
            sql_result_text(
                result,
                state->stacks
                    .frames[stacks_location(&state->stacks, samples.sample.locations[0]).first]
                    .name);
        break;
    case STACK:
        return sql_samples_give_stack(&samples, result, err);
    case LABELS:
        return sql_result_labels(result, &samples.sample, NULL, err);
    default:
        sqlite3_result_int64(result, index == START_NS ? event->start_ns
                                     : index == PID    ? event->pid
                                     : index == TID    ? event->tid
                                                       : event->amount);
    }
    return WICK_OK;
}

static void stop(struct sql_scan *scan)
{
    struct state *const state = scan->state;
    free_window(state);
    inputs_close(&state->inputs);
}

const struct sql_table sql_events = {
    .name = "wick_events",
    .columns = "time TEXT, time_ns INTEGER, duration REAL, pid INTEGER, tid INTEGER, "
               "value INTEGER, name TEXT, stack TEXT, labels TEXT",
    .arguments = {"input", "kind", "since", "until"},
    .state_size = sizeof(struct state),
    .start = start,
    .next = next,
    .column = column,
    .stop = stop,
};
