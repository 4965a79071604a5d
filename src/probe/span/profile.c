#include "probe/span/profile.h"

#include "probe/client/failure.h"
#include "probe/client/request.h"
#include "probe/span/index.h"

#include <errno.h>
#include <stdlib.h>
#include <time.h>

/* A row that finds no place near its own in one table tries the next, which is larger. */
enum { TABLES = 5, FIRST_ROWS = 32, GROWTH_BITS = 3, PLACES_TRIED = 16 };

struct row {
    _Atomic uint64_t key; /* The path above the labels; 0 if the row is free. */
    struct site_amount total;
};

struct wick_span_profile {
    uint32_t generation;
    _Atomic size_t holders; /* The program, and each open span. */
    _Atomic int64_t start_ns, start_monotonic_ns;
    struct row lost;
    struct row *_Atomic tables[TABLES];
    struct row first_table[FIRST_ROWS];
};

static size_t rows_of(size_t table)
{
    return (size_t)FIRST_ROWS << table * GROWTH_BITS;
}

static int64_t read_clock(clockid_t clock)
{
    struct timespec now = {0};
    clock_gettime(clock, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void *allocate(size_t size)
{
    const int saved_errno = errno;
    void *const block = calloc(1, size);
    errno = saved_errno;
    return block;
}

static void deallocate(void *block)
{
    const int saved_errno = errno;
    free(block);
    errno = saved_errno;
}

struct wick_span_profile *wick_span_profile_new(void)
{
    struct wick_span_profile *const profile = probe_is_active() ? allocate(sizeof *profile) : NULL;
    if (!profile)
        return NULL;
    profile->generation = probe.generation;
    atomic_init(&profile->holders, 1);
    atomic_init(&profile->start_ns, read_clock(CLOCK_REALTIME));
    atomic_init(&profile->start_monotonic_ns, read_clock(CLOCK_MONOTONIC));
    atomic_init(&profile->lost.key, (uint64_t)SPAN_PATH_LOST << 32);
    atomic_init(&profile->tables[0], profile->first_table);
    return profile;
}

bool span_profile_hold(struct wick_span_profile *profile, uint32_t generation)
{
    if (profile->generation != generation)
        return false;
    profile->holders++;
    return true;
}

void span_profile_release(struct wick_span_profile *profile)
{
    if (!profile || --profile->holders > 0)
        return;
    for (size_t i = 1; i < TABLES && profile->tables[i]; i++)
        deallocate(profile->tables[i]);
    deallocate(profile);
}

void wick_span_profile_free(struct wick_span_profile *profile)
{
    span_profile_release(profile);
}

static struct row *get_table(struct wick_span_profile *profile, size_t table)
{
    struct row *rows = profile->tables[table];
    if (rows)
        return rows;
    struct row *const made = allocate(rows_of(table) * sizeof *made);
    if (atomic_compare_exchange_strong(&profile->tables[table], &rows, made))
        return made;
    deallocate(made);
    return rows;
}

struct site_amount *span_profile_total(struct wick_span_profile *profile, site_id path,
                                       site_id labels)
{
    const uint64_t key = (uint64_t)path << 32 | labels;
    const uint64_t hash = span_hash(0, key);
    for (size_t table = 0; table < TABLES; table++) {
        struct row *const rows = get_table(profile, table);
        if (!rows)
            break;
        for (size_t i = 0; i < PLACES_TRIED; i++) {
            struct row *const row = &rows[(hash + i) & (rows_of(table) - 1)];
            uint64_t held = row->key;
            if ((held == 0 && atomic_compare_exchange_strong(&row->key, &held, key)) || held == key)
                return &row->total;
        }
    }
    probe_count(COUNTER_SPANS_WITHOUT_ROOM, 1);
    return &profile->lost.total;
}

struct payload {
    struct span_window window;
    struct span_row rows[];
};

/* Returns how many rows it filled, which is none or one. */
static size_t empty_row(struct row *row, struct span_row *out)
{
    if (row->total.object_parts == 0 && row->total.bytes == 0)
        return 0;
    out->count = atomic_exchange(&row->total.object_parts, 0) / SITE_OBJECT_PARTS;
    out->self_ns = atomic_exchange(&row->total.bytes, 0);
    out->path = (uint32_t)(row->key >> 32);
    out->labels = (uint32_t)row->key;
    return 1;
}

static size_t empty_rows(struct wick_span_profile *profile, size_t n_tables, struct span_row *out)
{
    size_t count = empty_row(&profile->lost, out);
    for (size_t table = 0; table < n_tables; table++)
        for (size_t i = 0; i < rows_of(table); i++)
            count += empty_row(&profile->tables[table][i], out + count);
    return count;
}

static void put_back(struct wick_span_profile *profile, const struct payload *payload, size_t count)
{
    for (const struct span_row *row = payload->rows; row < payload->rows + count; row++) {
        struct site_amount *const total = span_profile_total(profile, row->path, row->labels);
        total->object_parts += row->count * SITE_OBJECT_PARTS;
        total->bytes += row->self_ns;
    }
}

int wick_span_profile_take(struct wick_span_profile *profile, struct wick_bytes *pprof,
                           struct wick_error *err)
{
    if (pprof)
        *pprof = (struct wick_bytes){0};
    if (!probe_is_active())
        return probe_fail_not_running(err);
    if (!profile || !pprof)
        return probe_fail(err, WICK_ERR_ARGUMENT, "the span profile or its destination is NULL");
    if (profile->generation != probe.generation)
        return probe_fail(err, WICK_ERR_NOT_RUNNING,
                          "the span profile is from before a fork or wick_stop: make a new one");

    size_t n_tables = 0;
    size_t room = 1;
    while (n_tables < TABLES && profile->tables[n_tables])
        room += rows_of(n_tables++);
    struct payload *const payload = allocate(sizeof *payload + room * sizeof *payload->rows);
    if (!payload)
        return probe_fail(err, WICK_ERR_MEMORY, "out of memory for the span profile's rows");

    const int64_t end_ns = read_clock(CLOCK_REALTIME);
    const int64_t end_monotonic_ns = read_clock(CLOCK_MONOTONIC);
    payload->window =
        (struct span_window){profile->start_ns, end_monotonic_ns - profile->start_monotonic_ns};
    const size_t count = empty_rows(profile, n_tables, payload->rows);
    const int status = request_ask(
        &(struct request){.command = REQUEST_SPAN_PROFILE},
        (struct wick_bytes){payload, sizeof *payload + count * sizeof *payload->rows}, pprof, err);
    if (status == WICK_OK) {
        profile->start_ns = end_ns;
        profile->start_monotonic_ns = end_monotonic_ns;
    } else {
        put_back(profile, payload, count);
    }
    deallocate(payload);
    return status;
}
