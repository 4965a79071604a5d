/* control_steer.c: steers its own agent, which must have started disabled. With any argument, it
 * expects to have none. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <wick/wick.h>

#define CHECK(condition) check(condition, #condition)

static void check(bool holds, const char *text)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n", text);
        exit(1);
    }
}

static struct wick_agent_status status_now(void)
{
    struct wick_agent_status status = {.size = sizeof status};
    CHECK(wick_get_status(&status, NULL) == WICK_OK);
    return status;
}

static void check_sizes(void)
{
    struct wick_agent_status older = {offsetof(struct wick_agent_status, n_processes),
                                      .n_processes = 77};
    CHECK(wick_get_status(&older, NULL) == WICK_OK && older.agent_pid > 0);
    CHECK(older.n_processes == 77 && older.size == offsetof(struct wick_agent_status, n_processes));
    struct {
        struct wick_agent_status known;
        uint64_t unknown;
    } newer = {{.size = sizeof newer}, 77};
    CHECK(wick_get_status(&newer.known, NULL) == WICK_OK && newer.unknown == 0);
    CHECK(newer.known.n_processes == 1 && newer.known.size == sizeof newer);
    CHECK(wick_get_status(&(struct wick_agent_status){0}, NULL) == WICK_ERR_ARGUMENT);
    CHECK(wick_get_status(NULL, NULL) == WICK_ERR_ARGUMENT);
    const struct {
        struct wick_trigger_options known;
        uint64_t unknown;
    } options = {{.size = sizeof options}, 1};
    CHECK(wick_trigger(&options.known, NULL) == WICK_ERR_ARGUMENT);
}

int main(int argc, char **argv)
{
    (void)argv;
    struct wick_error err;
    struct wick_trigger_options options = {sizeof options, -1, "a slow request"};
    if (argc > 1) {
        CHECK(wick_enable(NULL) == WICK_ERR_NOT_RUNNING);
        CHECK(wick_disable(&err) == WICK_ERR_NOT_RUNNING && err.code == WICK_ERR_NOT_RUNNING);
        CHECK(wick_trigger(NULL, NULL) == WICK_ERR_NOT_RUNNING);
        CHECK(wick_get_status(NULL, NULL) == WICK_ERR_NOT_RUNNING);
        return 0;
    }
    errno = EDOM;
    check_sizes();
    CHECK(status_now().flags == 0);
    CHECK(wick_enable(&err) == WICK_OK);
    CHECK(status_now().flags == (WICK_AGENT_ENABLED | WICK_AGENT_SAMPLING));
    CHECK(wick_disable(&err) == WICK_OK);
    CHECK(status_now().flags == 0 && status_now().n_windows == 1);
    CHECK(wick_trigger(&options, &err) == WICK_ERR_ARGUMENT);
    options.duration_ns = 3600000000000;
    CHECK(wick_trigger(&options, &err) == WICK_OK);
    CHECK(wick_trigger(NULL, &err) == WICK_ERR_BUSY);
    CHECK(status_now().flags == (WICK_AGENT_TRIGGERED | WICK_AGENT_SAMPLING));
    CHECK(status_now().n_triggers == 1 && errno == EDOM);
    return 0;
}
