/* Steps that follow .eh_frame, and the compact rules made from it. */
#include "unwind/cfi.h"
#include "unwind/expression.h"
#include "unwind/step.h"

struct frame {
    struct fde fde;
    struct cfi_row row;
    uint64_t cfa;
};

static bool describe_at(const struct unwind_module *module, uint64_t address, struct frame *frame)
{
    return fde_find(module, address, &frame->fde) &&
           cfi_find_row(module, &frame->fde, address, &frame->row);
}

static bool describe(struct walk *walk, struct frame *frame)
{
    uint64_t address = walk_address(walk);

    return describe_at(walk_module(walk, address), address, frame);
}

/* makecontext and its like return into the first byte of a function that called nothing. */
static bool is_planted(struct walk *walk)
{
    uint64_t pc = walk->registers.pc;
    struct fde fde;
    uint8_t byte;

    return !walk->interrupted && fde_find(walk->module, pc, &fde) && fde.start == pc &&
           walk_read(walk, pc - 1, &byte, 1) && !arch_follows_call(walk, pc);
}

static bool is_in_frame(struct cfi_rule rule)
{
    return rule.kind == CFI_UNCHANGED || (rule.kind == CFI_AT_OFFSET && rule.operand < 0);
}

static struct rule compact(const struct frame *frame)
{
    const struct cfi_row *row = &frame->row;
    struct cfi_rule return_address = row->columns[frame->fde.return_column];
    struct cfi_rule fp = row->columns[UNWIND_FP];
    struct rule rule = rule_of_kind(RULE_FULL_ROW);

    if (return_address.kind == CFI_UNDEFINED)
        return rule_of_kind(RULE_ROOT);
    /* The table of glibc's lazy resolver for aarch64 forgets what the PLT has pushed. */
    if (ARCH_HAS_LINK && return_address.kind == CFI_AT_OFFSET && return_address.operand >= 0 &&
        row->cfa.operand == UNWIND_SP)
        return rule_of_kind(RULE_NO_TABLE);
    if (frame->fde.is_signal_frame || row->cfa.kind != CFI_REGISTER ||
        (row->cfa.operand != UNWIND_SP && row->cfa.operand != UNWIND_FP) ||
        (ARCH_HAS_LINK && frame->fde.return_column != ARCH_LINK) ||
        row->columns[UNWIND_SP].kind != CFI_UNCHANGED || !is_in_frame(return_address) ||
        !is_in_frame(fp))
        return rule;
    rule_pack_depths(&rule, row->cfa.operand == UNWIND_SP ? RULE_SP : RULE_FP, row->cfa_offset,
                     -(uint64_t)return_address.operand, -(uint64_t)fp.operand);
    return rule;
}

struct rule step_rule_at(const struct unwind_module *module, uint64_t address)
{
    struct frame frame;

    return describe_at(module, address, &frame) ? compact(&frame) : rule_of_kind(RULE_NO_TABLE);
}

struct rule step_rule_from_tables(struct walk *walk)
{
    struct frame frame;
    bool described = describe(walk, &frame);

    /* Where aarch64's trampoline has a table, it passes over the interrupted function. */
    if (ARCH_HAS_LINK && described && frame.fde.is_signal_frame)
        return rule_of_kind(RULE_NO_TABLE);
    if ((!described || frame.fde.end == walk->registers.pc) && is_planted(walk))
        return rule_of_kind(RULE_PLANTED_ROOT);
    return described ? compact(&frame) : rule_of_kind(RULE_NO_TABLE);
}

/* A caller lies higher up the stack, unless the code switched stacks: that needs more proof. */
static bool accept_caller(struct walk *walk, uint64_t sp, uint64_t pc)
{
    if (sp > walk->registers.values[UNWIND_SP])
        return true;
    if (walk->descents_left == 0 || !arch_is_return_address(walk, pc))
        return false;
    walk->descents_left--;
    return true;
}

/* Compilers leave a register's rule in force after its pop. The slot is then below sp, and is
 * intact only as far as the red zone goes. */
static bool is_popped(const struct walk *walk, uint64_t slot, uint64_t cfa)
{
    uint64_t sp = walk->registers.values[UNWIND_SP];

    return cfa > sp && slot < sp && sp - slot > ARCH_RED_ZONE_BYTES;
}

enum step step_by_rule(struct walk *walk, struct rule rule)
{
    struct unwind_registers *registers = &walk->registers;
    enum rule_kind kind = rule_kind(rule);
    unsigned base = kind == RULE_SP || kind == RULE_DECODED_SP ? UNWIND_SP : UNWIND_FP;
    bool is_guess = kind == RULE_DECODED_SP || kind == RULE_DECODED_FP;
    uint64_t pc;

    if (!register_is_known(registers, base))
        return STEP_UNKNOWN_REGISTER;
    uint64_t cfa = registers->values[base] + rule_offset(rule);
    bool is_linked = rule_return_depth(rule) == 0;
    if (is_linked && !register_is_known(registers, ARCH_LINK))
        return STEP_UNKNOWN_REGISTER;
    if (is_linked)
        pc = registers->values[ARCH_LINK];
    else if (!walk_load(walk, cfa - rule_return_depth(rule), &pc))
        return STEP_BAD_MEMORY;
    pc = arch_strip(pc);
    bool is_frameless = is_linked && cfa == registers->values[UNWIND_SP];
    if ((is_guess && !arch_is_return_address(walk, pc)) ||
        (!is_frameless && !accept_caller(walk, cfa, pc)))
        return STEP_BAD_MEMORY;

