#include "symbols/symbol_index.h"

#include "symbols/demangle.h"

enum { VERSION_HIDDEN = 0x8000, MAX_JUMP_BYTES = 16 };

static bool is_function(const struct elf_file *file, const GElf_Sym *symbol)
{
    const int type = GELF_ST_TYPE(symbol->st_info);

    if (symbol->st_shndx == SHN_UNDEF || symbol->st_shndx == SHN_ABS || symbol->st_value == 0)
        return false;
    if (type == STT_FUNC || type == STT_GNU_IFUNC)
        return true;
    /* Assembly often omits the type. */
    return type == STT_NOTYPE && elf_file_is_code(file, symbol->st_value);
}

/* The assembler's own labels, and ARM's and RISC-V's marks of code and data. */
static bool is_marker(const struct symbol *symbol)
{
    return symbol->type == STT_NOTYPE && (symbol->name[0] == '$' || symbol->name[0] == '.');
}

bool symbol_index_add(struct symbol_index *index, const struct elf_symbols *table)
{
    GElf_Sym raw;

    for (int i = 0; gelf_getsym(table->symbols, i, &raw); i++) {
        if (!is_function(table->file, &raw))
            continue;
        const GElf_Versym *const versions = table->versions ? table->versions->d_buf : NULL;
        const struct symbol symbol = {
            .name = elf_string(table->strings, raw.st_name),
            .type = GELF_ST_TYPE(raw.st_info),
            .binding = GELF_ST_BIND(raw.st_info),
            .obsolete = versions && (versions[i] & VERSION_HIDDEN),
        };
        if (!symbol.name || is_marker(&symbol))
            continue;
        index->has_locals |= symbol.binding == STB_LOCAL;
        if (!vec_push(&index->symbols, symbol) ||
            !range_index_add(raw.st_size > 0 ? &index->sized : &index->unsized, raw.st_value,
                             raw.st_value + (raw.st_size ?: 1), (uint32_t)index->symbols.count - 1))
            return false;
    }
    return true;
}

bool symbol_index_sort(struct symbol_index *index)
{
    range_index_sort(&index->sized);
    range_index_sort(&index->unsized);
    hash_index_free(&index->internal);
    for (uint32_t i = 0; i < index->sized.ranges.count; i++) {
        const char *const name = index->symbols.items[index->sized.ranges.items[i].value].name;
        if (name[0] == '_' && !is_mangled(name) &&
            !hash_index_add(&index->internal, hash_bytes(name, strlen(name)), i))
            return false;
    }
    return true;
}

void symbol_index_free(struct symbol_index *index)
{
    vec_free(&index->symbols);
    range_index_free(&index->sized);
    range_index_free(&index->unsized);
    hash_index_free(&index->internal);
}

/* How internal a name looks: 0 for malloc, 2 for __libc_malloc, more for __GI___libc_malloc. */
static size_t privacy(const char *name)
{
    if (strncmp(name, "__GI_", 5) == 0 || strstr(name, ".localalias"))
        return 8;
    return is_mangled(name) ? 0 : strspn(name, "_");
}

enum { N_CRITERIA = 7 };

/* Earlier criteria weigh more, and lower is better. */
static void score(const struct symbol *symbol, const char *hint, size_t scores[static N_CRITERIA])
{
    const char *const name = symbol->name;
    const size_t length = strcspn(name, "@");

    scores[0] = symbol->type != STT_FUNC;
    scores[1] = privacy(name);
    scores[2] = symbol->binding == STB_LOCAL;
    scores[3] = symbol->obsolete || (name[length] == '@' && name[length + 1] != '@');
    scores[4] = symbol->binding == STB_WEAK;
    scores[5] = !hint || strncmp(name, hint, length) != 0 || hint[length] != '\0';
    scores[6] = length;
}

static const struct symbol *better_alias(const struct symbol *a, const struct symbol *b,
                                         const char *hint)
{
    size_t a_scores[N_CRITERIA];
    size_t b_scores[N_CRITERIA];

    if (!a)
        return b;
    score(a, hint, a_scores);
    score(b, hint, b_scores);
    for (size_t i = 0; i < N_CRITERIA; i++)
        if (a_scores[i] != b_scores[i])
            return a_scores[i] < b_scores[i] ? a : b;
    return strcmp(a->name, b->name) <= 0 ? a : b;
}

/* The best name of the innermost range of `ranges` at `address`. */
static const struct symbol *choose(const struct symbol_index *index,
                                   const struct range_index *ranges, uint64_t address,
                                   const char *hint)
{
    struct range_search search = range_index_search(ranges, address);
    const struct range *const first = range_index_next(ranges, &search);
    const struct symbol *best = NULL;

    for (const struct range *range = first;
         range && range->start == first->start && range->end == first->end;
         range = range_index_next(ranges, &search))
        best = better_alias(best, &index->symbols.items[range->value], hint);
    return best;
}

