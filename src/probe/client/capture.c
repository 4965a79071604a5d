/* capture.c: the calls of wick/capture.h. The captures themselves are in the agent.
 *
 * A handle is its id, and points to nothing: the probe's generation, then a serial number, then a
 * slot. So one that is stale or closed can always be told, and none needs the host's malloc. */
#include "probe/client/request.h"
#include "probe/client/steer.h"
#include "probe/custom/custom.h"

_Static_assert((int)WICK_CAPTURE_MAX_OPEN == REQUEST_MAX_CAPTURES, "each capture has a slot");

/* The id in each slot. A slot is free unless that is of this generation. */
static _Atomic uint64_t open_ids[REQUEST_MAX_CAPTURES];
static _Atomic uint32_t n_opened;

static bool is_of_this_generation(uint64_t id)
{
    return id >> 32 == probe.generation;
}

static _Atomic uint64_t *slot_of(uint64_t id)
{
    return &open_ids[id % REQUEST_MAX_CAPTURES];
}

/* Returns 0 if every slot is taken. */
static uint64_t claim_id(void)
{
    const uint32_t serial = n_opened++ * REQUEST_MAX_CAPTURES;
    for (uint32_t slot = 0; slot < REQUEST_MAX_CAPTURES; slot++) {
        const uint64_t id = (uint64_t)probe.generation << 32 | serial | slot;
        uint64_t seen = open_ids[slot];
        if (!is_of_this_generation(seen) &&
            atomic_compare_exchange_strong(&open_ids[slot], &seen, id))
            return id;
    }
    return 0;
}

static void release_id(uint64_t id)
{
    atomic_compare_exchange_strong(slot_of(id), &id, 0);
}

__attribute__((noinline)) static int open_capture(const char *kind,
                                                  const struct wick_capture_options *given,
                                                  struct wick_capture **capture,
                                                  struct wick_error *err)
{
    struct request asked = {.command = REQUEST_CAPTURE_OPEN};
    if (!kind || !capture)
        return probe_fail(err, WICK_ERR_ARGUMENT,
                          "a capture needs a kind and a place for its handle");
    const size_t length = strnlen(kind, sizeof asked.kind);
    if (length == sizeof asked.kind)
        return probe_fail(err, WICK_ERR_NOT_FOUND, "no kind of profile has so long a name");
    memcpy(asked.kind, kind, length);

    struct wick_capture_options options = {0};
    int status =
        steer_read_options(given, &options, sizeof options,
                           "set `size` in the options to sizeof(struct wick_capture_options)", err);
    if (status != WICK_OK)
        return status;
    if (options.flags & ~(uint64_t)WICK_CAPTURE_WHOLE_TREE)
        return probe_fail(err, WICK_ERR_ARGUMENT,
                          "the options of the capture have an unknown flag");
    asked.flags = (options.flags ? REQUEST_WHOLE_TREE : 0) |
                  (custom_is_declared(asked.kind) ? REQUEST_CUSTOM : 0);
    asked.capture_id = claim_id();
    if (asked.capture_id == 0)
        return probe_fail(err, WICK_ERR_LIMIT,
                          "this process has 64 captures open: close one first");

    status = request_ask(&asked, (struct wick_bytes){0}, NULL, err);
    if (status == WICK_OK)
        *capture = (struct wick_capture *)asked.capture_id;
    else
        release_id(asked.capture_id);
    return status;
}

__attribute__((noinline)) static int ask(const struct wick_capture *capture, struct wick_error *err,
                                         enum request_command type, struct wick_bytes *answer)
{
    struct request asked = {.command = type, .capture_id = (uint64_t)capture};
    if (type == REQUEST_CAPTURE_TAKE && (!capture || !answer))
        return probe_fail(err, WICK_ERR_ARGUMENT,
                          "a take needs a capture and a place for its bytes");
    if (!capture)
        return WICK_OK;
    if (!is_of_this_generation(asked.capture_id))
        return probe_fail(err, WICK_ERR_ARGUMENT,
                          "the capture is from before a fork or a restart: open a new one");
    if (*slot_of(asked.capture_id) != asked.capture_id)
        return probe_fail(err, WICK_ERR_ARGUMENT, "the capture has been closed");
    return request_ask(&asked, (struct wick_bytes){0}, answer, err);
}

int wick_capture_open(const char *kind, const struct wick_capture_options *options,
                      struct wick_capture **capture, struct wick_error *err)
{
    if (capture)
        *capture = NULL;
    return steer_is_off() ? steer_fail_off(err) : open_capture(kind, options, capture, err);
}

int wick_capture_pause(struct wick_capture *capture, struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : ask(capture, err, REQUEST_CAPTURE_PAUSE, NULL);
}

int wick_capture_resume(struct wick_capture *capture, struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : ask(capture, err, REQUEST_CAPTURE_RESUME, NULL);
}

int wick_capture_reset(struct wick_capture *capture, struct wick_error *err)
{
    return steer_is_off() ? steer_fail_off(err) : ask(capture, err, REQUEST_CAPTURE_RESET, NULL);
}

int wick_capture_take(struct wick_capture *capture, struct wick_bytes *pprof,
                      struct wick_error *err)
{
    if (pprof)
        *pprof = (struct wick_bytes){0};
    return steer_is_off() ? steer_fail_off(err) : ask(capture, err, REQUEST_CAPTURE_TAKE, pprof);
}

__attribute__((noinline)) static void close_capture(struct wick_capture *capture)
{
    ask(capture, NULL, REQUEST_CAPTURE_CLOSE, NULL);
    release_id((uint64_t)capture);
}

void wick_capture_close(struct wick_capture *capture)
{
    if (!steer_is_off() && capture)
        close_capture(capture);
}
