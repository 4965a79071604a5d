#include "agent/control/session.h"

#include "agent/control/program_captures.h"
#include "agent/control/status.h"
#include "agent/process_tree.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/suggest.h"
#include "collect/caveats.h"
#include "collect/kinds/custom.h"
#include "collect/sources/probe/span_profile.h"
#include "collect/sources/source.h"
#include "protocol/attachment.h"
#include "protocol/message.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <unistd.h>

/* How soon the end of a process or of a trigger is noticed. */
#define POLL_NS (50 * NS_PER_MS)

/* Two replies always fit the socket's buffer, so this fails only if the client has gone. */
static bool send_reply(int connection, struct request_reply *reply, int attachment)
{
    reply->magic = REQUEST_MAGIC;
    return message_write(connection, &(struct iovec){reply, sizeof *reply}, 1, attachment, -1) == 0;
}

void session_send_outcome(int connection, const struct wick_error *failure)
{
    struct request_reply reply = {.stage = REQUEST_DONE};
    if (failure)
        error_set(&reply.outcome, failure->code, "%s", failure->message);
    send_reply(connection, &reply, -1);
}

/* Returns whether it was sent. Otherwise the client is told why not. */
static bool send_answer(int connection, const void *bytes, size_t size)
{
    const int attachment = bytes ? attachment_create() : -ENOMEM;
    errno = -(attachment < 0 ? attachment : attachment_fill(attachment, bytes, size));
    struct wick_error err = {0};
    if (errno == EMSGSIZE)
        error_set(&err, WICK_ERR_LIMIT, "the profile is larger than %d MiB",
                  ATTACHMENT_MAX_BYTES >> 20);
    else if (errno == EFBIG)
        error_set(&err, WICK_ERR_LIMIT,
                  "the profile is larger than a file may be: raise `ulimit -f`");
    else if (errno != 0)
        error_set_errno(&err, "the agent cannot hand over its answer");
    const bool was_sent =
        send_reply(connection, &(struct request_reply){.stage = REQUEST_DONE, .outcome = err},
                   err.code == WICK_OK ? attachment : -1);
    if (attachment >= 0)
        close(attachment);
    return was_sent && err.code == WICK_OK;
}

static void end(struct session *session)
{
    capture_close(session->capture);
    session->capture = NULL;
    session->state = SESSION_OVER;
    loop_remove(session->host->parts->loop, &session->watch);
}

/* `failure` is NULL for a success with no answer. */
void session_fail(struct session *session, const struct wick_error *failure)
{
    session_send_outcome(session->watch.fd, failure);
    end(session);
}

static void send_status(const struct session *session)
{
    const struct parts *parts = session->host->parts;
    if (session->program == 0) {
        char *const text = control_status_json(parts);
        send_answer(session->watch.fd, text, text ? strlen(text) : 0);
        free(text);
    } else if (session->request.command == REQUEST_STATUS) {
        const struct wick_agent_status status = control_status_numbers(parts);
        send_answer(session->watch.fd, &status, sizeof status);
    } else {
        session_send_outcome(session->watch.fd, NULL);
    }
}

static void send_profile(struct answer *answer)
{
    struct session *const session = answer->context;
    if (answer->err.code != WICK_OK)
        session_send_outcome(session->watch.fd, &answer->err);
    const bool has_arrived =
        answer->err.code == WICK_OK && send_answer(session->watch.fd, answer->bytes, answer->size);
    if (session->request.command == REQUEST_CAPTURE_TAKE)
        program_captures_end_take(session->program, session->request.capture_id, has_arrived);
    free(answer->bytes);
    end(session);
}

static void answer_with(struct session *session, struct take *take)
{
    loop_pause(session->host->parts->loop, &session->watch);
    session->state = SESSION_NAMING;
    session->answer = (struct answer){.takes = {take}, .done = send_profile, .context = session};
    answer_start(&session->answer, session->host->parts);
}

