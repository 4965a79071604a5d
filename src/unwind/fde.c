#include "unwind/fde.h"

enum {
    DW_EH_PE_absptr = 0x00,
    DW_EH_PE_uleb128 = 0x01,
    DW_EH_PE_udata2 = 0x02,
    DW_EH_PE_udata4 = 0x03,
    DW_EH_PE_udata8 = 0x04,
    DW_EH_PE_sleb128 = 0x09,
    DW_EH_PE_sdata2 = 0x0a,
    DW_EH_PE_sdata4 = 0x0b,
    DW_EH_PE_sdata8 = 0x0c,
    DW_EH_PE_pcrel = 0x10,
    DW_EH_PE_datarel = 0x30,
    FORMAT_MASK = 0x0f,
    MAX_AUGMENTATION_LETTERS = 16,
};

/* Inlined into `fde_find`, which as calls they would slow by a quarter. */
#define STEP __attribute__((always_inline)) inline

/* A row of .eh_frame_hdr's sorted table. Both fields are relative to the header. */
struct __attribute__((packed, may_alias)) index_row {
    int32_t code, entry;
};

static struct cursor cursor_at(const struct unwind_module *module, uint64_t address)
{
    struct cursor cursor = {module->tables, module->tables + module->tables_size, false};

    cursor_take(&cursor, address - module->tables_address);
    return cursor;
}

static uint64_t address_of(const struct unwind_module *module, const struct cursor *cursor)
{
    return module->tables_address + (uint64_t)(cursor->at - module->tables);
}

