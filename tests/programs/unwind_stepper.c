#include "unwind_stepper.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

#include "unwind_space.h"

enum { TRAP_FLAG = 0x100, MAX_COMPLAINTS = 5 };

struct frames {
    uint64_t addresses[MAX_FRAMES];
    size_t count;
};

static struct unwind_cache warm_cache, cold_cache;
static struct unwind_space space;
static oracle *volatile current_oracle;
static struct counts {
    size_t steps, whole, truncated, wrong, whole_from_sp;
} counts;

/* Return addresses, outermost first. */
static uint64_t shadow[MAX_FRAMES];
static size_t shadow_depth;
static uint64_t last_pc, last_sp;

__asm__(".pushsection .text\n.globl set_trap_flag\nset_trap_flag:\n.cfi_startproc\n"
        "pushfq\n.cfi_adjust_cfa_offset 8\norq $0x100, (%rsp)\n"
        "popfq\n.cfi_adjust_cfa_offset -8\nret\n.cfi_endproc\n.popsection");

static _Unwind_Reason_Code collect(struct _Unwind_Context *context, void *argument)
{
    struct frames *frames = argument;
    int interrupted;
    uint64_t pc = _Unwind_GetIPInfo(context, &interrupted);

    /* Everything before the first interrupted frame belongs to the trap handler. */
    if (pc != 0 && (frames->count > 0 || interrupted))
        frames->addresses[frames->count++] = pc - !interrupted;
    return frames->count < MAX_FRAMES ? _URC_NO_REASON : _URC_END_OF_STACK;
}

size_t ask_libgcc(const ucontext_t *context, uint64_t *frames)
{
    struct frames found = {.count = 0};

    (void)context;
    _Unwind_Backtrace(collect, &found);
    memcpy(frames, found.addresses, found.count * sizeof *frames);
    return found.count;
}

size_t ask_shadow_stack(const ucontext_t *context, uint64_t *frames)
{
    uint64_t pc = (uint64_t)context->uc_mcontext.gregs[REG_RIP];
    uint64_t sp = (uint64_t)context->uc_mcontext.gregs[REG_RSP];
    uint64_t top = *(const uint64_t *)sp;

    if (last_pc == 0) {
        size_t count = ask_libgcc(context, frames);
        for (shadow_depth = 0; shadow_depth + 1 < count; shadow_depth++)
            shadow[shadow_depth] = frames[count - 1 - shadow_depth] + 1;
    } else if (sp == last_sp - 8 && top - last_pc - 2 < 8 && pc != top) {
        shadow[shadow_depth++] = top;
    } else if (pc == shadow[shadow_depth - 1] && sp > last_sp) {
        shadow_depth--;
    }
    last_pc = pc;
    last_sp = sp;
    frames[0] = pc;
    for (size_t i = 0; i < shadow_depth; i++)
        frames[i + 1] = shadow[shadow_depth - 1 - i] - 1;
    return shadow_depth + 1;
}

static void print_frames(const char *title, const struct frames *frames)
{
    dprintf(STDERR_FILENO, "%s:", title);
    for (size_t i = 0; i < frames->count; i++) {
        const struct unwind_module *module = find_module(NULL, frames->addresses[i], false);
        dprintf(STDERR_FILENO, " %d+%lx", module ? module->id : 0,
                frames->addresses[i] - (module ? module->bias : 0));
    }
    dprintf(STDERR_FILENO, "\n");
}

/* From best to worst. */
enum verdict { WHOLE, TRUNCATED, WRONG };

static enum verdict judge(const struct unwind_space *in, const struct unwind_registers *registers,
                          const struct frames *truth, struct frames *found)
{
    struct unwind_result result = unwind_stack(in, registers, found->addresses, MAX_FRAMES);

    found->count = result.n_frames;
    for (size_t i = 0; i < found->count; i++) {
        uint64_t id = found->addresses[i] >> UNWIND_ADDRESS_BITS;
        if (id)
            found->addresses[i] += modules[id - 1].bias - (id << UNWIND_ADDRESS_BITS);
    }
    if (found->count > truth->count ||
        memcmp(found->addresses, truth->addresses, found->count * sizeof(uint64_t)) != 0)
        return WRONG;
    if (result.end != UNWIND_ROOT)
        return TRUNCATED;
    return found->count == truth->count ? WHOLE : WRONG;
}

/* Walks with an empty cache, with a used one, and knowing only sp and pc. */
static void compare(const ucontext_t *context, const struct frames *truth)
{
    struct unwind_space warm = space, cold = space;
    struct unwind_registers registers;
    struct frames found[3];

    unwind_registers_from_context(&registers, context);
    warm.direct_start = (uint64_t)context->uc_mcontext.gregs[REG_RSP];
    warm.direct_end = warm.direct_start + (1 << 20);
    cold.cache = &cold_cache;
    memset(&cold_cache, 0, sizeof cold_cache);
    enum verdict first = judge(&cold, &registers, truth, &found[0]);
    enum verdict cached = judge(&warm, &registers, truth, &found[1]);
    enum verdict verdict = first > cached ? first : cached;

    for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
        if (i != UNWIND_SP)
            registers.values[i] = registers.values[UNWIND_SP] + 64; /* A tempting lie. */
    registers.known = 1U << UNWIND_SP;
    enum verdict from_sp = judge(&warm, &registers, truth, &found[2]);
    verdict = from_sp == WRONG ? WRONG : verdict;

    counts.steps++;
    counts.whole += verdict == WHOLE;
    counts.truncated += verdict == TRUNCATED;
    counts.wrong += verdict == WRONG;
    counts.whole_from_sp += from_sp == WHOLE;
    if (verdict != WHOLE &&
        (verdict == WRONG ? counts.wrong : counts.truncated) <= MAX_COMPLAINTS) {
        print_frames(verdict == WRONG ? "wrong, truth" : "short, truth", truth);
        print_frames("        cold", &found[0]);
        print_frames("      cached", &found[1]);
        print_frames("     from sp", &found[2]);
    }
}

static void on_trap(int number, siginfo_t *info, void *argument)
{
    ucontext_t *context = argument;
    int saved_errno = errno;
    struct frames truth;

    (void)number, (void)info;
    if (!current_oracle) {
        context->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    truth.count = current_oracle(context, truth.addresses);
    if (truth.count > 0)
        compare(context, &truth);
    errno = saved_errno;
}

void stepper_begin(oracle *truth)
{
    struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    uint64_t frames[MAX_FRAMES];

    space = own_space(&warm_cache);
    ask_libgcc(NULL, frames); /* Its first call takes a lock. */
    sigaction(SIGTRAP, &action, NULL);
    last_pc = 0;
    current_oracle = truth;
    set_trap_flag();
}

void stepper_end(void)
{
    current_oracle = NULL;
}

void stepper_report(const char *name)
{
    printf("{\"name\": \"%s\", \"steps\": %zu, \"whole\": %zu, \"truncated\": %zu, "
           "\"wrong\": %zu, \"whole_from_sp\": %zu}\n",
           name, counts.steps, counts.whole, counts.truncated, counts.wrong, counts.whole_from_sp);
    fflush(stdout);
    counts = (struct counts){0};
}

void stepper_run(const char *name, oracle *truth, void (*scenario)(void))
{
    stepper_begin(truth);
    scenario();
    stepper_end();
    stepper_report(name);
}
