#include "report/time/firefox.h"

#include "base/clock.h"
#include "base/error.h"
#include "report/json.h"
#include "report/labels.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

#define WALL_INTERVAL_NS (10 * NS_PER_MS)

/* The Profiler upgrades every older version. */
enum { GECKO_VERSION = 24, PHASE_INTERVAL = 1 };

/* A browser cannot hold the JSON of many more. */
enum { MAX_ROWS = 10000000 };

/* The Profiler needs the first, which is grey. */
enum category { CATEGORY_OTHER, CATEGORY_SPAN, CATEGORY_WAIT, CATEGORY_SLEEP, CATEGORY_CODE };

/* A sample, or a marker. */
struct firefox_row {
    int64_t start_ns, length_ns; /* A sample's length is the CPU time that it stands for. */
    uint32_t path;
    uint32_t name, labels; /* A marker's, among the paths' names. */
    enum category category;
};

typedef VEC(struct firefox_row) row_vec;

struct firefox_thread {
    int32_t pid, tid;
    uint32_t name, process; /* Among the paths' names. */
    row_vec samples, markers;
    int64_t owed_ns; /* Wall time that has no sample yet. */
};

/* NULL if memory ran out. */
static struct firefox_thread *find_thread(struct firefox *firefox, const struct time_event *event,
                                          const struct wick_sample *sample)
{
    const int32_t ids[] = {event->pid, event->tid};
    const uint32_t number = vec_reserve(&firefox->threads, 1)
                                ? interner_add(&firefox->thread_ids, ids, sizeof ids)
                                : INTERNER_NONE;
    if (number == INTERNER_NONE)
        return NULL;
    struct firefox_thread *const thread = &firefox->threads.items[number];
    if (number == firefox->threads.count) {
        *thread = (struct firefox_thread){.pid = event->pid, .tid = event->tid};
        firefox->threads.count++;
    }
    /* A thread is often named a moment after it starts. */
    const char *const name = sample_thread_name(sample);
    thread->name = interner_add_text(&firefox->paths.names, name);
    thread->process =
        interner_add_text(&firefox->paths.names, sample_label_text(sample, "process") ?: name);
    return thread->name != INTERNER_NONE && thread->process != INTERNER_NONE ? thread : NULL;
}

static int add_row(struct firefox *firefox, row_vec *rows, struct firefox_row row,
                   struct wick_error *err)
{
    if (++firefox->n_rows > MAX_ROWS)
        return wick_fail(err, WICK_ERR_LIMIT,
                         "more than the limit of %d samples and markers; choose a period with "
                         "--since and --until",
                         MAX_ROWS);
    firefox->origin_ns = MIN(firefox->origin_ns, row.start_ns);
    return row.path != PREFIX_TREE_NONE && row.name != INTERNER_NONE &&
                   row.labels != INTERNER_NONE && vec_push(rows, row)
               ? WICK_OK
               : wick_fail_memory(err);
}

static int add_samples(struct firefox *firefox, struct firefox_thread *thread,
                       const struct time_event *event, struct wick_error *err)
{
    struct firefox_row row = {event->start_ns,
                              .path = paths_of_sample(&firefox->paths, 0, event->sample)};
    struct period period = {event->start_ns, event->start_ns};
    int64_t count = event->count;
    const struct wick_profile *const profile = firefox->paths.window.profile;
    if (strcmp(profile->types.items[profile->types.count - 1].unit, "nanoseconds") == 0) {
        firefox->has_cpu_times = true;
        row.length_ns = event->amount / MAX(count, 1);
    }
    if (event->length_ns > 0) {
        const struct wick_sample sample = profile_sample(profile, event->sample);
        const bool is_running = strcmp(sample_label_text(&sample, "state") ?: "", "running") == 0;
        row.length_ns = is_running ? firefox->interval_ns : 0;
        period = period_overlap((struct period){event->start_ns, time_event_end_ns(event)},
                                firefox->period);
        thread->owed_ns +=
            llround((double)event->amount * time_event_share(event, firefox->period));
        count = (thread->owed_ns + firefox->interval_ns / 2) / firefox->interval_ns;
        thread->owed_ns -= count * firefox->interval_ns;
    }
    int status = WICK_OK;
    for (int64_t i = 0; status == WICK_OK && i < count; i++) {
        row.start_ns = period.since_ns + period_length_ns(period) / count * i;
        status = add_row(firefox, &thread->samples, row, err);
    }
    return status;
}

