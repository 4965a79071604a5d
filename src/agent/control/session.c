#include "agent/control/session.h"

#include "agent/control/request_captures.h"
#include "agent/control/status.h"
#include "agent/control/totals.h"
#include "agent/record/recording.h"
#include "base/clock.h"
#include "collect/capture.h"
#include "collect/kinds/custom.h"
#include "collect/symbol_tables.h"
#include "protocol/control.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

/* How soon the end of a process or of a trigger is noticed. */
#define POLL_NS (50 * NS_PER_MS)

/* Two replies always fit the socket's buffer, so this fails only if the client has gone. */
static void send_reply(int connection, struct control_reply *reply, int parcel)
{
    reply->magic = CONTROL_MAGIC;
    message_write(connection, &(struct iovec){reply, sizeof *reply}, 1, parcel, -1);
}

void session_send_failure(int connection, const struct wick_error *failure)
{
    struct control_reply reply = {.stage = CONTROL_DONE, .outcome.code = failure->code};
    memcpy(reply.outcome.message, failure->message,
           strnlen(failure->message, sizeof failure->message - 1));
    send_reply(connection, &reply, -1);
}

static void end(struct session *session)
{
    if (session->capture)
        capture_close(session->capture);
    session->capture = NULL;
    loop_remove(session->parts->loop, &session->watch);
}

void session_fail(struct session *session, const struct wick_error *failure)
{
    session_send_failure(session->watch.fd, failure);
    end(session);
}

/* Takes over `bytes`, which is NULL if memory ran out. */
static void send_answer(const struct session *session, void *bytes, size_t size)
{
    struct wick_error err = {WICK_ERR_MEMORY, "the agent is out of memory"};
    const int parcel = bytes ? requests_pack(bytes, size, &err) : -1;
    free(bytes);
    if (parcel < 0) {
        session_send_failure(session->watch.fd, &err);
        return;
    }
    send_reply(session->watch.fd, &(struct control_reply){.stage = CONTROL_DONE}, parcel);
    close(parcel);
}

static void send_status(const struct session *session)
{
    char *const text = control_status_json(session->parts);
    send_answer(session, text, text ? strlen(text) : 0);
}

static void begin_wait(struct session *session, enum session_state state, int64_t duration_ns)
{
    session->state = state;
    session->due_ns = clock_ns(CLOCK_MONOTONIC) + duration_ns;
    send_reply(session->watch.fd,
               &(struct control_reply){.stage = CONTROL_STARTED, .duration_ns = duration_ns}, -1);
}

static void end_capture(struct session *session)
{
    struct wick_profile *const profile = capture_take(session->capture);
    void *bytes;
    size_t size;
    struct wick_error err;
    if (wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, &err) == WICK_OK)
        send_answer(session, bytes, size);
    else
        session_send_failure(session->watch.fd, &err);
    wick_profile_free(profile);
    symbol_tables_rest(session->parts->collector);
    end(session);
}

static bool is_custom_in_use(const struct parts *parts, const char *name)
{
    custom_discover(parts->collector);
    vec_for_each (recorded, &parts->recording->recorded)
        if ((recorded->kind->traits & KIND_CUSTOM) && strcmp(recorded->kind->name, name) == 0)
            return true;
    return false;
}

static int start_capture(struct session *session, const struct control_request *request,
                         struct wick_error *err)
{
    const struct parts *parts = session->parts;
    const struct kind *kind;
    const int status = request_captures_find_kind(
        parts->collector, request->kind, is_custom_in_use(parts, request->kind), &kind, err);
    if (status != WICK_OK)
        return status;
    if (request->command == CONTROL_TOTALS && control_totals_kind(&kind, err) != WICK_OK)
        return err->code;
    const bool is_snapshot = kind->traits & KIND_SNAPSHOT;
    if (is_snapshot && request->duration_ns != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is a snapshot, which is taken at once: leave out the duration",
                         kind->name);
    session->pid = request->flags & CONTROL_WHOLE_TREE ? CAPTURE_WHOLE_TREE : (pid_t)request->pid;
    session->capture = capture_open(parts->collector, kind, session->pid);
    if (!session->capture)
        return wick_fail_memory(err);
    if (is_snapshot)
        end_capture(session);
    else
        begin_wait(session, SESSION_CAPTURING, request->duration_ns ?: CONTROL_DEFAULT_CAPTURE_NS);
    return WICK_OK;
}

