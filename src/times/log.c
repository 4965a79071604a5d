#include "times/log.h"

#include "base/error.h"
#include "profile/pprof/gzip.h"

#include <sys/param.h>

/* Years, at any tick. A process could claim any time. */
#define MAX_NS (INT64_C(1) << 58)

enum { BLOCK_EVENTS = 16384 };

static int64_t to_ticks(const struct time_log *log, int64_t ns)
{
    const int64_t bounded_ns = MIN(MAX(ns, -MAX_NS), MAX_NS);
    return (bounded_ns + (ns < 0 ? -log->tick_ns : log->tick_ns) / 2) / log->tick_ns;
}

static void let_go(struct time_log *log, size_t n_events, int64_t last_end)
{
    log->n_let_go += n_events;
    log->kept_since = MAX(log->kept_since, last_end + 1);
}

static void free_open_block(struct open_time_block *open)
{
    for (size_t i = 0; i < TIME_COLUMNS; i++)
        vec_free(&open->columns[i].bytes);
    interner_free(&open->threads);
    vec_free(&open->thread_ends);
    *open = (struct open_time_block){0};
}

static void finish_block(struct time_log *log)
{
    struct open_time_block *const open = &log->open;
    struct wire_writer out = {0};
    size_t size = 0;
    for (size_t i = 0; i < TIME_COLUMNS; i++)
        size += open->columns[i].bytes.count + (size_t)2 * WIRE_MAX_VARINT_BYTES;
    out.out_of_memory = !vec_reserve(&out.bytes, size);
    for (unsigned i = 0; i < TIME_COLUMNS; i++) {
        wire_write_bytes(&out, i + 1, open->columns[i].bytes.items, open->columns[i].bytes.count);
        out.out_of_memory |= open->columns[i].out_of_memory;
    }
    if (out.out_of_memory ||
        !vec_push(&log->blocks, (struct time_block){out.bytes, open->n_events, open->last_end})) {
        let_go(log, open->n_events, open->last_end);
        vec_free(&out.bytes);
    }
    log->block_bytes += out.bytes.count;
    free_open_block(open);

    while (log->block_bytes > TIME_LOG_MAX_BYTES) {
        struct time_block *const oldest = log->blocks.items;
        let_go(log, oldest->n_events, oldest->last_end);
        log->block_bytes -= oldest->bytes.count;
        vec_free(&oldest->bytes);
        memmove(oldest, oldest + 1, --log->blocks.count * sizeof *oldest);
    }
}

/* INTERNER_NONE if memory ran out. */
static uint32_t number_thread(struct open_time_block *open, const struct time_event *event)
{
    const int32_t ids[] = {event->pid, event->tid};
    if (!vec_reserve(&open->thread_ends, 1))
        return INTERNER_NONE;
    const uint32_t thread = interner_add(&open->threads, ids, sizeof ids);
    if (thread == open->thread_ends.count) {
        open->thread_ends.items[open->thread_ends.count++] = 0;
        wire_write_varint(&open->columns[COLUMN_THREADS], (uint32_t)event->pid);
        wire_write_signed(&open->columns[COLUMN_THREADS], (int64_t)event->tid - event->pid);
    }
    return thread;
}

void time_log_add(struct time_log *log, struct time_event event)
{
    struct open_time_block *const open = &log->open;
    const int64_t start = to_ticks(log, event.start_ns);
    int64_t length = 0, amount = MIN(MAX(event.amount, 0), MAX_NS);
    if (event.length_ns > 0) {
        /* What rounding takes from one stretch goes to the next, so that sums stay right. */
        const int64_t owed_ns = amount + log->carried_ns;
        amount = MAX(to_ticks(log, owed_ns), 0);
        log->carried_ns = owed_ns - amount * log->tick_ns;
        length = MAX(to_ticks(log, MIN(event.length_ns, MAX_NS)), 1);
        if (event.amount == event.length_ns)
            length = MAX(amount, 1);
    }
    if (amount == 0 && event.count <= 0)
        return;
    const uint32_t thread = number_thread(open, &event);
    if (thread == INTERNER_NONE) {
        log->n_let_go++;
        return;
    }

    struct wire_writer *const columns = open->columns;
    int64_t *const thread_end = &open->thread_ends.items[thread];
    wire_write_varint(&columns[COLUMN_THREAD], thread);
    wire_write_varint(&columns[COLUMN_ROW],
                      event.sample == open->next_row ? 0 : (uint64_t)event.sample + 1);
    wire_write_signed(&columns[COLUMN_START], start - *thread_end);
    wire_write_varint(&columns[COLUMN_LENGTH], (uint64_t)length);
    wire_write_varint(&columns[COLUMN_COUNT], (uint64_t)MIN(MAX(event.count, 0), MAX_NS));
    wire_write_signed(&columns[COLUMN_AMOUNT], amount - (length ?: open->last_amount));
    *thread_end = start + length;
    open->next_row = MAX(open->next_row, event.sample + 1);
    open->last_amount = length ? open->last_amount : amount;
    open->last_end = MAX(open->last_end, start + length);
    if (++open->n_events == BLOCK_EVENTS)
        finish_block(log);
}

void time_log_free(struct time_log *log)
{
    vec_for_each (block, &log->blocks)
        vec_free(&block->bytes);
    vec_free(&log->blocks);
    free_open_block(&log->open);
    *log = (struct time_log){.tick_ns = log->tick_ns};
}

static void write_track(struct wire_writer *out, const struct time_track *track)
{
    struct time_log *const log = track->log;
    if (log->open.n_events > 0)
        finish_block(log);
    const size_t whole = wire_begin(out, TIMES_FIELD_TRACK);
    wire_write_text(out, TRACK_KIND, track->kind);
    wire_write_integer(out, TRACK_N_SAMPLES, track->n_samples);
    wire_write_integer(out, TRACK_TICK_NS, (uint64_t)log->tick_ns);
    wire_write_integer(out, TRACK_KEPT_SINCE, (uint64_t)log->kept_since);
    wire_write_integer(out, TRACK_N_LET_GO, log->n_let_go);
    const size_t samples = wire_begin(out, TRACK_SAMPLES);
    for (size_t row = 0; row < track->n_rows; row++)
        wire_write_signed(out, (int64_t)track->samples[row] - (row ? track->samples[row - 1] : 0));
    wire_end(out, samples);
    vec_for_each (block, &log->blocks)
        wire_write_bytes(out, TRACK_BLOCK, block->bytes.items, block->bytes.count);
    wire_end(out, whole);
}

int time_log_write(struct run_window window, const struct time_track *tracks, size_t n_tracks,
                   byte_vec *bytes, struct wick_error *err)
{
    struct wire_writer out = {0};
    wire_write_integer(&out, TIMES_FIELD_VERSION, TIMES_VERSION);
    wire_write_integer(&out, TIMES_FIELD_RUN, window.run);
    wire_write_integer(&out, TIMES_FIELD_WINDOW, window.number);
    for (size_t i = 0; i < n_tracks; i++)
        write_track(&out, &tracks[i]);
    const int status = out.out_of_memory
                           ? wick_fail_memory(err)
                           : gzip_deflate(out.bytes.items, out.bytes.count, bytes, err);
    vec_free(&out.bytes);
    return status;
}
