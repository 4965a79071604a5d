/* reading.h: what the readers share: lines, frames, a stack, errors and warnings.
 *
 * Errors are sticky, like those of the profile that is being built. After the first there is no
 * next line, so a reader need not check, and the error gets the line at which reading stopped. */
#ifndef WICK_FORMATS_READING_H
#define WICK_FORMATS_READING_H

#include "formats/slice.h"
#include "times/times.h"

struct reading {
    struct wick_profile *profile;
    struct times *times; /* NULL unless they are wanted. */
    struct slice above;  /* The text before the format's first line. */
    struct slice rest;   /* What is yet to be read. */
    size_t line_number;  /* Of the line last given. */
    size_t n_skipped;
    size_t first_skipped;
    VEC(char *) warnings;

    VEC(wick_id) stack;            /* Of the sample being read. */
    VEC(struct wick_label) labels; /* Likewise. */
    struct interner frame_keys;
    VEC(wick_id) frame_ids; /* By the number of the key. */
    VEC(char) scratch;
};

/* Frees all but the profile. */
void reading_free(struct reading *reading);

static inline bool reading_is_sound(const struct reading *reading)
{
    return profile_is_sound(reading->profile);
}

void reading_fail(struct reading *reading, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Fails with "expected WHAT", quoting the start of what was found. */
void reading_fail_expected(struct reading *reading, const char *what, struct slice found);

void reading_warn(struct reading *reading, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Gives the next line that is not blank, trimmed. */
bool reading_next_line(struct reading *reading, struct slice *line);

/* Counts the current line as left out. */
void reading_skip_line(struct reading *reading);

/* Whether the current line is the last and has no line feed, as when a file is cut short. */
bool reading_line_is_unfinished(const struct reading *reading);

/* Each gives 0 and fails the reading if the result does not fit. */
int64_t reading_value(struct reading *reading, uint64_t value);
int64_t reading_product(struct reading *reading, int64_t a, int64_t b);
int64_t reading_sum(struct reading *reading, int64_t a, int64_t b);
int64_t reading_truncate(struct reading *reading, double value);

/* The text as a string that lives as long as the profile. */
const char *reading_text(struct reading *reading, struct slice text);

/* Remember the location that some bytes of the input stand for. An unknown key gives 0. */
wick_id reading_recall(const struct reading *reading, const void *key, size_t size);
wick_id reading_remember(struct reading *reading, const void *key, size_t size, wick_id location);

/* Whatever is not known stays zero. */
struct named_frame {
    struct slice name;
    struct slice system_name;
    struct slice file;
    int64_t line;
    uint64_t address;
    wick_id mapping;
};

wick_id reading_add_frame(struct reading *reading, const struct named_frame *frame);

/* Each adds to the sample being read. The label's strings must outlive that. */
void reading_push(struct reading *reading, wick_id location);
void reading_label(struct reading *reading, struct wick_label label);

/* Gives the sample, with a value for each type, and starts the next. Use it before any push. */
struct wick_sample reading_take_sample(struct reading *reading, const int64_t *values);

/* Takes the sample and appends it to the profile. */
void reading_append_sample(struct reading *reading, const int64_t *values);

void reading_set_period(struct reading *reading, const char *type, const char *unit,
                        int64_t period);

#endif
