/* completion_bash.c: a table of each command's words, and a function that completes from it. It
 * works without the bash-completion package, and with it completes the command of `wick run`. */
#include "cli/commands.h"
#include "cli/help/completion.h"

static const char engine[] =
    "_wick() {\n"
    "    local current=${COMP_WORDS[COMP_CWORD]} commands options offer='' ended='' count=0 i\n"
    "    local -A values=()\n"
    "    local -a operands=()\n"
    "    _wick_describe \"${COMP_WORDS[1]}\"\n"
    "    for ((i = 2; i < COMP_CWORD; i++)); do\n"
    "        local word=${COMP_WORDS[i]}\n"
    "        if [[ $word == [=:] ]]; then # Bash splits words at these.\n"
    "            ((++i < COMP_CWORD)) && offer='' || offer=${offer:-nothing}\n"
    "        elif [[ $offer ]]; then offer=''\n"
    "        elif [[ ! $ended && $word == -- ]]; then ended=yes\n"
    "        elif [[ ! $ended && $word == -?* ]]; then offer=${values[$word]-}\n"
    "        elif [[ ${operands[count]-} == command ]]; then\n"
    "            declare -F _command_offset >/dev/null && _command_offset $i && return\n"
    "            offer=files\n"
    "            break\n"
    "        elif [[ ${operands[count]-} != more* ]]; then ((++count))\n"
    "        fi\n"
    "    done\n"
    "    [[ $current == = ]] && current=''\n"
    "    if ((COMP_CWORD == 1)); then offer=\"words $commands help --help --version\"\n"
    "    elif [[ $offer ]]; then :\n"
    "    elif [[ ! $ended && $current == -* ]]; then offer=\"words $options --help\"\n"
    "    else offer=${operands[count]-}\n"
    "    fi\n"
    "    COMPREPLY=()\n"
    "    case ${offer#more } in\n"
    "    words*) mapfile -t COMPREPLY < <(compgen -W \"${offer#*words}\" -- \"$current\") ;;\n"
    "    files) compopt -o default 2>/dev/null ;;\n"
    "    folders) compopt -o dirnames 2>/dev/null ;;\n"
    "    pids) mapfile -t COMPREPLY < <(cd /proc && compgen -X '*[!0-9]*' -d -- \"$current\") ;;\n"
    "    command)\n"
    "        compopt -o filenames 2>/dev/null\n"
    "        mapfile -t COMPREPLY < <(compgen -c -- \"$current\") ;;\n"
    "    esac\n"
    "    return 0\n"
    "}\n\n"
    "complete -F _wick wick\n";

static void print_offer(const struct offer *offer, bool repeats, FILE *out)
{
    static const char *const names[N_OFFER_TYPES] = {
        [OFFER_NOTHING] = "nothing", [OFFER_WORDS] = "words ", [OFFER_FILES] = "files",
        [OFFER_FOLDERS] = "folders", [OFFER_PIDS] = "pids",    [OFFER_COMMAND] = "command"};
    fprintf(out, "'%s%s%s' ", repeats ? "more " : "", names[offer->type], offer->words);
}

static void print_command(const struct command *command, FILE *out)
{
    fprintf(out, "    %s)\n        options='", command->name);
    for (size_t i = 0; command->options && command->options[i]; i++)
        fprintf(out, " --%s", command->options[i]->name);

    fputs("'\n        values=(", out);
    for (size_t i = 0; command->options && command->options[i]; i++) {
        const struct command_option *const option = command->options[i];
        if (!option->value)
            continue;
        const struct offer offer = completion_of_value(option);
        fprintf(out, "[--%s]=", option->name);
        print_offer(&offer, false, out);
        if (option->letter) {
            fprintf(out, "[-%c]=", option->letter);
            print_offer(&offer, false, out);
        }
    }

    fputs(")\n        operands=(", out);
    struct offer offer;
    for (size_t i = 0; completion_of_operand(command, i, &offer); i++)
        print_offer(&offer, offer.repeats, out);
    fputs(") ;;\n", out);
}

void completion_print_bash(FILE *out)
{
    fputs("# bash completion for wick " WICK_VERSION "\n\n_wick_describe() {\n    commands='", out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary)
            fprintf(out, " %s", (*command)->name);
    fputs("' options=''\n    case $1 in\n    help) operands=(\"words $commands\") ;;\n", out);
    for (const struct command *const *command = all_commands; *command; command++)
        if ((*command)->summary)
            print_command(*command, out);
    fprintf(out, "    esac\n}\n\n%s", engine);
}
