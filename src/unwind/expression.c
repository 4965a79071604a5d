#include "unwind/expression.h"

#include "unwind/arch.h"

enum {
    DW_OP_addr = 0x03,
    DW_OP_deref = 0x06,
    DW_OP_const1u = 0x08, /* Then 1s, 2u, 2s, 4u, 4s, 8u. */
    DW_OP_const8s = 0x0f,
    DW_OP_constu = 0x10,
    DW_OP_consts = 0x11,
    DW_OP_dup = 0x12,
    DW_OP_drop = 0x13,
    DW_OP_over = 0x14,
    DW_OP_pick = 0x15,
    DW_OP_swap = 0x16,
    DW_OP_rot = 0x17,
    DW_OP_abs = 0x19,
    DW_OP_and = 0x1a,
    DW_OP_div = 0x1b,
    DW_OP_minus = 0x1c,
    DW_OP_mod = 0x1d,
    DW_OP_mul = 0x1e,
    DW_OP_neg = 0x1f,
    DW_OP_not = 0x20,
    DW_OP_or = 0x21,
    DW_OP_plus = 0x22,
    DW_OP_plus_uconst = 0x23,
    DW_OP_shl = 0x24,
    DW_OP_shr = 0x25,
    DW_OP_shra = 0x26,
    DW_OP_xor = 0x27,
    DW_OP_bra = 0x28,
    DW_OP_eq = 0x29,
    DW_OP_ge = 0x2a,
    DW_OP_gt = 0x2b,
    DW_OP_le = 0x2c,
    DW_OP_lt = 0x2d,
    DW_OP_ne = 0x2e,
    DW_OP_skip = 0x2f,
    DW_OP_lit0 = 0x30,
    DW_OP_lit31 = 0x4f,
    DW_OP_breg0 = 0x70,
    DW_OP_breg31 = 0x8f,
    DW_OP_bregx = 0x92,
    DW_OP_deref_size = 0x94,
    DW_OP_nop = 0x96,
    MAX_DEPTH = 16,
    MAX_OPERATIONS = 256, /* The longest real expressions, in PLT stubs, have nine. */
};

struct evaluator {
    const struct walk *walk;
    const uint8_t *start;
    struct cursor code;
    enum step failure; /* The reason, once `code` has failed. */
    size_t depth;
    uint64_t stack[MAX_DEPTH];
};

static uint64_t fail(struct evaluator *evaluator, enum step failure)
{
    if (!evaluator->code.failed)
        evaluator->failure = failure;
    cursor_fail(&evaluator->code);
    return 0;
}

static void push(struct evaluator *evaluator, uint64_t value)
{
    if (evaluator->depth == MAX_DEPTH)
        fail(evaluator, STEP_NO_RULE);
    else
        evaluator->stack[evaluator->depth++] = value;
}

static uint64_t pop(struct evaluator *evaluator)
{
    return evaluator->depth ? evaluator->stack[--evaluator->depth] : fail(evaluator, STEP_NO_RULE);
}

static uint64_t pick(struct evaluator *evaluator, size_t index)
{
    if (index >= evaluator->depth)
        return fail(evaluator, STEP_NO_RULE);
    return evaluator->stack[evaluator->depth - 1 - index];
}

/* Moves the top entry below the next `count`. */
static void sink(struct evaluator *evaluator, size_t count)
{
    if (count >= evaluator->depth) {
        fail(evaluator, STEP_NO_RULE);
        return;
    }
    for (uint64_t *entry = &evaluator->stack[evaluator->depth - 1]; count > 0; count--, entry--) {
        uint64_t top = entry[0];
        entry[0] = entry[-1];
        entry[-1] = top;
    }
}

static void branch(struct evaluator *evaluator, bool taken)
{
    struct cursor *code = &evaluator->code;
    uint64_t distance = cursor_signed(code, 2);
    uint64_t target = (uint64_t)(code->at - evaluator->start) + distance;

    if (taken && !code->failed) {
        code->at = evaluator->start;
        cursor_take(code, target);
    }
}

static uint64_t offset_register(struct evaluator *evaluator, uint64_t number)
{
    const struct unwind_registers *registers = &evaluator->walk->registers;
    uint64_t offset = cursor_sleb(&evaluator->code);

    if (number == ARCH_PC)
        return registers->pc + offset;
    if (!register_is_known(registers, number))
        return fail(evaluator, STEP_UNKNOWN_REGISTER);
    return registers->values[number] + offset;
}

