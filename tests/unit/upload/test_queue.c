/* A spool entry whose encoder kills the process. */
#include "scratch.h"
#include "unit.h"
#include "upload/queue.h"
#include "upload/spool/crash_guard.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum fate { SURVIVED = 0, DIED_ENCODING = 10, DIED_SENDING, LEFT_ON_PURPOSE };

static enum fate fate;
static struct queue *queue;

static int open_nothing(const struct destination *destination, void **state, struct wick_error *err)
{
    (void)destination, (void)err;
    *state = NULL;
    return WICK_OK;
}

static int encode(void *state, const struct upload *upload, upload_parts *parts,
                  struct wick_error *err)
{
    (void)state, (void)upload, (void)err;
    if (fate == LEFT_ON_PURPOSE)
        queue_expect_exit(queue);
    if (fate == DIED_ENCODING || fate == LEFT_ON_PURPOSE)
        _exit(fate);
    return vec_push(parts, (byte_vec){0}) ? WICK_OK : WICK_ERR_MEMORY;
}

static struct verdict send_part(void *state, struct http_client *client, const byte_vec *part)
{
    (void)state, (void)client, (void)part;
    if (fate == DIED_SENDING)
        _exit(fate);
    return (struct verdict){.kind = VERDICT_DELIVERED};
}

static void add_upload(void)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "samples", "count");
    void *bytes;
    size_t size;
    assert_int_equal(wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, NULL), 0);
    queue_add(queue, &(struct upload){.kind = "cpu", .service = "shop"},
              &(byte_vec){bytes, size, size});
    free(bytes);
    wick_profile_free(profile);
}

static void die_in_rounds(enum fate how, int n_times)
{
    for (int i = 0; i < n_times; i++) {
        const pid_t child = fork();
        if (child == 0) {
            fate = how;
            queue_make_round(queue);
            _exit(SURVIVED);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(WEXITSTATUS(status), how);
    }
}

static void only_deaths_in_a_row_while_encoding_set_an_entry_aside(void **state)
{
    const struct exporter exporter = {
        .name = "mock", .open = open_nothing, .close = free, .encode = encode, .send = send_part};
    const struct destination destination = {.exporter = &exporter, .address = "nowhere"};
    assert_int_equal(queue_open(&destination, *state, 1 << 20, &queue, NULL), WICK_OK);

    add_upload();
    die_in_rounds(DIED_ENCODING, CRASH_GUARD_MAX_CRASHES - 1);
    die_in_rounds(DIED_SENDING, CRASH_GUARD_MAX_CRASHES);
    die_in_rounds(LEFT_ON_PURPOSE, CRASH_GUARD_MAX_CRASHES);
    die_in_rounds(DIED_ENCODING, CRASH_GUARD_MAX_CRASHES - 1);
    queue_make_round(queue);
    assert_int_equal(queue_get_status(queue).n_delivered, 1);

    add_upload();
    add_upload();
    die_in_rounds(DIED_ENCODING, CRASH_GUARD_MAX_CRASHES);
    queue_make_round(queue);
    const struct delivery_status status = queue_get_status(queue);
    assert_int_equal(status.n_dropped, 1);
    assert_int_equal(status.n_delivered, 2);
    assert_int_equal(status.n_waiting, 0);
    queue_close(queue);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_deaths_in_a_row_while_encoding_set_an_entry_aside,
                                        enter_scratch, remove_scratch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
