#include "symbols/plt.h"

enum { STUB_BYTES = 16, SHORT_STUB_BYTES = 8 };

static void read_relocations(struct plt *plt)
{
    const struct elf_file *const file = plt->dynamic.file;
    /* A static program has no dynamic entries, but has stubs for its indirect functions. */
    const struct elf_section *const section = elf_file_section(file, ".rela.plt");
    const uint64_t address = section ? section->header.sh_addr : elf_file_dynamic(file, DT_JMPREL);
    const uint64_t size = section ? section->header.sh_size : elf_file_dynamic(file, DT_PLTRELSZ);
    /* Relative relocations come first, name nothing, and can take megabytes. */
    const uint64_t skipped = elf_file_dynamic(file, DT_RELACOUNT) * sizeof(Elf64_Rela);

    plt->loaded = true;
    plt->jump_relocations = elf_file_data(file, address, size, ELF_T_RELA);
    plt->data_relocations = elf_file_data(file, elf_file_dynamic(file, DT_RELA) + skipped,
                                          elf_file_dynamic(file, DT_RELASZ) - skipped, ELF_T_RELA);
}

static bool find_slot(Elf_Data *relocations, uint64_t slot, GElf_Rela *relocation)
{
    for (int i = 0; gelf_getrela(relocations, i, relocation); i++)
        if (relocation->r_offset == slot)
            return true;
    return false;
}

/* `certain`: the address is in a PLT section. Otherwise only a jump slot shows that this is a stub,
 * since ordinary code jumps through the other slots too. */
static bool decode_stub(struct plt *plt, uint64_t start, bool certain, GElf_Rela *relocation)
{
    uint8_t code[2 * STUB_BYTES] = {0};
    size_t at = 0;
    int32_t operand;

    elf_file_read(plt->dynamic.file, start, code, STUB_BYTES);
    if (memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0) /* endbr64 */
        at += 4;
    if (memcmp(code + at, "\x41\xbb", 2) == 0) /* mov $INDEX, %r11d */
        at += 6;
    if (code[at] == 0xf2) /* bnd */
        at += 1;

    const bool jumps = memcmp(code + at, "\xff\x25", 2) == 0;  /* jmp *SLOT(%rip) */
    const bool binds = certain && at == 4 && code[at] == 0x68; /* push $INDEX */
    if (!jumps && !binds)
        return false;
    if (!plt->loaded)
        read_relocations(plt);
    memcpy(&operand, code + at + (jumps ? 2 : 1), sizeof operand);
    if (binds)
        return operand >= 0 && gelf_getrela(plt->jump_relocations, operand, relocation);

    const uint64_t slot = start + at + 6 + operand;
    return find_slot(plt->jump_relocations, slot, relocation) ||
           (certain && find_slot(plt->data_relocations, slot, relocation));
}

/* adrp x16, PAGE; ldr x17, [x16, OFFSET]; add x16, x16, OFFSET; br x17. Branch protection adds a
 * bti before these, or an autia1716 before the last. */
static bool decode_aarch64_stub(struct plt *plt, uint64_t address, GElf_Rela *relocation)
{
    enum { WORD = 4, PAGE = 4096, MAX_WORDS = 6 };
    const uint32_t bti = 0xd503245f;
    uint32_t code[2] = {0};
    uint64_t start = address - address % WORD;

    elf_file_read(plt->dynamic.file, start, code, WORD);
    if (code[0] == bti)
        start += WORD;
    for (int back = 0; back < MAX_WORDS; back++, start -= WORD) {
        if (elf_file_read(plt->dynamic.file, start, code, sizeof code) != sizeof code)
            return false;
        if ((code[0] & 0x9f00001f) != 0x90000010 || (code[1] & 0xffc003ff) != 0xf9400211)
            continue;
        const int64_t pages = (int64_t)((int32_t)(code[0] << 8) >> 13) * 4 + (code[0] >> 29 & 3);
        const uint64_t offset = 8 * (uint64_t)(code[1] >> 10 & 0xfff);
        if (!plt->loaded)
            read_relocations(plt);
        return find_slot(plt->jump_relocations,
                         start - start % PAGE + (uint64_t)(pages * PAGE) + offset, relocation);
    }
    return false;
}

static bool find_stub(struct plt *plt, uint64_t address, bool certain, GElf_Rela *relocation)
{
    const uint16_t machine = plt->dynamic.file->header.e_machine;

    if (machine == EM_AARCH64)
        return certain && decode_aarch64_stub(plt, address, relocation);
    return machine == EM_X86_64 &&
           ((certain && decode_stub(plt, address - address % SHORT_STUB_BYTES, true, relocation)) ||
            decode_stub(plt, address - address % STUB_BYTES, certain, relocation));
}

static bool in_plt_section(const struct elf_file *file, uint64_t address)
{
    const struct elf_section *const section = elf_file_code_section(file, address);
    return section &&
           (strncmp(section->name, ".plt", 4) == 0 || strcmp(section->name, ".iplt") == 0);
}

const char *plt_target(struct plt *plt, const struct symbol_index *index, uint64_t address)
{
    const struct elf_file *const file = plt->dynamic.file;
    const bool certain = in_plt_section(file, address);
    GElf_Rela relocation;
    GElf_Sym symbol;

    if ((!certain && file->sections.count > 0) || !find_stub(plt, address, certain, &relocation))
        return NULL;
    if (GELF_R_TYPE(relocation.r_info) ==
        (file->header.e_machine == EM_AARCH64 ? R_AARCH64_IRELATIVE : R_X86_64_IRELATIVE))
        return symbol_index_ifunc(index, (uint64_t)relocation.r_addend);
    if (GELF_R_SYM(relocation.r_info) > INT32_MAX ||
        !gelf_getsym(plt->dynamic.symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
        return NULL;
    return elf_string(plt->dynamic.strings, symbol.st_name);
}
