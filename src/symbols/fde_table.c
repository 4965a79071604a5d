#include "symbols/fde_table.h"

#include <dwarf.h>

/* The first bytes of a record, which is all that its bounds need. */
struct cursor {
    const struct elf_file *file;
    uint64_t address;
    uint8_t bytes[64];
    size_t size;
    size_t at;
    bool failed;
};

static struct cursor cursor_at(const struct elf_file *file, uint64_t address)
{
    struct cursor cursor = {.file = file, .address = address};
    cursor.size = elf_file_read(file, address, cursor.bytes, sizeof cursor.bytes);
    return cursor;
}

static void take(struct cursor *cursor, void *value, size_t size)
{
    if (size > cursor->size - cursor->at) {
        cursor->failed = true;
        return;
    }
    memcpy(value, cursor->bytes + cursor->at, size);
    cursor->at += size;
}

#define TAKE(cursor, type)                    \
    ({                                        \
        type value_ = 0;                      \
        take(cursor, &value_, sizeof value_); \
        value_;                               \
    })

static void skip_leb128(struct cursor *cursor)
{
    while (TAKE(cursor, uint8_t) & 0x80)
        continue;
}

static uint64_t take_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & 0x0f) {
    case DW_EH_PE_absptr:
        if (cursor->file->header.e_ident[EI_CLASS] == ELFCLASS32)
            return TAKE(cursor, uint32_t);
        return TAKE(cursor, uint64_t);
    case DW_EH_PE_udata4:
        return TAKE(cursor, uint32_t);
    case DW_EH_PE_sdata4:
        return (uint64_t)TAKE(cursor, int32_t);
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return TAKE(cursor, uint64_t);
    default:
        cursor->failed = true;
        return 0;
    }
}

static uint64_t take_address(struct cursor *cursor, uint8_t encoding)
{
    const uint8_t base = encoding & 0xf0;
    const uint64_t here = cursor->address + cursor->at;

    if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel)
        cursor->failed = true;
    return take_number(cursor, encoding) + (base == DW_EH_PE_pcrel ? here : 0);
}

/* How the FDEs of a CIE encode addresses; DW_EH_PE_omit if the CIE is corrupt. */
static uint8_t read_cie_encoding(const struct elf_file *file, uint64_t address)
{
    struct cursor cie = cursor_at(file, address);

    if (TAKE(&cie, uint32_t) == 0 || TAKE(&cie, uint32_t) != 0)
        return DW_EH_PE_omit;
    const uint8_t version = TAKE(&cie, uint8_t);
    const uint8_t *letter = cie.bytes + cie.at;
    while (TAKE(&cie, uint8_t) != 0)
        continue;
    skip_leb128(&cie); /* Code alignment. */
    skip_leb128(&cie); /* Data alignment. */
    if (version == 1)
        TAKE(&cie, uint8_t); /* Return address register. */
    else
        skip_leb128(&cie);

    uint8_t encoding = DW_EH_PE_absptr;
    for (; !cie.failed && *letter != '\0'; letter++) {
        if (*letter == 'z')
            skip_leb128(&cie);
        else if (*letter == 'L')
            TAKE(&cie, uint8_t);
        else if (*letter == 'P')
            take_number(&cie, TAKE(&cie, uint8_t));
        else if (*letter == 'R')
            encoding = TAKE(&cie, uint8_t);
    }
    return cie.failed ? DW_EH_PE_omit : encoding;
}

/* Reads the record at `address`. Its bounds are empty if it is a CIE or corrupt. */
static struct range read_fde(struct fde_table *table, uint64_t address, uint32_t *length)
{
    struct cursor fde = cursor_at(table->file, address);

    *length = TAKE(&fde, uint32_t);
    const uint32_t cie_distance = TAKE(&fde, uint32_t);
    if (*length == 0 || *length == UINT32_MAX || cie_distance == 0)
        return (struct range){0};

    const uint64_t cie = address + sizeof *length - cie_distance;
    if (cie != table->last_cie) {
        table->last_cie = cie;
        table->last_encoding = read_cie_encoding(table->file, cie);
    }
    const uint64_t start = take_address(&fde, table->last_encoding);
    const uint64_t end = start + take_number(&fde, table->last_encoding);
    if (fde.failed || end < start)
        return (struct range){0};
    return (struct range){.start = start, .end = end};
}

/* Relative to the start of .eh_frame_hdr. */
struct header_row {
    int32_t start;
    int32_t fde;
};

static void read_header(struct fde_table *table)
{
    const GElf_Phdr *const segment = elf_file_segment(table->file, PT_GNU_EH_FRAME);
    if (!segment)
        return;

    struct cursor header = cursor_at(table->file, segment->p_vaddr);
    const uint8_t version = TAKE(&header, uint8_t);
    const uint8_t pointer_encoding = TAKE(&header, uint8_t);
    const uint8_t count_encoding = TAKE(&header, uint8_t);
    const uint8_t row_encoding = TAKE(&header, uint8_t);
    take_number(&header, pointer_encoding);
    const uint64_t count = take_number(&header, count_encoding);

    if (header.failed || version != 1 || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
        return;
    table->header_address = segment->p_vaddr;
    table->rows = elf_file_data(table->file, segment->p_vaddr + header.at,
                                count * sizeof(struct header_row), ELF_T_SWORD);
}

static void scan_section(struct fde_table *table)
{
    const struct elf_section *const section = elf_file_section(table->file, ".eh_frame");
    uint32_t length = 1;

    for (uint64_t at = 0; section && at < section->header.sh_size && length > 0;
         at += sizeof length + length) {
        const struct range fde = read_fde(table, section->header.sh_addr + at, &length);
        if (fde.start != 0 && !range_index_add(&table->scanned, fde.start, fde.end, 0))
            break;
    }
    range_index_sort(&table->scanned);
}

static struct range search_header(struct fde_table *table, uint64_t address)
{
    const struct header_row *const rows = table->rows->d_buf;
    const struct header_row *found = NULL;

    for (size_t low = 0, high = table->rows->d_size / sizeof *rows; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (table->header_address + rows[middle].start <= address) {
            found = &rows[middle];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (!found)
        return (struct range){0};
    uint32_t length;
    const struct range fde = read_fde(table, table->header_address + found->fde, &length);
    return fde.start == table->header_address + found->start ? fde : (struct range){0};
}

struct range fde_table_before(struct fde_table *table, uint64_t address)
{
    if (!table->loaded) {
        table->loaded = true;
        table->last_encoding = DW_EH_PE_omit;
        read_header(table);
        if (!table->rows)
            scan_section(table);
    }
    if (table->rows)
        return search_header(table, address);
    const struct range *const fde = range_index_before(&table->scanned, address);
    return fde ? *fde : (struct range){0};
}

void fde_table_free(struct fde_table *table)
{
    range_index_free(&table->scanned);
}
