/* perf.c: the output of `perf script`: for each sample a header, and under it a line a frame.
 *
 * Each event becomes a sample type, and types must precede samples. So equal samples are summed
 * here, and go to the profile at the end. */
#include "formats/formats.h"
#include "formats/perf_line.h"

#include <sys/param.h>

enum { MAX_EVENTS = 256, MAX_VALUES = 64 * 1024 * 1024 };

/* With the stack after it, what tells samples apart. It has no padding. */
struct origin {
    const char *comm;
    int64_t pid;
    int64_t tid;
    uint64_t event;
};

struct tally {
    int64_t count;
    int64_t period;
};

struct perf {
    struct reading *reading;
    struct interner events;
    bool has_periods[MAX_EVENTS];
    struct interner keys;
    VEC(struct tally) tallies; /* By the number of the key. */
    int64_t first_ns;
    int64_t last_ns;
    bool has_objects; /* Frames end with "(OBJECT)". */
    bool is_open;     /* The fields below describe a sample. */
    struct origin origin;
    int64_t period;
    struct slice tail;
};

static bool is_whole_frame(struct slice line)
{
    struct perf_frame frame;
    return perf_parse_frame(line, &frame) && !slice_is_empty(frame.object);
}

/* A log line such as "worker 12 started: ok" has the shape of a header with no time. */
static bool is_convincing(const struct perf_header *header, struct slice below)
{
    if ((header->time_ns >= 0 && !slice_is_empty(header->event)) || is_whole_frame(header->tail))
        return true;
    const struct slice next = slice_first_line(below);
    struct perf_frame frame;
    return is_whole_frame(next) || (slice_is_empty(header->tail) && next.at > below.at &&
                                    is_blank(next.at[-1]) && perf_parse_frame(next, &frame));
}

static bool starts(struct slice line, struct slice below)
{
    struct perf_header header;
    return perf_parse_header(line, &header) && is_convincing(&header, below);
}

/* Returns 0 if the line is not a frame. */
static wick_id add_frame(struct perf *perf, struct slice line)
{
    struct reading *const reading = perf->reading;
    struct perf_frame parsed;
    if (!perf_parse_frame(line, &parsed) || (perf->has_objects && slice_is_empty(parsed.object)))
        return 0;
    struct named_frame frame = {.name = slice_is_empty(parsed.symbol) ? slice_of("[unknown]")
                                                                      : parsed.symbol,
                                .address = parsed.address};
    perf->has_objects = !slice_is_empty(parsed.object);
    if (perf->has_objects && !slice_equals(parsed.object, slice_of("inlined")) &&
        !slice_equals(parsed.object, slice_of("[unknown]"))) {
        const struct wick_mapping mapping = {.memory_limit = UINT64_MAX,
                                             .filename = reading_text(reading, parsed.object),
                                             .has_functions = true};
        frame.mapping = wick_profile_add_mapping(reading->profile, &mapping);
    }
    return reading_remember(reading, line.at, slice_size(line), reading_add_frame(reading, &frame));
}

static void close_sample(struct perf *perf)
{
    struct reading *const reading = perf->reading;
    if (!perf->is_open)
        return;
    perf->is_open = false;
    if (reading->stack.count == 0 && is_whole_frame(perf->tail)) {
        const wick_id known = reading_recall(reading, perf->tail.at, slice_size(perf->tail));
        reading_push(reading, known ? known : add_frame(perf, perf->tail));
    }
    const size_t stack_size = reading->stack.count * sizeof(wick_id);
    reading->stack.count = reading->scratch.count = 0;
    uint32_t number = INTERNER_NONE;
    if (vec_append(&reading->scratch, &perf->origin, sizeof perf->origin) &&
        vec_append(&reading->scratch, reading->stack.items, stack_size))
        number = interner_add(&perf->keys, reading->scratch.items, reading->scratch.count);
    if (number == INTERNER_NONE ||
        (number >= perf->tallies.count && !vec_push(&perf->tallies, (struct tally){0}))) {
        profile_allocated(reading->profile, false);
        return;
    }
    struct tally *const tally = &perf->tallies.items[number];
    tally->count++;
    tally->period = reading_sum(reading, tally->period, perf->period);
}

static void open_sample(struct perf *perf, const struct perf_header *header)
{
    struct reading *const reading = perf->reading;
    const uint32_t event = interner_add(&perf->events, header->event.at, slice_size(header->event));
    if (!profile_allocated(reading->profile, event != INTERNER_NONE))
        return;
    if (event >= MAX_EVENTS) {
        reading_fail(reading, WICK_ERR_LIMIT, "more than the limit of %d events", MAX_EVENTS);
        return;
    }
    perf->has_periods[event] |= header->has_period;
    if (header->time_ns >= 0) {
        perf->first_ns = MIN(perf->first_ns, header->time_ns);
        perf->last_ns = MAX(perf->last_ns, header->time_ns);
    }
    perf->is_open = true;
    perf->origin =
        (struct origin){reading_text(reading, header->comm), header->pid, header->tid, event};
    perf->period = header->has_period ? reading_value(reading, header->period) : 0;
    perf->tail = header->tail;
}