    uint64_t fp_slot = cfa - rule_fp_depth(rule);
    walk->in_chain = is_guess && rule_fp_depth(rule) == rule_return_depth(rule) + 8 &&
                     register_is_known(registers, UNWIND_FP) &&
                     registers->values[UNWIND_FP] == fp_slot;
    registers->known &= 1U << UNWIND_FP;
    if (fp_slot != cfa && !is_popped(walk, fp_slot, cfa))
        registers->known = (uint32_t)walk_load(walk, fp_slot, &registers->values[UNWIND_FP])
                           << UNWIND_FP;
    register_set(registers, UNWIND_SP, cfa);
    registers->pc = pc;
    walk->interrupted = false;
    return STEP_OK;
}

static enum step read_register(const struct walk *walk, uint64_t number, uint64_t *value)
{
    if (!register_is_known(&walk->registers, number))
        return STEP_UNKNOWN_REGISTER;
    *value = walk->registers.values[number];
    return STEP_OK;
}

static enum step find_cfa(const struct walk *walk, struct frame *frame)
{
    struct cfi_rule rule = frame->row.cfa;
    uint64_t base = 0;

    if (rule.kind == CFI_EXPRESSION)
        return expression_evaluate(walk, cfi_expression(walk->module, &frame->fde, rule), NULL,
                                   &frame->cfa);
    enum step step = read_register(walk, (uint64_t)rule.operand, &base);
    frame->cfa = base + frame->row.cfa_offset;
    return step;
}

/* In a realigned frame gcc says "fp is saved where fp points", and goes on saying so after it has
 * popped fp. The slot then lies outside the frame. */
static bool is_stale(const struct walk *walk, const struct frame *frame, unsigned column,
                     uint64_t slot)
{
    if (frame->fde.is_signal_frame || !(ARCH_CALLEE_SAVED >> column & 1))
        return false;
    if (frame->row.columns[column].kind == CFI_AT_OFFSET)
        return is_popped(walk, slot, frame->cfa);
    return walk->interrupted && frame->row.cfa.kind == CFI_REGISTER &&
           (slot >= frame->cfa || is_popped(walk, slot, frame->cfa));
}

static enum step recover(const struct walk *walk, const struct frame *frame, unsigned column,
                         uint64_t *value)
{
    struct cfi_rule rule = frame->row.columns[column];

    if (rule.kind == CFI_UNDEFINED)
        return STEP_NO_RULE;
    if (rule.kind == CFI_UNCHANGED)
        return read_register(walk, column, value);
    if (rule.kind == CFI_REGISTER)
        return read_register(walk, (uint64_t)rule.operand, value);

    *value = frame->cfa + (uint64_t)rule.operand;
    if (rule.kind == CFI_EXPRESSION || rule.kind == CFI_AT_EXPRESSION) {
        struct cursor code = cfi_expression(walk->module, &frame->fde, rule);
        enum step step = expression_evaluate(walk, code, &frame->cfa, value);
        if (step != STEP_OK)
            return step;
    }
    if (rule.kind == CFI_OFFSET || rule.kind == CFI_EXPRESSION)
        return STEP_OK;
    if (is_stale(walk, frame, column, *value))
        return read_register(walk, column, value);
    return walk_load(walk, *value, value) ? STEP_OK : STEP_BAD_MEMORY;
}

/* Out of line, so that its registers and the row's machine are not on the stack together. */
static __attribute__((noinline)) enum step apply_row(struct walk *walk, const struct frame *frame)
{
    struct unwind_registers caller = {0};
    enum step step = recover(walk, frame, (unsigned)frame->fde.return_column, &caller.pc);
    uint64_t value;

    if (step != STEP_OK)
        return step;
    caller.pc = arch_strip(caller.pc);
    register_set(&caller, UNWIND_SP, frame->cfa);
    /* Scratch registers are carried too: OpenSSL keeps a CFA in rax across calls to its own code.
     */
    for (unsigned column = 0; column < ARCH_GENERAL_REGISTERS; column++) {
        bool is_cfa = column == UNWIND_SP && frame->row.columns[column].kind == CFI_UNCHANGED;
        if (!is_cfa && recover(walk, frame, column, &value) == STEP_OK)
            register_set(&caller, column, value);
    }
    if (ARCH_HAS_LINK)
        caller.known &= ~(1U << ARCH_LINK); /* The call overwrote it. */
    /* A handler may have a stack of its own, and vfork pops its return address. */
    bool may_descend =
        frame->fde.is_signal_frame ||
        (walk->interrupted && caller.values[UNWIND_SP] == walk->registers.values[UNWIND_SP]);
    if (!may_descend && !accept_caller(walk, caller.values[UNWIND_SP], caller.pc))
        return STEP_BAD_MEMORY;
    walk->registers = caller;
    walk->interrupted = frame->fde.is_signal_frame;
    walk->in_chain = false;
    return STEP_OK;
}

enum step step_by_full_row(struct walk *walk)
{
    struct frame frame;

    if (!describe(walk, &frame))
        return STEP_NO_RULE;
    enum step step = find_cfa(walk, &frame);
    return step == STEP_OK ? apply_row(walk, &frame) : step;
}
