/* wick/profile.h: builds, reads, checks and writes profiles in the pprof format.
 * Link with -lwick-profile.
 *
 *     struct wick_profile *profile = wick_profile_new();
 *     wick_profile_add_sample_type(profile, "cpu", "nanoseconds");
 *     wick_id stack[] = {wick_profile_add_frame(profile, "parse"),
 *                        wick_profile_add_frame(profile, "main")};
 *     int64_t values[] = {10000000};
 *     struct wick_sample sample = {stack, 2, values, 1, NULL, 0};
 *     wick_profile_add_sample(profile, &sample);
 *     if (wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, &err) != WICK_OK)
 *         fprintf(stderr, "%s\n", err.message);
 *     wick_profile_free(profile);
 *
 * Errors while building are sticky. The first one (no memory, a limit, an id that the profile never
 * gave) is kept, later building calls do nothing, and `wick_profile_validate` and
 * `wick_profile_serialize` report it. A NULL profile counts as one that ran out of memory in those
 * and in every building call. So a builder checks once, at the end.
 *
 * Strings are copied in, and NULL means "". Strings given out are never NULL, and live as long as
 * the profile. Arrays given out live until the profile next changes.
 *
 * Any number of threads may read a profile that none is changing.
 *
 * The structs mirror the messages of profile.proto. Should one grow, the functions that take it get
 * a new symbol version, so programs that are already built keep working. */
#ifndef WICK_PROFILE_H
#define WICK_PROFILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>
#include <wick/error.h>

WICK_API_BEGIN

/* Past these, a call fails with WICK_ERR_LIMIT. */
#define WICK_PROFILE_MAX_BYTES (1024 * 1024 * 1024) /* Of one encoded profile, once inflated. */
#define WICK_PROFILE_MAX_ENTRIES (32 * 1024 * 1024) /* In any one table. */
#define WICK_PROFILE_MAX_DEPTH 65536                /* Locations in a stack. */
#define WICK_PROFILE_MAX_INLINE_DEPTH 1024          /* Lines in a location. */
#define WICK_PROFILE_MAX_SAMPLE_TYPES 1024
#define WICK_PROFILE_MAX_LABELS 1024 /* On one sample. */

/* Gzip, and any start of it, may inflate to this size, or to this many times its own if more. */
#define WICK_PROFILE_GZIP_ALLOWANCE (128 * 1024 * 1024)
#define WICK_PROFILE_GZIP_MAX_RATIO 100

struct wick_profile;

/* Names a mapping, a function or a location. Each kind is numbered from 1 with no gaps, whatever
 * ids a parsed file used. 0 means none. */
typedef uint32_t wick_id;

struct wick_value_type {
    const char *type; /* "cpu" */
    const char *unit; /* "nanoseconds" */
};

/* Part of a binary, in memory. The first one added is the main executable. */
struct wick_mapping {
    uint64_t memory_start;
    uint64_t memory_limit;
    uint64_t file_offset; /* Of `memory_start`. */
    const char *filename;
    const char *build_id; /* In hexadecimal. */
    bool has_functions;
    bool has_filenames;
    bool has_line_numbers;
    bool has_inline_frames;
};

struct wick_function {
    const char *name;
    const char *system_name; /* As the linker knows it: mangled. */
    const char *filename;
    int64_t start_line;
};

struct wick_line {
    wick_id function;
    int64_t line;
    int64_t column;
};

struct wick_location {
    wick_id mapping;               /* May be 0. */
    uint64_t address;              /* For a caller, the return address less 1. */
    const struct wick_line *lines; /* The most deeply inlined first. None if it has no symbol. */
    size_t n_lines;
    bool is_folded; /* Several functions share this code. */
};

/* A string label if `text` is not empty; otherwise the number, in `unit` if that is not empty. */
struct wick_label {
    const char *key;
    const char *text;
    int64_t number;
    const char *unit;
};

struct wick_sample {
    const wick_id *locations; /* The leaf first. */
    size_t n_locations;
    const int64_t *values; /* One for each sample type. */
    size_t n_values;
    const struct wick_label *labels;
    size_t n_labels;
};

/* What a profile has one of. */
enum wick_profile_number {
    WICK_PROFILE_TIME_NS = 0, /* When it starts, in Unix time. */
    WICK_PROFILE_DURATION_NS = 1,
    WICK_PROFILE_PERIOD = 2 /* Between samples, in the period's unit. */
};

enum wick_profile_text {
    WICK_PROFILE_PERIOD_TYPE = 0,
    WICK_PROFILE_PERIOD_UNIT = 1,
    WICK_PROFILE_DEFAULT_SAMPLE_TYPE = 2, /* If empty, the last type is the default. */
    WICK_PROFILE_DROP_FRAMES = 3,         /* Reports cut stacks at names that match this, */
    WICK_PROFILE_KEEP_FRAMES = 4,         /* unless they match this too. */
    WICK_PROFILE_DOC_URL = 5
};

