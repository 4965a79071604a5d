/* wick/profile_formats.h: reads and writes the profiles of other tools. Part of <wick/profile.h>.
 *
 * Each options struct starts with its own size, and may be NULL. Zero always means the default.
 * A shorter struct from an older program is zero-extended; a longer one is refused only if a field
 * that this library does not know is set. */
#ifndef WICK_PROFILE_FORMATS_H
#define WICK_PROFILE_FORMATS_H

#include <stddef.h>

#include <wick/api.h>
#include <wick/error.h>

WICK_API_BEGIN

#define WICK_PROFILE_MAX_LINE_BYTES (16 * 1024 * 1024) /* In a text format. */

/* Values are integers, so folded counts with decimals are kept in millionths, under this unit. */
#define WICK_FRACTIONAL_UNIT "microcount"
#define WICK_FRACTIONAL_SCALE 1000000

struct wick_profile;

struct wick_read_options {
    size_t size; /* sizeof(struct wick_read_options), as the caller compiled it. */
    /* Told of what a successful read left out or changed, such as "skipped 3 lines that are not
     * folded data; the first is line 7". The message lives only during the call. */
    void (*warn)(void *context, const char *message);
    void *context;
};

/* Reads any format, gzipped or not, into a new and valid profile that does not refer to `bytes`.
 * The content tells the format, whose name goes to `*format` unless that is NULL, and lives for
 * ever. On failure `*profile` is NULL, and the message has the cause and the line or byte. */
int wick_profile_read(const void *bytes, size_t size, const struct wick_read_options *options,
                      struct wick_profile **profile, const char **format, struct wick_error *err);

struct wick_write_options {
    size_t size;        /* sizeof(struct wick_write_options), as the caller compiled it. */
    const char *format; /* "pprof" (the default, gzipped), "folded" or "speedscope". */
    /* The one type that folded and speedscope hold; by default the profile's default. pprof holds
     * every type, and makes this one its default. */
    const char *sample_type;
    const char *title; /* What a viewer calls the profile, in formats that have a place for it. */
};

/* Writes the profile into memory that the caller must `free`. An unknown format or sample type
 * fails with WICK_ERR_NOT_FOUND and a message that lists those there are. */
int wick_profile_write(const struct wick_profile *profile, const struct wick_write_options *options,
                       void **bytes, size_t *size, struct wick_error *err);

/* Each gives the name of a format, counting from 0, or NULL past the last. */
const char *wick_profile_readable_format(size_t index);
const char *wick_profile_writable_format(size_t index);

WICK_API_END

#endif
