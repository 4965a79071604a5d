#include "cli/help.h"

#include "base/terminal.h"
#include "base/text.h"
#include "cli/arguments.h"

#include <sys/param.h>

enum { PAGE_WIDTH = 80, COMMAND_COLUMN = 14, OPTION_COLUMN = 26, PURPOSE_COLUMN = 6 };

static size_t page_width(FILE *out)
{
    const size_t width = terminal_of(out).width;
    return width ? MIN(width, PAGE_WIDTH) : PAGE_WIDTH;
}

static void print_title(const char *title, FILE *out)
{
    const struct terminal terminal = terminal_of(out);
    fprintf(out, "\n%s%s%s\n", terminal_style(terminal, STYLE_BOLD), title,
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

void help_print_overview(const struct command *const *commands, FILE *out)
{
    fputs("wick, the always-on profiler for native Linux programs\n\n"
          "Usage: wick COMMAND [OPTION...] [ARGUMENT...]\n",
          out);
    print_title("Commands:", out);
    for (; *commands; commands++)
        if ((*commands)->summary)
            print_entry((*commands)->name, (*commands)->summary, COMMAND_COLUMN, out);
    print_title("Examples:", out);
    print_entry("wick run -- ./server", "profile a program", OPTION_COLUMN, out);
    print_entry("wick top", "see where that run's time went", OPTION_COLUMN, out);
    print_entry("wick help COMMAND", "see a command's options and examples", OPTION_COLUMN, out);
    print_entry("wick --version", "see which release this is", OPTION_COLUMN, out);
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

    print_title("Options:", out);
    for (size_t i = 0; command->options && command->options[i]; i++)
        print_option(command->options[i], out);
    print_option(&option_help, out);

    if (command->examples)
        print_title("Examples:", out);
    for (size_t i = 0; command->examples && command->examples[i].line; i++)
        print_entry(command->examples[i].line, command->examples[i].purpose, PURPOSE_COLUMN, out);
}
