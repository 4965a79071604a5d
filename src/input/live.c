#include "input/live.h"

#include "base/clock.h"
#include "base/error.h"
#include "input/live_find.h"
#include "protocol/attachment.h"
#include "protocol/message.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { POLL_MS = 50, CONNECT_US = 10000 };

/* How long an agent may take, beyond the duration asked for. */
#define PATIENCE_NS (30 * NS_PER_SECOND)
#define LIST_PATIENCE_NS (2 * NS_PER_SECOND)

struct exchange {
    const struct live_wait *wait;
    int64_t deadline_ns;
    int fd;
    struct ucred agent;
    bool may_end_early;
    bool queues; /* Whether to wait for a place at a socket that is full. */
};

enum reach { REACHED, REACH_FULL, REACH_NO_AGENT, REACH_FAILED };

/* Waits for a moment in the kernel's queue, which is fair where retrying would not be. Unless it
 * has failed, the caller closes the descriptor. */
static enum reach reach(struct exchange *exchange, const struct control_name *name)
{
    struct sockaddr_un address;
    const socklen_t length = control_address(name, &address);
    const struct timeval moment = {.tv_usec = CONNECT_US};
    const int fd = exchange->fd =
        socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (exchange->queues ? 0 : SOCK_NONBLOCK), 0);
    if (fd < 0)
        return REACH_FAILED;
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &moment, sizeof moment);
    if (connect(fd, (struct sockaddr *)&address, length) != 0)
        return errno == EAGAIN || errno == EINTR ? REACH_FULL : REACH_NO_AGENT;
    socklen_t size = sizeof exchange->agent;
    const bool is_known = getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &exchange->agent, &size) == 0;
    return is_known && exchange->agent.pid == name->agent ? REACHED : REACH_NO_AGENT;
}

static int keep_waiting(struct exchange *exchange, struct wick_error *err)
{
    const struct live_wait *wait = exchange->wait;
    const enum live_wish wish = wait && wait->poll ? wait->poll(wait->context) : LIVE_GO_ON;
    if (wish == LIVE_CANCEL)
        return wick_fail(err, WICK_ERR_SYSTEM, "interrupted");
    if (wish == LIVE_END_NOW && exchange->may_end_early) {
        exchange->may_end_early = false;
        exchange->deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
        shutdown(exchange->fd, SHUT_WR);
    }
    if (clock_ns(CLOCK_MONOTONIC) > exchange->deadline_ns)
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "the agent did not answer in time: it is stopped or overloaded");
    return WICK_OK;
}

static int await_packet(struct exchange *exchange, struct wick_error *err)
{
    int status = WICK_OK;
    while (status == WICK_OK && poll(&(struct pollfd){exchange->fd, POLLIN, 0}, 1, POLL_MS) != 1)
        status = keep_waiting(exchange, err);
    return status;
}

static int take_attachment(int attachment, byte_vec *answer, struct wick_error *err)
{
    struct wick_bytes bytes = {0};
    errno = attachment < 0 ? EMFILE : -attachment_read(attachment, &bytes);
    if (errno != 0)
        return wick_fail_errno(err, "cannot read the agent's answer");
    const bool has_room = vec_append(answer, (const uint8_t *)bytes.data, bytes.size);
    attachment_free(&bytes);
    return has_room ? WICK_OK : wick_fail_memory(err);
}

static int read_reply(struct exchange *exchange, struct request_reply *reply, byte_vec *answer,
                      struct wick_error *err)
{
    int status = await_packet(exchange, err);
    if (status != WICK_OK)
        return status;
    char bytes[sizeof *reply];
    struct iovec part = {bytes, sizeof bytes};
    int attachment;
    long size = message_read(exchange->fd, &part, 1, &attachment, 1);
    if (size == -ECONNRESET) /* It turned us away unread, and has left its reason. */
        size = message_read(exchange->fd, &part, 1, &attachment, 1);
    if (size <= 0)
        status = wick_fail(err, WICK_ERR_SYSTEM, "the agent ended before it answered");
    else if (!request_decode_reply(bytes, (size_t)size, reply))
        status = wick_fail(err, WICK_ERR_FORMAT, "the agent's reply is malformed");
    else if (reply->outcome.code != WICK_OK)
        status = wick_fail(err, reply->outcome.code, "%s", reply->outcome.message);
    else if (reply->stage == REQUEST_DONE)
        status = take_attachment(attachment, answer, err);
    if (attachment >= 0)
        close(attachment);
    return status;
}