/* What a profile has many of. */
enum wick_profile_table {
    WICK_PROFILE_SAMPLE_TYPES = 0,
    WICK_PROFILE_SAMPLES = 1,
    WICK_PROFILE_MAPPINGS = 2,
    WICK_PROFILE_LOCATIONS = 3,
    WICK_PROFILE_FUNCTIONS = 4,
    WICK_PROFILE_COMMENTS = 5
};

enum wick_encoding { WICK_ENCODING_GZIP = 0, WICK_ENCODING_PLAIN = 1 };

/* Returns an empty profile, or NULL if memory ran out. */
struct wick_profile *wick_profile_new(void);
void wick_profile_free(struct wick_profile *profile);

/* Building */

void wick_profile_set_number(struct wick_profile *profile, enum wick_profile_number field,
                             int64_t number);
void wick_profile_set_text(struct wick_profile *profile, enum wick_profile_text field,
                           const char *text);

/* Every type must be added before the first sample. */
void wick_profile_add_sample_type(struct wick_profile *profile, const char *type, const char *unit);

/* A note for people. One that the profile already has is not repeated. */
void wick_profile_add_comment(struct wick_profile *profile, const char *comment);

/* Each returns the id of an equal entry, adding one if need be; 0 once the profile has failed. */
wick_id wick_profile_add_mapping(struct wick_profile *profile, const struct wick_mapping *mapping);
wick_id wick_profile_add_function(struct wick_profile *profile,
                                  const struct wick_function *function);
wick_id wick_profile_add_location(struct wick_profile *profile,
                                  const struct wick_location *location);

/* The location of a frame that is only a name, such as "[truncated]". */
wick_id wick_profile_add_frame(struct wick_profile *profile, const char *name);

/* Adds the values to the sample that has the same stack and the same labels, in any order, or
 * makes a new one. */
void wick_profile_add_sample(struct wick_profile *profile, const struct wick_sample *sample);

/* Always makes a new sample, which is faster when no two are alike. */
void wick_profile_append_sample(struct wick_profile *profile, const struct wick_sample *sample);

/* Reading. Indexes count from 0 and ids from 1. One that is out of range gives false or NULL. */

size_t wick_profile_count(const struct wick_profile *profile, enum wick_profile_table table);
int64_t wick_profile_get_number(const struct wick_profile *profile, enum wick_profile_number field);
const char *wick_profile_get_text(const struct wick_profile *profile, enum wick_profile_text field);
const char *wick_profile_get_comment(const struct wick_profile *profile, size_t index);
bool wick_profile_get_sample_type(const struct wick_profile *profile, size_t index,
                                  struct wick_value_type *type);
bool wick_profile_get_mapping(const struct wick_profile *profile, wick_id id,
                              struct wick_mapping *mapping);
bool wick_profile_get_function(const struct wick_profile *profile, wick_id id,
                               struct wick_function *function);
bool wick_profile_get_location(const struct wick_profile *profile, wick_id id,
                               struct wick_location *location);
bool wick_profile_get_sample(const struct wick_profile *profile, size_t index,
                             struct wick_sample *sample);

/* Gives the index of the sample type called `name`, or of the default one if `name` is NULL.
 * Fails with WICK_ERR_NOT_FOUND and a message that lists the types there are. */
int wick_profile_find_sample_type(const struct wick_profile *profile, const char *name,
                                  size_t *index, struct wick_error *err);

/* Checking, parsing and writing */

/* Reports the first error in building, or else the first broken rule of the format. */
int wick_profile_validate(const struct wick_profile *profile, struct wick_error *err);

/* Reads pprof, gzipped or not, into a new and valid profile that does not refer to `bytes`.
 * Samples stay as the file has them, less any label that has no value. A string ends at its first
 * NUL. On failure `*profile` is NULL, and the message has the cause and the byte offset. */
int wick_profile_parse(const void *bytes, size_t size, struct wick_profile **profile,
                       struct wick_error *err);

/* Validates the profile and writes it as pprof into memory that the caller must `free`.
 * Bytes of a string that are not UTF-8 become U+FFFD. A numeric label of 0 with no unit, which Go's
 * reader would lose, gets the unit that Go assumes for its key. */
int wick_profile_serialize(const struct wick_profile *profile, enum wick_encoding encoding,
                           void **bytes, size_t *size, struct wick_error *err);

WICK_API_END

#include <wick/profile_edit.h>
#include <wick/profile_formats.h>
#include <wick/profile_tree.h>

#endif
