/* wick/capture.h: gives a program its own profiles. See wick.h for what holds for every call. */
#ifndef WICK_CAPTURE_H
#define WICK_CAPTURE_H

#include <stddef.h>
#include <stdint.h>

#include <wick/api.h>
#include <wick/error.h>

WICK_API_BEGIN

/* A gzipped pprof profile, to write to a file or to parse with <wick/profile.h>. */
struct wick_bytes {
    const void *data;
    size_t size;
};

/* Empties `bytes`. They are not from malloc, and stay valid until this call, whatever stops. */
void wick_bytes_free(struct wick_bytes *bytes);

/* A view on one kind of profile. None affects another, or the files that the agent writes.
 *
 * Each call waits for the agent: up to 30 seconds for a take, and 10 for the others. Then it fails
 * with WICK_ERR_SYSTEM. With no profiling, or no agent any more, it gives WICK_ERR_NOT_RUNNING.
 *
 * A capture ends with `wick_stop`, exec or exit, and the child of a fork does not inherit it. Using
 * a handle that has ended or been closed is an error, and harmless. */
struct wick_capture;

enum { WICK_CAPTURE_MAX_OPEN = 64 }; /* In one process. */

enum { WICK_CAPTURE_WHOLE_TREE = 1 }; /* Every process of the agent, and not only this one. */

struct wick_capture_options {
    size_t size;
    uint64_t flags;
};

/* Starts a window now. `kind` is a kind's name, such as "cpu", or a custom profile's. Fails with
 * WICK_ERR_NOT_FOUND if there is none, and WICK_ERR_ARGUMENT if the agent does not record it.
 * On failure `*capture` is NULL. */
int wick_capture_open(const char *kind, const struct wick_capture_options *options,
                      struct wick_capture **capture, struct wick_error *err);

/* What happens during a pause is left out, and so is its length. Pauses do not nest. */
int wick_capture_pause(struct wick_capture *capture, struct wick_error *err);
int wick_capture_resume(struct wick_capture *capture, struct wick_error *err);

/* Forgets the window so far. A paused capture stays paused. */
int wick_capture_reset(struct wick_capture *capture, struct wick_error *err);

/* Ends the window and starts the next, with no gap. A kind that is a state, such as "heap" or
 * "threads", gives the state now. On failure `*pprof` is empty, and the window goes on. */
int wick_capture_take(struct wick_capture *capture, struct wick_bytes *pprof,
                      struct wick_error *err);

void wick_capture_close(struct wick_capture *capture);

WICK_API_END

#endif