static uint64_t dereference(struct evaluator *evaluator, size_t size)
{
    uint64_t address = pop(evaluator);
    uint64_t value = 0;

    if (evaluator->code.failed || size > sizeof value)
        return fail(evaluator, STEP_NO_RULE);
    if (size == sizeof value ? walk_load(evaluator->walk, address, &value)
                             : walk_read(evaluator->walk, address, &value, size))
        return value;
    return fail(evaluator, STEP_BAD_MEMORY);
}

static uint64_t binary_result(struct evaluator *evaluator, uint8_t opcode)
{
    uint64_t right = pop(evaluator);
    uint64_t left = pop(evaluator);

    switch (opcode) {
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_div:
        if (right == 0)
            return fail(evaluator, STEP_NO_RULE);
        return right == UINT64_MAX ? -left : (uint64_t)((int64_t)left / (int64_t)right);
    case DW_OP_mod:
        return right ? left % right : fail(evaluator, STEP_NO_RULE);
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)left >> (right < 64 ? right : 63));
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_ge:
        return (int64_t)left >= (int64_t)right;
    case DW_OP_gt:
        return (int64_t)left > (int64_t)right;
    case DW_OP_le:
        return (int64_t)left <= (int64_t)right;
    case DW_OP_lt:
        return (int64_t)left < (int64_t)right;
    default:
        return fail(evaluator, STEP_NO_RULE);
    }
}

/* The value that an operation pushes. */
static uint64_t result_of(struct evaluator *evaluator, uint8_t opcode)
{
    struct cursor *code = &evaluator->code;

    switch (opcode) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return opcode - DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_const8s: {
        size_t size = (size_t)1 << (opcode - DW_OP_const1u) / 2;
        return opcode & 1 ? cursor_signed(code, size) : cursor_unsigned(code, size);
    }
    case DW_OP_constu:
    case DW_OP_consts:
        return cursor_leb(code, opcode == DW_OP_consts);
    case DW_OP_addr:
        return cursor_unsigned(code, 8);
    case DW_OP_breg0 ... DW_OP_breg31:
        return offset_register(evaluator, opcode - DW_OP_breg0);
    case DW_OP_bregx:
        return offset_register(evaluator, cursor_uleb(code));
    case DW_OP_deref:
        return dereference(evaluator, 8);
    case DW_OP_deref_size:
        return dereference(evaluator, cursor_byte(code));
    case DW_OP_dup:
        return pick(evaluator, 0);
    case DW_OP_over:
        return pick(evaluator, 1);
    case DW_OP_pick:
        return pick(evaluator, cursor_byte(code));
    case DW_OP_abs: {
        uint64_t value = pop(evaluator);
        return (int64_t)value < 0 ? -value : value;
    }
    case DW_OP_neg:
        return -pop(evaluator);
    case DW_OP_not:
        return ~pop(evaluator);
    case DW_OP_plus_uconst: {
        uint64_t addend = cursor_uleb(code);
        return pop(evaluator) + addend;
    }
    default:
        return binary_result(evaluator, opcode);
    }
}

static void execute(struct evaluator *evaluator, uint8_t opcode)
{
    if (opcode == DW_OP_drop)
        pop(evaluator);
    else if (opcode == DW_OP_swap || opcode == DW_OP_rot)
        sink(evaluator, opcode == DW_OP_swap ? 1 : 2);
    else if (opcode == DW_OP_skip || opcode == DW_OP_bra)
        branch(evaluator, opcode == DW_OP_skip || pop(evaluator) != 0);
    else if (opcode != DW_OP_nop)
        push(evaluator, result_of(evaluator, opcode));
}

enum step expression_evaluate(const struct walk *walk, struct cursor code, const uint64_t *cfa,
                              uint64_t *result)
{
    struct evaluator evaluator = {
        .walk = walk, .start = code.at, .code = code, .failure = STEP_NO_RULE};

    if (cfa)
        push(&evaluator, *cfa);
    for (size_t n = 0; cursor_left(&evaluator.code) > 0; n++) {
        if (n == MAX_OPERATIONS)
            return STEP_NO_RULE;
        execute(&evaluator, cursor_byte(&evaluator.code));
    }
    *result = pop(&evaluator);
    return evaluator.code.failed ? evaluator.failure : STEP_OK;
}
