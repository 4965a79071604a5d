#include "protocol/request.h"
#include "unit.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { ROUNDS = 20000 };

/* A copy of `size` bytes, cut or padded with zeros, with a few of them changed. */
static uint8_t *mutate(const void *valid, size_t valid_size, size_t size, uint64_t *seed)
{
    uint8_t *const bytes = calloc(size, 1);
    memcpy(bytes, valid, size < valid_size ? size : valid_size);
    for (uint64_t n = random_below(seed, 3); n > 0; n--)
        bytes[random_below(seed, n == 1 && size > 32 ? 32 : size)] = (uint8_t)random_next(seed);
    return bytes;
}

static void a_request_is_refused_or_in_range(void **state)
{
    (void)state;
    struct request valid = {REQUEST_MAGIC, REQUEST_VERSION, REQUEST_CAPTURE, .pid = 7};
    memset(valid.kind, 'k', sizeof valid.kind - 1);
    uint64_t seed = 1;
    size_t n_taken = 0;
    for (int i = 0; i < ROUNDS; i++) {
        const size_t size = 1 + random_below(&seed, 2 * sizeof valid);
        uint8_t *const bytes = mutate(&valid, sizeof valid, size, &seed);
        struct request request;
        struct wick_error err = {0};
        if (request_decode(bytes, size, false, &request, &err) == WICK_OK) {
            n_taken++;
            assert_true(size >= offsetof(struct request, capture_id));
            assert_memory_equal(&request, bytes, offsetof(struct request, capture_id));
            assert_in_range(request.command, 1, REQUEST_LAST_COMMAND);
            assert_in_range(request.flags, 0, REQUEST_ALL_FLAGS);
            assert_in_range(request.pid, 0, INT_MAX);
            assert_in_range(request.duration_ns, 0, REQUEST_MAX_DURATION_NS);
            assert_non_null(memchr(request.kind, '\0', sizeof request.kind));
        } else {
            assert_true(err.code != WICK_OK && err.message[0]);
        }
        free(bytes);
    }
    assert_in_range(n_taken, ROUNDS / 10, ROUNDS / 2);
}

static void a_reply_is_refused_or_in_range(void **state)
{
    (void)state;
    struct request_reply valid = {.magic = REQUEST_MAGIC, .stage = REQUEST_DONE};
    memset(valid.outcome.message, 'm', sizeof valid.outcome.message);
    uint64_t seed = 2;
    size_t n_taken = 0;
    for (int i = 0; i < ROUNDS; i++) {
        const size_t size = 1 + random_below(&seed, 2 * sizeof valid);
        uint8_t *const bytes = mutate(&valid, sizeof valid, size, &seed);
        struct request_reply reply;
        if (request_decode_reply(bytes, size, &reply)) {
            n_taken++;
            assert_in_range(reply.stage, REQUEST_STARTED, REQUEST_DONE);
            assert_in_range(reply.duration_ns, 0, REQUEST_MAX_DURATION_NS);
            assert_non_null(memchr(reply.outcome.message, '\0', sizeof reply.outcome.message));
        }
        free(bytes);
    }
    assert_in_range(n_taken, ROUNDS / 10, ROUNDS / 2);
}

static void only_an_exact_name_is_read(void **state)
{
    (void)state;
    struct control_name name;
    assert_true(control_parse_name("wick-control-42-00000000000000ff-ffffffffffffffff", &name));
    assert_true(name.agent == 42 && name.tree == 255 && name.nonce == UINT64_MAX);
    static const char *const others[] = {
        "",
        "wick-control-",
        "wick-control-42-ff-ff",
        "wick-control-42-00000000000000ff",
        "wick-control-0-00000000000000ff-00000000000000ff",
        "wick-control-4294967338-00000000000000ff-00000000000000ff",
        "wick-control-42-00000000000000ff-00000000000000ff "};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_false(control_parse_name(others[i], &name));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_request_is_refused_or_in_range),
                                       cmocka_unit_test(a_reply_is_refused_or_in_range),
                                       cmocka_unit_test(only_an_exact_name_is_read)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
