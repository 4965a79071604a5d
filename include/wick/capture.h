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

void wick_bytes_free(struct wick_bytes *bytes);

/* A view on one kind of profile. Any number may be open, and none affects another. */
struct wick_capture;

enum { WICK_CAPTURE_WHOLE_TREE = 1 }; /* Every process of the agent, and not only this one. */

struct wick_capture_options {
    size_t size;
    uint64_t flags;
};

/* Starts a window now. `kind` is a kind's name, such as "cpu", or a custom profile's. */
int wick_capture_open(const char *kind, const struct wick_capture_options *options,
                      struct wick_capture **capture, struct wick_error *err);

/* What happens during a pause is left out, and so is its length. */
int wick_capture_pause(struct wick_capture *capture, struct wick_error *err);
int wick_capture_resume(struct wick_capture *capture, struct wick_error *err);

/* Forgets the window so far. */
int wick_capture_reset(struct wick_capture *capture, struct wick_error *err);

/* Ends the window and starts the next, with no gap. */
int wick_capture_take(struct wick_capture *capture, struct wick_bytes *pprof,
                      struct wick_error *err);

void wick_capture_close(struct wick_capture *capture);

WICK_API_END

#endif
