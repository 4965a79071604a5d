/* Usage: symbols_driver FILE [PATH] < hexadecimal addresses
 * Prints a line of facts about the file, then a line for each frame. Fields are split by tabs.
 * With AGENT_WAITS_MS, it names as the agent does, and then waits that long for downloads. */
#include "base/clock.h"
#include "symbols/debug_files/debuginfod.h"
#include "symbols/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

/* Says on stderr what it did. */
static void open_as_agent(int fd, const char *path, int64_t wait_ms)
{
    debuginfod_never_wait();
    const int64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + wait_ms * NS_PER_MS;
    struct build_id missing = {0};
    do {
        struct symbolizer *symbolizer;
        const struct symbol_frame *frames;
        if (debuginfod_has_arrived(&missing))
            fputs("arrived ", stderr);
        if (symbolizer_open(fd, path, &symbolizer, NULL) != WICK_OK)
            return;
        symbolizer_lookup(symbolizer, 0, &frames);
        missing = symbolizer_missing(symbolizer);
        symbolizer_close(symbolizer);
        fputs(missing.size ? "missing " : "whole ", stderr);
    } while (debuginfod_wait(deadline_ns));
    fputs(waitpid(-1, NULL, WNOHANG) < 0 ? "alone" : "busy", stderr);
}

int main(int argc, char **argv)
{
    struct symbolizer *symbolizer;
    struct wick_error err;
    struct build_id id;
    char hex[BUILD_ID_HEX_BYTES];

    if (argc < 2)
        return 2;
    if (strcmp(argv[1], "debuginfod") == 0) {
        debuginfod_serve(argv[argc - 1]);
        return 1;
    }
    const int fd = open(argv[1], O_RDONLY);
    const char *const wait_ms = getenv("AGENT_WAITS_MS");
    if (wait_ms)
        open_as_agent(fd, argv[argc - 1], strtol(wait_ms, NULL, 10));
    if (symbolizer_open(fd, argv[argc - 1], &symbolizer, &err) != WICK_OK) {
        fprintf(stderr, "%s\n", err.message);
        return 1;
    }
    build_id_read(fd, &id);
    build_id_hex(&id, hex);
    printf("%s\t%d\t%d\n", hex, symbolizer_has_symtab(symbolizer),
           symbolizer_has_dwarf(symbolizer));

    for (char line[32]; fgets(line, sizeof line, stdin);) {
        const uint64_t address = strtoull(line, NULL, 16);
        const struct symbol_frame *frames;
        const size_t count = symbolizer_lookup(symbolizer, address, &frames);
        for (size_t i = 0; i < count; i++)
            printf("%" PRIx64 "\t%s\t%s\t%s\t%" PRIu32 "\t%" PRIu32 "\n", address, frames[i].name,
                   frames[i].system_name, frames[i].file, frames[i].line, frames[i].start_line);
    }
    symbolizer_close(symbolizer);
    return 0;
}
