/* selection.h: the options of inputs.h once checked, and the steps of loading that they steer.
 */
#ifndef WICK_SELECTION_SELECTION_H
#define WICK_SELECTION_SELECTION_H

#include "cli/command.h"
#include "cli/progress.h"
#include "input/input.h"
#include "report/labels.h"

/* The comment for a comparison in which `builds_reconcile` joined functions. */
#define INPUT_BUILDS_DIFFER \
    "the builds differ, so each binary's functions with no symbol are compared as one, [BINARY]"

typedef VEC(const char *) text_vec;

/* It must not move. */
struct input_request {
    const struct arguments *arguments;
    struct input_options options;
    struct progress progress;
    text_vec bases, labels;
    char *focus, *ignore, *hide; /* NULL if not given. */
};

struct filter_outcome {
    unsigned unmatched; /* WICK_FILTER_ values. */
    bool is_empty;
    struct label_keys keys;
};

/* Reads nothing. Returns EXIT_SUCCESS, or another exit status after printing why. The caller frees
 * `request` either way. */
int input_request_take(struct input_request *request, const struct arguments *arguments);

void input_request_free(struct input_request *request);

bool input_request_has_filter(const struct input_request *request);

/* `input_add_up`, and then the missing names. The caller frees the sum's profile either way. */
int input_request_read(struct input_request *request, const char *const *names, size_t count,
                       struct input_sum *sum, struct wick_error *err);

/* Applies the filters and --skip-allocators. */
int input_request_edit(const struct input_request *request, struct wick_profile *profile,
                       struct filter_outcome *outcome, struct wick_error *err);

/* Tells the user of filters that matched nothing or left nothing. */
void input_request_explain(const struct input_request *request,
                           const struct filter_outcome *outcome);

#endif
