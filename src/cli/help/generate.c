/* generate.c: `wick generate`, which the build runs. */
#include "base/file.h"
#include "cli/commands.h"
#include "cli/help/completion.h"
#include "cli/help/man.h"

#include <limits.h>

static FILE *create(const char *folder, const char *name, struct wick_error *err)
{
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    FILE *const out = file_make_parents(path, 0777) ? fopen(path, "we") : NULL;
    if (!out)
        error_set_errno(err, "cannot create %s", path);
    return out;
}

static bool finish(FILE *out, const char *folder, const char *name, struct wick_error *err)
{
    const bool is_whole = !ferror(out);
    if (fclose(out) == 0 && is_whole)
        return true;
    error_set_errno(err, "cannot write %s/%s", folder, name);
    return false;
}

static bool write_files(const char *folder, struct wick_error *err)
{
    static const struct {
        const char *name;
        void (*print)(FILE *out);
    } files[] = {{"wick.bash", completion_print_bash},
                 {"wick.zsh", completion_print_zsh},
                 {"wick.fish", completion_print_fish},
                 {"man1/wick.1", man_print_overview}};
    for (const struct command *const *command = all_commands; *command; command++) {
        if (!(*command)->summary)
            continue;
        char name[NAME_MAX];
        snprintf(name, sizeof name, "man1/wick-%s.1", (*command)->name);
        FILE *const out = create(folder, name, err);
        if (out)
            man_print_command(*command, out);
        if (!out || !finish(out, folder, name, err))
            return false;
    }
    for (size_t i = 0; i < ARRAY_COUNT(files); i++) {
        FILE *const out = create(folder, files[i].name, err);
        if (out)
            files[i].print(out);
        if (!out || !finish(out, folder, files[i].name, err))
            return false;
    }
    return true;
}

static int run(const struct arguments *arguments)
{
    if (arguments->n_operands != 1 || !*arguments->operands[0])
        return cli_usage_error(arguments->command, "name one folder to write to");
    struct wick_error err;
    return write_files(arguments->operands[0], &err) ? EXIT_SUCCESS : cli_fail(&err);
}

const struct command command_generate = {
    .name = "generate",
    .operands = "DIR",
    .description = "Writes the man pages into DIR/man1, and the completions as DIR/wick.bash, "
                   "wick.zsh and wick.fish. The build runs this.",
    .run = run,
};