static void read_line(struct perf *perf, struct slice line)
{
    struct reading *const reading = perf->reading;
    wick_id frame = reading_recall(reading, line.at, slice_size(line));
    struct perf_header header;
    if (frame == 0 && perf_parse_header(line, &header) &&
        (header.time_ns >= 0 || slice_is_empty(header.tail) ||
         is_convincing(&header, reading->rest))) {
        close_sample(perf);
        struct slice tail = header.tail;
        if (take_literal(&tail, "PERF_RECORD_") || take_literal(&header.event, "PERF_RECORD_"))
            reading_skip_line(reading);
        else
            open_sample(perf, &header);
    } else if (perf->is_open && (frame != 0 || (frame = add_frame(perf, line)) != 0)) {
        reading_push(reading, frame);
    } else if (reading_line_is_unfinished(reading)) {
        reading_fail_expected(reading, "a sample's header or a frame", line);
    } else {
        reading_skip_line(reading);
    }
}

/* Fills in the index of each event's type; 0 if it has no periods. */
static void add_types(const struct perf *perf, size_t type_of_event[static MAX_EVENTS])
{
    struct wick_profile *const profile = perf->reading->profile;
    wick_profile_add_sample_type(profile, "samples", "count");
    wick_profile_set_text(profile, WICK_PROFILE_DEFAULT_SAMPLE_TYPE, "samples");
    for (uint32_t event = 0; event < perf->events.entries.count; event++) {
        if (!perf->has_periods[event])
            continue;
        const char *const name = interner_text(&perf->events, event);
        struct slice rest = slice_of(name);
        const bool is_time = take_literal(&rest, "cpu-clock") || take_literal(&rest, "task-clock");
        type_of_event[event] = profile->types.count;
        wick_profile_add_sample_type(profile, *name ? name : "period",
                                     is_time ? "nanoseconds" : "count");
    }
}

static void label_origin(const struct perf *perf, const struct origin *origin)
{
    struct reading *const reading = perf->reading;
    const char *const event = interner_text(&perf->events, (uint32_t)origin->event);
    if (*event)
        reading_label(reading, (struct wick_label){.key = "event", .text = event});
    reading_label(reading, (struct wick_label){.key = "comm", .text = origin->comm});
    if (origin->pid >= 0)
        reading_label(reading, (struct wick_label){.key = "pid", .number = origin->pid});
    if (origin->tid >= 0)
        reading_label(reading, (struct wick_label){.key = "tid", .number = origin->tid});
}

static void add_samples(const struct perf *perf)
{
    struct reading *const reading = perf->reading;
    size_t type_of_event[MAX_EVENTS] = {0};
    add_types(perf, type_of_event);
    if (perf->tallies.count * reading->profile->types.count > MAX_VALUES)
        reading_fail(reading, WICK_ERR_LIMIT,
                     "distinct samples times events is past the limit of %d", MAX_VALUES);
    int64_t values[1 + MAX_EVENTS] = {0};
    for (size_t i = 0; i < perf->tallies.count && reading_is_sound(reading); i++) {
        const struct interned key = perf->keys.entries.items[i];
        const struct origin *const origin = (const struct origin *)key.bytes;
        const size_t type = type_of_event[origin->event];
        values[type] = perf->tallies.items[i].period;
        values[0] = perf->tallies.items[i].count;
        label_origin(perf, origin);
        struct wick_sample sample = reading_take_sample(reading, values);
        sample.locations = (const wick_id *)(origin + 1);
        sample.n_locations = (key.size - sizeof *origin) / sizeof(wick_id);
        wick_profile_append_sample(reading->profile, &sample);
        values[type] = 0;
    }
    if (perf->last_ns > perf->first_ns)
        wick_profile_set_number(reading->profile, WICK_PROFILE_DURATION_NS,
                                perf->last_ns - perf->first_ns);
}

static void read_perf(struct reading *reading)
{
    struct perf perf = {.reading = reading, .first_ns = INT64_MAX};
    for (struct slice line; reading_next_line(reading, &line);)
        if (*line.at != '#')
            read_line(&perf, line);
    close_sample(&perf);
    if (reading_is_sound(reading))
        add_samples(&perf);
    interner_free(&perf.events);
    interner_free(&perf.keys);
    vec_free(&perf.tallies);
}

const struct format format_perf = {.name = "perf-script", .starts = starts, .read = read_perf};
