/* perf.c: the output of `perf script`: for each sample a header, and under it a line a frame.
 *
 * Each event becomes a sample type, and types must precede samples. So equal samples are summed
 * here, and go to the profile at the end. */
#include "formats/formats.h"
#include "formats/perf_line.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

enum { MAX_EVENTS = 256, MAX_VALUES = 64 * 1024 * 1024, SURVEYED_BYTES = 1 << 20 };

/* Fields that no other kind of line has. */
enum { TELLING_FIELDS = PERF_TIME | PERF_EVENT };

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
    struct perf_layout layout;
    struct interner events;
    bool has_periods[MAX_EVENTS];
    struct interner keys;
    VEC(struct tally) tallies; /* By the number of the key. */
    int64_t first_ns;
    int64_t last_ns;
    bool has_objects; /* Frames end with "(OBJECT)". */
    bool has_frames;
    size_t last_line; /* The number of the last header or frame. */
    bool is_open;     /* The fields below describe a sample. */
    struct origin origin;
    int64_t period;
    int64_t time_ns;    /* 0 if it has none. */
    wick_id only_frame; /* For use if no call chain follows. May be 0. */
};

/* Takes the next line with its indentation, even if it is blank. */
static struct slice take_line(struct slice *text)
{
    const char *const start = text->at;
    struct slice line = {start, start};
    slice_next_line(text, &line);
    return slice_is_empty(line) ? line : (struct slice){start, line.end};
}

static struct slice take_filled_line(struct slice *text)
{
    struct slice line;
    do
        line = take_line(text);
    while (slice_is_empty(line) && !slice_is_empty(*text));
    return line;
}

static bool is_frame_with_object(struct slice line)
{
    struct perf_frame frame;
    return perf_parse_frame(line, &frame) && (frame.is_inlined || !slice_is_empty(frame.object));
}

static bool is_above_frame(struct slice below)
{
    const struct slice next = take_filled_line(&below);
    return perf_is_in_chain(next) || is_frame_with_object(next);
}

/* A log line such as "worker 12 started: ok" has the shape of a header with no time. */
static bool is_telling(const struct perf_header *header, struct slice below)
{
    if (!(header->fields & TELLING_FIELDS))
        return false;
    if (((header->fields & TELLING_FIELDS) == TELLING_FIELDS && (header->fields & PERF_THREAD)) ||
        is_frame_with_object(header->frame) || is_above_frame(below))
        return true;
    const struct slice next = take_filled_line(&below);
    struct perf_frame frame;
    return slice_is_empty(header->tail) && !slice_is_empty(next) && is_blank(*next.at) &&
           perf_parse_frame(next, &frame);
}

static const struct perf_layout in_columns = {PERF_ALL_FIELDS, true},
                                as_words = {PERF_ALL_FIELDS, false};

/* A number that is aligned to the right is no proof, unless it is as long as addresses are. */
static bool has_frame_in_column(struct slice line)
{
    enum { SHORTEST_BARE_ADDRESS = 6 };
    const struct perf_header header = perf_parse_header(line, in_columns);
    struct slice data = header.tail;
    uint64_t number;
    return slice_size(header.frame) >= SHORTEST_BARE_ADDRESS &&
           ((header.fields & TELLING_FIELDS) ||
            (take_hex(&data, &number) &&
             !slice_find((struct slice){line.at, header.frame.at}, ';')));
}

/* After a tab, or the eight blanks that it has become. */
static bool is_chain_start(struct slice line)
{
    enum { EXPANDED_END = 8 + 16 };
    struct slice rest = line, address;
    if (!perf_is_in_chain(line) || !take_word(&rest, &address))
        return false;
    return *line.at == '\t' ? line.at[1] == ' ' || line.at[1] == 'f'
                            : address.end - line.at == EXPANDED_END && !slice_is_empty(rest);
}

