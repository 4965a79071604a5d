/* worker.h: a child process that answers the page's questions.
 *
 * So a slow load holds up no other, can be abandoned, and gives all its memory back. */
#ifndef WICK_VIEWER_WORKER_H
#define WICK_VIEWER_WORKER_H

#include "viewer/answers.h"

enum view_subject { VIEW_CATALOG, VIEW_TIMELINE, VIEW_PROFILE, VIEW_HISTORY, VIEW_BASE };

enum { VIEW_NAME_BYTES = 256 };

struct view_question {
    enum view_subject subject;
    char kind[VIEW_NAME_BYTES], type[VIEW_NAME_BYTES];
    bool has_range;
    struct period range;
    int32_t tid; /* 0 for all threads. */
};

/* Zero means that there is no process yet. */
struct view_worker {
    pid_t pid;
    int fd; /* Readable once the answer is ready. */
};

/* Starts the process if there is none. It ends with the caller at the latest. */
int view_worker_ask(struct view_worker *worker, struct viewer *viewer,
                    const struct view_question *question, struct wick_error *err);

/* The caller frees `answer` either way. */
int view_worker_collect(struct view_worker *worker, byte_vec *answer, struct wick_error *err);

/* Ends the process, if any, whatever it is doing. */
void view_worker_stop(struct view_worker *worker);

#endif
