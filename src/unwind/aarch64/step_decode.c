/* Rules from following the code. Every path that returns must undo the same frame, so any one will
 * do. A path that runs off the end of its function after a call finds the link register unknown. */
#include "unwind/aarch64/code.h"
#include "unwind/aarch64/machine.h"
#include "unwind/step.h"

enum {
    MAX_PATH_INSTRUCTIONS = 512,
    MAX_CHECKED_INSTRUCTIONS = 64,
    STRATEGIES = 4,
    PLT_HEADER_BYTES = 4 * A64_BYTES, /* From its push to its jump. */
};

enum path_end {
    PATH_GOES_ON,
    PATH_EXIT,    /* A return or a tail call: the frame is gone. */
    PATH_CALL,    /* Or a system call. */
    PATH_STOPPED, /* The way on is unknown, or too long. */
};

struct path {
    struct machine machine;
    uint64_t pc;
    uint64_t choices; /* Decides conditional branches. 0 takes none. */
    size_t instructions_left;
    bool sp_moved; /* Since the last conditional branch. */
};

static void start(struct path *path, const struct walk *walk, uint64_t strategy, size_t limit)
{
    machine_start(&path->machine, walk->interrupted);
    path->pc = walk->registers.pc;
    path->choices = strategy;
    path->instructions_left = limit;
    path->sp_moved = false;
}

/* A jump through a register leaves the function if it ends a PLT stub or an epilogue. */
static enum path_end jump_indirectly(struct path *path, const struct walk *walk, uint32_t word)
{
    const uint32_t before = a64_fetch(walk, path->pc - A64_BYTES);
    struct machine effect;

    if (word == 0xd61f0220 && /* br x17, after add x16, x16, #any or autia1716. */
        ((before & 0xffc003ff) == 0x91000210 || before == 0xd503219f)) {
        if (a64_fetch(walk, path->pc - PLT_HEADER_BYTES) == 0xa9bf7bf0) /* Pushes x16 and x30. */
            path->machine.sp = symbol_plus(path->machine.sp, 16);
        return PATH_EXIT;
    }
    machine_start(&effect, true);
    machine_execute(&effect, before);
    const bool authenticates = (before & ~0x40U) == 0xd50323bf;
    return authenticates || (effect.sp.root == UNWIND_SP && effect.sp.offset > 0) ? PATH_EXIT
                                                                                  : PATH_STOPPED;
}

static enum path_end branch(struct path *path, int64_t instructions)
{
    /* A loop that probes a large frame moves sp each time round. */
    if (instructions <= 0 && path->sp_moved)
        return PATH_STOPPED;
    path->sp_moved = false;
    path->choices *= UINT64_C(0x9e3779b97f4a7c15);
    path->pc += (uint64_t)(path->choices >> 63 ? instructions : 1) * A64_BYTES;
    return PATH_GOES_ON;
}

static enum path_end advance(struct path *path, const struct walk *walk)
{
    const uint32_t word = a64_fetch(walk, path->pc);
    const int32_t sp = path->machine.sp.offset;

    if (a64_is_call(word) || word == A64_SVC)
        return PATH_CALL;
    if (word == 0xd65f03c0 || (word & ~0x400U) == 0xd65f0bff) /* ret, retaa or retab */
        return PATH_EXIT;
    if ((word & 0xfe000000) == 0xd6000000)
        return jump_indirectly(path, walk, word);
    if (word >> 16 == 0 || word >> 24 == 0xd4) /* A trap. */
        return PATH_STOPPED;
    if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) /* b.cond, cbz or cbnz */
        return branch(path, a64_signed_field(word, 5, 19));
    if ((word & 0x7e000000) == 0x36000000) /* tbz or tbnz */
        return branch(path, a64_signed_field(word, 5, 14));

    const bool jumps = (word & 0xfc000000) == 0x14000000;
    machine_execute(&path->machine, word);
    path->sp_moved |= path->machine.sp.offset != sp;
    path->pc += (uint64_t)(jumps ? a64_signed_field(word, 0, 26) : 1) * A64_BYTES;
    return PATH_GOES_ON;
}

/* Stops at the instruction that ends the path. */
static enum path_end follow(struct path *path, struct walk *walk)
{
    enum path_end end = PATH_GOES_ON;

    while (end == PATH_GOES_ON) {
        if (path->instructions_left == 0 || walk->instructions_left == 0)
            return PATH_STOPPED;
        path->instructions_left--;
        walk->instructions_left--;
        end = advance(path, walk);
    }
    return end;
}

/* How far below `cfa` the register `number` is saved, or 0 if it still has that value. */
static bool find_depth(struct symbol cfa, struct symbol value, unsigned number, uint64_t *depth)
{
    if (!value.is_loaded) {
        *depth = 0;
        return value.root == number && value.offset == 0;
    }
    *depth = (uint64_t)((int64_t)cfa.offset - value.offset);
    return value.root == cfa.root && value.offset < cfa.offset && value.offset >= 0;
}

static struct symbol saved(const struct machine *machine, struct symbol cfa, uint64_t depth,
                           struct symbol in_register)
{
    return depth ? machine_load(machine, symbol_plus(cfa, -(int64_t)depth)) : in_register;
}