static bool starts(struct slice line, struct slice below)
{
    struct slice rest = below;
    if (line.at >= line.end)
        return false;
    if (is_chain_start(line) || is_chain_start(take_line(&rest)))
        return true;
    if (slice_starts_with(line, '#'))
        return false;
    /* The searches spare most lines of a long log the parsing. */
    if (slice_search(line, ": ") || slice_ends_with(line, ':')) {
        const struct perf_header header = perf_parse_header(line, as_words);
        if (is_telling(&header, below))
            return true;
    }
    return (is_blank(*line.at) || slice_search(line, "  ")) && has_frame_in_column(line) &&
           !perf_is_in_chain(line);
}

/* Goes by the first samples whose frames show them to be samples. */
static struct perf_layout survey(struct slice text)
{
    unsigned fields[2] = {PERF_ALL_FIELDS, PERF_ALL_FIELDS}; /* As words, and in columns. */
    size_t counts[2] = {0};
    struct perf_source source;
    const char *const start = text.at;
    for (bool is_in_stack = false; !slice_is_empty(text) && text.at - start < SURVEYED_BYTES;) {
        const struct slice line = take_line(&text);
        if (slice_is_empty(line) || perf_is_other_record(line))
            continue;
        const bool was_in_stack = is_in_stack;
        is_in_stack = perf_is_in_chain(line);
        if (is_in_stack) {
            fields[true] &= counts[true]++ == 0 ? 0 : PERF_ALL_FIELDS; /* It has no header. */
            continue;
        }
        if ((perf_is_detail(line) && !has_frame_in_column(line)) ||
            (was_in_stack && is_blank(*line.at) && perf_parse_source(line, &source)))
            continue;
        struct slice below = text;
        const bool has_columns =
            perf_is_in_chain(take_filled_line(&below)) || has_frame_in_column(line);
        const struct perf_header header =
            perf_parse_header(line, has_columns ? in_columns : as_words);
        if (has_columns || is_telling(&header, text)) {
            fields[has_columns] &= header.possible_fields;
            counts[has_columns]++;
        }
    }
    const bool has_columns = counts[true] > 0 && counts[true] >= counts[false];
    return (struct perf_layout){fields[has_columns], has_columns};
}

/* Code with no symbol goes by its object, so that each library has a row of its own. */
static struct slice name_frame(const struct perf_frame *frame, char text[static NAME_MAX + 3])
{
    if (!slice_is_empty(frame->symbol) && !slice_equals(frame->symbol, slice_of("[unknown]")))
        return frame->symbol;
    struct slice name = frame->object, note;
    cut_bracketed(&name, &note); /* As in "(deleted)". */
    if (slice_starts_with(name, '['))
        return name;
    if (slice_is_empty(name) && !slice_is_empty(frame->symbol))
        return frame->symbol;
    const char *const slash = slice_find_last(name, '/');
    name.at = slash ? slash + 1 : name.at;
    if (slice_is_empty(frame->object))
        snprintf(text, NAME_MAX + 3, "0x%" PRIx64, frame->address);
    else
        snprintf(text, NAME_MAX + 3, "[%.*s]", (int)MIN(slice_size(name), NAME_MAX), name.at);
    return slice_of(text);
}

/* Gives the next line, if it is the source of the frame just read. */
static struct slice find_source(const struct perf *perf, struct perf_source *source)
{
    struct slice below = perf->reading->rest;
    if (!slice_starts_with(below, '\t')) {
        const struct slice line = take_filled_line(&below);
        const struct slice text = slice_trim(line);
        const bool may_be_source =
            perf->layout.has_columns
                ? text.at - line.at == 2 &&
                      slice_is_empty(perf_parse_header(line, perf->layout).frame)
                : !slice_find((struct slice){text.at, slice_find(text, ':') ?: text.at}, ' ');
        if (may_be_source && perf_parse_source(line, source))
            return line;
    }
    *source = (struct perf_source){0};
    return (struct slice){0};
}

