#include "unwind/x86_64/machine.h"

enum {
    CALLER_SAVED = 0x0fc7, /* rax, rcx, rdx, rsi, rdi and r8 to r11. */
    STORES_KEPT_FOR_PUSHES = 8,
};

/* The operand that each opcode overwrites, sixteen to a row: r for ModRM's reg, m for its r/m or
 * the opcode's own register, x for both. Capitals mean a byte register. */
/* clang-format off */
static const char DESTINATIONS[] =
    "MmRr....MmRr...." "MmRr....MmRr...." "MmRr....MmRr...." "MmRr............"
    "................" "................" "...r.....r.r...." "................"
    "Mm.m..XxMmRrmr.m" ".mmmmmmm........" "................" "MMMMMMMMmmmmmmmm"
    "Mm....Mm........" "MmMm............" "................" "......Mm......Mm"
    /* After 0F: */
    "................" "................" "............rr.." "................"
    "rrrrrrrrrrrrrrrr" "r..............." "................" "................"
    "................" "MMMMMMMMMMMMMMMM" "....mm.....mmm.r" "Mm.m..rrr..mrrrr"
    "Xx...r..mmmmmmmm" ".......r........" "................" "................";
/* clang-format on */

bool symbol_distance(const struct symbol *left, const struct symbol *right, int32_t *distance)
{
    if (left->root != right->root || left->n_loads != right->n_loads)
        return false;
    for (size_t i = 0; i < left->n_loads; i++)
        if (left->offsets[i] != right->offsets[i])
            return false;
    *distance = (int32_t)(left->offsets[left->n_loads] - right->offsets[left->n_loads]);
    return true;
}

void machine_start(struct machine *machine)
{
    for (size_t i = 0; i < MACHINE_REGISTERS; i++)
        machine->registers[i] = (struct symbol){.root = (uint16_t)i};
    machine->n_stores = 0;
    machine->n_roots = MACHINE_REGISTERS;
}

static struct symbol unknown(struct machine *machine)
{
    if (machine->n_roots < UINT16_MAX)
        machine->n_roots++;
    return (struct symbol){.root = machine->n_roots};
}

/* Returns `n_stores` if nothing was stored there. */
static size_t find_store(const struct machine *machine, const struct symbol *address)
{
    size_t i = 0;

    for (int32_t distance; i < machine->n_stores; i++)
        if (symbol_distance(&machine->stores[i].address, address, &distance) && distance == 0)
            break;
    return i;
}

static struct symbol load(struct machine *machine, struct symbol address)
{
    size_t i = find_store(machine, &address);

    if (i < machine->n_stores)
        return machine->stores[i].value;
    if (address.n_loads == MACHINE_MAX_LOADS)
        return unknown(machine);
    address.offsets[++address.n_loads] = 0;
    return address;
}

/* Stores beyond `limit` are forgotten. A function's first ones are those that save registers. */
static void store(struct machine *machine, struct symbol address, struct symbol value, size_t limit)
{
    size_t i = find_store(machine, &address);

    if (i == machine->n_stores) {
        if (i >= limit)
            return;
        machine->stores[machine->n_stores++].address = address;
    }
    machine->stores[i].value = value;
}

static void push(struct machine *machine, struct symbol value)
{
    struct symbol *sp = &machine->registers[MACHINE_RSP];

    *sp = symbol_plus(*sp, -8);
    store(machine, *sp, value, MACHINE_MAX_STORES);
}

struct symbol machine_pop(struct machine *machine)
{
    struct symbol *sp = &machine->registers[MACHINE_RSP];
    struct symbol value = load(machine, *sp);

    *sp = symbol_plus(*sp, 8);
    return value;
}

static struct symbol address_of(struct machine *machine, const struct x86_instruction *instruction)
{
    if (instruction->is_indexed || instruction->rm >= MACHINE_REGISTERS)
        return unknown(machine);
    return symbol_plus(machine->registers[instruction->rm], instruction->displacement);
}

static struct symbol read_rm(struct machine *machine, const struct x86_instruction *instruction)
{
    if (instruction->is_memory)
        return load(machine, address_of(machine, instruction));
    return machine->registers[instruction->rm];
}

static void write_rm(struct machine *machine, const struct x86_instruction *instruction,
                     struct symbol value)
{
    if (!instruction->is_memory)
        machine->registers[instruction->rm] = value;
    else if (!instruction->is_indexed && instruction->rm < MACHINE_REGISTERS)
        store(machine, address_of(machine, instruction), value,
              MACHINE_MAX_STORES - STORES_KEPT_FOR_PUSHES);
}

