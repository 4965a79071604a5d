/* target_messages.c: a run of messages from an attached process, through a listener of its own.
 * Every request must get a reply, and every profile in one must be valid. */
#include "forged_arena.h"

#include "agent/control/request_captures.h"
#include "agent/control/socket.h"
#include "agent/control/status.h"
#include "agent/record/schedule.h"
#include "protocol/attachment.h"
#include "protocol/request.h"

#include <sys/param.h>
#include <sys/random.h>
#include <unistd.h>

/* Its text follows. */
struct step {
    uint8_t type, detail;
    uint8_t has_parcel; /* Which then holds the text. */
    uint8_t words;
};

/* Stand-ins for the schedule, which has only checked values to read. */

const struct parts *control_parts(void)
{
    static const struct parts parts;
    return &parts;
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
    require(duration_ns >= 0 && strlen(reason) < sizeof(struct request_trigger), "a bad trigger");
    return WICK_OK;
}

static void check_reply(int connection, uint32_t type)
{
    struct request_reply reply;
    struct wick_bytes answer;
    struct wick_profile *profile;
    int parcel;
    require(message_read(connection, &(struct iovec){&reply, sizeof reply}, 1, &parcel, 1) ==
                sizeof reply,
            "no reply");
    require(reply.outcome.code == WICK_OK || *reply.outcome.message, "an unclear failure");
    if (parcel < 0)
        return;
    require(parcel_read(parcel, &answer) == 0, "an unreadable answer");
    if (type != REQUEST_STATUS) {
        require(wick_profile_parse(answer.data, answer.size, &profile, &reply.outcome) == WICK_OK,
                reply.outcome.message);
        require_valid(profile);
    }
    parcel_free(&answer);
    close(parcel);
}

static uint64_t socket_id;

/* Closes `fd`. */
static void send_message(struct tree *tree, struct message_header header, const void *text,
                         size_t size, int fd)
{
    struct iovec parts[] = {{&header, sizeof header}, {(void *)text, size}};
    const int connection = message_socket();
    struct sockaddr_un address;
    const socklen_t length = message_address(socket_id, &address);
    require(connect(connection, (struct sockaddr *)&address, length) == 0 &&
                message_write(connection, parts, 2, fd, -1) == 0,
            "cannot send");
    tree->listener.ready(tree->listener.context);
    if (header.type == MESSAGE_REQUEST)
        check_reply(connection, header.detail);
    close(connection);
    if (fd >= 0)
        close(fd);
}

static void run(const uint8_t *bytes, size_t size)
{
    static byte_vec arena;
    static struct loop loop;
    if (arena.count == 0) {
        forged_arena_describe(&arena, 0, 4096);
        require(loop_open(&loop) && getrandom(&socket_id, sizeof socket_id, 0) > 0, "no loop");
    }
    struct tree tree;
    struct collector *const collector = collector_new(&forged_settings, false);
    require(collector && tree_open(&tree, &loop, collector, message_listen(socket_id)), "no tree");
    send_message(&tree, (struct message_header){forged_settings.token, MESSAGE_HELLO, 1}, "", 0,
                 forged_arena_open(arena.items, arena.count));

    struct step step;
    for (size_t at = 0; size - at >= sizeof step;) {
        memcpy(&step, bytes + at, sizeof step);
        at += sizeof step;
        const size_t length = MIN(step.words * sizeof(uint64_t), size - at);
        const int parcel = step.has_parcel ? parcel_create() : -1;
        if (parcel >= 0)
            parcel_fill(parcel, bytes + at, length);
        send_message(&tree, (struct message_header){forged_settings.token, step.type, step.detail},
                     bytes + at, length, parcel);
        at += length;
    }
    tree_close(&tree);
    collector_free(collector);
}

static void add_step(byte_vec *seed, uint8_t type, uint8_t detail, const void *text, size_t size)
{
    const struct step step = {type, detail, detail == REQUEST_SPAN_PROFILE, (uint8_t)(size / 8)};
    seed_append(seed, &step, sizeof step);
    seed_append(seed, text, size);
}

static void make_seeds(void)
{
    static const struct request_capture captures[] = {
        {.id = 1, .kind = "heap"},
        {.flags = WICK_CAPTURE_WHOLE_TREE, .kind = "cpu"},
        {.is_custom = 1, .kind = "things"}};
    byte_vec seed = {0};
    struct {
        struct span_window window;
        struct span_row rows[10];
    } spans = {.window = {1, 1}};
    for (size_t i = 0; i < ARRAY_COUNT(spans.rows); i++)
        spans.rows[i] = forged_arena_describe(&seed, 0, (UINT64_C(1) << 60) - 1);
    seed.count = 0;
    add_step(&seed, MESSAGE_REQUEST, REQUEST_SPAN_PROFILE, &spans, sizeof spans);
    seed_save(&seed);

    for (size_t i = 0; i < ARRAY_COUNT(captures); i++) {
        add_step(&seed, MESSAGE_REQUEST, REQUEST_CAPTURE_OPEN, &captures[i], sizeof *captures);
        add_step(&seed, MESSAGE_UNPROBED, 1, "/static", 8);
        add_step(&seed, MESSAGE_REQUEST, (uint8_t)(REQUEST_CAPTURE_PAUSE + i), &captures[i],
                 sizeof *captures);
        add_step(&seed, MESSAGE_REQUEST, REQUEST_CAPTURE_TAKE, &captures[i], sizeof *captures);
        seed_save(&seed);
    }
    add_step(&seed, MESSAGE_REQUEST, REQUEST_TRIGGER, &(struct request_trigger){1, "why"},
             sizeof(struct request_trigger));
    for (int type = REQUEST_CAPTURE_OPEN; type <= REQUEST_STATUS; type++)
        add_step(&seed, MESSAGE_REQUEST, (uint8_t)type, captures,
                 type <= REQUEST_CAPTURE_CLOSE ? sizeof *captures : 0);
    add_step(&seed, MESSAGE_FILE, 0, "/lib.so", 8);
    add_step(&seed, MESSAGE_REQUEST, REQUEST_STOP, "", 0);
    seed_save(&seed);
    vec_free(&seed);
}

const struct target target_messages = {"messages", run, make_seeds};