/* As a rule says it, but with no limit on the numbers. */
struct layout {
    unsigned base;
    uint64_t offset, return_depth, fp_depth;
};

/* Finds the layout at the start of a path, given the rule for its end. */
static bool rewind_rule(const struct machine *machine, struct rule at_end, struct layout *layout)
{
    const struct symbol cfa = symbol_plus(rule_kind(at_end) == RULE_SP ? machine->sp : machine->fp,
                                          (int64_t)rule_offset(at_end));
    const struct symbol link = saved(machine, cfa, rule_return_depth(at_end), machine->link);
    const struct symbol fp = saved(machine, cfa, rule_fp_depth(at_end), machine->fp);

    layout->base = cfa.root;
    layout->offset = (uint64_t)cfa.offset;
    return !cfa.is_loaded && cfa.offset >= 0 && (cfa.root == UNWIND_SP || cfa.root == UNWIND_FP) &&
           find_depth(cfa, link, ARCH_LINK, &layout->return_depth) &&
           find_depth(cfa, fp, UNWIND_FP, &layout->fp_depth);
}

static bool pack(const struct layout *layout, enum rule_kind by_sp, enum rule_kind by_fp,
                 struct rule *rule)
{
    return rule_pack_depths(rule, layout->base == UNWIND_SP ? by_sp : by_fp, layout->offset,
                            layout->return_depth, layout->fp_depth);
}

static bool decode_layout(struct walk *walk, struct layout *layout)
{
    struct path path;
    enum path_end end;

    for (unsigned strategy = 0; strategy < STRATEGIES; strategy++) {
        start(&path, walk, strategy, MAX_PATH_INSTRUCTIONS);
        while ((end = follow(&path, walk)) == PATH_CALL) {
            if (a64_fetch(walk, path.pc) != A64_SVC)
                path.machine.link = (struct symbol){0};
            path.pc += A64_BYTES;
        }
        if (end == PATH_EXIT && rewind_rule(&path.machine, rule_of_kind(RULE_SP), layout))
            return true;
    }
    return false;
}

static bool is_plain(struct rule rule)
{
    return rule_kind(rule) == RULE_SP || rule_kind(rule) == RULE_FP;
}

/* Before version 15, LLVM describes a prologue only once it is over, and an epilogue not at all.
 * So the tables are asked about the next call, where they must be right. If no compact rule comes
 * of that, and the frame is being made or undone, decoding is trusted before them. */
struct rule arch_correct_rule(struct walk *walk, struct rule rule)
{
    struct layout layout;
    struct path path;

    if (!is_plain(rule) && rule_kind(rule) != RULE_FULL_ROW)
        return rule;
    if (a64_is_just_cloned(walk))
        return rule_of_kind(RULE_NO_TABLE);
    start(&path, walk, 0, MAX_CHECKED_INSTRUCTIONS);
    const bool exits = follow(&path, walk) == PATH_EXIT;
    const struct rule at_end = exits ? rule_of_kind(RULE_SP) : step_rule_at(walk->module, path.pc);
    if (is_plain(at_end) && rewind_rule(&path.machine, at_end, &layout) &&
        pack(&layout, RULE_SP, RULE_FP, &rule))
        return rule;
    const bool is_changing = exits || path.machine.sp.offset != 0 || path.machine.n_stores > 0;
    return is_changing && decode_layout(walk, &layout) ? rule_of_kind(RULE_NO_TABLE) : rule;
}

static enum step step_by_layout(struct walk *walk, const struct layout *layout)
{
    struct unwind_registers *registers = &walk->registers;

    if (!register_is_known(registers, layout->base) ||
        (layout->return_depth == 0 && !register_is_known(registers, ARCH_LINK)))
        return STEP_UNKNOWN_REGISTER;
    const uint64_t cfa = registers->values[layout->base] + layout->offset;
    uint64_t pc = registers->values[ARCH_LINK], fp = registers->values[UNWIND_FP];
    if (cfa <= registers->values[UNWIND_SP] ||
        (layout->return_depth && !walk_load(walk, cfa - layout->return_depth, &pc)) ||
        (layout->fp_depth && !walk_load(walk, cfa - layout->fp_depth, &fp)) ||
        !arch_is_return_address(walk, arch_strip(pc)))
        return STEP_BAD_MEMORY;
    registers->known &= 1U << UNWIND_FP;
    if (layout->fp_depth)
        register_set(registers, UNWIND_FP, fp);
    register_set(registers, UNWIND_SP, cfa);
    registers->pc = arch_strip(pc);
    walk->interrupted = walk->in_chain = false;
    return STEP_OK;
}

enum step arch_step_by_decoding(struct walk *walk, struct rule *rule)
{
    struct layout layout;
    struct rule packed;

    *rule = rule_of_kind(RULE_NO_TABLE);
    if (!decode_layout(walk, &layout))
        return STEP_NO_RULE;
    if (!pack(&layout, RULE_DECODED_SP, RULE_DECODED_FP, &packed))
        return step_by_layout(walk, &layout);
    /* A cached rule would serve a new thread too. */
    if (!walk->interrupted || !a64_is_just_cloned(walk))
        *rule = packed;
    return step_by_rule(walk, packed);
}
