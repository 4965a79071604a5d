/* Lowers one resource limit at a time to what it needs itself, and then starts threads, forks and
 * execs. Growing a file past RLIMIT_FSIZE is fatal, even for a file in memory. */
#include "hazard.h"
#include <sys/resource.h>

enum { MIB = 1 << 20, THREAD_STACK = 128 * 1024 };

static const struct limit {
    const char *name;
    int resource;
    rlim_t value;
} limits[] = {
    {"RLIMIT_FSIZE", RLIMIT_FSIZE, 0},
    {"RLIMIT_NOFILE", RLIMIT_NOFILE, 4}, /* the loader needs one */
    {"RLIMIT_SIGPENDING", RLIMIT_SIGPENDING, 0},
    {"RLIMIT_STACK", RLIMIT_STACK, 128 * 1024},
    {"RLIMIT_AS", RLIMIT_AS, 64 * MIB},
};
static const struct limit *limit;

static void use_a_thread(void)
{
    join(start_with_stack(compute_briefly, THREAD_STACK));
}

static void live_within_limit(void)
{
    use_a_thread();
    in_child(use_a_thread, "a forked child");
    MUST(open("/dev/null", O_RDONLY | O_CLOEXEC) == 3);
    in_child(use_a_thread, "a forked child with one more descriptor");
}

static void lower_limit_and_exec(void)
{
    closefrom(3);
    MUST(setrlimit(limit->resource, &(struct rlimit){limit->value, limit->value}) == 0);
    if (limit->resource != RLIMIT_AS) /* which may already be exceeded */
        live_within_limit();
    MUST(execl("./tight_limits", "tight_limits", "limited", NULL) == 0);
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        live_within_limit();
        CHECK(keep(malloc(40 * MIB)), "40 MiB of a 64 MiB address space are not free");
        return 0;
    }
    for (limit = limits; limit < limits + COUNT(limits); limit++)
        expect_output(lower_limit_and_exec, "", limit->name);
    return pass();
}
