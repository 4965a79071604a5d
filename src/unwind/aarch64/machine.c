#include "unwind/aarch64/machine.h"

#include "unwind/aarch64/code.h"

static const struct symbol UNKNOWN = {0};

/* A load or store with a constant offset. */
struct access {
    int32_t offset;
    bool is_pair, is_load, writes_back, is_post_indexed;
    bool is_general, is_whole; /* Of general registers, and of all their 64 bits. */
};

void machine_start(struct machine *machine, bool link_is_live)
{
    machine->fp = (struct symbol){.root = UNWIND_FP};
    machine->sp = (struct symbol){.root = UNWIND_SP};
    machine->link = link_is_live ? (struct symbol){.root = ARCH_LINK} : UNKNOWN;
    machine->constant_register = UNWIND_SP;
    machine->constant = 0;
    machine->n_stores = 0;
}

struct symbol symbol_plus(struct symbol symbol, int64_t amount)
{
    if (!symbol.root || (symbol.is_loaded && amount) ||
        __builtin_add_overflow(symbol.offset, amount, &symbol.offset))
        return UNKNOWN;
    return symbol;
}

/* Number 31 is sp here. As data it is the zero register. */
static struct symbol *tracked(struct machine *machine, uint32_t number)
{
    if (number == UNWIND_SP)
        return &machine->sp;
    return number == UNWIND_FP ? &machine->fp : number == ARCH_LINK ? &machine->link : NULL;
}

static struct symbol get(struct machine *machine, uint32_t number)
{
    const struct symbol *symbol = tracked(machine, number);

    return symbol ? *symbol : UNKNOWN;
}

static void set(struct machine *machine, uint32_t number, struct symbol value)
{
    struct symbol *symbol = tracked(machine, number);

    if (symbol)
        *symbol = value;
}

struct symbol machine_load(const struct machine *machine, struct symbol address)
{
    if (!address.root || address.is_loaded || machine->n_stores > MACHINE_MAX_STORES)
        return UNKNOWN;
    for (size_t i = machine->n_stores; i-- > 0;)
        if (machine->stores[i].address.root == address.root &&
            machine->stores[i].address.offset == address.offset)
            return machine->stores[i].value;
    address.is_loaded = true;
    return address;
}

static void transfer(struct machine *machine, const struct access *access, uint32_t number,
                     struct symbol address)
{
    if (!access->is_general || (number != UNWIND_FP && number != ARCH_LINK))
        return;
    if (access->is_load) {
        set(machine, number, access->is_whole ? machine_load(machine, address) : UNKNOWN);
    } else if (address.root && !address.is_loaded && machine->n_stores++ < MACHINE_MAX_STORES) {
        machine->stores[machine->n_stores - 1].address = address;
        machine->stores[machine->n_stores - 1].value =
            access->is_whole ? get(machine, number) : UNKNOWN;
    }
}

static bool decode_access(uint32_t word, struct access *access)
{
    const uint32_t size = a64_field(word, 30, 2);

    *access = (struct access){.is_general = !a64_field(word, 26, 1)};
    if ((word & 0x3a000000) == 0x28000000) {
        const uint32_t mode = a64_field(word, 23, 2);
        access->is_pair = true;
        access->is_load = a64_field(word, 22, 1);
        access->is_whole = size == 2;
        access->offset =
            a64_signed_field(word, 15, 7) * (4 << (access->is_general ? size / 2 : size));
        access->writes_back = mode & 1;
        access->is_post_indexed = mode == 1;
        return true;
    }
    access->is_load = a64_field(word, 22, 2) != 0;
    access->is_whole = size == 3 && a64_field(word, 23, 1) == 0;
    if ((word & 0x3b200000) == 0x38000000) {
        access->offset = a64_signed_field(word, 12, 9);
        access->writes_back = a64_field(word, 10, 1);
        access->is_post_indexed = a64_field(word, 10, 2) == 1;
        return true;
    }
    access->offset = (int32_t)(a64_field(word, 10, 12) << size);
    return (word & 0x3b000000) == 0x39000000;
}

static void execute_access(struct machine *machine, uint32_t word, const struct access *access)
{
    const uint32_t base = a64_field(word, 5, 5);
    const struct symbol moved = symbol_plus(get(machine, base), access->offset);
    const struct symbol address = access->is_post_indexed ? get(machine, base) : moved;

    transfer(machine, access, a64_field(word, 0, 5), address);
    if (access->is_pair)
        transfer(machine, access, a64_field(word, 10, 5), symbol_plus(address, 8));
    if (access->writes_back)
        set(machine, base, moved);
}

/* and, orr or eor with a constant; add or sub with an extended register; addvl or addpl. */
static bool can_write_sp(uint32_t word)
{
    return ((word & 0x1f800000) == 0x12000000 && a64_field(word, 29, 2) != 3) ||
           (word & 0x3f200000) == 0x0b200000 || (word & 0xffa0f800) == 0x04205000;
}

/* gcc sizes a large frame by a register. Returns true if the instruction moved sp by that. */
static bool follow_constant(struct machine *machine, uint32_t word)
{
    const uint32_t target = a64_field(word, 0, 5), number = machine->constant_register;

    if (number != UNWIND_SP && (word & ~(1U << 30)) == (0x8b2063ff | number << 16)) {
        const int64_t amount = machine->constant; /* add or sub sp, sp, xN */
        machine->sp = symbol_plus(machine->sp, word >> 30 & 1 ? -amount : amount);
        return true;
    }
    if ((word & 0xffe00000) == 0xd2800000) { /* movz */
        machine->constant_register = target;
        machine->constant = a64_field(word, 5, 16);
    } else if ((word & 0xffe0001f) == (0xf2a00000 | number)) { /* movk, into bits 16 to 31. */
        machine->constant = a64_field(word, 5, 16) << 16 | (uint16_t)machine->constant;
    } else if (target == number || a64_field(word, 10, 5) == number) {
        machine->constant_register = UNWIND_SP;
    }
    return false;
}

void machine_execute(struct machine *machine, uint32_t word)
{
    const uint32_t target = a64_field(word, 0, 5);
    const bool is_system = (word & 0x1c000000) == 0x14000000;
    const bool reads_system_register = (word & 0xfff00000) == 0xd5300000;
    struct access access;

    if (follow_constant(machine, word))
        return;
    if ((word & 0xbf800000) == 0x91000000) { /* add or sub, with a constant. */
        const int64_t amount = (int64_t)a64_field(word, 10, 12) << 12 * a64_field(word, 22, 1);
        set(machine, target,
            symbol_plus(get(machine, a64_field(word, 5, 5)), word >> 30 & 1 ? -amount : amount));
    } else if (decode_access(word, &access)) {
        execute_access(machine, word, &access);
    } else if (target == UNWIND_SP ? can_write_sp(word) : !is_system || reads_system_register) {
        set(machine, target, UNKNOWN);
    }
}
