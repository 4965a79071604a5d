/* completion_zsh.c: a call of `_arguments` for each command. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/completion.h"

/* For a place between single quotes. */
static void print_text(const char *text, const char *special, FILE *out)
{
    for (; *text; text++)
        if (*text == '\'')
            fputs("'\\''", out);
        else
            fprintf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static void print_action(const struct offer *offer, FILE *out)
{
    static const char *const actions[N_OFFER_TYPES] = {[OFFER_NOTHING] = " ",
                                                       [OFFER_FILES] = "_files",
                                                       [OFFER_FOLDERS] = "_files -/",
                                                       [OFFER_PIDS] = "_pids",
                                                       [OFFER_COMMAND] = "_normal"};
    fprintf(out, offer->type == OFFER_WORDS ? ":(%s)" : ":%s",
            actions[offer->type] ?: offer->words);
}

static void print_option(const struct command_option *option, FILE *out)
{
    fputs(" \\\n            '*'", out);
    if (option->letter)
        fprintf(out, "{-%c%s,", option->letter, option->value ? "+" : "");
    fprintf(out, "--%s%s%s'[", option->name, option->value ? "=" : "", option->letter ? "}" : "");
    print_text(option->help, "[]\\", out);
    fputc(']', out);
    if (option->value) {
        const struct offer offer = completion_of_value(option);
        fputc(':', out);
        print_text(option->value, ":", out);
        print_action(&offer, out);
    }
    fputc('\'', out);
}

static void print_command(const struct command *command, FILE *out)
{
    fprintf(out, "    %s)\n        _arguments -s -S", command->name);
    for (size_t i = 0; command->options && command->options[i]; i++)
        print_option(command->options[i], out);
    print_option(&option_help, out);
    struct offer offer;
    for (size_t i = 0; completion_of_operand(command, i, &offer); i++) {
        fputs(" \\\n            '", out);
        if (offer.type == OFFER_COMMAND)
            fputs("(-)1:command:_command_names -e' '*:", out);
        else if (offer.repeats)
            fputc('*', out);
        fputs(":operand", out);
        print_action(&offer, out);
        fputc('\'', out);
    }
    fputs(" ;;\n", out);
}

void completion_print_zsh(FILE *out)
{
    fputs("#compdef wick\n\nlocal -a subcommands=(\n", out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary) {
            fprintf(out, "    '%s:", (*command)->name);
            print_text((*command)->summary, "\\", out);
            fputs("'\n", out);
        }
    fputs("    'help:show how to use a command'\n)\n"
          "if [[ $CURRENT == 2 || $CURRENT$words[2] == 3help ]]; then\n"
          "    _describe command subcommands\n"
          "    return\n"
          "fi\n"
          "shift words\n((CURRENT--))\ncase $words[1] in\n",
          out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary)
            print_command(*command, out);
    fputs("esac\n", out);
}
