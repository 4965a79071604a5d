#include "formats/reading.h"

#include "base/error.h"
#include "base/units.h"

#include <stdarg.h>
#include <stdio.h>
#include <sys/param.h>
#include <wick/profile_formats.h>

enum { QUOTED_BYTES = 60 };

void reading_free(struct reading *reading)
{
    vec_for_each (warning, &reading->warnings)
        free(*warning);
    vec_free(&reading->warnings);
    vec_free(&reading->stack);
    vec_free(&reading->labels);
    interner_free(&reading->frame_keys);
    vec_free(&reading->frame_ids);
    vec_free(&reading->scratch);
}

void reading_fail(struct reading *reading, int code, const char *format, ...)
{
    if (!reading_is_sound(reading))
        return;
    struct wick_error *const failure = &reading->profile->failure;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure->message, sizeof failure->message, format, arguments);
    va_end(arguments);
    failure->code = code;
}

void reading_fail_expected(struct reading *reading, const char *what, struct slice found)
{
    found = slice_trim(found);
    reading_fail(reading, WICK_ERR_FORMAT, "%s: expected %s, but found '%.*s%s'",
                 reading_line_is_unfinished(reading) ? "cut short" : "corrupt", what,
                 (int)MIN(slice_size(found), QUOTED_BYTES), found.at,
                 slice_size(found) > QUOTED_BYTES ? "..." : "");
}

void reading_warn(struct reading *reading, const char *format, ...)
{
    char *message;
    va_list arguments;
    va_start(arguments, format);
    const bool formatted = vasprintf(&message, format, arguments) >= 0;
    va_end(arguments);
    if (profile_allocated(reading->profile, formatted) &&
        !profile_allocated(reading->profile, vec_push(&reading->warnings, message)))
        free(message);
}

bool reading_next_line(struct reading *reading, struct slice *line)
{
    while (reading_is_sound(reading) && slice_next_line(&reading->rest, line)) {
        reading->line_number++;
        if (slice_size(*line) > WICK_PROFILE_MAX_LINE_BYTES)
            reading_fail(reading, WICK_ERR_LIMIT, "the line is longer than the limit of %s",
                         units_format(WICK_PROFILE_MAX_LINE_BYTES, "bytes").text);
        else if (!slice_is_empty(*line))
            return true;
    }
    return false;
}

void reading_skip_line(struct reading *reading)
{
    if (reading->n_skipped++ == 0)
        reading->first_skipped = reading->line_number;
}

bool reading_line_is_unfinished(const struct reading *reading)
{
    return slice_is_empty(reading->rest) && reading->rest.at[-1] != '\n';
}

static int64_t overflow(struct reading *reading)
{
    reading_fail(reading, WICK_ERR_LIMIT, "a value overflows 64 bits");
    return 0;
}

int64_t reading_value(struct reading *reading, uint64_t value)
{
    return value <= INT64_MAX ? (int64_t)value : overflow(reading);
}

int64_t reading_product(struct reading *reading, int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? overflow(reading) : product;
}

int64_t reading_sum(struct reading *reading, int64_t a, int64_t b)
{
    int64_t sum;
    return __builtin_add_overflow(a, b, &sum) ? overflow(reading) : sum;
}

int64_t reading_truncate(struct reading *reading, double value)
{
    return value > -0x1p63 && value < 0x1p63 ? (int64_t)value : overflow(reading);
}

const char *reading_text(struct reading *reading, struct slice text)
{
    struct interner *const strings = &reading->profile->strings;
    if (slice_is_empty(text))
        return "";
    const uint32_t number = interner_add(strings, text.at, slice_size(text));
    return profile_allocated(reading->profile, number != INTERNER_NONE)
               ? interner_text(strings, number)
               : "";
}

wick_id reading_recall(const struct reading *reading, const void *key, size_t size)
{
    const uint32_t number = interner_find(&reading->frame_keys, key, size);
    return number < reading->frame_ids.count ? reading->frame_ids.items[number] : 0;
}

wick_id reading_remember(struct reading *reading, const void *key, size_t size, wick_id location)
{
    const uint32_t number = interner_add(&reading->frame_keys, key, size);
    profile_allocated(reading->profile,
                      number != INTERNER_NONE && (number < reading->frame_ids.count ||
                                                  vec_push(&reading->frame_ids, location)));
    return location;
}

wick_id reading_add_frame(struct reading *reading, const struct named_frame *frame)
{
    const struct wick_function function = {.name = reading_text(reading, frame->name),
                                           .system_name = reading_text(reading, frame->system_name),
                                           .filename = reading_text(reading, frame->file)};
    const struct wick_line line = {
        .function = wick_profile_add_function(reading->profile, &function), .line = frame->line};
    const struct wick_location location = {
        .mapping = frame->mapping, .address = frame->address, .lines = &line, .n_lines = 1};
    return wick_profile_add_location(reading->profile, &location);
}

void reading_push(struct reading *reading, wick_id location)
{
    if (reading->stack.count == WICK_PROFILE_MAX_DEPTH)
        reading_fail(reading, WICK_ERR_LIMIT, "a stack is deeper than the limit of %d frames",
                     WICK_PROFILE_MAX_DEPTH);
    else if (!vec_push(&reading->stack, location))
        profile_allocated(reading->profile, false);
}

void reading_label(struct reading *reading, struct wick_label label)
{
    if (reading->labels.count == WICK_PROFILE_MAX_LABELS)
        reading_fail(reading, WICK_ERR_LIMIT, "a sample has more than the limit of %d labels",
                     WICK_PROFILE_MAX_LABELS);
    else
        profile_allocated(reading->profile, vec_push(&reading->labels, label));
}

struct wick_sample reading_take_sample(struct reading *reading, const int64_t *values)
{
    const struct wick_sample sample = {
        .locations = reading->stack.items,
        .n_locations = reading->stack.count,
        .values = values,
        .n_values = reading->profile->types.count,
        .labels = reading->labels.items,
        .n_labels = reading->labels.count,
    };
    reading->stack.count = reading->labels.count = 0;
    return sample;
}

void reading_append_sample(struct reading *reading, const int64_t *values)
{
    const struct wick_sample sample = reading_take_sample(reading, values);
    wick_profile_append_sample(reading->profile, &sample);
}

void reading_set_period(struct reading *reading, const char *type, const char *unit, int64_t period)
{
    wick_profile_set_text(reading->profile, WICK_PROFILE_PERIOD_TYPE, type);
    wick_profile_set_text(reading->profile, WICK_PROFILE_PERIOD_UNIT, unit);
    wick_profile_set_number(reading->profile, WICK_PROFILE_PERIOD, period);
}