/* The program's own, and the lock. */
static uint32_t describe_labels(struct firefox *firefox, const struct wick_sample *sample)
{
    static const char *const shown[] = {"pid", "process", "thread", "wait", "state", "syscall"};
    char text[1024] = "";
    for (size_t i = 0; i < sample->n_labels; i++) {
        bool is_shown = false;
        for (size_t k = 0; k < ARRAY_COUNT(shown); k++)
            is_shown |= strcmp(sample->labels[i].key, shown[k]) == 0;
        struct quantity digits;
        const size_t used = strlen(text);
        if (!is_shown)
            snprintf(text + used, sizeof text - used, "%s%s=%s", used ? " " : "",
                     sample->labels[i].key, label_value(&sample->labels[i], &digits));
    }
    return interner_add_text(&firefox->paths.names, text);
}

static int add_marker(struct firefox *firefox, struct firefox_thread *thread,
                      enum category category, const struct time_event *event,
                      struct wick_error *err)
{
    const struct wick_sample sample = profile_sample(firefox->paths.window.profile, event->sample);
    const uint32_t path = paths_of_sample(&firefox->paths, 0, event->sample);
    if (path == PREFIX_TREE_NONE)
        return wick_fail_memory(err);
    char name[300];
    if (category == CATEGORY_SPAN)
        snprintf(name, sizeof name, "%s", paths_name(&firefox->paths, path) ?: "span");
    else if (category == CATEGORY_WAIT)
        snprintf(name, sizeof name, "wait: %s", sample_label_text(&sample, "wait") ?: "");
    else
        snprintf(name, sizeof name, "%s: %s", sample_label_text(&sample, "state"),
                 sample_label_text(&sample, "syscall") ?: "no system call");
    const struct firefox_row row = {event->start_ns,
                                    event->length_ns,
                                    path,
                                    interner_add_text(&firefox->paths.names, name),
                                    describe_labels(firefox, &sample),
                                    category};
    struct firefox_row *const last =
        thread->markers.count ? &thread->markers.items[thread->markers.count - 1] : NULL;
    if (category == CATEGORY_SLEEP && last && last->path == path && last->labels == row.labels &&
        llabs(row.start_ns - last->start_ns - last->length_ns) < NS_PER_MS) {
        last->length_ns = time_event_end_ns(event) - last->start_ns;
        return WICK_OK;
    }
    return add_row(firefox, &thread->markers, row, err);
}

int firefox_add(struct firefox *firefox, const char *kind, const struct wick_profile *profile,
                const struct times *times, struct wick_error *err)
{
    const bool is_wall = strcmp(kind, "wall") == 0,
               is_sampled = strcmp(kind, firefox->sampled_kind) == 0;
    const enum category category = is_wall                      ? CATEGORY_SLEEP
                                   : strcmp(kind, "spans") == 0 ? CATEGORY_SPAN
                                                                : CATEGORY_WAIT;
    const bool has_markers = category != CATEGORY_WAIT || strcmp(kind, "block") == 0;
    if (firefox->n_rows == 0)
        firefox->origin_ns = MAX(times->window.since_ns, firefox->period.since_ns);
    if (is_sampled)
        firefox->interval_ns = is_wall ? WALL_INTERVAL_NS : profile->numbers[WICK_PROFILE_PERIOD];
    int status = paths_enter(&firefox->paths, profile, err);
    for (size_t i = 0; status == WICK_OK && (is_sampled || has_markers) && i < times->events.count;
         i++) {
        const struct time_event *const event = &times->events.items[i];
        const struct wick_sample sample = profile_sample(profile, event->sample);
        struct firefox_thread *const thread = find_thread(firefox, event, &sample);
        if (!thread)
            return wick_fail_memory(err);
        if (is_sampled && (is_wall || event->length_ns == 0))
            status = add_samples(firefox, thread, event, err);
        /* Sleep that is spread thinly over a busy stretch has no place of its own. */
        if (status == WICK_OK && has_markers &&
            (!is_wall || (sample_is_asleep(&sample) && event->amount >= event->length_ns / 2)))
            status = add_marker(firefox, thread, category, event, err);
    }
    return status;
}

/* Each thread has tables of its own. These number its stacks, and the names in them. */
struct writer {
    const struct firefox *firefox;
    FILE *out;
    struct interner stacks, names; /* Of the paths' nodes and names. */
    VEC(uint32_t) pending;
    bool has_failed;
};

static uint32_t number_in(struct writer *writer, struct interner *table, uint32_t key)
{
    const uint32_t number = interner_add(table, &key, sizeof key);
    writer->has_failed |= number == INTERNER_NONE;
    return number;
}

static uint32_t key_at(const struct interner *table, size_t number)
{
    return *(const uint32_t *)table->entries.items[number].bytes;
}

