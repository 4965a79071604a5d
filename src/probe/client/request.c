#include "probe/client/request.h"

#include "probe/client/failure.h"
#include "probe/client/request_fds.h"
#include "probe/clock.h"
#include "probe/probe.h"
#include "probe/real.h"
#include "protocol/attachment.h"
#include "protocol/message.h"
#include "protocol/peer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>

enum { REPLY_SECONDS = 10, ANSWER_SECONDS = 30, NS_PER_S = 1000000000 };

/* Each step returns 0 or -errno. These two stand for causes of our own. */
enum { CONFINED = -ENOSYS, IMPOSTOR = -EKEYREJECTED };

struct exchange {
    struct request_fds *fds;
    int64_t deadline_ns;
};

/* Another thread may confine the process while this one waits. */
static int nap_unless_late(const struct exchange *exchange)
{
    probe_nap();
    if (probe_is_confined())
        return CONFINED;
    return clock_now_ns() < exchange->deadline_ns ? 0 : -ETIMEDOUT;
}

static int open_into(_Atomic int *slot, int (*create)(void))
{
    const uint64_t mask = request_fds_begin_change();
    const int fd = create();
    if (fd >= 0)
        *slot = fd;
    request_fds_end_change(mask);
    return fd < 0 ? fd : 0;
}

static int connect_to_agent(struct exchange *exchange)
{
    int result = 0;
    while (result == 0 && !(exchange->fds = request_fds_claim()))
        result = nap_unless_late(exchange);
    if (result != 0 || (result = open_into(&exchange->fds->socket, message_socket)) != 0)
        return result;

    struct sockaddr_un address;
    const socklen_t length = message_address(probe.settings.request_socket_id, &address);
    while ((result = (int)raw_syscall(SYS_connect, exchange->fds->socket, &address, length)) ==
           -EAGAIN)
        if ((result = nap_unless_late(exchange)) != 0)
            return result;
    return result ?: message_leads_to_agent(exchange->fds->socket, &probe.settings) ? 0 : IMPOSTOR;
}

static int send_request(const struct exchange *exchange, struct request *request,
                        struct wick_bytes attached)
{
    struct request_fds *const fds = exchange->fds;
    int result = 0;
    request->magic = REQUEST_MAGIC;
    request->version = REQUEST_VERSION;
    if (attached.size > 0)
        result = open_into(&fds->attachment, attachment_create)
                     ?: attachment_fill(fds->attachment, attached.data, attached.size);
    if (result == 0)
        result = message_write(fds->socket, &(struct iovec){request, sizeof *request}, 1,
                               fds->attachment, -1);
    request_fds_close(&fds->attachment);
    return result == -EPIPE ? 0 : result; /* It has turned us away, and may have said why. */
}

/* The kernel drops an answer's descriptor if the process has no room for it, and by then the agent
 * has let go of the profile. So one is held from before the request until the reply is there. */
static int reserve_descriptor(const struct exchange *exchange)
{
    return open_into(&exchange->fds->spare, attachment_create);
}

static int wait_for_reply(const struct exchange *exchange)
{
    long ready = -EINTR;
    while (ready == -EINTR && !probe_is_confined()) {
        const int64_t left_ns = exchange->deadline_ns - clock_now_ns();
        struct timespec left = {0};
        if (left_ns > 0)
            left = (struct timespec){left_ns / NS_PER_S, left_ns % NS_PER_S};
        struct pollfd readable = {.fd = exchange->fds->socket, .events = POLLIN};
        if (readable.fd < 0) /* A signal handler forked, and this is the child. */
            return -ECONNRESET;
        ready = raw_syscall(SYS_ppoll, &readable, 1, &left, NULL, 0);
    }
    if (probe_is_confined())
        return CONFINED;
    return ready > 0 ? 0 : (int)ready ?: -ETIMEDOUT;
}

static int read_reply(const struct exchange *exchange, struct request_reply *reply,
                      struct wick_bytes *answer)
{
    struct request_fds *const fds = exchange->fds;
    int attachment = -1;
    request_fds_close(&fds->spare);
    const uint64_t mask = request_fds_begin_change();
    struct iovec part = {reply, sizeof *reply};
    long size = message_read(fds->socket, &part, 1, &attachment, 1);
    if (size == -ECONNRESET)
        size = message_read(fds->socket, &part, 1, &attachment, 1);
    fds->attachment = attachment;
    request_fds_end_change(mask);

    if (size != sizeof *reply)
        return size < 0 ? (int)size : -ECONNRESET;
    if (!answer || reply->outcome.code != WICK_OK)
        return 0;
    return attachment < 0 ? -EMFILE : attachment_read(attachment, answer);
}

static int explain(int result, struct wick_error *err)
{
    switch (result) {
    case CONFINED:
        return probe_fail_confined(err);
    case IMPOSTOR:
        return probe_fail(err, WICK_ERR_NOT_RUNNING,
                          "the agent's socket is held by another program or user, so nothing was "
                          "sent to it");
    case -ECONNREFUSED:
    case -ECONNRESET:
    case -EPIPE:
        return probe_fail(err, WICK_ERR_NOT_RUNNING,
                          "the agent has ended, or is in another network namespace");
    case -ETIMEDOUT:
        return probe_fail(err, WICK_ERR_SYSTEM,
                          "the agent did not answer in time: it is stopped or overloaded");
    case -EMSGSIZE:
        return probe_fail(err, WICK_ERR_LIMIT, "the request is larger than 64 MiB");
    case -EFBIG:
        return probe_fail(err, WICK_ERR_LIMIT,
                          "the request is larger than a file may be: raise `ulimit -f`");
    case -EMFILE:
    case -ENFILE:
    case -ETOOMANYREFS:
        return probe_fail(err, WICK_ERR_SYSTEM,
                          "asking the agent needs up to three free descriptors: raise `ulimit -n`");
    case -ENOMEM:
    case -ENOBUFS:
        return probe_fail(err, WICK_ERR_MEMORY, "out of memory");
    default:
        return probe_fail_because(err, WICK_ERR_SYSTEM,
                                  "cannot ask the agent: ", real_error_text(-result));
    }
}

int request_ask(struct request *request, struct wick_bytes attached, struct wick_bytes *answer,
                struct wick_error *err)
{
    if (answer)
        *answer = (struct wick_bytes){0};
    if (probe_is_confined())
        return explain(CONFINED, err);

    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    struct exchange exchange = {.deadline_ns =
                                    clock_now_ns() +
                                    (int64_t)(answer ? ANSWER_SECONDS : REPLY_SECONDS) * NS_PER_S};
    struct request_reply reply = {0};
    const int result = connect_to_agent(&exchange)
                           ?: (answer ? reserve_descriptor(&exchange) : 0) ?: send_request(&exchange, request, attached)
                           ?: wait_for_reply(&exchange)
                           ?: read_reply(&exchange, &reply, answer);
    if (exchange.fds)
        request_fds_release(exchange.fds);
    pthread_setcancelstate(cancel_state, NULL);

    if (result != 0)
        return explain(result, err);
    return reply.outcome.code == WICK_OK
               ? WICK_OK
               : probe_fail(err, reply.outcome.code, reply.outcome.message);
}

void wick_bytes_free(struct wick_bytes *bytes)
{
    if (__builtin_expect(!bytes || !bytes->data, true))
        return;
    if (probe_is_confined())
        *bytes = (struct wick_bytes){0};
    else
        attachment_free(bytes);
}
