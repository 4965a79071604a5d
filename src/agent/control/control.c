/* control.c: the control socket (protocol/request.h), and who gets a place on it. */
#include "agent/control/control.h"

#include "agent/control/session.h"
#include "agent/plan.h"
#include "agent/process_tree.h"
#include "base/clock.h"
#include "protocol/request.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

enum { MAX_COMMANDS = 64, MAX_PROGRAMS = 1024, MAX_ACCEPTS_AT_ONCE = 32, BACKLOG = 128 };

#define SILENCE_NS (5 * NS_PER_SECOND)

/* Each has its own places, so that programs cannot crowd out commands. */
struct request_socket {
    struct watch listener;
    bool is_for_tree;
    size_t max_sessions;
    VEC(struct session *) sessions; /* Those that are over are used again. */
};

static struct {
    struct session_host host;
    struct request_socket sockets[2];
    struct alarm alarm;
    int spare; /* Given up to turn a client away when no descriptor is left. */
} control;

#define FOR_EACH_SESSION(session)                                \
    for (size_t i_ = 0; i_ < ARRAY_COUNT(control.sockets); i_++) \
        vec_for_each (session, &control.sockets[i_].sessions)

static void poll_sessions(void *context)
{
    (void)context;
    int64_t next_ns = INT64_MAX;
    FOR_EACH_SESSION(session)
    {
        const int64_t wanted_ns = session_poll(*session, clock_ns(CLOCK_MONOTONIC));
        next_ns = MIN(next_ns, wanted_ns);
    }
    alarm_set(&control.alarm, next_ns);
}

static void read_session(void *session)
{
    session_read(session);
    alarm_set(&control.alarm, 0);
}

/* The client that has been silent for longest gives way. */
static struct session *find_place(struct request_socket *at)
{
    struct session *oldest = NULL;
    vec_for_each (slot, &at->sessions) {
        struct session *const session = *slot;
        if (session->state == SESSION_OVER)
            return session;
        if (session->state == SESSION_SILENT && (!oldest || session->due_ns < oldest->due_ns))
            oldest = session;
    }
    if (at->sessions.count < at->max_sessions && vec_reserve(&at->sessions, 1)) {
        struct session *const session = malloc(sizeof *session);
        if (session)
            return at->sessions.items[at->sessions.count++] = session;
    }
    if (oldest)
        session_fail(oldest,
                     &(struct wick_error){WICK_ERR_LIMIT, "the agent has too many clients"});
    return oldest;
}

static void turn_away(int connection, int code, const char *reason)
{
    struct wick_error err;
    error_set(&err, code, "%s", reason);
    session_send_outcome(connection, &err);
    close(connection);
}

/* A stranger is turned away before anything is read or kept, and so takes nobody's place. The
 * kernel says who the client was as it connected. */
static void admit(struct request_socket *at, int connection)
{
    const struct parts *parts = control.host.parts;
    struct ucred peer = {.uid = (uid_t)-1};
    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer});
    const bool is_owner = peer.uid == 0 || peer.uid == geteuid();
    if (at->is_for_tree) /* Its hello may still be waiting. */
        process_tree_read_messages(parts->tree);
    if (!is_owner && !(at->is_for_tree && process_tree_find(parts->tree, peer.pid))) {
        turn_away(connection, WICK_ERR_SYSTEM,
                  "permission denied: only the agent's owner and root may use it");
        return;
    }
    struct session *const session = find_place(at);
    if (!session) {
        turn_away(connection, WICK_ERR_LIMIT,
                  at->is_for_tree ? "the agent has too many clients"
                                  : "the agent is serving 64 clients: try again later");
        return;
    }
    *session = (struct session){.host = &control.host,
                                .state = SESSION_SILENT,
                                .watch = {connection, read_session, session},
                                .program = at->is_for_tree ? peer.pid : 0,
                                .is_owner = is_owner,
                                .due_ns = clock_ns(CLOCK_MONOTONIC) + SILENCE_NS};
    if (loop_add(parts->loop, &session->watch))
        read_session(session);
    else
        session->state = SESSION_OVER;
}

static int accept_one(const struct request_socket *at)
{
    return accept4(at->listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

static int open_spare(void)
{
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

static void accept_clients(void *context)
{
    struct request_socket *const at = context;
    int connection = 0;
    for (int i = 0; i < MAX_ACCEPTS_AT_ONCE && (connection = accept_one(at)) >= 0; i++)
        admit(at, connection);
    if (connection >= 0 || errno != EMFILE)
        return;
    close(control.spare);
    connection = accept_one(at);
    if (connection >= 0)
        turn_away(connection, WICK_ERR_LIMIT,
                  "the agent has no descriptor left: raise `ulimit -n`");
    control.spare = open_spare();
}

int control_start(const struct parts *parts, stop_listener *on_stop, void *context,
                  struct wick_error *err)
{
    char arena[SETTINGS_ARENA_NAME_BYTES];
    settings_name_arena(&parts->plan->settings, arena);
    struct control_name name = {
        .agent = getpid(),
        .tree = parts->plan->is_private ? 0 : strtoull(strchr(arena, '-') + 1, NULL, 16)};
    if (getrandom(&name.nonce, sizeof name.nonce, GRND_NONBLOCK) != sizeof name.nonce)
        name.nonce = (uint64_t)clock_ns(CLOCK_MONOTONIC);
    parts->standby->state->control = name;
    struct sockaddr_un address;
    const socklen_t length = control_address(&name, &address);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    struct request_socket *const commands = &control.sockets[0], *const programs =
                                                                     &control.sockets[1];
    control.host = (struct session_host){parts, on_stop, context};
    *commands = (struct request_socket){{fd, accept_clients, commands}, false, MAX_COMMANDS, {0}};
    *programs = (struct request_socket){
        {parts->standby->requests, accept_clients, programs}, true, MAX_PROGRAMS, {0}};
    control.spare = open_spare();
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, BACKLOG) != 0 ||
        !loop_add(parts->loop, &commands->listener) ||
        !loop_add(parts->loop, &programs->listener) ||
        !loop_add_alarm(parts->loop, &control.alarm, poll_sessions, NULL))
        return wick_fail_errno(err, "cannot make the agent's control socket");
    return WICK_OK;
}

void control_finish(void)
{
    for (size_t i = 0; i < ARRAY_COUNT(control.sockets); i++)
        loop_remove(control.host.parts->loop, &control.sockets[i].listener);
    FOR_EACH_SESSION(session)
    session_finish(*session);
}
