#include "unwind/x86_64/path.h"

#include "unwind/x86_64/context.h"

enum {
    MAX_PATH_INSTRUCTIONS = 4096, /* Unrolled ciphers and transforms run to thousands. */
    MAX_VISITS = 4,
};

void path_start(struct path *path, uint64_t pc, bool after_call, unsigned strategy)
{
    machine_start(&path->machine);
    path->pc = pc;
    path->popped_bytes = 0;
    path->is_abandoned = false;
    path->call_end = after_call ? pc : 0;
    path->call_sp = path->machine.registers[MACHINE_RSP];
    path->strategy = strategy;
    path->n_branches = 0;
    path->window_start = 0;
    path->window_size = 0;
}

static bool fill_window(struct path *path, const struct walk *walk)
{
    size_t rest_of_page = X86_PAGE_BYTES - path->pc % X86_PAGE_BYTES;

    if (path->pc >= path->window_start &&
        path->pc - path->window_start + X86_MAX_LENGTH <= path->window_size)
        return true;
    path->window_start = path->pc;
    path->window_size = PATH_WINDOW_BYTES;
    if (walk_read(walk, path->pc, path->window, PATH_WINDOW_BYTES))
        return true;
    path->window_size = rest_of_page;
    return rest_of_page < PATH_WINDOW_BYTES &&
           walk_read(walk, path->pc, path->window, rest_of_page);
}

/* Counts a visit to the branch just passed, and returns how many came before. */
static unsigned visit(struct path *path)
{
    size_t n_kept = path->n_branches < PATH_MAX_BRANCHES ? path->n_branches : PATH_MAX_BRANCHES;

    for (size_t i = 0; i < n_kept; i++)
        if (path->branches[i] == (uint32_t)path->pc)
            return path->visits[i]++;
    size_t slot = path->n_branches++ % PATH_MAX_BRANCHES;
    path->branches[slot] = (uint32_t)path->pc;
    path->visits[slot] = 1;
    return 0;
}

/* The choice on a first visit: fall through; take forward branches; or toss a coin. The coin
 * depends on the distance only, so that it falls alike wherever the module is loaded. */
static bool prefers_to_jump(const struct path *path, int64_t distance)
{
    if (path->strategy < 2)
        return path->strategy == 1 && distance > 0;
    uint64_t coin = ((uint64_t)distance + path->n_branches) * UINT64_C(0x9e3779b97f4a7c15);
    return (coin >> 63 ^ path->strategy) & 1;
}

/* Returns false once the path is going round in circles. */
static bool branch(struct path *path, int64_t distance, bool is_conditional)
{
    bool preferred = prefers_to_jump(path, distance);
    unsigned visits = visit(path);

    if (!is_conditional || (visits == 0 ? preferred : visits % 2 == (path->strategy != 1)))
        path->pc += (uint64_t)distance;
    return visits < MAX_VISITS;
}

static void note_call(struct path *path)
{
    const struct symbol *sp = &path->machine.registers[MACHINE_RSP];
    int32_t rise;

    if (path->call_end == 0 || (symbol_distance(sp, &path->call_sp, &rise) && rise >= 0)) {
        path->call_end = path->pc;
        path->call_sp = *sp;
    }
}

/* A PLT's first stub is "push GOT[1]; jmp *GOT[2]". The resolver drops that word and one more. */
static void drop_resolver_arguments(struct path *path, const struct walk *walk,
                                    const struct x86_instruction *jump)
{
    uint8_t code[6];
    struct x86_instruction push;

    if (walk_read(walk, path->pc - jump->length - sizeof code, code, sizeof code) &&
        x86_decode(code, sizeof code, &push) && push.opcode == 0xff && push.reg == 6 &&
        push.rm == X86_RIP && (int64_t)jump->displacement + jump->length - push.displacement == 8) {
        machine_pop(&path->machine);
        machine_pop(&path->machine);
    }
}

bool path_fetch(struct path *path, struct walk *walk, struct x86_instruction *instruction)
{
    if (walk->instructions_left == 0 || !fill_window(path, walk)) {
        path->is_abandoned = true;
        return false;
    }
    walk->instructions_left--;

    size_t offset = path->pc - path->window_start;
    return x86_decode(path->window + offset, path->window_size - offset, instruction);
}

enum path_end path_follow(struct path *path, struct walk *walk)
{
    struct x86_instruction instruction;

    for (size_t n = 0; n < MAX_PATH_INSTRUCTIONS && path_fetch(path, walk, &instruction); n++) {
        enum x86_flow flow = x86_flow_of(&instruction);

        path->pc += instruction.length;
        switch (flow) {
        case X86_CALL:
            note_call(path);
            machine_execute(&path->machine, &instruction);
            break;
        case X86_NEXT:
            machine_execute(&path->machine, &instruction);
            break;
        case X86_BRANCH:
        case X86_JUMP:
            if (!branch(path, instruction.immediate, flow == X86_BRANCH))
                return PATH_DEAD;
            break;
        case X86_INDIRECT_JUMP:
            if (instruction.rm != X86_RIP)
                return PATH_COMPUTED_JUMP;
            drop_resolver_arguments(path, walk, &instruction);
            return PATH_TAIL_CALL;
        case X86_RETURN:
            path->popped_bytes = (uint16_t)instruction.immediate;
            return PATH_RETURN;
        case X86_STOP:
            return PATH_DEAD;
        }
    }
    return path->is_abandoned ? PATH_ABANDONED : PATH_DEAD;
}
