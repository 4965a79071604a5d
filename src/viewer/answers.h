/* answers.h: what the page asks about a selection. web/types.js has the shapes. `wick flame` embeds
 * the answers, and `wick view` serves them.
 *
 * Each answer fills a `byte_vec` that starts empty and that the caller frees either way. A `kind`
 * is only ever matched against the catalog's, so it may come from anywhere; one that is not there
 * is WICK_ERR_NOT_FOUND. One thread at a time. */
#ifndef WICK_VIEWER_ANSWERS_H
#define WICK_VIEWER_ANSWERS_H

#include "base/error.h"
#include "selection/selection.h"
#include "viewer/timeline.h"

struct viewer {
    struct selection selection; /* Its kind is the last that was asked for. */
    enum {
        VIEWER_FIXED,     /* Read once, into `fixed`. */
        VIEWER_DIRECTORY, /* Has kinds and windows, and may grow. */
        VIEWER_LIVE,      /* Processes and URLs. */
    } mode;
    struct interner kinds; /* The first is shown first. */
    bool has_kinds;        /* Otherwise the only one is just a name to show. */
    byte_vec fixed;
    byte_vec fixed_base; /* Unless it is directories: a pipe cannot be read again. */
    struct timeline_cache cache;
    struct source_cache pipes;
    bool may_wait; /* For a directory that is still empty, which has no kinds. */
};

/* What can be read only once, such as standard input, is read now. `viewer` must not move, and the
 * caller frees it either way. */
int viewer_open(struct viewer *viewer, const struct selection *selection, bool may_wait,
                struct wick_error *err);
void viewer_free(struct viewer *viewer);

/* Directories are listed anew. */
int viewer_find_kinds(struct viewer *viewer, struct wick_error *err);
/* Makes it the selection's kind. */
int viewer_choose_kind(struct viewer *viewer, const char *kind, struct wick_error *err);

/* A Catalog, or NULL if memory ran out. A file cannot capture a process's other kinds. */
json_t *viewer_catalog(struct viewer *viewer, bool is_served);

/* A Timeline of the chosen kind, or null, as JSON. `type` may be NULL or "". */
int viewer_timeline(struct viewer *viewer, const char *type, byte_vec *json,
                    struct wick_error *err);

/* The chosen kind, for `decodeProfile`, which does the inflating: send no Content-Encoding. `range`
 * may be NULL. A live process is captured anew, which takes seconds. The first that the user sees
 * must have the sample type that was asked for, and gets warnings about the filters. */
int viewer_profile(struct viewer *viewer, const struct period *range, bool is_first,
                   byte_vec *bytes, struct wick_error *err);

/* The same in bars, with events, for a directory's windows that start in `starts`. */
int viewer_history(struct viewer *viewer, struct period starts, byte_vec *bytes,
                   struct wick_error *err);

/* The same for the base. */
int viewer_base(struct viewer *viewer, byte_vec *bytes, struct wick_error *err);

/* Changes when the directories do. */
uint64_t viewer_version(const struct viewer *viewer);

/* Fills `bytes` and releases the document. NULL counts as one for which memory ran out. */
int viewer_write_json(json_t *document, byte_vec *bytes, struct wick_error *err);

#endif