const char *symbol_index_sized(const struct symbol_index *index, uint64_t address, const char *hint)
{
    const struct symbol *const symbol = choose(index, &index->sized, address, hint);
    return symbol ? symbol->name : NULL;
}

const char *symbol_index_public_name(const struct symbol_index *index, const char *name,
                                     size_t length)
{
    struct hash_search search = hash_index_search(&index->internal, hash_bytes(name, length));
    const struct range *found = NULL;

    for (uint32_t at; hash_index_next(&index->internal, &search, &at);) {
        const struct range *const range = &index->sized.ranges.items[at];
        const char *const candidate = index->symbols.items[range->value].name;
        if (strncmp(candidate, name, length) != 0 || candidate[length] != '\0')
            continue;
        if (found && found->start != range->start)
            return NULL;
        found = range;
    }
    const char *const best = found ? symbol_index_sized(index, found->start, NULL) : NULL;
    /* A linker may fold unrelated functions into one, so the two names must be related too. */
    const size_t best_length = best ? strcspn(best, "@") : 0;
    return best && memmem(name, length, best, best_length) ? best : NULL;
}

static bool in_one_section(const struct elf_file *file, uint64_t first, uint64_t last)
{
    const struct elf_section *const section = elf_file_code_section(file, first);
    return section && section == elf_file_code_section(file, last);
}

const char *symbol_index_unsized(const struct symbol_index *index, uint64_t address,
                                 struct fde_table *fdes)
{
    const struct range *const label = range_index_before(&index->unsized, address);
    const struct range *const sized = range_index_before(&index->sized, address);

    if (!label || (sized && sized->end > label->start) ||
        range_index_find(&index->sized, label->start))
        return NULL;
    const struct symbol *symbol = choose(index, &index->unsized, label->start, NULL);
    const struct range fde = fde_table_before(fdes, address);

    if (address < fde.end) {
        if (label->start < fde.start)
            return NULL;
        /* A local label in the middle of a function is a loop, not an entry point. */
        if (symbol->type == STT_NOTYPE && symbol->binding == STB_LOCAL)
            symbol = choose(index, &index->unsized, fde.start, NULL) ?: symbol;
        return symbol->name;
    }
    /* With no FDE it reaches the next symbol, but only if the table lists every function. */
    const bool reaches = index->has_locals && fde.end <= label->start &&
                         in_one_section(fdes->file, label->start, address);
    return reaches || label->start == address ? symbol->name : NULL;
}

const char *symbol_index_ifunc(const struct symbol_index *index, uint64_t address)
{
    struct range_search search = range_index_search(&index->sized, address);
    const struct symbol *best = NULL;

    for (const struct range *range; (range = range_index_next(&index->sized, &search));) {
        const struct symbol *const symbol = &index->symbols.items[range->value];
        if (range->start == address && symbol->type == STT_GNU_IFUNC)
            best = better_alias(best, symbol, NULL);
    }
    return best ? best->name : NULL;
}

static uint64_t aarch64_jump_target(const struct elf_file *file, uint64_t address)
{
    uint32_t code[2] = {0};

    elf_file_read(file, address, code, sizeof code);
    const size_t at = code[0] == 0xd503245f; /* bti c */
    if (code[at] >> 26 != 5)                 /* b */
        return 0;
    return address + at * sizeof *code + (uint64_t)((int32_t)(code[at] << 6) >> 4);
}

/* Where the code at `address` jumps to at once, or 0. */
static uint64_t jump_target(const struct elf_file *file, uint64_t address)
{
    uint8_t code[MAX_JUMP_BYTES] = {0};
    int32_t distance;

    if (file->header.e_machine == EM_AARCH64)
        return aarch64_jump_target(file, address);
    if (file->header.e_machine != EM_X86_64 || elf_file_read(file, address, code, sizeof code) == 0)
        return 0;
    const size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; /* endbr64 */
    if (code[at] == 0xeb)
        return address + at + 2 + (int8_t)code[at + 1];
    memcpy(&distance, code + at + 1, sizeof distance);
    return code[at] == 0xe9 ? address + at + 5 + distance : 0;
}

bool symbol_index_follow_jumps(struct symbol_index *index, struct fde_table *fdes)
{
    struct range_index targets = {0};
    bool ok = true;

    vec_for_each (range, &index->sized.ranges) {
        if (range->end - range->start > MAX_JUMP_BYTES)
            continue;
        const uint64_t target = jump_target(fdes->file, range->start);
        const struct range fde = fde_table_before(fdes, target);
        if (fde.start == target && !range_index_find(&index->sized, target))
            ok = ok && range_index_add(&targets, fde.start, fde.end, range->value);
    }
    ok = ok && vec_append(&index->sized.ranges, targets.ranges.items, targets.ranges.count);
    range_index_free(&targets);
    return symbol_index_sort(index) && ok;
}
