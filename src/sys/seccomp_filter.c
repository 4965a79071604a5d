/* Runs the filter on values that may be unknown, and follows both ways at a test of one. */
#include "sys/seccomp_filter.h"

#include "sys/machine.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdbool.h>

/* A filter that needs more than these counts as harmful. */
enum { MAX_OPEN_PATHS = 64, MAX_STEPS = 1 << 16 };

/* A register holds a 32-bit value, or this. */
#define UNKNOWN (-1)

struct path {
    size_t at;
    int64_t a, x;
};

static int64_t load(const struct system_call *call, uint32_t offset)
{
    if (offset == offsetof(struct seccomp_data, nr))
        return call->number;
    if (offset == offsetof(struct seccomp_data, arch))
        return (uint32_t)MACHINE_AUDIT_ARCH;
    const size_t index = (offset - offsetof(struct seccomp_data, args)) / sizeof(uint64_t);
    if (index >= call->n_arguments || call->arguments[index] == CALL_ANY)
        return UNKNOWN;
    return (uint32_t)((int64_t)call->arguments[index] >> offset % sizeof(uint64_t) * 8);
}

static int64_t calculate(unsigned operation, int64_t a, int64_t b)
{
    if (operation == BPF_AND && (a == 0 || b == 0))
        return 0;
    if (a == UNKNOWN || b == UNKNOWN)
        return UNKNOWN;
    switch (operation) {
    case BPF_AND:
        return a & b;
    case BPF_OR:
        return a | b;
    case BPF_XOR:
        return a ^ b;
    case BPF_ADD:
        return (uint32_t)(a + b);
    case BPF_SUB:
        return (uint32_t)(a - b);
    case BPF_RSH:
        return b < 32 ? a >> b : UNKNOWN;
    default:
        return UNKNOWN;
    }
}

static bool holds(unsigned test, int64_t a, int64_t b)
{
    return test == BPF_JEQ ? a == b : test == BPF_JGT ? a > b : test == BPF_JGE ? a >= b : a & b;
}

static enum filter_outcome outcome_of(int64_t verdict)
{
    const uint32_t action = (uint32_t)verdict & SECCOMP_RET_ACTION_FULL;
    if (action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG)
        return FILTER_ALLOWS;
    return action == SECCOMP_RET_ERRNO && (verdict & SECCOMP_RET_DATA) ? FILTER_FAILS
                                                                       : FILTER_HARMS;
}

enum filter_outcome filter_judge(const struct sock_fprog *program, const struct system_call *call)
{
    struct path paths[MAX_OPEN_PATHS] = {{0}};
    size_t n_paths = 1;
    enum filter_outcome worst = FILTER_ALLOWS;

    for (size_t steps = 0; n_paths > 0; steps++) {
        struct path *const path = &paths[n_paths - 1];
        if (!program->filter || path->at >= program->len || steps == MAX_STEPS)
            return FILTER_HARMS;
        const struct sock_filter step = program->filter[path->at++];
        const int64_t operand = BPF_SRC(step.code) == BPF_X ? path->x : step.k;

        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
        case BPF_LDX:
            *(BPF_CLASS(step.code) == BPF_LD ? &path->a : &path->x) =
                BPF_MODE(step.code) == BPF_ABS   ? load(call, step.k)
                : BPF_MODE(step.code) == BPF_IMM ? (int64_t)step.k
                                                 : UNKNOWN;
            break;
        case BPF_ALU:
            path->a = calculate(BPF_OP(step.code), path->a, operand);
            break;
        case BPF_MISC:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                path->x = path->a;
            else
                path->a = path->x;
            break;
        case BPF_JMP:
            if (BPF_OP(step.code) == BPF_JA) {
                path->at += step.k;
            } else if (path->a != UNKNOWN && operand != UNKNOWN) {
                path->at += holds(BPF_OP(step.code), path->a, operand) ? step.jt : step.jf;
            } else if (n_paths == MAX_OPEN_PATHS) {
                return FILTER_HARMS;
            } else { /* The later way first: it is mostly a verdict, which keeps few paths open. */
                paths[n_paths] = *path;
                paths[n_paths++].at += step.jt > step.jf ? step.jt : step.jf;
                path->at += step.jt > step.jf ? step.jf : step.jt;
            }
            break;
        case BPF_RET: {
            const enum filter_outcome outcome =
                outcome_of(BPF_RVAL(step.code) == BPF_A ? path->a : step.k);
            worst = outcome > worst ? outcome : worst;
            n_paths--;
            break;
        }
        default: /* A store: what is loaded back is unknown. */
            break;
        }
    }
    return worst;
}