static uint64_t read_number(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case DW_EH_PE_sdata4:
        return cursor_signed(cursor, 4);
    case DW_EH_PE_udata4:
        return cursor_unsigned(cursor, 4);
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
        return cursor_unsigned(cursor, 8);
    case DW_EH_PE_udata2:
        return cursor_unsigned(cursor, 2);
    case DW_EH_PE_sdata2:
        return cursor_signed(cursor, 2);
    case DW_EH_PE_uleb128:
        return cursor_uleb(cursor);
    case DW_EH_PE_sleb128:
        return cursor_sleb(cursor);
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t fde_read_address(const struct unwind_module *module, struct cursor *cursor,
                          uint8_t encoding)
{
    uint64_t here = address_of(module, cursor);
    uint64_t number = read_number(cursor, encoding);

    switch (encoding & ~FORMAT_MASK) {
    case DW_EH_PE_absptr:
        return number;
    case DW_EH_PE_pcrel:
        return here + number;
    case DW_EH_PE_datarel:
        return module->eh_frame_hdr + number;
    default:
        cursor_fail(cursor);
        return 0;
    }
}

uint64_t fde_section_address(const struct unwind_module *module)
{
    struct cursor header = cursor_at(module, module->eh_frame_hdr);
    uint8_t version = cursor_byte(&header);
    uint8_t encoding = cursor_byte(&header);

    cursor_take(&header, 2); /* The index's own encodings. */
    uint64_t address = fde_read_address(module, &header, encoding);
    return version == 1 && !header.failed ? address : 0;
}

STEP bool fde_search(const struct unwind_module *module, uint64_t address, uint64_t *entry)
{
    struct cursor header = cursor_at(module, module->eh_frame_hdr);
    uint8_t version = cursor_byte(&header);
    uint8_t section_encoding = cursor_byte(&header);
    uint8_t count_encoding = cursor_byte(&header);
    uint8_t row_encoding = cursor_byte(&header);

    read_number(&header, section_encoding);
    uint64_t count = read_number(&header, count_encoding);
    if (version != 1 || row_encoding != (DW_EH_PE_datarel | DW_EH_PE_sdata4) || count == 0 ||
        count > cursor_left(&header) / sizeof(struct index_row))
        return false;

    const struct index_row *row = (const struct index_row *)header.at;
    int64_t wanted = (int64_t)(address - module->eh_frame_hdr);
    while (count > 1) {
        uint64_t half = count / 2;
        /* The index is usually cold: fetch both of the next candidates during this comparison. */
        __builtin_prefetch(row + half / 2);
        __builtin_prefetch(row + half + half / 2);
        row += row[half].code <= wanted ? half : 0;
        count -= half;
    }
    *entry = module->eh_frame_hdr + (uint64_t)row->entry;
    return row->code <= wanted;
}

STEP struct cursor fde_record(const struct unwind_module *module, uint64_t address)
{
    struct cursor cursor = cursor_at(module, address);
    uint64_t length = cursor_unsigned(&cursor, 4);

    if (length == UINT32_MAX)
        length = cursor_unsigned(&cursor, 8);
    return cursor_take(&cursor, length);
}

/* A bare pointer has the size of the file's class. */
static uint8_t sized(uint8_t encoding, bool is_32_bit)
{
    return is_32_bit && !(encoding & FORMAT_MASK) ? encoding | DW_EH_PE_udata4 : encoding;
}

STEP static bool parse_augmentation(const uint8_t *letters, struct cursor data, bool is_32_bit,
                                    struct fde *fde)
{
    for (; *letters; letters++) {
        if (*letters == 'R')
            fde->address_encoding = sized(cursor_byte(&data), is_32_bit);
        else if (*letters == 'S')
            fde->is_signal_frame = true;
        else if (*letters == 'P')
            read_number(&data, sized(cursor_byte(&data), is_32_bit));
        else if (*letters == 'L')
            cursor_byte(&data);
        else
            break; /* The data's length lets a reader skip what it does not know. */
    }
    return !data.failed;
}

STEP bool fde_read_cie(struct cursor cie, bool is_32_bit, struct fde *fde)
{
    uint64_t id = cursor_unsigned(&cie, 4);
    uint8_t version = cursor_byte(&cie);
    uint8_t letters[MAX_AUGMENTATION_LETTERS];

    if (id != 0 || (version != 1 && version != 3))
        return false;
    for (size_t n = 0; (letters[n] = cursor_byte(&cie)) != 0;)
        if (++n == MAX_AUGMENTATION_LETTERS)
            return false;
    fde->code_factor = cursor_uleb(&cie);
    fde->data_factor = cursor_sleb(&cie);
    fde->return_column = version == 1 ? cursor_byte(&cie) : cursor_uleb(&cie);
    fde->address_encoding = sized(DW_EH_PE_absptr, is_32_bit);
    fde->is_signal_frame = false;
    fde->has_augmentation_data = letters[0] != 0;
    if (fde->has_augmentation_data &&
        (letters[0] != 'z' ||
         !parse_augmentation(letters + 1, cursor_take(&cie, cursor_uleb(&cie)), is_32_bit, fde)))
        return false;
    fde->common_program = cie;
    return !cie.failed;
}

STEP uint64_t fde_read_cie_address(const struct unwind_module *module, struct cursor *record)
{
    uint64_t here = address_of(module, record);
    uint64_t distance = cursor_unsigned(record, 4);

    return distance ? here - distance : 0;
}

STEP bool fde_read_entry(const struct unwind_module *module, struct cursor entry, struct fde *fde)
{
    fde->start = fde_read_address(module, &entry, fde->address_encoding);
    fde->end = fde->start + read_number(&entry, fde->address_encoding);
    if (fde->has_augmentation_data)
        cursor_take(&entry, cursor_uleb(&entry));
    fde->program = entry;
    return !entry.failed;
}

bool fde_find(const struct unwind_module *module, uint64_t address, struct fde *fde)
{
    uint64_t entry_address;

    if (!module || !module->tables || !fde_search(module, address, &entry_address))
        return false;

    struct cursor entry = fde_record(module, entry_address);
    uint64_t cie = fde_read_cie_address(module, &entry);
    return cie != 0 && fde_read_cie(fde_record(module, cie), false, fde) &&
           fde_read_entry(module, entry, fde) && fde->start <= address && address < fde->end;
}
