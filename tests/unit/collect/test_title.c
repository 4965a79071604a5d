#include "collect/title.h"
#include "unit.h"

static void assert_title(const char *text, const struct argument_hashes *arguments,
                         const char *expected)
{
    char title[TITLE_BYTES];
    title_reduce(text, arguments, title);
    assert_string_equal(title, expected);
}

static void servers_keep_their_roles(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"postgres: checkpointer ", "postgres: checkpointer"},
        {"postgres: 15/main: background writer ", "postgres: background writer"},
        {"postgres: alice shop 10.1.2.3(5432) SELECT", "postgres: alice shop"},
        {"postgres: alice shop [local] idle in transaction", "postgres: alice shop"},
        {"postgres: parallel worker for PID 4242", "postgres: parallel worker for PID"},
        {"nginx: master process /usr/sbin/nginx -g daemon on;", "nginx: master process"},
        {"redis-rdb-bgsave 127.0.0.1:6379", "redis-rdb-bgsave"},
        {"app: worker-12", "app: worker-12"},
        {"sshd: [accepted]", "sshd"},
        {"/usr/bin/python3", ""},
        {"-bash", ""},
        {":", ""},
        {"", ""},
        {"a: bbbbbbbbbbbbbbbbbbbbbbbb cccccccccccccccccccccccc dddddddddddddddddddddddd",
         "a: bbbbbbbbbbbbbbbbbbbbbbbb cccccccccccccccccccccccc"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_title(cases[i][0], NULL, cases[i][1]);
}

static void what_may_be_secret_is_left_out(void **state)
{
    (void)state;
    struct argument_hashes arguments = {2, {0, argument_hash("sesame", 6)}};
    assert_title("app: worker --password sesame", NULL, "app: worker");
    assert_title("app: worker password=sesame", NULL, "app: worker");
    assert_title("app: worker db://user:sesame@host", NULL, "app: worker");
    assert_title("app: worker k3yAb9x", NULL, "app: worker");
    assert_title("app sesame", NULL, "app");
    assert_title("app sesame worker 3", &arguments, "app * worker 3");
    arguments.count = ARENA_ARGUMENT_WORDS + 1;
    assert_title("app unseen", &arguments, "app");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(servers_keep_their_roles),
        cmocka_unit_test(what_may_be_secret_is_left_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
