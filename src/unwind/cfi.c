#include "unwind/cfi.h"

enum {
    DW_CFA_nop = 0x00,
    DW_CFA_set_loc = 0x01,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_offset_sf = 0x15,
    DW_CFA_val_expression = 0x16,
    DW_CFA_AARCH64_negate_ra_state_with_pc = 0x2c,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size = 0x2e,
    DW_CFA_GNU_negative_offset_extended = 0x2f,
    /* These three hold an operand in their low bits. */
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0,
    OPERAND_MASK = 0x3f,
    MAX_REMEMBERED_ROWS = 6, /* Compilers nest one deep. */
};

struct machine {
    const struct unwind_module *module;
    const struct fde *fde;
    struct cursor code;
    uint64_t location;
    struct cfi_row *row;
    struct cfi_row initial, remembered[MAX_REMEMBERED_ROWS];
    size_t n_remembered;
};

static struct cfi_rule make_rule(struct machine *machine, enum cfi_kind kind, uint64_t operand)
{
    if (operand != (uint64_t)(int32_t)operand)
        cursor_fail(&machine->code);
    return (struct cfi_rule){(int32_t)operand, kind};
}

static struct cfi_rule read_offset(struct machine *machine, enum cfi_kind kind, bool is_signed)
{
    uint64_t factored = cursor_leb(&machine->code, is_signed);

    return make_rule(machine, kind, factored * machine->fde->data_factor);
}

static struct cfi_rule read_register(struct machine *machine)
{
    return make_rule(machine, CFI_REGISTER, cursor_uleb(&machine->code));
}

static struct cfi_rule read_expression(struct machine *machine, enum cfi_kind kind)
{
    uint64_t distance = (uint64_t)(machine->code.at - machine->fde->program.at);

    cursor_take(&machine->code, cursor_uleb(&machine->code));
    return make_rule(machine, kind, distance);
}

struct cursor cfi_expression(const struct unwind_module *module, const struct fde *fde,
                             struct cfi_rule rule)
{
    struct cursor block = {fde->program.at + rule.operand, module->tables + module->tables_size,
                           false};

    return cursor_take(&block, cursor_uleb(&block));
}

/* Reads the rest of an instruction that gives one column a rule. */
static struct cfi_rule read_rule(struct machine *machine, uint8_t opcode, uint64_t column)
{
    switch (opcode) {
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
        return read_offset(machine, CFI_AT_OFFSET, opcode == DW_CFA_offset_extended_sf);
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
        return read_offset(machine, CFI_OFFSET, opcode == DW_CFA_val_offset_sf);
    case DW_CFA_GNU_negative_offset_extended:
        return make_rule(machine, CFI_AT_OFFSET,
                         -cursor_uleb(&machine->code) * machine->fde->data_factor);
    case DW_CFA_restore_extended:
        return machine->initial.columns[column < ARCH_COLUMNS ? column : 0];
    case DW_CFA_undefined:
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    case DW_CFA_same_value:
        return make_rule(machine, CFI_REGISTER, column);
    case DW_CFA_register:
        return read_register(machine);
    case DW_CFA_expression:
        return read_expression(machine, CFI_AT_EXPRESSION);
    case DW_CFA_val_expression:
        return read_expression(machine, CFI_EXPRESSION);
    default:
        cursor_fail(&machine->code);
        return (struct cfi_rule){.kind = CFI_UNDEFINED};
    }
}

/* Rules for other registers, such as vector ones, are read and dropped. */
static void set_column(struct machine *machine, uint8_t opcode, uint64_t column)
{
    struct cfi_rule rule = read_rule(machine, opcode, column);

    if (column < ARCH_COLUMNS)
        machine->row->columns[column] = rule;
}

static void remember_row(struct machine *machine)
{
    if (machine->n_remembered == MAX_REMEMBERED_ROWS)
        cursor_fail(&machine->code);
    else
        machine->remembered[machine->n_remembered++] = *machine->row;
}

static void restore_row(struct machine *machine)
{
    if (machine->n_remembered == 0)
        cursor_fail(&machine->code);
    else
        *machine->row = machine->remembered[--machine->n_remembered];
}

static void execute_extended(struct machine *machine, uint8_t opcode)
{
    const struct fde *fde = machine->fde;
    struct cursor *code = &machine->code;
    struct cfi_row *row = machine->row;

    switch (opcode) {
    case DW_CFA_nop:
        break;
    case DW_CFA_set_loc:
        machine->location = fde_read_address(machine->module, code, fde->address_encoding);
        break;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        machine->location +=
            cursor_unsigned(code, (size_t)1 << (opcode - DW_CFA_advance_loc1)) * fde->code_factor;
        break;
    case DW_CFA_remember_state:
        remember_row(machine);
        break;
    case DW_CFA_restore_state:
        restore_row(machine);
        break;
    case DW_CFA_def_cfa:
        row->cfa = read_register(machine);
        row->cfa_offset = cursor_uleb(code);
        break;
    case DW_CFA_def_cfa_sf:
        row->cfa = read_register(machine);
        row->cfa_offset = cursor_sleb(code) * fde->data_factor;
        break;
    case DW_CFA_def_cfa_register:
        row->cfa = read_register(machine);
        break;
    case DW_CFA_def_cfa_offset:
        row->cfa_offset = cursor_uleb(code);
        break;
    case DW_CFA_def_cfa_offset_sf:
        row->cfa_offset = cursor_sleb(code) * fde->data_factor;
        break;
    case DW_CFA_def_cfa_expression:
        row->cfa = read_expression(machine, CFI_EXPRESSION);
        break;
    case DW_CFA_AARCH64_negate_ra_state_with_pc:
    case DW_CFA_AARCH64_negate_ra_state: /* Every return address is stripped, signed or not. */
        if (!ARCH_HAS_LINK)
            cursor_fail(code);
        break;
    case DW_CFA_GNU_args_size:
        cursor_uleb(code);
        break;
    default:
        set_column(machine, opcode, cursor_uleb(code));
    }
}

static bool run(struct machine *machine, struct cursor program, uint64_t address)
{
    machine->code = program;
    while (cursor_left(&machine->code) > 0 && machine->location <= address) {
        uint8_t opcode = cursor_byte(&machine->code);
        uint8_t operand = opcode & OPERAND_MASK;

        if (opcode >= DW_CFA_restore)
            set_column(machine, DW_CFA_restore_extended, operand);
        else if (opcode >= DW_CFA_offset)
            set_column(machine, DW_CFA_offset_extended, operand);
        else if (opcode >= DW_CFA_advance_loc)
            machine->location += operand * machine->fde->code_factor;
        else
            execute_extended(machine, opcode);
    }
    return !machine->code.failed;
}

bool cfi_find_row(const struct unwind_module *module, const struct fde *fde, uint64_t address,
                  struct cfi_row *row)
{
    struct machine machine; /* Not cleared: that would touch a kilobyte of cold stack. */

    machine.module = module;
    machine.fde = fde;
    machine.location = fde->start;
    machine.row = row;
    machine.n_remembered = 0;
    machine.initial = *row = (struct cfi_row){0};
    if (fde->return_column >= ARCH_COLUMNS || !run(&machine, fde->common_program, address))
        return false;
    machine.initial = *row;
    return run(&machine, fde->program, address) && row->cfa.kind != CFI_UNCHANGED;
}