static int converse(struct exchange *exchange, struct request *request, byte_vec *answer,
                    struct wick_error *err)
{
    request->magic = REQUEST_MAGIC;
    request->version = REQUEST_VERSION;
    /* If this fails, the reply or its absence says why. */
    message_write(exchange->fd, &(struct iovec){request, sizeof *request}, 1, -1, -1);
    struct request_reply reply = {0};
    int status = read_reply(exchange, &reply, answer, err);
    if (status != WICK_OK || reply.stage == REQUEST_DONE)
        return status;

    exchange->deadline_ns = clock_ns(CLOCK_MONOTONIC) + reply.duration_ns + PATIENCE_NS;
    exchange->may_end_early = request->command == REQUEST_CAPTURE;
    if (exchange->wait && exchange->wait->started)
        exchange->wait->started(exchange->wait->context, reply.duration_ns);
    status = read_reply(exchange, &reply, answer, err);
    if (status == WICK_OK && reply.stage != REQUEST_DONE)
        return wick_fail(err, WICK_ERR_FORMAT, "the agent's reply is malformed");
    return status == WICK_OK && (request->flags & REQUEST_WAIT) ? await_packet(exchange, err)
                                                                : status;
}

static bool may_control(const struct ucred *agent)
{
    return geteuid() == 0 || agent->uid == geteuid();
}

/* Gives WICK_ERR_NOT_RUNNING if this is not the process's agent. */
static int ask_candidate(struct exchange *exchange, const struct live_request *asked,
                         const struct live_target *target, byte_vec *answer, struct wick_error *err)
{
    const struct ucred *agent = &exchange->agent;
    /* Any user's program can claim to be a process's agent. */
    if (agent->uid != 0 && agent->uid != geteuid() && agent->uid != target->user)
        return WICK_ERR_NOT_RUNNING;
    if (!may_control(agent) && !target->has_arena)
        return WICK_ERR_NOT_RUNNING;
    struct request request = {.command = asked->command,
                              .flags = asked->flags | (target->is_tree ? REQUEST_WHOLE_TREE : 0),
                              .pid = agent->pid == asked->pid ? 0 : target->member,
                              .duration_ns = asked->duration_ns};
    memcpy(request.kind, asked->kind, sizeof request.kind);
    return converse(exchange, &request, answer, err);
}

/* Those whose queue is full are tried again after the others, so that forged ones cost no time. */
static int ask_candidates(struct exchange *exchange, const struct live_request *request,
                          struct live_target *target, byte_vec *answer, struct wick_error *err)
{
    control_name_vec *const names = &target->candidates;
    for (exchange->queues = false; names->count > 0; exchange->queues = true) {
        size_t n_full = 0;
        vec_for_each (name, names) {
            int status = keep_waiting(exchange, err);
            if (status != WICK_OK)
                return status;
            const enum reach reached = reach(exchange, name);
            if (reached == REACH_FAILED)
                return wick_fail_errno(err, "cannot make a socket");
            status = reached == REACHED ? ask_candidate(exchange, request, target, answer, err)
                                        : WICK_ERR_NOT_RUNNING;
            close(exchange->fd);
            if (status != WICK_ERR_NOT_RUNNING)
                return status;
            if (reached == REACH_FULL)
                names->items[n_full++] = *name;
        }
        names->count = n_full;
    }
    return live_fail_no_agent(request->pid, target, err);
}