/* A stack's callers come before it. */
static void put_stack(struct writer *writer, uint32_t node)
{
    if (node == 0) {
        fputs("null", writer->out);
        return;
    }
    for (uint32_t at = node;
         at != 0 && interner_find(&writer->stacks, &at, sizeof at) == INTERNER_NONE;
         at = paths_parent(&writer->firefox->paths, at))
        writer->has_failed |= !vec_push(&writer->pending, at);
    while (writer->pending.count > 0)
        number_in(writer, &writer->stacks, writer->pending.items[--writer->pending.count]);
    fprintf(writer->out, "%u", number_in(writer, &writer->stacks, node));
}

static void put_text(struct writer *writer, const char *text)
{
    writer->has_failed |= !report_json_write(report_json_text(text), writer->out);
}

static void put_name(struct writer *writer, uint32_t name)
{
    put_text(writer, interner_text(&writer->firefox->paths.names, name));
}

static double milliseconds(const struct writer *writer, int64_t time_ns)
{
    return (double)(time_ns - writer->firefox->origin_ns) / NS_PER_MS;
}

#define SAMPLES_START                                                                         \
    "\"samples\":{\"schema\":{\"stack\":0,\"time\":1,\"eventDelay\":2,\"threadCPUDelta\":3}," \
    "\"data\":["

static void put_sample(struct writer *writer, const struct firefox_row *row)
{
    fputc('[', writer->out);
    put_stack(writer, row->path);
    fprintf(writer->out, ",%.3f,0,%" PRId64 "]", milliseconds(writer, row->start_ns),
            row->category == CATEGORY_OTHER ? row->length_ns : 0);
}

static void put_marker(struct writer *writer, const struct firefox_row *row)
{
    fprintf(writer->out, "[%u,%.3f,%.3f,%d,%d,{\"type\":\"wick\",\"labels\":",
            number_in(writer, &writer->names, row->name), milliseconds(writer, row->start_ns),
            milliseconds(writer, row->start_ns + row->length_ns), PHASE_INTERVAL, row->category);
    put_name(writer, row->labels);
    fputs(",\"stack\":{" SAMPLES_START, writer->out);
    put_sample(writer, row);
    fputs("]}}}]", writer->out);
}

/* A frame is a name, and has its number. */
static void put_tables(struct writer *writer)
{
    const struct paths *const paths = &writer->firefox->paths;
    FILE *const out = writer->out;
    fputs("\"stackTable\":{\"schema\":{\"prefix\":0,\"frame\":1},\"data\":[", out);
    for (size_t i = 0; i < writer->stacks.entries.count; i++) {
        const struct prefix_node node = paths->tree.nodes.items[key_at(&writer->stacks, i)];
        fputs(i ? ",[" : "[", out);
        put_stack(writer, node.parent);
        fprintf(out, ",%u]", number_in(writer, &writer->names, node.key));
    }
    fputs("]},\"frameTable\":{\"schema\":{\"location\":0,\"relevantForJS\":1,\"innerWindowID\":2,"
          "\"implementation\":3,\"optimizations\":4,\"line\":5,\"column\":6,\"category\":7,"
          "\"subcategory\":8},\"data\":[",
          out);
    for (size_t i = 0; i < writer->names.entries.count; i++)
        fprintf(out, "%s[%zu,false,0,null,null,null,null,%d,0]", i ? "," : "", i, CATEGORY_CODE);
    fputs("]},\"stringTable\":[", out);
    for (size_t i = 0; i < writer->names.entries.count; i++) {
        fputs(i ? "," : "", out);
        put_name(writer, key_at(&writer->names, i));
    }
    fputc(']', out);
}

static int earliest_first(const void *left, const void *right)
{
    const struct firefox_row *const a = left, *const b = right;
    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns);
}

static void put_rows(struct writer *writer, row_vec *rows,
                     void (*put)(struct writer *, const struct firefox_row *))
{
    if (rows->count > 1)
        qsort(rows->items, rows->count, sizeof *rows->items, earliest_first);
    vec_for_each (row, rows) {
        fputs(row > rows->items ? "," : "", writer->out);
        put(writer, row);
    }
    fputs("]},", writer->out);
}

