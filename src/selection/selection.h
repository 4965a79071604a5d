/* selection.h: what the user chose to look at, and the one way to load it. Reports take all the
 * steps at once. The viewer takes the first two, for each side, and its page compares them. */
#ifndef WICK_SELECTION_SELECTION_H
#define WICK_SELECTION_SELECTION_H

#include "input/sources.h"
#include "report/labels.h"
#include "report/report.h"

/* It owns nothing. Zero means the default. */
struct selection {
    const char *const *inputs, *const *bases;
    size_t n_inputs, n_bases;
    struct input_options options; /* The period and the thread do not apply to the bases. */
    bool has_base_period;         /* Of the bases, or with none, of the inputs. */
    struct period base_period;
    struct wick_filter filter;
    bool skips_allocators, is_own;
    bool keeps_missing_names; /* Does not look in binaries for them. */
    bool normalizes;          /* Scales the total to the base's. */
};

static inline bool selection_has_base(const struct selection *selection)
{
    return selection->n_bases > 0 || selection->has_base_period;
}

/* Adds up the inputs with these options, and fills in missing names. The caller frees the sum's
 * profile either way. */
int selection_read(const struct selection *selection, const input_vec *inputs,
                   const struct input_options *options, struct input_sum *sum,
                   struct wick_error *err);

/* The same for its own inputs, or for its bases. */
int selection_read_side(const struct selection *selection, bool is_base, struct input_sum *sum,
                        struct wick_error *err);

struct filter_outcome {
    unsigned unmatched; /* WICK_FILTER_ values. */
    bool is_empty;
    struct label_keys keys;
};

bool selection_has_filter(const struct selection *selection);

/* Applies the filter, and takes out system code and allocators. */
int selection_filter(const struct selection *selection, struct wick_profile *profile,
                     struct filter_outcome *outcome, struct wick_error *err);

/* Warns of filters that matched nothing or left nothing. */
void selection_explain(const struct selection *selection, const struct filter_outcome *outcome);

/* Reads, compares and filters. The caller frees `report` either way. */
int selection_load(const struct selection *selection, struct report *report,
                   struct wick_error *err);

/* What to call the inputs, or the bases. A picture gets passed around, so this has no more of a
 * path than its last name. */
struct source_title selection_title(const struct selection *selection, bool is_base);

/* The filters as options, such as "--focus parse --label route=/"; "" if there are none. */
struct source_title selection_filter_text(const struct selection *selection);

#endif
