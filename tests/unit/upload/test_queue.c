/* A spool entry of version 1 whose encoder kills the process. */
#include "scratch.h"
#include "unit.h"
#include "upload/queue.h"
#include "upload/spool/entry.h"
#include "upload/spool/path.h"
#include "upload/spool/spool.h"

#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { VERSION_OFFSET = 8 };
enum fate { SURVIVED = 0, DIED_ENCODING = 10, DIED_SENDING, LEFT_ON_PURPOSE };

static enum fate fate;
static struct queue *queue;

static int open_nothing(const struct destination *destination, void *state, struct wick_error *err)
{
    (void)destination, (void)state, (void)err;
    return WICK_OK;
}

static int encode(void *state, const struct upload *upload, upload_parts *parts,
                  struct wick_error *err)
{
    (void)state, (void)upload, (void)err;
    if (fate == DIED_ENCODING || fate == LEFT_ON_PURPOSE)
        _exit(DIED_ENCODING);
    return vec_push(parts, (byte_vec){0}) ? WICK_OK : WICK_ERR_MEMORY;
}

static struct verdict send_part(void *state, struct http_client *client, const byte_vec *part)
{
    (void)state, (void)client, (void)part;
    if (fate == DIED_SENDING)
        _exit(fate);
    return (struct verdict){.kind = VERDICT_DELIVERED};
}

static void add_upload(const struct destination *destination, const char *path)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, "samples", "count");
    void *bytes;
    size_t size;
    assert_int_equal(wick_profile_serialize(profile, WICK_ENCODING_GZIP, &bytes, &size, NULL), 0);
    char *const identity = spool_identity(destination);
    byte_vec entry = {0};
    assert_true(spool_entry_encode(identity, &(struct upload){.kind = "cpu", .service = "shop"},
                                   &(byte_vec){bytes, size, size}, &entry));
    entry.items[VERSION_OFFSET] = 1;
    struct spool *spool;
    int disk_error;
    assert_int_equal(spool_open(path, 1 << 20, false, &spool, NULL), WICK_OK);
    assert_int_equal(spool_add(spool, &entry, &disk_error, NULL), WICK_OK);
    spool_close(spool);
    vec_free(&entry);
    free(identity);
    free(bytes);
    wick_profile_free(profile);
}

static void die_in_rounds(enum fate how, int n_times)
{
    for (int i = 0; i < n_times; i++) {
        const pid_t child = fork();
        if (child == 0) {
            fate = how;
            if (how == LEFT_ON_PURPOSE)
                queue_finish(queue);
            queue_make_round(queue);
            _exit(how == LEFT_ON_PURPOSE ? LEFT_ON_PURPOSE : SURVIVED);
        }
        int status;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(WEXITSTATUS(status), how);
    }
}

static void only_deaths_in_a_row_while_encoding_set_an_entry_aside(void **state)
{
    const struct exporter exporter = {
        .name = "mock", .open = open_nothing, .state_size = 1, .encode = encode, .send = send_part};
    const struct destination destination = {.exporter = &exporter, .address = "nowhere"};
    assert_int_equal(queue_open(&destination, *state, 1 << 20, false, &queue, NULL), WICK_OK);

    add_upload(&destination, *state);
    die_in_rounds(DIED_ENCODING, QUEUE_MAX_CRASHES - 1);
    die_in_rounds(DIED_SENDING, QUEUE_MAX_CRASHES);
    die_in_rounds(LEFT_ON_PURPOSE, QUEUE_MAX_CRASHES);
    die_in_rounds(DIED_ENCODING, QUEUE_MAX_CRASHES - 1);
    queue_make_round(queue);
    assert_int_equal(queue_get_status(queue).n_delivered, 1);

    add_upload(&destination, *state);
    add_upload(&destination, *state);
    die_in_rounds(DIED_ENCODING, QUEUE_MAX_CRASHES);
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
