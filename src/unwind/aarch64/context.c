/* Signal contexts, and the patterns of aarch64 calls and runtime stubs. */
#include "unwind/aarch64/code.h"
#include "unwind/arch.h"

#include <signal.h>
#include <sys/syscall.h>

enum { MAX_PROLOGUE_BYTES = 256, CLONE_TAIL_BYTES = 2 * A64_BYTES };

/* As in mcontext_t: x0 to x30, then sp, then pc. */
struct saved_registers {
    uint64_t values[ARCH_GENERAL_REGISTERS], pc;
};

static void take_registers(struct unwind_registers *registers, const struct saved_registers *saved)
{
    for (size_t i = 0; i < ARCH_GENERAL_REGISTERS; i++)
        registers->values[i] = saved->values[i];
    registers->pc = saved->pc;
    registers->known = UINT32_MAX;
}

void unwind_registers_from_context(struct unwind_registers *registers, const ucontext_t *context)
{
    for (size_t i = 0; i < UNWIND_SP; i++)
        registers->values[i] = context->uc_mcontext.regs[i];
    registers->values[UNWIND_SP] = context->uc_mcontext.sp;
    registers->pc = context->uc_mcontext.pc;
    registers->known = UINT32_MAX;
}

/* mov x8, #number; svc #0 */
static bool is_system_call(const struct walk *walk, uint64_t address, uint32_t number)
{
    return a64_fetch(walk, address) == (0xd2800008 | number << 5) &&
           a64_fetch(walk, address + A64_BYTES) == A64_SVC;
}

bool a64_is_just_cloned(const struct walk *walk)
{
    enum { CLONE3 = 435 };

    for (uint64_t past = 0; past < CLONE_TAIL_BYTES; past += A64_BYTES) {
        const uint64_t start = walk->registers.pc - past - 2 * (uint64_t)A64_BYTES;
        if (is_system_call(walk, start, SYS_clone) || is_system_call(walk, start, CLONE3))
            return true;
    }
    return false;
}

bool arch_follows_call(const struct walk *walk, uint64_t address)
{
    return a64_is_call(a64_fetch(walk, address - A64_BYTES));
}

uint64_t arch_call_target(const struct walk *walk, uint64_t address)
{
    const uint32_t call = a64_fetch(walk, address - A64_BYTES);
    if ((call & 0xfc000000) != 0x94000000) /* bl */
        return 0;
    uint64_t target = address - A64_BYTES + (uint64_t)((int32_t)(call << 6) >> 4);
    /* A PLT entry: perhaps bti c; adrp x16, PAGE; ldr x17, [x16, OFFSET] */
    const uint64_t entry = target + (a64_fetch(walk, target) == 0xd503245f ? A64_BYTES : 0);
    const uint32_t page = a64_fetch(walk, entry), load = a64_fetch(walk, entry + A64_BYTES);
    if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return target;
    const int64_t pages = (int32_t)(page << 8) >> 13;
    const uint64_t slot = (entry & ~UINT64_C(0xfff)) +
                          (((uint64_t)pages << 2 | (page >> 29 & 3)) << 12) +
                          (uint64_t)(load >> 10 & 0xfff) * 8;
    return walk_read(walk, slot, &target, sizeof target) ? target : 0;
}

bool arch_is_return_address(const struct walk *walk, uint64_t address)
{
    return arch_follows_call(walk, address) || is_system_call(walk, address, SYS_rt_sigreturn);
}

/* The kernel's frame is the siginfo, and then the context. */
static enum step step_out_of_signal(struct walk *walk)
{
    const uint64_t context = walk->registers.values[UNWIND_SP] + sizeof(siginfo_t);
    struct saved_registers saved;

    if (!walk_read(walk, context + offsetof(ucontext_t, uc_mcontext.regs), &saved, sizeof saved))
        return STEP_BAD_MEMORY;
    take_registers(&walk->registers, &saved);
    walk->interrupted = true;
    walk->in_chain = false;
    return STEP_OK;
}

enum step arch_step_stub(struct walk *walk)
{
    const struct unwind_registers *registers = &walk->registers;

    if (is_system_call(walk, registers->pc, SYS_rt_sigreturn) ||
        (walk->interrupted && is_system_call(walk, registers->pc - A64_BYTES, SYS_rt_sigreturn)))
        return step_out_of_signal(walk);
    /* A child has its parent's registers but for x0, and a stack of its own. */
    if (walk->interrupted && register_is_known(registers, 0) && registers->values[0] == 0 &&
        a64_is_just_cloned(walk))
        return STEP_ROOT;
    return STEP_NO_RULE;
}

bool arch_sets_fp(const struct walk *walk, uint64_t start, uint64_t pc)
{
    for (uint64_t at = start; at < pc && at - start < MAX_PROLOGUE_BYTES; at += A64_BYTES)
        if ((a64_fetch(walk, at) & 0xffc003ff) == 0x910003fd) /* add x29, sp, #any */
            return true;
    return false;
}

/* Never tried. gcc's tables use fp only in frames of no fixed size, and glibc's callees save it. */
bool arch_find_fp(struct walk *walk, uint64_t start, uint64_t end)
{
    (void)walk, (void)start, (void)end;
    return false;
}
