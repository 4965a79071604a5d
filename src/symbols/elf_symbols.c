#include "symbols/elf_symbols.h"

#include <lzma.h>

enum { MAX_DEBUGDATA_BYTES = 256 << 20, MAX_HASH_CHAIN = 1 << 16 };

struct elf_symbols elf_symbols_symtab(const struct elf_file *file)
{
    struct elf_symbols table = {.file = file};
    const struct elf_section *const section = elf_file_section(file, ".symtab");

    if (section && section->header.sh_type == SHT_SYMTAB &&
        section->header.sh_link < file->sections.count) {
        table.symbols = elf_file_section_data(file, section);
        table.strings = elf_file_section_data(file, &file->sections.items[section->header.sh_link]);
    }
    return table;
}

/* A GNU hash table gives no count: the last symbol ends the chain of the highest bucket. */
static uint64_t count_by_gnu_hash(const struct elf_file *file, uint64_t address)
{
    struct {
        uint32_t n_buckets, first_symbol, n_bloom_words, bloom_shift;
    } header;

    if (address == 0 || elf_file_read(file, address, &header, sizeof header) != sizeof header)
        return 0;
    address += sizeof header + gelf_fsize(file->elf, ELF_T_ADDR, header.n_bloom_words, EV_CURRENT);
    const Elf_Data *const buckets =
        elf_file_data(file, address, header.n_buckets * sizeof(uint32_t), ELF_T_WORD);
    if (!buckets)
        return 0;

    uint64_t last = 0;
    for (uint32_t i = 0; i < header.n_buckets; i++)
        if (((const uint32_t *)buckets->d_buf)[i] > last)
            last = ((const uint32_t *)buckets->d_buf)[i];
    if (last < header.first_symbol)
        return header.first_symbol;

    const uint64_t chains = address + buckets->d_size;
    for (const uint64_t limit = last + MAX_HASH_CHAIN; last < limit; last++) {
        uint32_t hash;
        const uint64_t at = chains + (last - header.first_symbol) * sizeof hash;
        if (elf_file_read(file, at, &hash, sizeof hash) != sizeof hash)
            break;
        if (hash & 1)
            return last + 1;
    }
    return 0;
}

static uint64_t count_dynamic_symbols(const struct elf_file *file, size_t symbol_size)
{
    const struct elf_section *const section = elf_file_section(file, ".dynsym");
    if (section)
        return section->header.sh_size / symbol_size;

    const uint64_t hash = elf_file_dynamic(file, DT_HASH);
    uint32_t counts[2]; /* Buckets, symbols. */
    if (hash != 0 && elf_file_read(file, hash, counts, sizeof counts) == sizeof counts)
        return counts[1];
    return count_by_gnu_hash(file, elf_file_dynamic(file, DT_GNU_HASH));
}

struct elf_symbols elf_symbols_dynamic(const struct elf_file *file)
{
    const size_t symbol_size = gelf_fsize(file->elf, ELF_T_SYM, 1, EV_CURRENT);
    const uint64_t count = count_dynamic_symbols(file, symbol_size);

    return (struct elf_symbols){
        .file = file,
        .symbols =
            elf_file_data(file, elf_file_dynamic(file, DT_SYMTAB), count * symbol_size, ELF_T_SYM),
        .strings = elf_file_data(file, elf_file_dynamic(file, DT_STRTAB),
                                 elf_file_dynamic(file, DT_STRSZ), ELF_T_BYTE),
        .versions = elf_file_data(file, elf_file_dynamic(file, DT_VERSYM),
                                  count * sizeof(GElf_Versym), ELF_T_HALF),
    };
}

void *elf_symbols_open_debugdata(const struct elf_file *file, struct elf_file *inner)
{
    const Elf_Data *const packed =
        elf_file_section_data(file, elf_file_section(file, ".gnu_debugdata"));
    lzma_stream stream = LZMA_STREAM_INIT;
    VEC(uint8_t) image = {0};

    if (!packed)
        return NULL;
    lzma_ret status = lzma_stream_decoder(&stream, MAX_DEBUGDATA_BYTES, 0);
    stream.next_in = packed->d_buf;
    stream.avail_in = packed->d_size;
    while (status == LZMA_OK && image.count < MAX_DEBUGDATA_BYTES &&
           vec_reserve(&image, packed->d_size)) {
        stream.next_out = image.items + image.count;
        stream.avail_out = packed->d_size;
        status = lzma_code(&stream, LZMA_FINISH);
        image.count = stream.total_out;
    }
    lzma_end(&stream);
    if (status != LZMA_STREAM_END || !elf_file_open_memory(inner, image.items, image.count))
        vec_free(&image);
    return image.items;
}

const char *elf_symbols_variable(const struct elf_symbols *table, uint64_t address,
                                 uint64_t *offset)
{
    const char *best = NULL;
    uint64_t best_size = UINT64_MAX;
    GElf_Sym symbol;

    for (int i = 0; gelf_getsym(table->symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF ||
            symbol.st_shndx == SHN_ABS || address - symbol.st_value >= symbol.st_size ||
            symbol.st_size >= best_size)
            continue;
        const char *const name = elf_string(table->strings, symbol.st_name);
        if (name) {
            best = name;
            best_size = symbol.st_size;
            *offset = address - symbol.st_value;
        }
    }
    return best;
}
