/* main.c: the way into a command. */
#include "base/environment.h"
#include "base/suggest.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/help.h"

#include <errno.h>

/* Exported, so that a preloaded libwick.so knows not to start an agent for wick itself. */
__attribute__((visibility("default"))) void wick_command_marker(void);
void wick_command_marker(void)
{
}

static bool is_either(const char *word, const char *a, const char *b)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0;
}

static const struct command *find_command(const char *name)
{
    const struct command *const *command = all_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static int refuse_command(const char *word)
{
    static const char *const habits[][2] = {
        {"record", "`wick run -- COMMAND`, or `wick attach PID` for one that is running"},
        {"report", "`wick top`, `wick tree` or `wick view`"},
        {"diff", "`wick top --base BEFORE AFTER`"},
        {"annotate", "`wick list FUNCTION`"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(habits); i++)
        if (strcmp(word, habits[i][0]) == 0)
            return cli_usage_error(NULL, "unknown command '%s'; use %s", word, habits[i][1]);
    const bool is_option = word[0] == '-';
    struct suggestion suggestion = {.typed = word};
    suggestion_consider(&suggestion, is_option ? "--help" : "help");
    suggestion_consider(&suggestion, "--version");
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary)
            suggestion_consider(&suggestion, (*command)->name);

    const char *const what = is_option ? "option" : "command";
    if (suggestion.best && strcmp(word, "--") != 0)
        return cli_usage_error(NULL, "unknown %s '%s'; did you mean '%s'?", what, word,
                               suggestion.best);
    if (is_option)
        return cli_usage_error(NULL, "a command must come before '%s'", word);
    return cli_usage_error(NULL, "unknown command '%s'; to profile a program: wick run -- %s", word,
                           word);
}

static int show_help(const char *name)
{
    const struct command *const command = name ? find_command(name) : NULL;
    if (command)
        help_print_command(command, stdout);
    else if (!name || is_either(name, "help", "--help"))
        help_print_overview(stdout);
    else
        return refuse_command(name);
    return EXIT_SUCCESS;
}

static int start_command(const struct command *command, char **words)
{
    struct arguments arguments;
    int status = arguments_parse(&arguments, command, words);
    if (status == 0 && arguments_flag(&arguments, &option_help))
        help_print_command(command, stdout);
    else if (status == 0)
        status = command->run(&arguments);
    arguments_free(&arguments);
    return status;
}

static int dispatch(char **words)
{
    if (is_either(words[0], "--help", "-h") || strcmp(words[0], "help") == 0)
        return show_help(words[1]);
    if (is_either(words[0], "--version", "-V")) {
        puts("wick " WICK_VERSION);
        return EXIT_SUCCESS;
    }
    const struct command *const command = find_command(words[0]);
    return command ? start_command(command, words + 1) : refuse_command(words[0]);
}

int main(int argc, char **argv)
{
    environment_trim();
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    const int status = dispatch(argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    cli_note("cannot write to standard output: %s", strerror(errno));
    return EXIT_FAILURE;
}
