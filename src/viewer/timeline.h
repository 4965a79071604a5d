/* timeline.h: the windows of a selection of directories. */
#ifndef WICK_VIEWER_TIMELINE_H
#define WICK_VIEWER_TIMELINE_H

#include "input/windows.h"
#include "selection/selection.h"

/* A window, idle or stored, or a snapshot. */
struct timeline_entry {
    struct period window;      /* Of a file, only the time in its name. */
    const struct source *file; /* NULL if it is idle. */
};

/* A zeroed one is empty. */
struct timeline {
    input_vec inputs;
    /* Those that may reach into the period, oldest first; none if they make no timeline. */
    VEC(struct timeline_entry) entries;
    bool is_snapshot;
    bool may_have_times; /* Its kind may. */
};

/* Lists the files of the selection's kind. The caller frees `timeline` either way. */
int timeline_open(struct timeline *timeline, const struct selection *selection,
                  struct wick_error *err);
void timeline_free(struct timeline *timeline);

/* Where the entry's bar begins. For a snapshot, that takes reading a file. */
int64_t timeline_start_ns(const struct timeline *timeline, const struct timeline_entry *entry);

/* The size of the times file of the window that starts then, whichever kinds it has; or 0. */
int64_t timeline_times_bytes(const struct timeline *timeline, int64_t start_ns);

/* What has been read of files, which never change. A zeroed one is empty. */
struct timeline_cache {
    struct interner names; /* Numbered as `files` are. */
    VEC(struct measured_file) files;
    VEC(struct measured_type) types;
    struct interner texts;
};

void timeline_cache_free(struct timeline_cache *cache);

/* Gives a Timeline (web/types.js) with each window's total, or null. `type` may be NULL or "". */
int timeline_describe(const struct selection *selection, const char *type,
                      struct timeline_cache *cache, json_t **json, struct wick_error *err);

#endif