static wick_id add_frame(struct reading *reading, const struct perf_frame *parsed,
                         const struct perf_source *source)
{
    char text[NAME_MAX + 3];
    struct named_frame frame = {.name = name_frame(parsed, text),
                                .file = source->file,
                                .line = source->line,
                                .address = parsed->address};
    if (frame.name.at != parsed->symbol.at)
        frame.system_name = parsed->symbol;
    if (!slice_is_empty(parsed->object) && !slice_equals(parsed->object, slice_of("[unknown]"))) {
        const struct wick_mapping mapping = {.memory_limit = UINT64_MAX,
                                             .filename = reading_text(reading, parsed->object),
                                             .has_functions = true};
        frame.mapping = wick_profile_add_mapping(reading->profile, &mapping);
    }
    return reading_add_frame(reading, &frame);
}

/* Reads a frame, and its source if that follows. Returns 0 if the text is none. Unless it
 * `is_certain`, it must have an object if others do, since a log line may start with "Add". */
static wick_id read_frame(struct perf *perf, struct slice text, bool is_certain)
{
    struct reading *const reading = perf->reading;
    struct perf_source source;
    struct slice source_line = find_source(perf, &source);
    const struct slice key = {text.at, source_line.at ? source_line.end : text.end};
    const bool needs_object = perf->layout.has_columns && !is_certain;
    wick_id id = needs_object ? 0 : reading_recall(reading, key.at, slice_size(key));
    if (id == 0) {
        struct perf_frame frame;
        if (!perf_parse_frame(text, &frame))
            return 0;
        const bool lacks_object =
            slice_is_empty(frame.object) && !frame.is_inlined && !source.is_inlined;
        if (lacks_object && (!is_certain || reading_line_is_unfinished(reading)) &&
            (perf->has_objects || needs_object))
            return 0;
        perf->has_objects |= !slice_is_empty(frame.object);
        id =
            reading_remember(reading, key.at, slice_size(key), add_frame(reading, &frame, &source));
    }
    if (source_line.at)
        reading_next_line(reading, &source_line);
    perf->has_frames = true;
    return id;
}

static void close_sample(struct perf *perf)
{
    struct reading *const reading = perf->reading;
    if (!perf->is_open)
        return;
    perf->is_open = false;
    if (reading->stack.count == 0 && perf->only_frame)
        reading_push(reading, perf->only_frame);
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
    if (reading->times && perf->time_ns > 0) {
        const int32_t tid = (int32_t)MAX(perf->origin.tid, 0),
                      pid = (int32_t)MAX(perf->origin.pid, 0);
        const struct time_event event = {perf->time_ns, 0, 1, perf->period, number, pid, tid};
        profile_allocated(reading->profile, vec_push(&reading->times->events, event));
    }
}

static void open_sample(struct perf *perf, const struct perf_header *header)
{
    struct reading *const reading = perf->reading;
    const uint32_t event =
        interner_add(&perf->events, header->event.at ?: "", slice_size(header->event));
    if (!profile_allocated(reading->profile, event != INTERNER_NONE))
        return;
    if (event >= MAX_EVENTS) {
        reading_fail(reading, WICK_ERR_LIMIT, "more than the limit of %d events", MAX_EVENTS);
        return;
    }
    perf->has_periods[event] |= (header->fields & PERF_PERIOD) != 0;
    if (header->fields & PERF_TIME) {
        perf->first_ns = MIN(perf->first_ns, header->time_ns);
        perf->last_ns = MAX(perf->last_ns, header->time_ns);
    }
    perf->time_ns = header->fields & PERF_TIME ? MIN(header->time_ns, INT64_MAX / 2) : 0;
    perf->is_open = true;
    perf->origin =
        (struct origin){reading_text(reading, header->comm), header->pid, header->tid, event};
    perf->period = reading_value(reading, header->period);
    perf->only_frame = slice_is_empty(header->frame) ? 0 : read_frame(perf, header->frame, true);
}

