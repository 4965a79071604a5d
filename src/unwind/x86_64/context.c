/* Signal contexts, and the byte patterns of x86-64 calls and runtime stubs. */
#include "unwind/x86_64/context.h"

#include "unwind/step.h"
#include "unwind/x86_64/decode.h"

enum { MAX_CALL_BYTES = 7, MAX_PATTERN_BYTES = 16, ANY = 0x100 };

#define MATCHES(walk, address, pattern) \
    matches(walk, address, pattern, sizeof(pattern) / sizeof *(pattern))

/* mov $SYS_rt_sigreturn, %rax; syscall */
static const uint16_t SIGRETURN[] = {0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05};
/* Go's runtime.goexit, whose second byte every goroutine returns to: nop; call; nop; int3 */
static const uint16_t GOEXIT[] = {0x90, 0xe8, ANY, ANY, ANY, ANY, 0x90, 0xcc};
/* glibc's clone and clone3: syscall; test %rax, %rax; jl error; jz child; ret */
static const uint16_t CLONE[] = {0x0f, 0x05, 0x48, 0x85, 0xc0, 0x7c, ANY, 0x74, 0x01, 0xc3};

static void take_registers(struct unwind_registers *registers, const greg_t *saved)
{
    static const uint8_t BY_DWARF_NUMBER[ARCH_GENERAL_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};

    for (size_t i = 0; i < ARCH_GENERAL_REGISTERS; i++)
        registers->values[i] = (uint64_t)saved[BY_DWARF_NUMBER[i]];
    registers->pc = (uint64_t)saved[REG_RIP];
    registers->known = (1U << ARCH_GENERAL_REGISTERS) - 1;
}

void unwind_registers_from_context(struct unwind_registers *registers, const ucontext_t *context)
{
    take_registers(registers, context->uc_mcontext.gregs);
}

static bool matches(const struct walk *walk, uint64_t address, const uint16_t *pattern, size_t size)
{
    uint8_t code[MAX_PATTERN_BYTES];

    if (!walk_read(walk, address, code, size))
        return false;
    for (size_t i = 0; i < size; i++)
        if (pattern[i] != ANY && pattern[i] != code[i])
            return false;
    return true;
}

bool x86_find_call(const struct walk *walk, uint64_t end, uint64_t *target)
{
    uint8_t code[MAX_CALL_BYTES];
    size_t size = sizeof code;
    struct x86_instruction call;

    if (!walk_read(walk, end - size, code, size)) {
        size = end % X86_PAGE_BYTES; /* The call may be the first thing in its mapping. */
        if (size >= sizeof code || !walk_read(walk, end - size, code, size))
            return false;
    }
    *target = 0;
    if (size >= 5 && code[size - 5] == 0xe8 && x86_decode(code + size - 5, 5, &call)) {
        uint8_t first_byte;
        if (walk_read(walk, end + (uint64_t)call.immediate, &first_byte, 1)) {
            *target = end + (uint64_t)call.immediate;
            return true;
        }
    }
    for (size_t length = 2; length <= size; length++) {
        const uint8_t *start = code + size - length;
        if (*start == 0xff && x86_decode(start, length, &call) && call.length == length &&
            call.reg == 2)
            return true;
    }
    return false;
}

bool arch_follows_call(const struct walk *walk, uint64_t address)
{
    uint64_t target;

    return x86_find_call(walk, address, &target);
}

/* Follows `call` or `jmp *OFFSET(%rip)`, whose second byte is given. Returns 0 for other code. */
static uint64_t follow_slot(const struct walk *walk, uint64_t address, uint8_t form)
{
    struct __attribute__((packed)) {
        uint8_t opcode, form;
        int32_t offset;
    } code;
    uint64_t target;
    return walk_read(walk, address, &code, sizeof code) && code.opcode == 0xff &&
                   code.form == form &&
                   walk_read(walk, address + sizeof code + (uint64_t)code.offset, &target,
                             sizeof target)
               ? target
               : 0;
}

uint64_t arch_call_target(const struct walk *walk, uint64_t address)
{
    static const uint16_t ENDBR[] = {0xf3, 0x0f, 0x1e, 0xfa}, BND[] = {0xf2};
    enum { SLOT_CALL_BYTES = 6, SLOT_CALL = 0x15, SLOT_JUMP = 0x25 };
    uint64_t target = 0;
    if (!x86_find_call(walk, address, &target) || target == 0)
        return follow_slot(walk, address - SLOT_CALL_BYTES, SLOT_CALL);
    uint64_t jump = target + (MATCHES(walk, target, ENDBR) ? sizeof ENDBR / sizeof *ENDBR : 0);
    jump += MATCHES(walk, jump, BND);
    return follow_slot(walk, jump, SLOT_JUMP) ?: target;
}

bool arch_is_return_address(const struct walk *walk, uint64_t address)
{
    return address >= X86_PAGE_BYTES &&
           (arch_follows_call(walk, address) || MATCHES(walk, address, SIGRETURN) ||
            MATCHES(walk, address - 1, GOEXIT));
}

static enum step step_out_of_signal(struct walk *walk)
{
    greg_t saved[REG_RIP + 1];
    uint64_t context = walk->registers.values[UNWIND_SP];

    if (!walk_read(walk, context + offsetof(ucontext_t, uc_mcontext.gregs), saved, sizeof saved))
        return STEP_BAD_MEMORY;
    take_registers(&walk->registers, saved);
    walk->interrupted = true;
    walk->in_chain = false;
    return STEP_OK;
}

/* Between the system call and the jump, only rax tells the child from its parent. */
static enum step step_out_of_clone(struct walk *walk)
{
    struct rule frameless = {0};

    if (register_is_known(&walk->registers, X86_RAX) && walk->registers.values[X86_RAX] == 0)
        return STEP_ROOT;
    rule_pack(&frameless, RULE_DECODED_SP, 8, 0);
    return step_by_rule(walk, frameless);
}

enum step arch_step_stub(struct walk *walk)
{
    uint64_t pc = walk->registers.pc;

    if (MATCHES(walk, pc, SIGRETURN) || (walk->interrupted && MATCHES(walk, pc - 7, SIGRETURN)))
        return step_out_of_signal(walk);
    if (!walk->interrupted)
        return MATCHES(walk, pc - 1, GOEXIT) ? STEP_ROOT : STEP_NO_RULE;
    if (MATCHES(walk, pc - 2, CLONE) || MATCHES(walk, pc - 5, CLONE) ||
        MATCHES(walk, pc - 7, CLONE))
        return step_out_of_clone(walk);
    return STEP_NO_RULE;
}
