#include "formats/go_listing.h"

#include "formats/go_traceback.h"

static struct slice without_return(struct slice line)
{
    line.end -= slice_ends_with(line, '\r');
    return slice_trim(line);
}

static bool next_line(struct slice *text, struct slice *line)
{
    while (slice_next_line(text, line))
        if (!slice_is_empty(*line = without_return(*line)))
            return true;
    return false;
}

/* Takes the next line if it is a place. That of C code may have no file. */
static struct slice take_place(struct slice *text)
{
    struct slice rest = *text, line;
    if (!next_line(&rest, &line))
        return slice_of("");
    struct slice address = line;
    if (!go_parse_place(line, &(struct named_frame){0}) && !take_literal(&address, "pc=0x"))
        return slice_of("");
    *text = rest;
    return line;
}

static void push_line(struct reading *reading, struct slice name, struct slice line,
                      struct slice place)
{
    const struct wick_function function = {.name = reading_text(reading, name),
                                           .system_name = reading_text(reading, line),
                                           .filename = reading_text(reading, place)};
    const struct wick_line entry = {wick_profile_add_function(reading->profile, &function), 0, 0};
    const struct wick_location location = {.lines = &entry, .n_lines = 1};
    reading_push(reading, wick_profile_add_location(reading->profile, &location));
}

static bool starts_with(struct slice line, const char *literal)
{
    return take_literal(&line, literal);
}

/* Stops before the next header, and at the end of the goroutine's own stack. */
static void read_stack(struct reading *reading, struct slice text)
{
    const struct slice none = slice_of("");
    for (struct slice line, name; next_line(&text, &line) && !slice_ends_with(line, ':');) {
        if (starts_with(line, "created by")) {
            push_line(reading, none, line, take_place(&text));
            return;
        }
        if (starts_with(line, "non-Go function")) {
            push_line(reading, none, line, take_place(&text));
        } else if (starts_with(line, "...") || starts_with(line, "goroutine running on other")) {
            push_line(reading, none, line, none);
        } else if (go_parse_call(line, &name)) {
            const struct slice place = take_place(&text);
            if (!slice_is_empty(place))
                push_line(reading, name, line, place);
        }
    }
}

struct wick_profile *go_listing_new(struct slice text, const struct wick_profile *read)
{
    struct reading reading = {.profile = wick_profile_new()};
    if (!reading.profile)
        return NULL;
    wick_profile_add_sample_type(reading.profile, "goroutine", "count");
    size_t count = 0;
    for (struct slice line; next_line(&text, &line);) {
        struct go_header header;
        struct wick_sample sample;
        if (!go_parse_header(line, &header) || !wick_profile_get_sample(read, count++, &sample))
            continue;
        for (size_t i = 0; i < sample.n_labels; i++)
            if (strcmp(sample.labels[i].key, "state") != 0)
                reading_label(&reading, sample.labels[i]);
        if (!slice_is_empty(header.status))
            reading_label(
                &reading,
                (struct wick_label){.key = "state", .text = reading_text(&reading, header.status)});
        read_stack(&reading, text);
        reading_append_sample(&reading, sample.values);
    }
    struct wick_profile *const listing = reading.profile;
    reading_free(&reading);
    if (count == wick_profile_count(read, WICK_PROFILE_SAMPLES))
        return listing;
    wick_profile_free(listing);
    return NULL;
}
