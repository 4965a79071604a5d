/* Starts programs with an environment of its own choosing, empty or not. They must get that one,
 * with nothing added. */
#include "hazard.h"
#include <spawn.h>

static char *env_args[] = {"/usr/bin/env", NULL};
static char *one_variable[] = {"ONLY=this", NULL};

static void clear_and_exec(void)
{
    compute(0.05);
    MUST(clearenv() == 0);
    join(start(compute_briefly, NULL));
    MUST(execv(env_args[0], env_args) == 0);
}

static void exec_with_one_variable(void)
{
    compute(0.05);
    MUST(execve(env_args[0], env_args, one_variable) == 0);
}

static void spawn_with_one_variable(void)
{
    pid_t child;
    compute(0.05);
    MUST(posix_spawn(&child, env_args[0], NULL, NULL, env_args, one_variable) == 0);
    reap(child, 0, "env");
}

int main(void)
{
    expect_output(clear_and_exec, "", "env after clearenv");
    expect_output(exec_with_one_variable, "ONLY=this\n", "env after execve");
    expect_output(spawn_with_one_variable, "ONLY=this\n", "env after posix_spawn");
    MUST(clearenv() == 0);
    expect_output(clear_and_exec, "", "env from a parent with no environment");
    return pass();
}
