#include "agent/control/requests.h"

#include "agent/control/request_captures.h"
#include "agent/control/request_steer.h"
#include "base/error.h"
#include "collect/sources/probe/span_profile.h"
#include "collect/symbol_tables.h"
#include "protocol/attachment.h"
#include "protocol/request.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* The socket's buffer is empty, so this fails only if the client has gone. */
static bool reply(int connection, const struct wick_error *failure, int parcel)
{
    struct request_reply message = {0};
    if (failure) {
        message.outcome.code = failure->code;
        memcpy(message.outcome.message, failure->message,
               strnlen(failure->message, sizeof failure->message - 1));
    }
    return message_write(connection, &(struct iovec){&message, sizeof message}, 1, parcel, -1) == 0;
}

void requests_answer(int connection, const struct wick_error *failure)
{
    reply(connection, failure, -1);
    close(connection);
}

static int fail_to_pack(int result, struct wick_error *err)
{
    if (result == -EMSGSIZE)
        return wick_fail(err, WICK_ERR_LIMIT, "the profile is larger than %d MiB",
                         PARCEL_MAX_BYTES >> 20);
    if (result == -EFBIG)
        return wick_fail(err, WICK_ERR_LIMIT,
                         "the profile is larger than a file may be: raise `ulimit -f`");
    errno = -result;
    return wick_fail_errno(err, "the agent cannot hand over its answer");
}

int requests_pack(const void *bytes, size_t size, struct wick_error *err)
{
    const int parcel = parcel_create();
    const int result = parcel < 0 ? parcel : parcel_fill(parcel, bytes, size);
    if (result == 0)
        return parcel;
    if (parcel >= 0)
        close(parcel);
    fail_to_pack(result, err);
    return -1;
}

int requests_answer_bytes(struct request *request, const void *bytes, size_t size,
                          struct wick_error *err)
{
    const int parcel = requests_pack(bytes, size, err);
    if (parcel < 0)
        return err->code;
    const bool was_sent = reply(request->connection, NULL, parcel);
    close(parcel);
    if (!was_sent)
        return wick_fail(err, WICK_ERR_SYSTEM, "the agent cannot hand over its answer");
    close(request->connection);
    request->connection = -1;
    return WICK_OK;
}

int requests_answer_profile(struct request *request, const struct wick_profile *profile,
                            struct wick_error *err)
{
    void *bytes;
    size_t size;
    int status = wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, err);
    if (status != WICK_OK)
        return status;
    status = requests_answer_bytes(request, bytes, size, err);
    free(bytes);
    return status;
}

static int serve_stop(struct request *request, struct wick_error *err)
{
    (void)err;
    struct tree *const tree = request->tree;
    tree_stop_member(tree, request->pid);
    if (tree->on_stop) {
        tree->on_stop(request->pid, request->connection, tree->context);
        request->connection = -1;
    }
    return WICK_OK;
}

static int serve_span_profile(struct request *request, struct wick_error *err)
{
    struct process *const process = request->client->process;
    process_drain(process); /* Its modules' records may still be in the ring. */
    struct wick_profile *const profile =
        span_profile_read(process, request->payload.data, request->payload.size, err);
    symbol_tables_rest(request->tree->collector);
    const int status = profile ? requests_answer_profile(request, profile, err) : err->code;
    wick_profile_free(profile);
    return status;
}

enum handler_trait {
    NEEDS_CLIENT = 1,
    OUTLASTS_WAIT = 2, /* It is served even if the caller has given up waiting. */
};

static const struct handler {
    int (*serve)(struct request *request, struct wick_error *err);
    unsigned traits;
} handlers[] = {
    [REQUEST_STOP] = {serve_stop, OUTLASTS_WAIT},
    [REQUEST_SPAN_PROFILE] = {serve_span_profile, NEEDS_CLIENT},
    [REQUEST_CAPTURE_OPEN] = {request_captures_open, NEEDS_CLIENT},
    [REQUEST_CAPTURE_PAUSE] = {request_captures_pause, NEEDS_CLIENT},
    [REQUEST_CAPTURE_RESUME] = {request_captures_resume, NEEDS_CLIENT},
    [REQUEST_CAPTURE_RESET] = {request_captures_reset, NEEDS_CLIENT},
    [REQUEST_CAPTURE_TAKE] = {request_captures_take, NEEDS_CLIENT},
    [REQUEST_CAPTURE_CLOSE] = {request_captures_close, NEEDS_CLIENT | OUTLASTS_WAIT},
    [REQUEST_ENABLE] = {request_steer_enable, NEEDS_CLIENT},
    [REQUEST_DISABLE] = {request_steer_disable, NEEDS_CLIENT},
    [REQUEST_TRIGGER] = {request_steer_trigger, NEEDS_CLIENT},
    [REQUEST_STATUS] = {request_steer_status, NEEDS_CLIENT},
};

bool requests_has_hung_up(int connection)
{
    struct pollfd state = {.fd = connection};
    return poll(&state, 1, 0) == 1 && (state.revents & POLLHUP);
}

static int dispatch(struct request *request, const struct message *message, struct wick_error *err)
{
    const uint32_t type = message->header.detail;
    if (type >= ARRAY_COUNT(handlers) || !handlers[type].serve)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "the agent does not know request %u: it is older than the library", type);
    const struct handler *handler = &handlers[type];
    if ((handler->traits & NEEDS_CLIENT) && !request->client)
        return wick_fail(err, WICK_ERR_NOT_RUNNING, "the agent does not profile this process");
    if (!(handler->traits & OUTLASTS_WAIT) && requests_has_hung_up(request->connection))
        return wick_fail(err, WICK_ERR_SYSTEM, "the caller has gone");
    if (message->fds[0] < 0)
        return handler->serve(request, err);

    errno = -parcel_read(message->fds[0], &request->payload);
    if (errno != 0)
        return wick_fail_errno(err, "the agent cannot read the request");
    const int status = handler->serve(request, err);
    parcel_free(&request->payload);
    return status;
}

void requests_serve(struct tree *tree, const struct message *message, int connection)
{
    struct request request = {tree,
                              message->pid,
                              tree_find_client(tree, message->pid),
                              {message->text, message->text_size},
                              connection};
    struct wick_error err = {WICK_ERR_MEMORY, "the agent is out of memory"};
    const int status = dispatch(&request, message, &err);
    if (request.connection >= 0)
        requests_answer(request.connection, status == WICK_OK ? NULL : &err);
}
