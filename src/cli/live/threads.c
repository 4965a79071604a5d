/* threads.c: `wick threads`. */
#include "cli/live/threads_print.h"
#include "cli/read/inputs.h"
#include "cli/run/run_options.h"
#include "input/live.h"
#include "report/json.h"

#include <limits.h>

static int run(const struct arguments *arguments)
{
    if (arguments->n_operands != 1)
        return cli_usage_error(&command_threads, "name one process: wick threads PID");
    const char *const word = arguments->operands[0];
    pid_t pid;
    if (!live_parse_pid(word, &pid))
        return cli_usage_error(&command_threads, "'%s' is not a process id", word);

    struct dump dump;
    struct wick_error err;
    int status =
        dump_take(pid, arguments_flag(arguments, &run_option_dispatch_frames), &dump, &err);
    if (status == WICK_OK && arguments_flag(arguments, &option_json))
        status = report_json_print(threads_json(&dump), stdout, &err);
    else if (status == WICK_OK)
        threads_print(&dump, stdout);
    dump_free(&dump);
    return status == WICK_OK ? EXIT_SUCCESS : cli_fail(&err);
}

const struct command command_threads = {
    .name = "threads",
    .summary = "show what every thread of a process is doing now",
    .operands = "PID",
    .description = "Shows each thread's state and stack, who holds the lock that it waits for, "
                   "and any deadlock. Works on any process that you may trace. Sleeping threads "
                   "are not disturbed; running ones are stopped for a moment.",
    .options =
        (const struct command_option *const[]){&option_json, &run_option_dispatch_frames, NULL},
    .examples =
        (const struct command_example[]){
            {"wick threads 4242", "why a server hangs"},
            {"wick threads --json 4242", "the same, for a script"},
            {0},
        },
    .run = run,
};