static bool is_header(const struct perf *perf, const struct perf_header *header, bool follows_gap)
{
    const unsigned usual = perf->layout.fields;
    struct slice below = perf->reading->rest;
    if (usual & PERF_TIME)
        return header->fields & PERF_TIME;
    if (usual & PERF_EVENT)
        return (header->fields & PERF_EVENT) &&
               (slice_is_empty(header->tail) || !slice_is_empty(header->frame) ||
                is_telling(header, below));
    return !slice_is_empty(header->frame) ||
           (follows_gap && perf_is_in_chain(take_filled_line(&below))) ||
           (follows_gap && usual != 0 && header->fields == usual && slice_is_empty(header->tail));
}

static bool push_frame(struct perf *perf, struct slice line, bool is_certain)
{
    const wick_id frame = perf->is_open ? read_frame(perf, slice_trim(line), is_certain) : 0;
    if (frame)
        reading_push(perf->reading, frame);
    return frame != 0;
}

/* Returns whether the line is a header or a frame. `n_between` counts the lines since the last. */
static bool read_sample_line(struct perf *perf, struct slice line, size_t n_between)
{
    const bool is_in_chain = perf_is_in_chain(line);
    const bool has_plain_headers = !(perf->layout.fields & TELLING_FIELDS);
    if (is_in_chain && (*line.at == '\t' || has_plain_headers)) {
        if (has_plain_headers && (!perf->is_open || n_between >= 2)) { /* Its header is blank. */
            close_sample(perf);
            open_sample(perf, &(struct perf_header){.pid = -1, .tid = -1});
        }
        return push_frame(perf, line, true);
    }
    if (perf_is_other_record(line)) {
        close_sample(perf);
        return false;
    }
    const struct perf_header header = perf_parse_header(line, perf->layout);
    if (perf_is_detail(line) && has_plain_headers && slice_is_empty(header.frame) && n_between == 0)
        return false;
    if (!is_header(perf, &header, n_between > 0 || !perf->is_open))
        return push_frame(perf, line, is_in_chain);
    close_sample(perf);
    open_sample(perf, &header);
    return true;
}

static void read_line(struct perf *perf, struct slice line)
{
    struct reading *const reading = perf->reading;
    const struct slice text = line;
    while (line.at > reading->above.at && is_blank(line.at[-1]))
        line.at--;
    const size_t n_between = reading->line_number - perf->last_line - 1;
    /* Nearly every line is a frame that has been seen before, with no source under it. */
    const wick_id known = perf->is_open && n_between == 0 && *line.at == '\t' &&
                                  slice_starts_with(reading->rest, '\t')
                              ? reading_recall(reading, text.at, slice_size(text))
                              : 0;
    if (known)
        reading_push(reading, known);
    if (known || read_sample_line(perf, line, n_between)) {
        perf->last_line = reading->line_number;
    } else if (*text.at == '#' || perf_is_detail(line)) {
        return;
    } else if (reading_line_is_unfinished(reading)) {
        reading_fail_expected(reading, "a sample's header or a frame", line);
    } else {
        /* Frames under a header that cannot be read must not join the sample above. */
        if (n_between > 0 && is_above_frame(reading->rest))
            close_sample(perf);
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
    if (*origin->comm)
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
    struct times *const times = reading->times;
    if (times && times->events.count > 0) {
        times->is_known = true;
        times->window =
            (struct period){MAX(perf->first_ns, 1), MIN(perf->last_ns, INT64_MAX / 2) + 1};
        times->kept_since_ns = times->window.since_ns;
    }
}

static void read_perf(struct reading *reading)
{
    struct perf perf = {.reading = reading, .layout = survey(reading->rest), .first_ns = INT64_MAX};
    for (struct slice line; reading_next_line(reading, &line);)
        read_line(&perf, line);
    close_sample(&perf);
    if (!perf.has_frames)
        reading_warn(reading,
                     "no sample has a frame; give `perf script` the fields ip, sym and dso");
    if (reading_is_sound(reading))
        add_samples(&perf);
    interner_free(&perf.events);
    interner_free(&perf.keys);
    vec_free(&perf.tallies);
}

const struct format format_perf = {.name = "perf-script", .starts = starts, .read = read_perf};
