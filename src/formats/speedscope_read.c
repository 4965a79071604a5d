/* speedscope_read.c: a file's profiles, often one for each thread, become one. Each kind of unit
 * among them is a sample type, and where there are several, the label `profile` has the name. */
#include "formats/speedscope_read.h"

#include "base/error.h"
#include "base/units.h"

#include <jansson.h>
#include <math.h>
#include <wick/profile_formats.h>

/* Its tree takes up to twenty times as much. */
enum { MAX_DOCUMENT_BYTES = 128 << 20 };

enum measure { COUNT, BYTES, TIME, N_MEASURES };

struct document {
    struct reading *reading;
    VEC(wick_id) frames;
    VEC(wick_id) path; /* The root first. */
    size_t type_of[N_MEASURES];
    bool has_fractions; /* In a count. */

    /* Of the profile being read. */
    const char *name; /* NULL if it needs no label. */
    size_t type;
    int64_t scale;
};

bool speedscope_is_document(struct slice text)
{
    return slice_starts_with(slice_first_line(text), '{') &&
           (slice_search(text, "www.speedscope.app") ||
            (slice_search(text, "\"shared\"") && slice_search(text, "\"frames\"") &&
             slice_search(text, "\"profiles\"")));
}

static const char *text_of(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key)) ?: "";
}

static const json_t *array_of(struct reading *reading, const json_t *object, const char *key)
{
    const json_t *const array = json_object_get(object, key);
    if (!json_is_array(array))
        reading_fail(reading, WICK_ERR_FORMAT, "corrupt: \"%s\" is not a list", key);
    return array;
}

static void read_frames(struct document *document, const json_t *frames)
{
    struct reading *const reading = document->reading;
    for (size_t i = 0; i < json_array_size(frames) && reading_is_sound(reading); i++) {
        const json_t *const frame = json_array_get(frames, i);
        if (!json_is_string(json_object_get(frame, "name")))
            reading_fail(reading, WICK_ERR_FORMAT, "corrupt: frame %zu has no \"name\"", i);
        const struct named_frame named = {.name = slice_of(text_of(frame, "name")),
                                          .file = slice_of(text_of(frame, "file")),
                                          .line =
                                              json_integer_value(json_object_get(frame, "line"))};
        profile_allocated(reading->profile,
                          vec_push(&document->frames, reading_add_frame(reading, &named)));
    }
}

static enum measure measure_of(const json_t *profile)
{
    const char *const unit = text_of(profile, "unit");
    return units_time_scale(unit) ? TIME : strcmp(unit, "bytes") == 0 ? BYTES : COUNT;
}

static bool is_fraction(const json_t *number)
{
    return json_is_real(number) && json_real_value(number) != floor(json_real_value(number));
}

static bool has_fractions(const json_t *profile)
{
    const json_t *const weights = json_object_get(profile, "weights");
    const json_t *const events = json_object_get(profile, "events");
    bool found = false;
    for (size_t i = 0; i < json_array_size(weights); i++)
        found |= is_fraction(json_array_get(weights, i));
    for (size_t i = 0; i < json_array_size(events); i++)
        found |= is_fraction(json_object_get(json_array_get(events, i), "at"));
    return found;
}

/* wick names its one profile after the sample type. */
static void add_types(struct document *document, const json_t *root, const json_t *profiles)
{
    static const struct wick_value_type types[N_MEASURES] = {
        {"samples", "count"}, {"bytes", "bytes"}, {"time", "nanoseconds"}};
    bool is_used[N_MEASURES] = {[COUNT] = json_array_size(profiles) == 0};
    for (size_t i = 0; i < json_array_size(profiles); i++) {
        const json_t *const profile = json_array_get(profiles, i);
        is_used[measure_of(profile)] = true;
        document->has_fractions |= measure_of(profile) == COUNT && has_fractions(profile);
    }
    const bool is_ours =
        json_array_size(profiles) == 1 && strncmp(text_of(root, "exporter"), "wick ", 5) == 0;
    const char *const name = is_ours ? text_of(json_array_get(profiles, 0), "name") : "";
    for (enum measure measure = 0; measure < N_MEASURES; measure++) {
        document->type_of[measure] = document->reading->profile->types.count;
        if (is_used[measure])
            wick_profile_add_sample_type(
                document->reading->profile, *name ? name : types[measure].type,
                measure == COUNT && document->has_fractions ? WICK_FRACTIONAL_UNIT
                                                            : types[measure].unit);
    }
}

static int64_t read_amount(const struct document *document, const json_t *number)
{
    struct reading *const reading = document->reading;
    if (json_is_integer(number))
        return reading_product(reading, json_integer_value(number), document->scale);
    if (!json_is_real(number))
        reading_fail(reading, WICK_ERR_FORMAT, "corrupt: a weight or a time is not a number");
    return reading_truncate(reading, round(json_real_value(number) * (double)document->scale));
}

/* Returns 0 if there is none. */
static wick_id find_frame(const struct document *document, const json_t *index)
{
    if (json_is_integer(index) && (uint64_t)json_integer_value(index) < document->frames.count)
        return document->frames.items[json_integer_value(index)];
    reading_fail(document->reading, WICK_ERR_FORMAT,
                 "corrupt: it names a frame that is not among the %zu", document->frames.count);
    return 0;
}

static void enter(struct document *document, wick_id frame)
{
    profile_allocated(document->reading->profile, vec_push(&document->path, frame));
}

