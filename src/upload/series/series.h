/* series.h: chooses the labels that go to a service which makes a series of each set of labels.
 *
 * Numbers and the ids of processes and threads are left out, numbered threads share a name, and
 * the values and sets that remain are bounded. Trace and span ids pass, since they make no series.
 * What has been let in is remembered until the profiles reach another hour. */
#ifndef WICK_UPLOAD_SERIES_SERIES_H
#define WICK_UPLOAD_SERIES_SERIES_H

#include "base/interner.h"
#include "upload/exporter.h"

enum {
    SERIES_MAX_LABELS = 24, /* Those of --label first. The protocol may take 6 more. */
    SERIES_MAX_CHOSEN = SERIES_MAX_LABELS + 2, /* With the ids of a trace and a span. */
    SERIES_MAX_KEY_BYTES = 128,
    SERIES_MAX_VALUE_BYTES = 2048,
    SERIES_MAX_KEYS = 64,
    SERIES_MAX_VALUES = 64, /* Of a key. */
    SERIES_MAX_SETS = 200,  /* Of a kind. */
    TRACE_ID_DIGITS = 32,
    SPAN_ID_DIGITS = 16,
};

#define SERIES_OVERFLOW "[overflow]"

enum series_style {
    SERIES_PROMETHEUS,   /* Keys are identifiers. */
    SERIES_OPENTELEMETRY /* Keys stay as they are, and wick's own get their semantic names. */
};

/* Admits so many members to each group. */
struct quota {
    struct interner groups;
    VEC(struct interner) members;
};

struct series {
    enum series_style style;
    const char *service;
    struct upload_label fixed[SERIES_MAX_LABELS]; /* The upload's, made fit to send. */
    size_t n_fixed;

    const char *kind;
    int64_t hour;
    bool has_left_out; /* A label, in this hour. */
    struct quota values, sets;
    struct interner texts; /* Holds the fixed labels. */
};

struct series_labels {
    struct wick_label items[SERIES_MAX_CHOSEN];
    size_t count;
    char trace_id[TRACE_ID_DIGITS + 1], span_id[SPAN_ID_DIGITS + 1];
};

/* Checks the service's name and the labels, as `series_begin` will. */
int series_check(enum series_style style, const struct destination *destination,
                 struct wick_error *err);

/* Starts on an upload. A series that has only its style set is ready for this. */
int series_begin(struct series *series, const struct upload *upload, struct wick_error *err);

/* The strings last until the next `series_begin`. Returns false if memory ran out. */
bool series_choose(struct series *series, const struct wick_sample *sample,
                   struct series_labels *chosen);

/* "worker-12" becomes "worker-*". A program's version, as in "python3.11", may be kept. */
void series_hide_numbers(char *name, bool keeps_versions);

/* Whether it is a well-formed trace_id or span_id. */
bool series_is_link(const struct wick_label *label);

void series_free(struct series *series);

#endif
