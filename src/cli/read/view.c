/* view.c: wick view, which serves the viewer on loopback. */
#include "cli/read/inputs.h"
#include "input/live.h"
#include "viewer/viewer.h"

#include <fcntl.h>
#include <spawn.h>
#include <unistd.h>

static const struct command_option option_port = {
    .name = "port",
    .letter = 'p',
    .value = "PORT",
    .help = "listen on this port of 127.0.0.1 (default: a free one)",
};

static const struct command_option option_open = {
    .name = "open",
    .help = "open the page with $BROWSER, or else xdg-open",
};

static const struct command_option option_secret = {
    .name = "secret",
    .help = "put a secret in the URL, and let in any user of this machine who knows it",
};

typedef VEC(char *) name_vec;

/* Copies the operands, with pid:1234 for 1234 unless that is a file. */
static bool spell_out_pids(const struct arguments *arguments, name_vec *names)
{
    if (!vec_reserve(names, arguments->n_operands + 1))
        return false;
    for (size_t i = 0; i < arguments->n_operands; i++) {
        const char *const operand = arguments->operands[i];
        pid_t pid;
        const bool is_pid = live_parse_pid(operand, &pid) && access(operand, F_OK) != 0;
        if (asprintf(&names->items[i], "%s%s", is_pid ? "pid:" : "", operand) < 0)
            return false;
        names->count++;
    }
    names->items[names->count] = NULL;
    return true;
}

/* The browser gets a session of its own, so that Ctrl-C leaves it open. */
static void open_browser(char *url)
{
    char *const chosen = getenv("BROWSER");
    char *const program = chosen && *chosen ? chosen : (char[]){"xdg-open"};
    posix_spawn_file_actions_t streams;
    posix_spawn_file_actions_init(&streams);
    posix_spawn_file_actions_addopen(&streams, STDIN_FILENO, "/dev/null", O_RDWR, 0);
    posix_spawn_file_actions_adddup2(&streams, STDIN_FILENO, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
    const int failure =
        posix_spawnp(NULL, program, &streams, &attributes, (char *[]){program, url, NULL}, environ);
    if (failure)
        cli_note("cannot run %s: %s; open the URL yourself", program, strerror(failure));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&streams);
}

static void announce(const void *arguments, char *url, uint16_t port)
{
    puts(url);
    fflush(stdout);
    if (isatty(STDERR_FILENO) && getenv("SSH_CONNECTION"))
        cli_note("to reach it from your own machine: ssh -L %d:127.0.0.1:%d HOST", port, port);
    if (isatty(STDERR_FILENO))
        cli_note("serving until Ctrl-C");
    if (arguments_flag(arguments, &option_open))
        open_browser(url);
}

static int view(const struct arguments *given)
{
    int64_t port = 0;
    if (!arguments_integer(given, &option_port, 0, UINT16_MAX, &port))
        return EXIT_USAGE;
    name_vec names = {0};
    struct arguments arguments = *given;
    struct cli_selection chosen = {0};
    int status = EXIT_FAILURE;
    if (spell_out_pids(given, &names)) {
        arguments.operands = names.items;
        status = cli_select(&chosen, &arguments, 0);
    } else {
        cli_note("out of memory");
    }
    const struct viewer_service service = {(uint16_t)port, arguments_flag(given, &option_secret),
                                           announce, given};
    struct wick_error err;
    if (status == EXIT_SUCCESS && viewer_serve(&chosen.selection, &service, &err) != WICK_OK)
        status = cli_fail(&err);
    cli_selection_free(&chosen);
    vec_for_each (name, &names)
        free(*name);
    vec_free(&names);
    return status;
}

const struct command command_view = {
    .name = "view",
    .summary = "explore profiles in a browser",
    .operands = "[INPUT...]",
    .description =
        "Serves the flame graph viewer on 127.0.0.1, to you alone, and prints its URL. "
        "A directory gets a timeline, and shows new windows as they arrive. A process, which "
        "may be given by its bare pid, is captured anew on each Refresh. " INPUT_DESCRIPTION,
    .options = (const struct command_option *const[]){&option_port, &option_open, &option_secret,
                                                      &option_kind, &option_type, FILTER_OPTIONS,
                                                      BASE_OPTIONS, &option_no_symbols, NULL},
    .examples =
        (const struct command_example[]){
            {"wick view --open", "the newest run, in your browser"},
            {"wick view /var/lib/wick --since 1d", "a day of windows on a timeline"},
            {"wick view 1234", "a running process"},
            {"wick view new.pb.gz --base old.pb.gz", "what changed"},
            {0},
        },
    .run = view,
};
