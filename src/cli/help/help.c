#include "cli/help/help.h"

#include "base/terminal.h"
#include "base/text.h"
#include "cli/arguments.h"
#include "cli/commands.h"

#include <sys/param.h>

enum { PAGE_WIDTH = 80, COMMAND_COLUMN = 14, OPTION_COLUMN = 26, PURPOSE_COLUMN = 6 };

const struct command_example help_first_steps[] = {
    {"wick run -- ./server", "profile a program"},
    {"wick top", "see where that run's time went"},
    {"wick help COMMAND", "see a command's options and examples"},
    {"wick --version", "see which release this is"},
    {0},
};

static size_t page_width(FILE *out)
{
    const size_t width = terminal_of(out).width;
    return width ? MIN(width, PAGE_WIDTH) : PAGE_WIDTH;
}

static void print_title(const char *title, FILE *out)
{
    const struct terminal terminal = terminal_of(out);
    fprintf(out, "\n%s%s:%s\n", terminal_style(terminal, STYLE_BOLD), title,
            terminal_style(terminal, STYLE_PLAIN));
}

/* The meaning starts at `column`, on a line of its own if the term is in the way. */
static void print_entry(const char *term, const char *meaning, int column, FILE *out)
{
    int used = fprintf(out, "  %s", term);
    if (used + 2 > column) {
        fputc('\n', out);
        used = 0;
    }
    fprintf(out, "%*s", column - used, "");
    text_print_wrapped(out, meaning, (size_t)column, page_width(out));
}

static void print_option(const struct command_option *option, FILE *out)
{
    const char letter[] = {'-', option->letter, ',', '\0'};
    char term[128], meaning[1024];
    snprintf(term, sizeof term, "%3s --%s%s%s", option->letter ? letter : "", option->name,
             option->value ? " " : "", option->value ? option->value : "");
    if (option->variable)
        snprintf(meaning, sizeof meaning, "%s [%s]", option->help, option->variable);
    print_entry(term, option->variable ? meaning : option->help, OPTION_COLUMN, out);
}

void help_print_overview(FILE *out)
{
    fputs("wick, " HELP_PURPOSE "\n\n"
          "Usage: wick COMMAND [OPTION...] [ARGUMENT...]\n",
          out);
    print_title("Commands", out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary)
            print_entry((*command)->name, (*command)->summary, COMMAND_COLUMN, out);
    print_title("Examples", out);
    for (const struct command_example *step = help_first_steps; step->line; step++)
        print_entry(step->line, step->purpose, OPTION_COLUMN, out);
}

void help_print_command(const struct command *command, FILE *out)
{
    fprintf(out, "Usage: wick %s [OPTION...]%s%s\n", command->name, command->operands ? " " : "",
            command->operands ? command->operands : "");
    const char *const about = command->description ? command->description : command->summary;
    if (about) {
        fputc('\n', out);
        text_print_wrapped(out, about, 0, page_width(out));
    }

    print_title("Options", out);
    const struct command_option *const *option = command->options;
    for (; option && *option && !option_heading(*option); option++)
        print_option(*option, out);
    print_option(&option_help, out);
    for (; option && *option; option++) {
        if (option_heading(*option))
            print_title(option_heading(*option), out);
        print_option(*option, out);
    }

    if (command->examples)
        print_title("Examples", out);
    for (size_t i = 0; command->examples && command->examples[i].line; i++)
        print_entry(command->examples[i].line, command->examples[i].purpose, PURPOSE_COLUMN, out);
}