static void forget_caller_saved(struct machine *machine)
{
    for (size_t i = 0; i < MACHINE_REGISTERS; i++)
        if (CALLER_SAVED >> i & 1)
            machine->registers[i] = unknown(machine);
}

/* Returns false if this is no push, pop or call. */
static bool execute_stack(struct machine *machine, const struct x86_instruction *instruction)
{
    struct symbol *registers = machine->registers;
    unsigned group = instruction->reg & 7;

    switch (instruction->opcode) {
    case 0x50 ... 0x57: /* push */
        push(machine, registers[instruction->rm]);
        return true;
    case 0x68:
    case 0x6a:
    case 0x9c: /* push an immediate, or the flags */
        push(machine, unknown(machine));
        return true;
    case 0x58 ... 0x5f:
    case 0x8f: /* pop */
        write_rm(machine, instruction, machine_pop(machine));
        return true;
    case 0x9d: /* popf */
        machine_pop(machine);
        return true;
    case 0xc8: /* enter */
        push(machine, registers[MACHINE_RBP]);
        registers[MACHINE_RBP] = registers[MACHINE_RSP];
        registers[MACHINE_RSP] = unknown(machine);
        return true;
    case 0xc9: /* leave */
        registers[MACHINE_RSP] = registers[MACHINE_RBP];
        registers[MACHINE_RBP] = machine_pop(machine);
        return true;
    case 0xe8:
        forget_caller_saved(machine);
        return true;
    case 0xff:
        if (group == 2)
            forget_caller_saved(machine);
        else if (group == 6)
            push(machine, read_rm(machine, instruction));
        return group >= 2;
    default:
        return false;
    }
}

/* Returns false if this is no 64-bit move, and no addition of a constant. */
static bool execute_move(struct machine *machine, const struct x86_instruction *instruction)
{
    struct symbol *reg = &machine->registers[instruction->reg];
    unsigned group = instruction->reg & 7;

    if (!instruction->is_wide)
        return false;
    switch (instruction->opcode) {
    case 0x89:
        write_rm(machine, instruction, *reg);
        return true;
    case 0x8b:
        *reg = read_rm(machine, instruction);
        return true;
    case 0x8d: /* lea */
        *reg = address_of(machine, instruction);
        return true;
    case 0x05:
    case 0x2d: /* add and sub, on rax */
        machine->registers[0] = symbol_plus(machine->registers[0], instruction->opcode == 0x05
                                                                       ? instruction->immediate
                                                                       : -instruction->immediate);
        return true;
    case 0x81:
    case 0x83:
        if (instruction->is_memory || (group != 0 && group != 5))
            return false;
        write_rm(machine, instruction,
                 symbol_plus(read_rm(machine, instruction),
                             group == 0 ? instruction->immediate : -instruction->immediate));
        return true;
    default:
        return false;
    }
}

static char destination_of(const struct x86_instruction *instruction)
{
    unsigned opcode = instruction->opcode, group = instruction->reg & 7;
    bool is_compare = opcode >= 0x80 && opcode <= 0x83 && group == 7;
    bool is_test_or_multiply = (opcode == 0xf6 || opcode == 0xf7) && group != 2 && group != 3;

    if (opcode == 0x17e && instruction->is_wide) /* movq from a vector register */
        return 'm';
    if (instruction->is_vector || opcode >= 0x200 || is_compare || is_test_or_multiply)
        return '.';
    return DESTINATIONS[opcode];
}

static void forget_destination(struct machine *machine, const struct x86_instruction *instruction)
{
    char destination = destination_of(instruction);
    /* Without REX, byte registers 4 to 7 are ah, ch, dh and bh. */
    unsigned mask = destination < 'a' && !instruction->has_rex ? 3 : 15;

    destination |= 'a' - 'A';
    if (destination == 'r' || destination == 'x')
        machine->registers[instruction->reg & mask] = unknown(machine);
    if ((destination == 'm' || destination == 'x') && !instruction->is_memory)
        machine->registers[instruction->rm & mask] = unknown(machine);
}

void machine_execute(struct machine *machine, const struct x86_instruction *instruction)
{
    if (!execute_stack(machine, instruction) && !execute_move(machine, instruction))
        forget_destination(machine, instruction);
}