/* The pid that comes first to hand is often that of a parent which only waits. */
static void point_to_tree(const struct session *session, struct take *take)
{
    const struct collector *collector = session->host->parts->collector;
    struct process *const own = process_tree_find(session->host->parts->tree, session->pid);
    if (!own || !take || session->program || collector->processes.count < 2)
        return;
    int64_t own_ns = 0;
    vec_for_each (row, &take->rows)
        own_ns += row->values[1];
    const bool is_minor = strcmp(session->request.kind, kind_cpu.name) == 0 &&
                          own_ns < (collector->sampled_cpu_ns - session->sampled_cpu_ns) / 10;
    if (take->rows.count == 0 || is_minor)
        caveat_add(take->header,
                   "This is process %d alone, of %zu in its tree. For them all, read pid:%d, or "
                   "give `wick capture` --tree.",
                   session->pid, collector->processes.count, getpid());
}

static void end_capture(struct session *session)
{
    struct take *const take = capture_take(session->capture);
    point_to_tree(session, take);
    answer_with(session, take);
    capture_close(session->capture);
    session->capture = NULL;
}

static void begin_wait(struct session *session, enum session_state state, int64_t duration_ns)
{
    session->state = state;
    session->due_ns = clock_ns(CLOCK_MONOTONIC) + duration_ns;
    send_reply(session->watch.fd,
               &(struct request_reply){.stage = REQUEST_STARTED, .duration_ns = duration_ns}, -1);
}

/* `is_custom` says that a program has declared the name. */
static int find_kind(const struct plan *plan, const char *name, bool is_custom,
                     const struct kind **kind, struct wick_error *err)
{
    *kind = is_custom || kind_find(name, strlen(name)) >= 0 ? custom_lookup_kind(name) : NULL;
    if (!*kind && is_custom)
        return wick_fail(err, WICK_ERR_LIMIT,
                         "there is no room for '%s': a run may have %d custom profiles", name,
                         MAX_CUSTOM_KINDS);
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; !*kind && kinds[i] != &kind_custom; i++)
        suggestion_consider(&suggestion, kinds[i]->name);
    if (suggestion.best)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "'%s' is no kind of profile; did you mean '%s'?",
                         name, suggestion.best);
    if (!*kind)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "'%s' is no kind of profile; use one of " KIND_NAMES
                         "or a name given to wick_custom_get",
                         name);
    if (plan->target != 0 && ((*kind)->records & ~(uint64_t)RECORDS_FROM_OUTSIDE))
        return wick_fail(err, WICK_ERR_ARGUMENT, PLAN_NEEDS_PROBE, name);
    if ((*kind)->records & ~plan->settings.records)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is not being recorded: add '%s' to `wick run --profiles`, or to "
                         "`profiles` in the options of wick_start",
                         name, (*kind)->traits & KIND_CUSTOM ? kind_custom.name : name);
    return WICK_OK;
}

static bool is_custom_in_use(struct collector *collector, const char *name)
{
    captures_discover_kinds(collector);
    const struct kind *kind;
    for (size_t i = 0; (kind = custom_in_use(i)) && strcmp(kind->name, name) != 0; i++)
        continue;
    return kind != NULL;
}

static int start_capture(struct session *session, struct wick_error *err)
{
    const struct request *request = &session->request;
    struct collector *const collector = session->host->parts->collector;
    const bool is_kept = request->command == REQUEST_CAPTURE_OPEN;
    const bool of_totals = request->command == REQUEST_TOTALS;
    const bool is_custom =
        is_kept ? request->flags & REQUEST_CUSTOM : is_custom_in_use(collector, request->kind);
    const struct kind *kind = NULL;
    const int status = find_kind(session->host->parts->plan, request->kind, is_custom, &kind, err);
    if (status != WICK_OK)
        return status;
    if (of_totals && !(kind->traits & KIND_HAS_TOTALS))
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "only allocs, block and mutex have totals, not '%s'", kind->name);
    const bool is_snapshot = of_totals || (kind->traits & KIND_SNAPSHOT);
    if (is_snapshot && request->duration_ns != 0)
        return wick_fail(err, WICK_ERR_ARGUMENT,
                         "'%s' is a snapshot, which is taken at once: leave out the duration",
                         kind->name);

    session->pid = request->flags & REQUEST_WHOLE_TREE ? CAPTURE_WHOLE_TREE : session->program ?: (pid_t)request->pid;
    struct capture *const capture =
        capture_open(collector, kind, session->pid, of_totals ? CAPTURE_OF_TOTALS : 0);
    if (is_kept)
        return program_captures_add(session->program, request->capture_id, capture, err);
    if (!capture)
        return wick_fail_memory(err);
    session->capture = capture;
    session->sampled_cpu_ns = collector->sampled_cpu_ns;
    if (is_snapshot)
        end_capture(session);
    else
        begin_wait(session, SESSION_CAPTURING, request->duration_ns ?: REQUEST_DEFAULT_CAPTURE_NS);
    return WICK_OK;
}