static void add_path(const struct document *document, int64_t amount)
{
    struct reading *const reading = document->reading;
    int64_t values[N_MEASURES] = {0};
    values[document->type] = amount;
    if (amount == 0)
        return;
    for (size_t i = document->path.count; i-- > 0 && reading_is_sound(reading);)
        reading_push(reading, document->path.items[i]);
    if (document->name && *document->name)
        reading_label(reading, (struct wick_label){.key = "profile", .text = document->name});
    const struct wick_sample sample = reading_take_sample(reading, values);
    wick_profile_add_sample(reading->profile, &sample);
}

static void read_samples(struct document *document, const json_t *profile)
{
    struct reading *const reading = document->reading;
    const json_t *const samples = array_of(reading, profile, "samples");
    const json_t *const weights = array_of(reading, profile, "weights");
    if (json_array_size(samples) != json_array_size(weights))
        reading_fail(reading, WICK_ERR_FORMAT, "corrupt: it has %zu samples and %zu weights",
                     json_array_size(samples), json_array_size(weights));
    for (size_t i = 0; i < json_array_size(samples) && reading_is_sound(reading); i++) {
        const json_t *const stack = json_array_get(samples, i);
        if (!json_is_array(stack))
            reading_fail(reading, WICK_ERR_FORMAT, "corrupt: it is not a list");
        document->path.count = 0;
        for (size_t j = 0; j < json_array_size(stack); j++)
            enter(document, find_frame(document, json_array_get(stack, j)));
        add_path(document, read_amount(document, json_array_get(weights, i)));
        if (!reading_is_sound(reading))
            error_prefix(&reading->profile->failure, "sample %zu", i);
    }
}

/* What passes while no frame is open is nobody's. */
static void read_event(struct document *document, const json_t *event, int64_t *last)
{
    struct reading *const reading = document->reading;
    const int64_t at = read_amount(document, json_object_get(event, "at"));
    const wick_id frame = find_frame(document, json_object_get(event, "frame"));
    const size_t depth = document->path.count;
    int64_t passed = 0;
    if (depth > 0 && (__builtin_sub_overflow(at, *last, &passed) || passed < 0))
        reading_fail(reading, WICK_ERR_FORMAT, "corrupt: it is earlier than the one before");
    add_path(document, passed);
    *last = at;
    if (strcmp(text_of(event, "type"), "O") == 0)
        enter(document, frame);
    else if (strcmp(text_of(event, "type"), "C") == 0 && depth > 0 &&
             document->path.items[depth - 1] == frame)
        document->path.count--;
    else
        reading_fail(reading, WICK_ERR_FORMAT,
                     "corrupt: it neither opens a frame nor closes the innermost");
}

static void read_events(struct document *document, const json_t *profile)
{
    struct reading *const reading = document->reading;
    const json_t *const events = array_of(reading, profile, "events");
    int64_t last = 0;
    document->path.count = 0;
    for (size_t i = 0; i < json_array_size(events) && reading_is_sound(reading); i++) {
        read_event(document, json_array_get(events, i), &last);
        if (!reading_is_sound(reading))
            error_prefix(&reading->profile->failure, "event %zu", i);
    }
    if (document->path.count > 0)
        reading_fail(reading, WICK_ERR_FORMAT, "cut short: %zu of its frames are never closed",
                     document->path.count);
}

static void read_profiles(struct document *document, const json_t *profiles)
{
    struct reading *const reading = document->reading;
    for (size_t i = 0; i < json_array_size(profiles) && reading_is_sound(reading); i++) {
        const json_t *const profile = json_array_get(profiles, i);
        const enum measure measure = measure_of(profile);
        document->name = json_array_size(profiles) > 1 ? text_of(profile, "name") : NULL;
        document->type = document->type_of[measure];
        document->scale = measure == COUNT && document->has_fractions ? WICK_FRACTIONAL_SCALE
                                                                      : units_time_scale(text_of(profile, "unit")) ?: 1;
        if (strcmp(text_of(profile, "type"), "sampled") == 0)
            read_samples(document, profile);
        else if (strcmp(text_of(profile, "type"), "evented") == 0)
            read_events(document, profile);
        else
            reading_fail(reading, WICK_ERR_FORMAT, "corrupt: it is neither sampled nor evented");
        if (!reading_is_sound(reading))
            error_prefix(&reading->profile->failure, "profile %zu", i);
    }
}

void speedscope_read(struct reading *reading)
{
    if (slice_size(reading->rest) > MAX_DOCUMENT_BYTES) {
        reading_fail(reading, WICK_ERR_LIMIT, "speedscope's JSON is larger than the limit of %s",
                     units_format(MAX_DOCUMENT_BYTES, "bytes").text);
        return;
    }
    json_error_t error;
    json_t *const root = json_loadb(reading->rest.at, slice_size(reading->rest), 0, &error);
    if (!root) {
        reading_fail(reading, WICK_ERR_FORMAT, "line %d, column %d: the JSON is %s: %s", error.line,
                     error.column,
                     json_error_code(&error) == json_error_premature_end_of_input ? "cut short"
                                                                                  : "corrupt",
                     error.text);
        return;
    }
    struct document document = {.reading = reading};
    const json_t *const profiles = array_of(reading, root, "profiles");
    add_types(&document, root, profiles);
    read_frames(&document, array_of(reading, json_object_get(root, "shared"), "frames"));
    read_profiles(&document, profiles);
    vec_free(&document.frames);
    vec_free(&document.path);
    json_decref(root);
}
