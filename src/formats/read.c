/* read.c: tells an input's format by its content, and runs that format's reader. */
#include "base/error.h"
#include "formats/encoding.h"
#include "formats/formats.h"
#include "formats/unread.h"
#include "profile/options.h"
#include "profile/pprof/gzip.h"

#include <stdio.h>

/* Text with no signature is taken once it has this lead of lines that fit over those that do not,
 * or if it ends with one that fits for every MAX_MISFITS that do not. */
enum { CONVINCING_LEAD = 1000, MAX_MISFITS = 3 };

struct request {
    struct wick_profile *profile; /* First, so that `read_inflated` finds the rest from it. */
    const struct format *const *candidates;
    struct wick_read_options options;
    struct times *times;
    const struct format *format;
};

struct match {
    const struct format *format; /* NULL if there is none. */
    const char *start;
};

static struct match match_binary(const struct request *request, const uint8_t *bytes, size_t size)
{
    for (const struct format *const *format = request->candidates; *format; format++)
        if ((*format)->recognises && (*format)->recognises(bytes, size))
            return (struct match){*format, (const char *)bytes};
    return (struct match){0};
}

static struct match match_text(const struct request *request, struct slice text)
{
    for (const struct format *const *format = request->candidates; *format; format++)
        if ((*format)->is_document && (*format)->is_document(text))
            return (struct match){*format, text.at};

    struct match unsigned_match = {0};
    size_t n_fits = 0, n_misfits = 0;
    const char *start = text.at;
    for (struct slice line; slice_next_line(&text, &line); start = text.at) {
        if (slice_is_empty(line))
            continue;
        for (const struct format *const *format = request->candidates; *format; format++) {
            if (!(*format)->starts || !(*format)->starts((struct slice){start, line.end}, text))
                continue;
            if (!(*format)->fits)
                return (struct match){*format, start};
            if (!unsigned_match.format)
                unsigned_match = (struct match){*format, start};
        }
        if (unsigned_match.format && *line.at != '#')
            ++*(unsigned_match.format->fits(line) ? &n_fits : &n_misfits);
        if (n_fits > n_misfits + CONVINCING_LEAD)
            break;
    }
    return n_misfits <= n_fits * MAX_MISFITS ? unsigned_match : (struct match){0};
}

/* Comments above a signature belong to the format, as perf's header does. */
static void skip_lines_above(struct reading *reading, const struct format *format)
{
    for (struct slice line; reading_next_line(reading, &line);)
        if (*line.at != '#' || format->fits)
            reading_skip_line(reading);
}

static void report_warnings(struct reading *reading, const struct request *request)
{
    const char *const name = request->format->name;
    if (reading->n_skipped == 1)
        reading_warn(reading, "skipped 1 line that is not %s data: line %zu", name,
                     reading->first_skipped);
    else if (reading->n_skipped > 1)
        reading_warn(reading, "skipped %zu lines that are not %s data; the first is line %zu",
                     reading->n_skipped, name, reading->first_skipped);
    if (request->options.warn && reading_is_sound(reading))
        vec_for_each (warning, &reading->warnings)
            request->options.warn(request->options.context, *warning);
}

static int fail_unrecognised(struct slice input, struct wick_error *err)
{
    const char *const nul = slice_find(input, '\0');
    char cause[128] = "";
    if (nul)
        snprintf(cause, sizeof cause,
                 "; a NUL at byte %td rules out text, unless that is UTF-16 without a byte-order "
                 "mark: save it as UTF-8",
                 nul - input.at);
    return wick_fail(err, WICK_ERR_FORMAT, "not a profile in a format that wick reads (%s)%s",
                     formats_list(wick_profile_readable_format).text, cause);
}

static int read_match(struct request *request, struct match match, struct slice input,
                      struct wick_error *err)
{
    if (!match.format)
        return fail_unrecognised(input, err);
    const struct slice above = {input.at, match.start};
    struct reading reading = {
        .profile = wick_profile_new(), .times = request->times, .above = above, .rest = above};
    if (!reading.profile)
        return wick_fail_memory(err);
    request->format = match.format;
    skip_lines_above(&reading, match.format);
    reading.rest = (struct slice){match.start, input.end};
    if (reading_is_sound(&reading))
        match.format->read(&reading);
    report_warnings(&reading, request);

    const struct wick_error *const failure = &reading.profile->failure;
    const int status = failure->code;
    if (status == WICK_OK) {
        request->profile = reading.profile;
    } else {
        error_set(err, status, "%s", failure->message);
        if (reading.line_number > 0)
            error_prefix(err, "line %zu", reading.line_number);
        wick_profile_free(reading.profile);
    }
    reading_free(&reading);
    return status;
}

static int read_inflated(const uint8_t *bytes, size_t size, struct wick_profile **profile,
                         struct wick_error *err)
{
    struct request *const request = (struct request *)profile;
    struct slice input = {(const char *)bytes, (const char *)bytes + size};
    if (unread_refuse(input, err) != WICK_OK)
        return WICK_ERR_FORMAT;
    if (!encoding_is_text(bytes, size))
        return read_match(request, match_binary(request, bytes, size), input, err);

    byte_vec copy = {0};
    int status = encoding_decode(bytes, size, &copy, &input, err);
    if (status == WICK_OK && input.at != (const char *)bytes)
        status = unread_refuse(input, err);
    if (status == WICK_OK) {
        struct match match = match_text(request, input);
        if (!match.format && !copy.items)
            match = match_binary(request, (const uint8_t *)input.at, slice_size(input));
        status = read_match(request, match, input, err);
    }
    vec_free(&copy);
    return status;
}

static int read_request(struct request request, const void *bytes, size_t size,
                        const struct wick_read_options *options, struct wick_profile **profile,
                        const char **format, struct wick_error *err)
{
    int status = options_read(&request.options, sizeof request.options, options, err);
    if (status == WICK_OK)
        status = gzip_parse(bytes, size, read_inflated, &request.profile, err);
    *profile = request.profile;
    if (format)
        *format = request.profile ? request.format->name : NULL;
    return status;
}

int formats_read(const struct format *const *candidates, const void *bytes, size_t size,
                 const struct wick_read_options *options, struct wick_profile **profile,
                 const char **format, struct wick_error *err)
{
    return read_request((struct request){.candidates = candidates}, bytes, size, options, profile,
                        format, err);
}

int formats_read_timed(const void *bytes, size_t size, const struct wick_read_options *options,
                       struct wick_profile **profile, const char **format, struct times *times,
                       struct wick_error *err)
{
    return read_request((struct request){.candidates = all_formats, .times = times}, bytes, size,
                        options, profile, format, err);
}

int wick_profile_read(const void *bytes, size_t size, const struct wick_read_options *options,
                      struct wick_profile **profile, const char **format, struct wick_error *err)
{
    return formats_read(all_formats, bytes, size, options, profile, format, err);
}
