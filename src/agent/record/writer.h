/* writer.h: takes a recording's windows, on the agent's workers, to the destinations and the
 * directory.
 *
 * Files that the disk has no room or no leave for are held, up to WRITER_MAX_HELD_BYTES, and tried
 * again each second. Past that, the oldest are lost. */
#ifndef WICK_AGENT_RECORD_WRITER_H
#define WICK_AGENT_RECORD_WRITER_H

#include "agent/parts.h"
#include "collect/take.h"

/* How the comments with the service's name and a trigger's reason begin. */
#define COMMENT_SERVICE "Service: "
#define COMMENT_TRIGGER "Triggered: "

enum { WRITER_MAX_HELD_BYTES = 64 << 20 };

enum file_outcome { FILE_WRITTEN, FILE_HELD, FILE_LOST };

struct window_part {
    const struct kind *kind;
    struct take *take;             /* NULL if memory ran out. */
    struct wick_profile *profile;  /* These two are the writer's. */
    struct wick_profile *uploaded; /* The same without the user's labels, or NULL. */
    uint32_t *samples; /* The profile's, by the take's row, while its times are to be written. */
};

enum window_purpose {
    WINDOW_WHOLE_RUN,  /* Every part is written. */
    WINDOW_OF_MANY,    /* Only those with news are. */
    WINDOW_LAST_HEAPS, /* Of killed processes. They are written, and not uploaded. */
    WINDOW_CHECKPOINT, /* It goes on, and is only sent to the standby. */
};

/* From calloc. */
struct window {
    struct job job;
    struct writer *writer;
    enum window_purpose purpose;
    uint64_t number;
    bool is_last;
    char reason[MAX_TRIGGER_REASON_BYTES]; /* Of its trigger, or empty. */
    VEC(struct window_part) parts;
    /* On the disk worker: gets each file's path, or the reason for a failure. With nothing to
     * write, it is called once with `kind` NULL. If this is NULL, failures go to the log. */
    void (*tell)(void *context, enum file_outcome outcome, const struct kind *kind,
                 const char *text);
    void (*done)(void *context); /* On the loop. May be NULL. */
    void *context;
};

/* For one that is not to be written after all. Takes NULL. */
void window_free(struct window *window);

/* A zeroed one with `parts` set is ready. It must stay where it is. */
struct writer {
    const struct parts *parts;
    unsigned n_windows_under_way, n_triggers_under_way; /* The loop's. */
    _Atomic uint64_t n_files, n_lost_files;
    _Atomic size_t n_held;
    _Atomic bool is_retrying;

    /* The rest is the disk worker's. */
    struct job retry;
    VEC(struct held_profile) held; /* Oldest first. */
    size_t held_bytes;
    VEC(struct stored_kind) stored;
    bool is_in_outage;
    uint64_t n_lost_in_outage;
};

/* Takes over the window. */
void writer_add(struct writer *writer, struct window *window);

/* Writes what a killed agent had sent to its standby, unless that agent wrote it too. Returns
 * whether there was such a window. */
bool writer_add_checkpoint(struct writer *writer);

/* Has the held files tried again, if there are any. */
void writer_retry(struct writer *writer);

#endif