static void await_trigger(struct session *session)
{
    const struct schedule_status now = schedule_get_status(session->parts->schedule);
    const int64_t left_ns = now.trigger_ends_ns - clock_ns(CLOCK_REALTIME);
    session->n_triggers = now.n_triggers;
    session->n_failed_files = now.n_failed_files;
    begin_wait(session, SESSION_AWAITING_TRIGGER, MIN(MAX(left_ns, 0), CONTROL_MAX_DURATION_NS));
}

static void poll_trigger(struct session *session)
{
    const struct schedule_status now = schedule_get_status(session->parts->schedule);
    if (now.is_triggered && now.n_triggers == session->n_triggers)
        return;
    struct wick_error err;
    if (now.n_failed_files == session->n_failed_files) {
        send_status(session);
        end(session);
        return;
    }
    error_set(&err, WICK_ERR_SYSTEM, "the agent could not write some profiles to %s",
              session->parts->directory->path);
    session_fail(session, &err);
}

static int serve(struct session *session, const struct control_request *request,
                 struct wick_error *err)
{
    const struct parts *parts = session->parts;
    if (request->pid != 0 && !tree_find_client(parts->tree, (pid_t)request->pid))
        return wick_fail(err, WICK_ERR_NOT_RUNNING, "the agent does not profile process %d",
                         (pid_t)request->pid);
    switch (request->command) {
    case CONTROL_CAPTURE:
    case CONTROL_TOTALS:
        return start_capture(session, request, err);
    case CONTROL_ENABLE:
        schedule_enable(parts->schedule);
        break;
    case CONTROL_DISABLE:
        schedule_disable(parts->schedule);
        break;
    case CONTROL_TRIGGER:
        if (schedule_trigger(parts->schedule, request->duration_ns, "wick ctl", err) != WICK_OK)
            return err->code;
        if (!(request->flags & CONTROL_WAIT))
            break;
        await_trigger(session);
        return WICK_OK;
    default:
        break;
    }
    send_status(session);
    end(session);
    return WICK_OK;
}

static void read_request(struct session *session)
{
    char bytes[CONTROL_MAX_REQUEST_BYTES + 1];
    const ssize_t size = recv(session->watch.fd, bytes, sizeof bytes, MSG_DONTWAIT);
    struct control_request request;
    struct wick_error err;
    if (size < 0 && errno == EAGAIN)
        return;
    if (size <= 0)
        end(session);
    else if (control_decode_request(bytes, (size_t)size, &request, &err) != WICK_OK ||
             serve(session, &request, &err) != WICK_OK)
        session_fail(session, &err);
}

void session_read(struct session *session)
{
    /* A client that has given up, as on a stopped agent, has told its user that it failed. */
    if (requests_has_hung_up(session->watch.fd) || session->state == SESSION_AWAITING_TRIGGER)
        end(session);
    else if (session->state == SESSION_CAPTURING)
        end_capture(session);
    else
        read_request(session);
}

int64_t session_poll(struct session *session, int64_t now_ns)
{
    const bool is_due = now_ns >= session->due_ns;
    if (session->state == SESSION_AWAITING_TRIGGER)
        poll_trigger(session);
    else if (session->state == SESSION_SILENT && is_due)
        session_fail(session, &(struct wick_error){WICK_ERR_LIMIT, "no request came in time"});
    else if (session->state == SESSION_CAPTURING &&
             (is_due || (session->pid && !tree_find_client(session->parts->tree, session->pid))))
        end_capture(session);
    if (session->watch.fd < 0)
        return INT64_MAX;
    return is_due ? now_ns + POLL_NS : MIN(session->due_ns, now_ns + POLL_NS);
}

void session_finish(struct session *session)
{
    if (session->state == SESSION_CAPTURING)
        end_capture(session);
    else if (session->state == SESSION_AWAITING_TRIGGER)
        send_status(session); /* The agent's exit closes it, after the files are written. */
    else
        end(session);
}
