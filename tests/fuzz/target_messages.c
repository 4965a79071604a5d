/* target_messages.c: a run of messages from an attached process, through a listener of its own.
 * Every request must get a reply, and every profile in one must be valid. */
#include "forged_arena.h"

#include "agent/control/program_captures.h"
#include "agent/control/session.h"
#include "agent/control/status.h"
#include "agent/process_tree.h"
#include "agent/record/schedule.h"
#include "collect/processes.h"
#include "protocol/attachment.h"
#include "protocol/message.h"
#include "protocol/request.h"

#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

enum { STEP_REQUEST = 0 };

/* Its text follows, and then its attachment. */
struct step {
    uint8_t type;   /* Of a message, or STEP_REQUEST. */
    uint8_t detail; /* For a request, whether the agent's user sends it. */
    uint8_t words, attached_words;
};

/* Stand-ins for the schedule, which has only checked values to read. */

char *control_status_json(const struct parts *parts)
{
    (void)parts;
    return NULL;
}

struct schedule_status schedule_get_status(const struct schedule *schedule)
{
    (void)schedule;
    return (struct schedule_status){0};
}

struct wick_agent_status control_status_numbers(const struct parts *parts)
{
    (void)parts;
    return (struct wick_agent_status){0};
}

void schedule_enable(struct schedule *schedule)
{
    (void)schedule;
}

void schedule_disable(struct schedule *schedule)
{
    (void)schedule;
}

int schedule_trigger(struct schedule *schedule, int64_t duration_ns, const char *reason,
                     struct wick_error *err)
{
    (void)schedule, (void)err;
    require(duration_ns >= 0 && strlen(reason) < sizeof((struct request){0}).kind, "a bad trigger");
    return WICK_OK;
}

static void check_reply(int connection, uint32_t command)
{
    struct request_reply reply = {0};
    struct wick_bytes answer;
    struct wick_profile *profile;
    int attachment;
    while (reply.stage != REQUEST_DONE)
        require(message_read(connection, &(struct iovec){&reply, sizeof reply}, 1, &attachment,
                             1) == sizeof reply,
                "no reply");
    require(reply.outcome.code == WICK_OK || *reply.outcome.message, "an unclear failure");
    if (attachment < 0)
        return;
    require(attachment_read(attachment, &answer) == 0, "an unreadable answer");
    if (command != REQUEST_STATUS) {
        require(wick_profile_parse(answer.data, answer.size, &profile, &reply.outcome) == WICK_OK,
                reply.outcome.message);
        require_valid(profile);
    }
    attachment_free(&answer);
    close(attachment);
}

static void answer_stop(pid_t pid, int connection, void *context)
{
    (void)pid, (void)context;
    session_send_outcome(connection, NULL);
    close(connection);
}

static void send_request(const struct parts *parts, bool is_owner, struct iovec request, int fd)
{
    const struct session_host host = {parts, answer_stop, NULL};
    int ends[2];
    require(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, ends) == 0 &&
                message_write(ends[0], &request, 1, fd, -1) == 0,
            "cannot send");
    struct session session = {.host = &host,
                              .watch.fd = ends[1],
                              .state = SESSION_SILENT,
                              .program = getpid(),
                              .is_owner = is_owner};
    session_read(&session);
    session_finish(&session);
    worker_finish(parts->naming_worker);
    loop_remove(parts->loop, &session.watch);
    check_reply(ends[0], session.request.command);
    close(ends[0]);
}

static uint64_t socket_id;

static void send_message(struct process_tree *tree, struct message_header header, struct iovec text,
                         int fd)
{
    struct iovec parts[] = {{&header, sizeof header}, text};
    const int connection = message_socket();
    struct sockaddr_un address;
    const socklen_t length = message_address(socket_id, &address);
    require(connect(connection, (struct sockaddr *)&address, length) == 0 &&
                message_write(connection, parts, 2, fd, -1) == 0,
            "cannot send");
    process_tree_read_messages(tree);
    close(connection);
}

