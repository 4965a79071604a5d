/* completion_fish.c: a `complete` line for each command, option and operand. */
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/help/completion.h"

static void print_description(const char *text, FILE *out)
{
    fputs(" -d '", out);
    for (; *text; text++)
        fprintf(out, "%s%c", strchr("'\\", *text) ? "\\" : "", *text);
    fputs("'\n", out);
}

static void print_offer(const struct offer *offer, FILE *out)
{
    static const char *const sources[N_OFFER_TYPES] = {
        [OFFER_FOLDERS] = "(__fish_complete_directories)",
        [OFFER_PIDS] = "(__fish_complete_pids)",
        [OFFER_COMMAND] = "(__wick_complete_command)"};
    if (offer->type == OFFER_FILES)
        fputs(" -F", out);
    else
        fprintf(out, " -f -a '%s'", sources[offer->type] ?: offer->words);
}

static void print_option(const struct command *command, const struct command_option *option,
                         FILE *out)
{
    fprintf(out, "complete -c wick -n '__wick_takes_options %s' -l %s", command->name,
            option->name);
    if (option->letter)
        fprintf(out, " -s %c", option->letter);
    if (option->value) {
        const struct offer offer = completion_of_value(option);
        fputs(" -r", out);
        print_offer(&offer, out);
    }
    print_description(option->help, out);
}

static void print_command(const struct command *command, FILE *out)
{
    fprintf(out, "\ncomplete -c wick -n '__fish_is_first_token; or __wick_is help' -a %s",
            command->name);
    print_description(command->summary, out);
    for (size_t i = 0; command->options && command->options[i]; i++)
        print_option(command, command->options[i], out);
    print_option(command, &option_help, out);
    struct offer offer;
    for (size_t i = 0; completion_of_operand(command, i, &offer); i++)
        if (offer.type != OFFER_NOTHING) {
            fprintf(out, "complete -c wick -n '__wick_is %s'", command->name);
            print_offer(&offer, out);
            fputc('\n', out);
        }
}

void completion_print_fish(FILE *out)
{
    fputs("# fish completion for wick " WICK_VERSION "\n\n"
          "function __wick_is\n"
          "    set -l words (commandline -opc)\n"
          "    test \"$words[2]\" = $argv[1]\n"
          "end\n\n"
          "function __wick_takes_options\n"
          "    __wick_is $argv[1]; and not contains -- -- (commandline -opc)\n"
          "end\n\n"
          "function __wick_complete_command\n"
          "    set -l words (commandline -opc)\n"
          "    if set -l dashes (contains -i -- -- $words)\n"
          "        set -e words[1..$dashes]\n"
          "        complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))\n"
          "    else\n"
          "        __fish_complete_command\n"
          "    end\n"
          "end\n\n"
          "complete -c wick -f\n",
          out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary)
            print_command(*command, out);
}