static bool put_thread(const struct firefox *firefox, struct firefox_thread *thread, FILE *out)
{
    struct writer writer = {.firefox = firefox, .out = out};
    fprintf(out,
            "{\"pid\":%d,\"tid\":%d,\"processType\":\"default\",\"registerTime\":0,"
            "\"unregisterTime\":null,\"name\":",
            thread->pid, thread->tid);
    put_name(&writer, thread->name);
    fputs(",\"processName\":", out);
    put_name(&writer, thread->process);
    fputs("," SAMPLES_START, out);
    put_rows(&writer, &thread->samples, put_sample);
    fputs("\"markers\":{\"schema\":{\"name\":0,\"startTime\":1,\"endTime\":2,\"phase\":3,"
          "\"category\":4,\"data\":5},\"data\":[",
          out);
    put_rows(&writer, &thread->markers, put_marker);
    put_tables(&writer);
    fputc('}', out);
    interner_free(&writer.stacks);
    interner_free(&writer.names);
    vec_free(&writer.pending);
    return !writer.has_failed;
}

/* For perf's samples, which state none: the median distance on the busiest thread. */
static int64_t guess_interval_ns(const struct firefox *firefox)
{
    const row_vec *busiest = &(row_vec){0};
    vec_for_each (thread, &firefox->threads)
        busiest = thread->samples.count > busiest->count ? &thread->samples : busiest;
    struct firefox_row steps[101];
    size_t count = 0;
    for (size_t i = 1; i < busiest->count && count < ARRAY_COUNT(steps);
         i += 1 + busiest->count / ARRAY_COUNT(steps))
        steps[count++].start_ns = busiest->items[i].start_ns - busiest->items[i - 1].start_ns;
    qsort(steps, count, sizeof *steps, earliest_first);
    return count > 0 && steps[count / 2].start_ns >= 1000 ? steps[count / 2].start_ns : NS_PER_MS;
}

static bool put_meta(const struct firefox *firefox, FILE *out)
{
    fprintf(out,
            "\"meta\":{\"version\":%d,\"startTime\":%.3f,\"shutdownTime\":null,\"interval\":%.6g,"
            "\"processType\":0,\"stackwalk\":1,\"debug\":0,\"gcpoison\":0,\"asyncstack\":0,"
            "\"presymbolicated\":true,\"categories\":["
            "{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
            "{\"name\":\"Span\",\"color\":\"green\",\"subcategories\":[\"Other\"]},"
            "{\"name\":\"Wait\",\"color\":\"red\",\"subcategories\":[\"Other\"]},"
            "{\"name\":\"Sleep\",\"color\":\"blue\",\"subcategories\":[\"Other\"]},"
            "{\"name\":\"Code\",\"color\":\"orange\",\"subcategories\":[\"Other\"]}],"
            "\"markerSchema\":[{\"name\":\"wick\",\"chartLabel\":\"{marker.data.labels}\","
            "\"tableLabel\":\"{marker.data.labels}\","
            "\"display\":[\"marker-chart\",\"marker-table\",\"timeline-overview\"],"
            "\"data\":[{\"key\":\"labels\",\"label\":\"Labels\",\"format\":\"string\","
            "\"searchable\":true}]}],"
            "\"product\":",
            GECKO_VERSION, (double)firefox->origin_ns / NS_PER_MS,
            (double)(firefox->interval_ns > 0 ? firefox->interval_ns : guess_interval_ns(firefox)) /
                NS_PER_MS);
    const bool is_whole = report_json_write(report_json_text(firefox->title), out);
    if (firefox->has_cpu_times)
        fputs(",\"sampleUnits\":{\"time\":\"ms\",\"eventDelay\":\"ms\",\"threadCPUDelta\":\"ns\"}",
              out);
    fputc('}', out);
    return is_whole;
}

int firefox_write(struct firefox *firefox, byte_vec *bytes, struct wick_error *err)
{
    if (firefox->n_rows == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there are no samples or markers to write");
    char *text = NULL;
    size_t size = 0;
    FILE *const out = open_memstream(&text, &size);
    if (!out)
        return wick_fail_memory(err);
    fputc('{', out);
    bool is_whole = put_meta(firefox, out);
    fputs(",\"libs\":[],\"pausedRanges\":[],\"processes\":[],\"threads\":[", out);
    vec_for_each (thread, &firefox->threads) {
        fputs(thread > firefox->threads.items ? "," : "", out);
        is_whole &= put_thread(firefox, thread, out);
    }
    fputs("]}\n", out);
    is_whole &= !ferror(out);
    is_whole &= fclose(out) == 0;
    *bytes = (byte_vec){(uint8_t *)text, size, size};
    return is_whole ? WICK_OK : wick_fail_memory(err);
}

void firefox_free(struct firefox *firefox)
{
    paths_free(&firefox->paths);
    interner_free(&firefox->thread_ids);
    vec_for_each (thread, &firefox->threads) {
        vec_free(&thread->samples);
        vec_free(&thread->markers);
    }
    vec_free(&firefox->threads);
}