static int name_span_profile(struct session *session, int attachment, struct wick_error *err)
{
    struct process *const process = process_tree_find(session->host->parts->tree, session->program);
    struct wick_bytes payload;
    errno = -attachment_read(attachment, &payload);
    if (errno != 0)
        return wick_fail_errno(err, "the agent cannot read the request");
    SOURCES_CALL(drain_process, process); /* Its modules' records may still be in the ring. */
    struct take *const take = span_profile_read(process, payload.data, payload.size, err);
    attachment_free(&payload);
    if (!take)
        return err->code;
    answer_with(session, take);
    return WICK_OK;
}

static int take_kept_capture(struct session *session, struct wick_error *err)
{
    struct take *take = NULL;
    const int status =
        program_captures_begin_take(session->program, session->request.capture_id, &take, err);
    if (status == WICK_OK)
        answer_with(session, take);
    return status;
}

static int trigger(struct session *session, struct wick_error *err)
{
    struct schedule *const schedule = session->host->parts->schedule;
    const struct request *request = &session->request;
    const char *reason = session->program == 0 ? "wick ctl"
                         : request->kind[0]    ? request->kind
                                               : "wick_trigger";
    const int status = schedule_trigger(schedule, request->duration_ns, reason, err);
    if (status != WICK_OK || !(request->flags & REQUEST_WAIT))
        return status;
    const struct schedule_status now = schedule_get_status(schedule);
    const int64_t left_ns = now.trigger_ends_ns - clock_ns(CLOCK_REALTIME);
    session->n_triggers = now.n_triggers;
    session->n_failed_files = now.n_failed_files;
    begin_wait(session, SESSION_AWAITING_TRIGGER, MIN(MAX(left_ns, 0), REQUEST_MAX_DURATION_NS));
    return WICK_OK;
}

static void poll_trigger(struct session *session)
{
    const struct parts *parts = session->host->parts;
    const struct schedule_status now = schedule_get_status(parts->schedule);
    if ((now.is_triggered && now.n_triggers == session->n_triggers) || now.is_writing_trigger)
        return;
    if (now.n_failed_files == session->n_failed_files && !now.is_holding_files) {
        send_status(session);
        end(session);
        return;
    }
    struct wick_error err;
    error_set(&err, WICK_ERR_SYSTEM, "the agent could not write some profiles to %s",
              parts->directory->path);
    session_fail(session, &err);
}

static void stop(struct session *session)
{
    const int connection = fcntl(session->watch.fd, F_DUPFD_CLOEXEC, 0);
    process_tree_stop(session->host->parts->tree, session->program);
    end(session);
    session->host->on_stop(session->program, connection, session->host->context);
}

/* A process that has given up the agent's user may see only itself, and ask for a trigger. */
static bool is_allowed(const struct session *session)
{
    const struct request *request = &session->request;
    if (session->is_owner)
        return true;
    if (request->command == REQUEST_TRIGGER)
        return !(request->flags & REQUEST_WAIT);
    return request->command >= REQUEST_STOP && !(request->flags & REQUEST_WHOLE_TREE) &&
           (request->command == REQUEST_CAPTURE_OPEN || request->command == REQUEST_CAPTURE_CLOSE ||
            !program_captures_covers_tree(session->program, request->capture_id));
}

