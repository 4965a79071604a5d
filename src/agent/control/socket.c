/* socket.c: the control socket (protocol/control.h), and who gets a place on it. */
#include "agent/control/socket.h"

#include "agent/control/session.h"
#include "agent/plan.h"
#include "base/clock.h"
#include "protocol/control.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

enum { MAX_SESSIONS = 64, MAX_ACCEPTS_AT_ONCE = 32, BACKLOG = 128 };

#define SILENCE_NS (5 * NS_PER_SECOND)

static struct {
    const struct parts *parts;
    struct watch listener;
    struct alarm alarm;
    int spare; /* Given up to turn a client away when no descriptor is left. */
    struct session sessions[MAX_SESSIONS];
} control;

static bool is_open(const struct session *session)
{
    return session->parts && session->watch.fd >= 0;
}

static void poll_sessions(void *context)
{
    (void)context;
    int64_t next_ns = INT64_MAX;
    for (size_t i = 0; i < MAX_SESSIONS; i++) {
        if (!is_open(&control.sessions[i]))
            continue;
        const int64_t wanted_ns = session_poll(&control.sessions[i], clock_ns(CLOCK_MONOTONIC));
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
static struct session *find_place(void)
{
    struct session *oldest = NULL;
    for (size_t i = 0; i < MAX_SESSIONS; i++) {
        struct session *const session = &control.sessions[i];
        if (!is_open(session))
            return session;
        if (session->state == SESSION_SILENT && (!oldest || session->due_ns < oldest->due_ns))
            oldest = session;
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
    session_send_failure(connection, &err);
    close(connection);
}

/* A stranger is turned away before anything is read or kept, and so takes nobody's place. */
static void admit(int connection)
{
    struct ucred peer;
    if (getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        (peer.uid != 0 && peer.uid != geteuid())) {
        turn_away(connection, WICK_ERR_SYSTEM,
                  "permission denied: only the agent's owner and root may use it");
        return;
    }
    struct session *const session = find_place();
    if (!session) {
        turn_away(connection, WICK_ERR_LIMIT, "the agent is serving 64 clients: try again later");
        return;
    }
    *session = (struct session){.parts = control.parts,
                                .watch = {connection, read_session, session},
                                .due_ns = clock_ns(CLOCK_MONOTONIC) + SILENCE_NS};
    if (loop_add(control.parts->loop, &session->watch))
        alarm_set(&control.alarm, 0);
}

static int accept_one(void)
{
    return accept4(control.listener.fd, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
}

static int open_spare(void)
{
    return fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);
}

static void accept_clients(void *context)
{
    (void)context;
    int connection = 0;
    for (int i = 0; i < MAX_ACCEPTS_AT_ONCE && (connection = accept_one()) >= 0; i++)
        admit(connection);
    if (connection >= 0 || errno != EMFILE)
        return;
    close(control.spare);
    connection = accept_one();
    if (connection >= 0)
        turn_away(connection, WICK_ERR_LIMIT,
                  "the agent has no descriptor left: raise `ulimit -n`");
    control.spare = open_spare();
}

int control_start(const struct parts *parts, struct wick_error *err)
{
    char arena[SETTINGS_ARENA_NAME_BYTES];
    settings_name_arena(&parts->plan->settings, arena);
    struct control_name name = {.agent = getpid(),
                                .tree = strtoull(strchr(arena, '-') + 1, NULL, 16)};
    if (getrandom(&name.nonce, sizeof name.nonce, GRND_NONBLOCK) != sizeof name.nonce)
        name.nonce = (uint64_t)clock_ns(CLOCK_MONOTONIC);
    struct sockaddr_un address;
    const socklen_t length = control_address(&name, &address);
    const int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    control.parts = parts;
    control.listener = (struct watch){fd, accept_clients, NULL};
    control.spare = open_spare();
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, BACKLOG) != 0 ||
        !loop_add(parts->loop, &control.listener) ||
        !loop_add_alarm(parts->loop, &control.alarm, poll_sessions, NULL))
        return wick_fail_errno(err, "cannot make the agent's control socket");
    return WICK_OK;
}

const struct parts *control_parts(void)
{
    return control.parts;
}

void control_finish(void)
{
    loop_remove(control.parts->loop, &control.listener);
    for (size_t i = 0; i < MAX_SESSIONS; i++)
        if (is_open(&control.sessions[i]))
            session_finish(&control.sessions[i]);
}