/* Nothing in a process shows that it is sampled from outside, so every agent is asked. */
static void find_outside_agent(const struct live_request *request, struct live_target *target)
{
    control_name_vec all = {0};
    live_find_all(&all, NULL);
    for (size_t i = 0; i < all.count && target->candidates.count == 0; i++) {
        struct exchange exchange = {.deadline_ns = clock_ns(CLOCK_MONOTONIC) + LIST_PATIENCE_NS};
        const struct live_request question = {.pid = request->pid, .command = REQUEST_STATUS};
        const enum reach reached = reach(&exchange, &all.items[i]);
        struct wick_error unused;
        byte_vec answer = {0};
        if (reached == REACHED &&
            ask_candidate(&exchange, &question, target, &answer, &unused) == WICK_OK)
            (void)vec_push(&target->candidates, all.items[i]);
        if (reached != REACH_FAILED)
            close(exchange.fd);
        vec_free(&answer);
    }
    vec_free(&all);
}

static int ask_new_agent(struct exchange *exchange, const struct live_request *request,
                         byte_vec *answer, struct wick_error *err)
{
    struct control_name name;
    int link;
    int status = exchange->wait->start_agent(request, &name, &link, err);
    if (status != WICK_OK)
        return status;
    exchange->deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    struct live_target target = {.member = request->pid, .candidates = {&name, 1, 1}};
    status = ask_candidates(exchange, request, &target, answer, err);
    close(link);
    return status;
}

int live_ask(const struct live_request *request, const struct live_wait *wait, byte_vec *answer,
             struct wick_error *err)
{
    struct exchange exchange = {wait, .deadline_ns = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS};
    int status = WICK_ERR_NOT_RUNNING;
    bool has_arena = false;
    /* A list in /proc can skip an entry while it changes. */
    for (int tries = 0; tries < 2 && status == WICK_ERR_NOT_RUNNING; tries++) {
        struct live_target target;
        status = live_find(request->pid, &target, err);
        if (status == WICK_OK && target.candidates.count == 0 && target.member != 0)
            find_outside_agent(request, &target);
        status = status ?: ask_candidates(&exchange, request, &target, answer, err);
        has_arena = target.has_arena;
        vec_free(&target.candidates);
    }
    if (status != WICK_ERR_NOT_RUNNING || !wait || !wait->start_agent)
        return status;
    struct wick_error failure;
    const int outcome = ask_new_agent(&exchange, request, answer, &failure);
    /* If it has the probe, why that cannot be reached says more than that a kind needs it. */
    return outcome == WICK_OK ? WICK_OK
           : has_arena        ? status
                              : wick_fail(err, outcome, "%s", failure.message);
}

static void list_agent(struct exchange *exchange, live_visitor *visit, void *context)
{
    struct request request = {.command = REQUEST_STATUS};
    byte_vec answer = {0};
    struct wick_error failure;
    const bool has_answer = converse(exchange, &request, &answer, &failure) == WICK_OK;
    visit(context, exchange->agent.pid, has_answer ? &answer : NULL, has_answer ? NULL : &failure);
    vec_free(&answer);
}

int live_list(live_visitor *visit, void *context, size_t *n_foreign, struct wick_error *err)
{
    control_name_vec names = {0};
    int status = live_find_all(&names, err);
    *n_foreign = 0;
    for (size_t i = 0; status == WICK_OK && i < names.count; i++) {
        struct exchange exchange = {.deadline_ns = clock_ns(CLOCK_MONOTONIC) + LIST_PATIENCE_NS,
                                    .queues = true};
        struct wick_error failure;
        enum reach reached;
        while ((reached = reach(&exchange, &names.items[i])) == REACH_FULL &&
               keep_waiting(&exchange, &failure) == WICK_OK)
            close(exchange.fd);
        if (reached == REACH_FAILED) {
            status = wick_fail_errno(err, "cannot make a socket");
            break;
        }
        if (reached == REACH_FULL)
            visit(context, names.items[i].agent, NULL, &failure);
        else if (reached == REACHED && may_control(&exchange.agent))
            list_agent(&exchange, visit, context);
        else if (reached == REACHED)
            ++*n_foreign;
        close(exchange.fd);
    }
    vec_free(&names);
    return status;
}
