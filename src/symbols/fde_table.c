#include "symbols/fde_table.h"

/* The first bytes of a record, which is all that its bounds need. A large file's .eh_frame takes
 * longer to read whole than a profile's few records do. */
struct record_start {
    struct unwind_module module;
    uint32_t words[16];
};

static struct cursor read_record(const struct elf_file *file, uint64_t address,
                                 struct record_start *start)
{
    const size_t size = elf_file_read(file, address, start->words, sizeof start->words);
    start->module = (struct unwind_module){
        .tables = (const uint8_t *)start->words, .tables_size = size, .tables_address = address};
    uint32_t *const length = &start->words[0];
    if (size == sizeof start->words && *length != UINT32_MAX && *length > size - sizeof *length)
        *length = (uint32_t)(size - sizeof *length);
    return fde_record(&start->module, address);
}

/* The bounds are empty if the record is a CIE or corrupt. */
static struct range read_bounds(struct fde_table *table, const struct unwind_module *module,
                                struct cursor record)
{
    const uint64_t cie = fde_read_cie_address(module, &record);
    if (cie != 0 && cie != table->last_cie) {
        struct record_start start;
        const bool is_32_bit = table->file->header.e_ident[EI_CLASS] == ELFCLASS32;
        table->last_cie =
            fde_read_cie(read_record(table->file, cie, &start), is_32_bit, &table->fde) ? cie : 0;
    }
    if (cie == 0 || cie != table->last_cie || !fde_read_entry(module, record, &table->fde) ||
        table->fde.end < table->fde.start)
        return (struct range){0};
    return (struct range){.start = table->fde.start, .end = table->fde.end};
}

const Elf_Data *fde_table_scan(struct fde_table *table)
{
    const struct elf_section *const section = elf_file_section(table->file, ".eh_frame");
    const Elf_Data *const frames = section ? elf_file_section_data(table->file, section) : NULL;
    if (!frames)
        return NULL;
    const struct unwind_module module = {.tables = frames->d_buf,
                                         .tables_size = frames->d_size,
                                         .tables_address = section->header.sh_addr};
    for (size_t at = 0; at < frames->d_size;) {
        const struct cursor record = fde_record(&module, module.tables_address + at);
        const struct range fde = read_bounds(table, &module, record);
        if (fde.start != 0 && !range_index_add(&table->scanned, fde.start, fde.end, (uint32_t)at))
            break;
        at = (size_t)(record.end - module.tables);
    }
    range_index_sort(&table->scanned);
    return frames;
}

static void load(struct fde_table *table)
{
    const GElf_Phdr *const segment = elf_file_segment(table->file, PT_GNU_EH_FRAME);
    const Elf_Data *const bytes =
        segment ? elf_file_data(table->file, segment->p_vaddr, segment->p_filesz, ELF_T_BYTE)
                : NULL;
    uint64_t last;
    table->loaded = true;
    if (bytes)
        table->index = (struct unwind_module){.tables = bytes->d_buf,
                                              .tables_size = bytes->d_size,
                                              .tables_address = segment->p_vaddr,
                                              .eh_frame_hdr = segment->p_vaddr};
    if (!bytes || !fde_search(&table->index, segment->p_vaddr + INT32_MAX, &last)) {
        table->index.tables = NULL;
        fde_table_scan(table);
    }
}

struct range fde_table_before(struct fde_table *table, uint64_t address)
{
    if (!table->loaded)
        load(table);
    if (!table->index.tables) {
        const struct range *const fde = range_index_before(&table->scanned, address);
        return fde ? *fde : (struct range){0};
    }
    uint64_t entry;
    if (!fde_search(&table->index, address, &entry))
        return (struct range){0};
    struct record_start start;
    const struct cursor record = read_record(table->file, entry, &start);
    const struct range fde = read_bounds(table, &start.module, record);
    return fde.start <= address ? fde : (struct range){0};
}

void fde_table_free(struct fde_table *table)
{
    range_index_free(&table->scanned);
}
