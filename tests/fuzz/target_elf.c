/* target_elf.c: identifies an ELF file, and names addresses in it by its symbol tables, its
 * .eh_frame, its PLT and its DWARF. */
#include "target.h"

#include "binaries/file.h"
#include "symbols/symbols.h"

#include <unistd.h>

enum { LOOKUPS = 48 };

static void look_up(struct symbolizer *symbolizer, uint64_t address)
{
    const struct symbol_frame *frames;
    const size_t count = symbolizer_lookup(symbolizer, address, &frames);
    require(count > 0, "an address has no frame");
    for (size_t i = 0; i < count; i++)
        require(strlen(frames[i].name) + strlen(frames[i].system_name) + strlen(frames[i].file) > 0,
                "a frame is empty");
}

static void run(const uint8_t *bytes, size_t size)
{
    const int fd = memory_file(bytes, size, size);
    struct binary_headers headers = {0};
    struct symbolizer *symbolizer;
    struct wick_error err = {0};
    binary_file_inspect(fd, &headers);
    if (symbolizer_open(fd, "/nonexistent/sample.so", &symbolizer, &err) == WICK_OK) {
        const Elf64_Phdr code = headers.code[0];
        for (uint64_t i = 0; i < LOOKUPS; i++)
            look_up(symbolizer, code.p_vaddr + code.p_memsz - i * 17);
        look_up(symbolizer, UINT64_MAX);
        const char *variable = symbolizer_variable(symbolizer, code.p_vaddr + code.p_memsz);
        require(!variable || strlen(variable) > 0, "a variable has an empty name");
        symbolizer_close(symbolizer);
    } else {
        require(*err.message, "an unclear failure");
    }
    close(fd);
}

static void make_seeds(void)
{
    static const char *const paths[] = {SAMPLES "sample.so", SAMPLES "stripped.so",
                                        SAMPLES "packed.so"};
    byte_vec seed = {0};
    for (size_t i = 0; i < 2 * ARRAY_COUNT(paths); i++) {
        seed_append_file(&seed, paths[i / 2]);
        Elf64_Ehdr *const header = (Elf64_Ehdr *)seed.items;
        if (i % 2) /* As an image from memory is. */
            header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
        seed_save(&seed);
    }
    vec_free(&seed);
}

const struct target target_elf = {"elf", run, make_seeds};
