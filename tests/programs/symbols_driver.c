/* Usage: symbols_driver FILE [PATH] < hexadecimal addresses
 * Prints a line of facts about the file, then a line for each frame. Fields are split by tabs. */
#include "symbols/build_id.h"
#include "symbols/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    struct symbolizer *symbolizer;
    struct wick_error err;
    struct build_id id;
    char hex[BUILD_ID_HEX_BYTES];

    if (argc < 2)
        return 2;
    const int fd = open(argv[1], O_RDONLY);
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
