#include "cli/help/man.h"

#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/help.h"

#include <ctype.h>

/* Keeps the ASCII form of what a typesetter would bend, so that examples can be copied. */
static void print_text(const char *text, FILE *out)
{
    static const char *const escapes[128] = {
        ['-'] = "\\-",   ['\\'] = "\\e",  ['\''] = "\\(aq", ['`'] = "\\(ga",
        ['~'] = "\\(ti", ['^'] = "\\(ha", ['"'] = "\\(dq",  ['\n'] = "\n\\&"};
    if (*text == '.')
        fputs("\\&", out);
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        if (*at < ARRAY_COUNT(escapes) && escapes[*at])
            fputs(escapes[*at], out);
        else
            fputc(*at, out);
}

static void print_between(const char *before, const char *text, const char *after, FILE *out)
{
    fputs(before, out);
    print_text(text, out);
    fputs(after, out);
}

static void print_head(const char *command, const char *summary, FILE *out)
{
    fputs(command ? ".TH WICK\\-" : ".TH WICK", out);
    for (const char *at = command ?: ""; *at; at++)
        fputc(toupper((unsigned char)*at), out);
    fputs(" 1 \"\" \"wick " WICK_VERSION "\" \"wick manual\"\n.nh\n.ad l\n.SH NAME\nwick", out);
    if (command)
        print_between("\\-", command, "", out);
    print_between(" \\- ", summary, "\n.SH SYNOPSIS\n", out);
}

static void print_option(const struct command_option *option, FILE *out)
{
    fputs(".TP\n", out);
    if (option->letter)
        fprintf(out, "\\fB\\-%c\\fR, ", option->letter);
    print_between("\\fB\\-\\-", option->name, "\\fR", out);
    if (option->value)
        print_between(" \\fI", option->value, "\\fR", out);
    print_between("\n", option->help, "\n", out);
    if (option->variable)
        fprintf(out, ".br\nVariable: \\fB%s\\fR\n", option->variable);
}

static void print_examples(const struct command_example *examples, FILE *out)
{
    if (examples)
        fputs(".SH EXAMPLES\n", out);
    for (; examples && examples->line; examples++) {
        print_between(".TP\n\\fB", examples->line, "\\fR\n", out);
        print_between("", examples->purpose, "\n", out);
    }
}

static void print_references(const char *page, int section, FILE *out)
{
    fprintf(out,
            ".SH SEE ALSO\n.BR %s (%d)\n.PP\nThe manual begins at\n"
            ".IR share/doc/wick/README.md .\n",
            page, section);
}

void man_print_overview(FILE *out)
{
    print_head(NULL, HELP_PURPOSE, out);
    fputs("\\fBwick\\fR COMMAND [OPTION...] [ARGUMENT...]\n"
          ".SH DESCRIPTION\n"
          "wick profiles C, C++ and Rust programs as they are, with no root, no rebuild and no "
          "frame pointers, and writes the open pprof format.\n"
          "Where an option has a variable, that is read when the option is not given.\n"
          ".SH COMMANDS\n",
          out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary) {
            print_between(".TP\n\\fBwick\\-", (*command)->name, "\\fR(1)\n", out);
            print_between("", (*command)->summary, "\n", out);
        }
    fputs(".SH EXIT STATUS\n0 for success, 1 for a failure and 2 for bad usage.\n"
          "Once its command has started, \\fBwick run\\fR exits as that does.\n",
          out);
    print_examples(help_first_steps, out);
    print_references("libwick", 3, out);
}

void man_print_command(const struct command *command, FILE *out)
{
    print_head(command->name, command->summary, out);
    print_between("\\fBwick ", command->name, "\\fR [OPTION...]", out);
    if (command->operands && *command->operands)
        print_between(" ", command->operands, "", out);
    print_between("\n.SH DESCRIPTION\n", command->description ?: command->summary, "\n", out);

    fputs(".SH OPTIONS\n", out);
    const struct command_option *const *option = command->options;
    for (; option && *option && !option_heading(*option); option++)
        print_option(*option, out);
    print_option(&option_help, out);
    for (; option && *option; option++) {
        if (option_heading(*option))
            print_between(".SS ", option_heading(*option), "\n", out);
        print_option(*option, out);
    }
    print_examples(command->examples, out);
    print_references("wick", 1, out);
}
