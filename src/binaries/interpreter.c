#include "binaries/interpreter.h"

#include "base/text.h"
#include "symbols/elf_symbols.h"

#include <unistd.h>

static uint64_t find_symbol(const struct elf_file *file, const char *name)
{
    const struct elf_symbols tables[] = {elf_symbols_dynamic(file), elf_symbols_symtab(file)};
    GElf_Sym symbol;
    for (const struct elf_symbols *table = tables; table < tables + ARRAY_COUNT(tables); table++)
        for (int i = 0; table->symbols && gelf_getsym(table->symbols, i, &symbol); i++)
            if (symbol.st_shndx != SHN_UNDEF &&
                strcmp(elf_string(table->strings, symbol.st_name) ?: "", name) == 0)
                return symbol.st_value;
    return 0;
}

/* Opening reads one part at a time. */
static size_t gather_from_file(void *file, const struct iovec *parts, size_t count, void *out)
{
    (void)count;
    return elf_file_read(file, (uint64_t)parts->iov_base, out, parts->iov_len);
}

struct binary_interpreter binary_interpreter_find(const struct held_file *held)
{
    struct binary_interpreter found = {.presence = INTERPRETER_ABSENT};
    struct elf_file file = {0};
    const int fd = held_file_open(held);
    if (fd < 0)
        return found;
    if (elf_file_open(&file, fd, held->path, NULL) == WICK_OK) {
        const struct elf_section *section = elf_file_section(&file, INTERPRETER_STATE_SECTION);
        const uint64_t state = section ? section->header.sh_addr
                               : strstr(basename(held->path), INTERPRETER_FILE_WORD)
                                   ? find_symbol(&file, INTERPRETER_STATE_SYMBOL)
                                   : 0;
        found.version = state ? find_symbol(&file, INTERPRETER_VERSION_SYMBOL) : 0;
        if (state)
            found.presence =
                interpreter_open(&found.opened,
                                 &(struct interpreter_memory){gather_from_file, &file, 0}, state,
                                 found.version)
                    ? INTERPRETER_KNOWN
                    : INTERPRETER_UNKNOWN;
    }
    elf_file_close(&file);
    close(fd);
    return found;
}

enum frame_role frame_role_in_interpreter(const char *function, const char *binary_path)
{
    const char *const module = basename(binary_path);
    if (text_starts_with(function, module) && text_starts_with(function + strlen(module), "+0x"))
        return ROLE_NAMELESS;
    return interpreter_is_dispatch(function) ? ROLE_DISPATCH : ROLE_OTHER;
}