static void run(const uint8_t *bytes, size_t size)
{
    static byte_vec arena;
    static struct loop loop;
    static struct process_tree tree;
    static const struct plan plan = {.settings.records = UINT8_MAX & ~RECORDS_THREADS};
    static struct parts parts = {.plan = &plan, .loop = &loop, .tree = &tree};
    if (arena.count == 0) {
        forged_arena_describe(&arena, 0, 4096);
        require(loop_open(&loop) && getrandom(&socket_id, sizeof socket_id, 0) > 0 &&
                    (parts.naming_worker = worker_start(&loop, "naming")),
                "no loop");
    }
    parts.collector = collector_new(&forged_settings, false);
    parts.namer = namer_new(0);
    require(parts.collector && parts.namer &&
                process_tree_open(&tree, &loop, parts.collector, message_listen(socket_id)),
            "no tree");
    const int arena_fd = forged_arena_open(arena.items, arena.count);
    send_message(&tree, (struct message_header){forged_settings.token, MESSAGE_HELLO, 1},
                 (struct iovec){0}, arena_fd);
    close(arena_fd);

    struct step step;
    for (size_t at = 0; size - at >= sizeof step;) {
        memcpy(&step, bytes + at, sizeof step);
        at += sizeof step;
        const struct iovec text = {(void *)(bytes + at),
                                   MIN(step.words * sizeof(uint64_t), size - at)};
        at += text.iov_len;
        const size_t attached = MIN(step.attached_words * sizeof(uint64_t), size - at);
        const int attachment = attached > 0 ? attachment_create() : -1;
        if (attachment >= 0)
            attachment_fill(attachment, bytes + at, attached);
        at += attached;
        if (step.type != STEP_REQUEST)
            send_message(&tree,
                         (struct message_header){forged_settings.token, step.type, step.detail},
                         text, attachment);
        else if (text.iov_len > 0)
            send_request(&parts, step.detail, text, attachment);
        if (attachment >= 0)
            close(attachment);
    }
    program_captures_close_all(getpid());
    process_tree_close(&tree);
    namer_free(parts.namer);
    collector_free(parts.collector);
}

static void add_message(byte_vec *seed, uint8_t type, const char text[static 8])
{
    seed_append(seed, &(struct step){type, 1, 1, 0}, sizeof(struct step));
    seed_append(seed, text, 8);
}

/* Append the attachment next. */
static void add_request(byte_vec *seed, uint32_t command, struct request request, size_t attached)
{
    request.magic = REQUEST_MAGIC;
    request.version = REQUEST_VERSION;
    request.command = command;
    seed_append(seed, &(struct step){STEP_REQUEST, 1, sizeof request / 8, (uint8_t)(attached / 8)},
                sizeof(struct step));
    seed_append(seed, &request, sizeof request);
}

static void make_seeds(void)
{
    static const struct request captures[] = {{.capture_id = 1, .kind = "heap"},
                                              {.flags = REQUEST_WHOLE_TREE, .kind = "cpu"},
                                              {.flags = REQUEST_CUSTOM, .kind = "things"}};
    byte_vec seed = {0};
    struct {
        struct span_window window;
        struct span_row rows[10];
    } spans = {.window = {1, 1}};
    for (size_t i = 0; i < ARRAY_COUNT(spans.rows); i++)
        spans.rows[i] = forged_arena_describe(&seed, 0, (UINT64_C(1) << 60) - 1);
    seed.count = 0;
    add_request(&seed, REQUEST_SPAN_PROFILE, (struct request){0}, sizeof spans);
    seed_append(&seed, &spans, sizeof spans);
    seed_save(&seed);

    for (uint32_t i = 0; i < ARRAY_COUNT(captures); i++) {
        add_request(&seed, REQUEST_CAPTURE_OPEN, captures[i], 0);
        add_message(&seed, MESSAGE_UNPROBED, "/static");
        add_request(&seed, REQUEST_CAPTURE_PAUSE + i, captures[i], 0);
        add_request(&seed, REQUEST_CAPTURE_TAKE, captures[i], 0);
        seed_save(&seed);
    }
    for (uint32_t command = REQUEST_STATUS; command <= REQUEST_LAST_COMMAND; command++)
        add_request(&seed, command, captures[1], 0);
    add_request(&seed, REQUEST_CAPTURE_CLOSE, captures[0], 0);
    add_message(&seed, MESSAGE_FILE, "/lib.so");
    add_request(&seed, REQUEST_STOP, (struct request){0}, 0);
    seed_save(&seed);
    vec_free(&seed);
}

const struct target target_messages = {"messages", run, make_seeds};
