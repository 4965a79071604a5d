/* message.c: what the command line says on stderr. */
#include "base/text.h"
#include "cli/command.h"

#include <stdarg.h>

static void say(const char *format, va_list args)
{
    char message[4096];
    vsnprintf(message, sizeof message, format, args);
    /* One write, so that the line stays whole beside the output of a profiled command. */
    char *const escaped = text_escape(message);
    fprintf(stderr, "wick: %s\n", escaped ? escaped : "out of memory");
    free(escaped);
}

void cli_note(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
}

int cli_fail(const struct wick_error *err)
{
    cli_note("%s", err->message);
    return EXIT_FAILURE;
}

int cli_usage_error(const struct command *command, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    say(format, args);
    va_end(args);
    fprintf(stderr, "See 'wick %s%s--help'.\n", command ? command->name : "", command ? " " : "");
    return EXIT_USAGE;
}
