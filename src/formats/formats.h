/* formats.h: the formats that wick reads and writes. Each is a file, and a row of one table. */
#ifndef WICK_FORMATS_FORMATS_H
#define WICK_FORMATS_FORMATS_H

#include "base/file.h"
#include "formats/reading.h"

#include <wick/profile_formats.h>

struct writing {
    const struct wick_profile *profile; /* Valid. */
    const char *sample_type;            /* NULL for the default. */
    const char *title;                  /* May be NULL. */
    byte_vec bytes;
};

/* A format that can be read has `read`, and `recognises`, `is_document` or `starts`. Those judge by
 * the start alone, so that a damaged file still gets its own format's error. */
struct format {
    const char *name;
    /* For a binary format. The bytes are inflated. */
    bool (*recognises)(const uint8_t *bytes, size_t size);
    /* For a document, which is not read by lines: whether the text is one. */
    bool (*is_document)(struct slice text);
    /* For text: whether `line`, which has its indentation and which `below` follows, is the
     * format's first. */
    bool (*starts)(struct slice line, struct slice below);
    /* For text with no signature: whether it reads a line. Most must fit, and any other format
     * that starts further down wins. */
    bool (*fits)(struct slice line);
    void (*read)(struct reading *reading);
    int (*write)(struct writing *writing, struct wick_error *err);
};

extern const struct format format_contention, format_cpu, format_folded, format_go_count,
    format_go_traceback, format_heap, format_java_contention, format_java_heap, format_jemalloc,
    format_perf, format_pprof, format_speedscope;

/* Ends with NULL. */
extern const struct format *const all_formats[];

/* `wick_profile_read` for some formats only. `candidates` ends with NULL. */
int formats_read(const struct format *const *candidates, const void *bytes, size_t size,
                 const struct wick_read_options *options, struct wick_profile **profile,
                 const char **format, struct wick_error *err);

/* `wick_profile_read`, and the times of a format that has them, in no order. `times` starts zeroed
 * or is NULL, and the caller frees its events either way. */
int formats_read_timed(const void *bytes, size_t size, const struct wick_read_options *options,
                       struct wick_profile **profile, const char **format, struct times *times,
                       struct wick_error *err);

struct format_names {
    char text[256];
};

/* All that `name_at` gives, with commas between. */
struct format_names formats_list(const char *(*name_at)(size_t index));

#endif