/* Leaves the session silent if it is to end with the status. */
static int serve(struct session *session, int attachment, struct wick_error *err)
{
    const struct parts *parts = session->host->parts;
    const struct request *request = &session->request;
    if (session->program != 0 && request->command != REQUEST_STOP &&
        !process_tree_find(parts->tree, session->program))
        return wick_fail(err, WICK_ERR_NOT_RUNNING, "the agent does not profile this process");
    if (request->pid != 0 && !process_tree_find(parts->tree, (pid_t)request->pid))
        return wick_fail(err, WICK_ERR_NOT_RUNNING, "the agent does not profile process %d",
                         (pid_t)request->pid);
    if (!is_allowed(session))
        return wick_fail(
            err, WICK_ERR_SYSTEM,
            "permission denied: a process that is not the agent's user or root may only "
            "capture itself and ask for a trigger");

    switch (request->command) {
    case REQUEST_STATUS:
        return WICK_OK;
    case REQUEST_ENABLE:
        schedule_enable(parts->schedule);
        return WICK_OK;
    case REQUEST_DISABLE:
        schedule_disable(parts->schedule);
        session->state = SESSION_AWAITING_FILES;
        return WICK_OK;
    case REQUEST_TRIGGER:
        return trigger(session, err);
    case REQUEST_CAPTURE:
    case REQUEST_TOTALS:
    case REQUEST_CAPTURE_OPEN:
        return start_capture(session, err);
    case REQUEST_STOP:
        stop(session);
        return WICK_OK;
    case REQUEST_SPAN_PROFILE:
        return name_span_profile(session, attachment, err);
    case REQUEST_CAPTURE_TAKE:
        return take_kept_capture(session, err);
    default:
        return program_captures_change(session->program, request, err);
    }
}

static bool has_hung_up(int connection)
{
    struct pollfd state = {.fd = connection};
    return poll(&state, 1, 0) == 1 && (state.revents & POLLHUP);
}

static void read_request(struct session *session)
{
    char bytes[REQUEST_MAX_BYTES + 1];
    int attachment;
    const long size =
        message_read(session->watch.fd, &(struct iovec){bytes, sizeof bytes}, 1, &attachment, 1);
    struct wick_error err;
    if (size == -EAGAIN)
        return;
    const int status = size > 0 ? request_decode(bytes, (size_t)size, session->program != 0,
                                                 &session->request, &err)
                                : WICK_OK;
    /* A client that has given up, as on a stopped agent, has told its user that it failed. */
    const bool is_abandoned = session->request.command != REQUEST_STOP &&
                              session->request.command != REQUEST_CAPTURE_CLOSE &&
                              has_hung_up(session->watch.fd);
    if (size <= 0 || is_abandoned) {
        end(session);
    } else if (status != WICK_OK || serve(session, attachment, &err) != WICK_OK) {
        session_fail(session, &err);
    } else if (session->state == SESSION_SILENT) {
        send_status(session);
        end(session);
    }
    if (attachment >= 0)
        close(attachment);
}

void session_read(struct session *session)
{
    if (session->state == SESSION_SILENT)
        read_request(session);
    else if (session->state == SESSION_CAPTURING && !has_hung_up(session->watch.fd))
        end_capture(session);
    else
        end(session);
}

int64_t session_poll(struct session *session, int64_t now_ns)
{
    if (session->state == SESSION_OVER || session->state == SESSION_NAMING)
        return INT64_MAX;
    const struct parts *parts = session->host->parts;
    const bool is_due = now_ns >= session->due_ns;
    if (session->state == SESSION_AWAITING_TRIGGER) {
        poll_trigger(session);
    } else if (session->state == SESSION_AWAITING_FILES) {
        if (!is_due && schedule_get_status(parts->schedule).is_writing)
            return now_ns + POLL_NS / 10;
        send_status(session);
        end(session);
    } else if (session->state == SESSION_SILENT && is_due) {
        session_fail(session, &(struct wick_error){WICK_ERR_LIMIT, "no request came in time"});
    } else if (session->state == SESSION_CAPTURING &&
               (is_due || (session->pid && !process_tree_find(parts->tree, session->pid)))) {
        end_capture(session);
    }
    if (session->state == SESSION_OVER || session->state == SESSION_NAMING)
        return INT64_MAX;
    return is_due ? now_ns + POLL_NS : MIN(session->due_ns, now_ns + POLL_NS);
}

void session_finish(struct session *session)
{
    if (session->state == SESSION_CAPTURING)
        end_capture(session);
    else if (session->state == SESSION_AWAITING_TRIGGER || session->state == SESSION_AWAITING_FILES)
        send_status(session); /* The agent's exit closes it, after the files are written. */
    else if (session->state == SESSION_SILENT)
        end(session);
}
