/* load.h: the viewer's inputs, and loading them. For the files behind view/data.h. */
#ifndef WICK_VIEWER_LOAD_H
#define WICK_VIEWER_LOAD_H

#include "input/input.h"
#include "report/json.h"
#include "selection/selection.h"
#include "viewer/answers.h"
#include "viewer/listing.h"
#include "viewer/page_profile.h"

/* A profile after the filters. A zeroed one is empty. */
struct viewer_profile {
    struct wick_profile *profile;
    int64_t *unfiltered_totals; /* By sample type. */
    struct filter_outcome outcome;
};

struct viewer_base {
    struct viewer_profile loaded;
    const char *kind;
    bool is_reconciled; /* With a profile of that kind. */
};

/* One sample type of one stored window. */
struct viewer_total {
    const char *type, *unit;
    int64_t total, duration_ns;
    bool is_default;
};

struct viewer_data {
    struct input_request request;
    void (*show_progress)(void *context, size_t n_done, size_t n_sources);
    const char *const *inputs;
    size_t n_inputs;
    enum {
        VIEWER_FIXED,     /* Read once, into `fixed`. */
        VIEWER_DIRECTORY, /* Has kinds and windows, and may grow. */
        VIEWER_LIVE,      /* Processes and URLs. */
    } mode;
    struct interner kinds; /* The first is shown first. */
    bool has_kinds;        /* Otherwise the only one is just a name to show. */
    struct viewer_profile fixed;
    struct viewer_base base; /* The last that was asked for. */

    struct interner measured; /* The names of windows. */
    VEC(struct index_range) totals_of_measured;
    VEC(struct viewer_total) totals;
    struct interner type_names;
};

/* Makes it the kind that the calls below load. */
int viewer_choose_kind(struct viewer_data *data, const char *kind, struct wick_error *err);

/* The caller frees `loaded` either way. */
int viewer_load(struct viewer_data *data, const char *const *names, size_t count,
                struct viewer_profile *loaded, struct wick_error *err);

/* The same for what --since and --until do not apply to. */
int viewer_load_any_time(struct viewer_data *data, const char *const *names, size_t count,
                         struct viewer_profile *loaded, struct wick_error *err);

void viewer_profile_free(struct viewer_profile *loaded);

/* As `viewer_list_windows`. */
int viewer_windows(struct viewer_data *data, source_vec *windows, struct wick_error *err);

/* Adds the inputs as one section. */
int viewer_add_whole(struct viewer_data *data, struct page_profile *page,
                     struct filter_outcome *outcome, struct wick_error *err);

/* Adds one or more windows as one section: their sum, or of snapshots the last. */
int viewer_add_windows(struct viewer_data *data, const struct source *windows, size_t count,
                       struct page_profile *page, struct filter_outcome *outcome,
                       struct wick_error *err);

/* The same for those of them that can be read, with a comment on the rest. Fails if none can. */
int viewer_add_readable(struct viewer_data *data, const struct source *windows, size_t count,
                        struct page_profile *page, struct wick_error *err);

/* Adds what --base named as one section. */
int viewer_add_base(struct viewer_data *data, struct page_profile *page, struct wick_error *err);

/* What to call the inputs. `kind` tells the newest run if there are none. A picture gets passed
 * around, so this has no more of a path than its last name. */
struct source_title viewer_title(const char *const *inputs, size_t n_inputs, const char *kind);

/* A Catalog that offers the first `n_kinds`. NULL if memory ran out. */
json_t *viewer_catalog(const struct viewer_data *data, size_t n_kinds, bool is_live);

/* Fills `bytes` and releases the document. NULL counts as one for which memory ran out. */
int viewer_write_json(json_t *document, byte_vec *bytes, struct wick_error *err);

#endif
