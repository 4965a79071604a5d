/* Finds fp from sp, for threads that the kernel describes by sp and pc alone.
 *
 * It reads a function from first byte to last. In compiled code without alloca, fp - sp is the same
 * at every branch, and so at the start of every block. Anything else is refused. */
#include "unwind/arch.h"
#include "unwind/x86_64/path.h"

struct sweep {
    struct path path;
    bool has_body; /* A branch has been seen with the frame in place. */
    struct symbol body_sp, body_fp;
    uint64_t last_sp_change;
};

static bool frame_size(const struct machine *machine, int32_t *size)
{
    return symbol_distance(&machine->registers[MACHINE_RBP], &machine->registers[MACHINE_RSP],
                           size);
}

static bool is_same(const struct symbol *left, const struct symbol *right)
{
    int32_t distance;

    return symbol_distance(left, right, &distance) && distance == 0;
}

static bool agrees_at_branch(struct sweep *sweep, uint64_t target)
{
    const struct machine *machine = &sweep->path.machine;
    int32_t size;

    if (!frame_size(machine, &size))
        return true;
    if (sweep->has_body)
        return is_same(&sweep->body_sp, &machine->registers[MACHINE_RSP]);
    sweep->has_body = true;
    sweep->body_sp = machine->registers[MACHINE_RSP];
    sweep->body_fp = machine->registers[MACHINE_RBP];
    /* A loop that probes a large frame moves sp each time round. */
    return target > sweep->last_sp_change;
}

static void start_block(struct sweep *sweep)
{
    struct machine *machine = &sweep->path.machine;

    if (!sweep->has_body) {
        machine_start(machine);
        return;
    }
    machine->registers[MACHINE_RSP] = sweep->body_sp;
    machine->registers[MACHINE_RBP] = sweep->body_fp;
}

/* Returns false if the function's frame has no fixed size. */
static bool pass(struct sweep *sweep, const struct x86_instruction *instruction)
{
    struct machine *machine = &sweep->path.machine;
    const struct symbol *sp = &machine->registers[MACHINE_RSP], old_sp = *sp;
    enum x86_flow flow = x86_flow_of(instruction);

    machine_execute(machine, instruction);
    if (!is_same(sp, &old_sp))
        sweep->last_sp_change = sweep->path.pc;
    sweep->path.pc += instruction->length;
    if (sp->root != MACHINE_RSP || sp->n_loads != 0)
        return false;
    if ((flow == X86_BRANCH || flow == X86_JUMP || flow == X86_INDIRECT_JUMP) &&
        !agrees_at_branch(sweep, sweep->path.pc + (uint64_t)instruction->immediate))
        return false;
    if (flow != X86_NEXT && flow != X86_CALL && flow != X86_BRANCH)
        start_block(sweep);
    return true;
}

bool arch_find_fp(struct walk *walk, uint64_t start, uint64_t end)
{
    struct x86_instruction instruction;
    struct sweep sweep = {.has_body = false};
    bool found = false;
    int32_t size = 0;

    path_start(&sweep.path, start, false, 0);
    while (sweep.path.pc < end) {
        if (!path_fetch(&sweep.path, walk, &instruction) || !pass(&sweep, &instruction))
            return false;
        if (sweep.path.pc == walk->registers.pc)
            found = frame_size(&sweep.path.machine, &size) && size >= 0;
    }
    if (found)
        register_set(&walk->registers, UNWIND_FP,
                     walk->registers.values[UNWIND_SP] + (uint64_t)size);
    return found;
}
