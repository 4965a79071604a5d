#include "arena/layout.h"
#include "protocol/message.h"
#include "unit.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static struct settings random_settings(uint64_t *seed)
{
    return (struct settings){.agent_pid = random_below(seed, 1 << 22),
                             .version = ARENA_VERSION,
                             .socket_id = random_next(seed) >> random_below(seed, 64),
                             .token = random_below(seed, 4) ? random_next(seed) : UINT64_MAX,
                             .ring_words = UINT64_C(1) << (12 + random_below(seed, 10)),
                             .heap_interval = 1 + random_below(seed, 1 << 30),
                             .tick_ns = 1 + random_below(seed, 10000000),
                             .cpu_period_ns = 1 + random_below(seed, 1000000000)};
}

static void settings_survive_their_text(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 1000; i++) {
        const struct settings settings = random_settings(&seed);
        struct settings parsed;
        char text[SETTINGS_TEXT_BYTES];
        settings_format(&settings, text);
        assert_true(settings_parse(text, &parsed));
        assert_memory_equal(&settings, &parsed, sizeof settings);

        *strrchr(text, ':') = '\0';
        assert_false(settings_parse(text, &parsed));
    }
}

static void settings_of_another_version_are_refused(void **state)
{
    (void)state;
    uint64_t seed = 2;
    struct settings settings = random_settings(&seed);
    char text[SETTINGS_TEXT_BYTES];
    settings.version++;
    settings_format(&settings, text);
    assert_false(settings_parse(text, &settings));
    assert_false(settings_parse("", &settings));
    assert_false(settings_parse("99999999999999999999999:1", &settings));
}

static void a_message_needs_the_token(void **state)
{
    (void)state;
    struct settings settings = {.socket_id = (uint64_t)getpid(), .token = 5};
    const int listener = message_listen(settings.socket_id);
    const int file = open("/dev/null", O_RDONLY);
    assert_true(listener >= 0 && file >= 0);

    for (uint64_t expected = 4; expected <= 5; expected++) {
        struct message message;
        assert_true(message_send(&settings, MESSAGE_FILE, 9, "a/path", file));
        const int connection = accept(listener, NULL, NULL);
        const enum message_result result = message_receive(connection, expected, &message);
        assert_int_equal(result, expected == 5 ? MESSAGE_RECEIVED : MESSAGE_REFUSED);
        assert_int_equal(message.fds[0] >= 0, expected == 5);
        if (result == MESSAGE_RECEIVED) {
            assert_string_equal(message.text, "a/path");
            assert_int_equal(message.header.detail, 9);
            assert_int_equal(message.pid, getpid());
        }
        message_close_fds(&message);
        close(connection);
    }
    close(listener);
    assert_false(message_send(&settings, MESSAGE_FILE, 0, "", -1));
    close(file);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_survive_their_text),
        cmocka_unit_test(settings_of_another_version_are_refused),
        cmocka_unit_test(a_message_needs_the_token),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
