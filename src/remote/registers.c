#include "remote/registers.h"

#include <elf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/user.h>

#if defined(__x86_64__)

const uint64_t remote_perf_register_mask = 0xff01ff; /* No flags or segments. */
const bool remote_stop_is_harmless = true;

static void registers_from_perf(const uint64_t *words, struct unwind_registers *registers)
{
    enum { AX, BX, CX, DX, SI, DI, BP, SP, IP, R8, DWARF_R8 = 8 };
    *registers = (struct unwind_registers){.pc = words[IP],
                                           .values = {words[AX], words[DX], words[CX], words[BX],
                                                      words[SI], words[DI], words[BP], words[SP]},
                                           .known = UINT16_MAX};
    memcpy(registers->values + DWARF_R8, words + R8, 8 * sizeof *words);
}

/* The calls that a stop makes fail with EINTR before they have done anything. See signal(7). */
static bool fails_when_stopped(uint64_t call)
{
    enum { EPOLL_PWAIT2 = 441, IO_URING_ENTER = 426 };
    static const uint64_t calls[] = {
        SYS_epoll_pwait, EPOLL_PWAIT2,     SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop,
        IO_URING_ENTER,  SYS_io_getevents, SYS_accept,          SYS_accept4, SYS_connect,
        SYS_read,        SYS_readv,        SYS_recvfrom,        SYS_recvmsg, SYS_recvmmsg,
        SYS_write,       SYS_writev,       SYS_sendto,          SYS_sendmsg, SYS_sendmmsg,
        SYS_sendfile,    SYS_splice,       SYS_epoll_wait,
    };
    for (size_t i = 0; i < ARRAY_COUNT(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

bool remote_registers_take(pid_t tid, struct unwind_registers *registers, int64_t *call)
{
    /* The kernel's ERESTARTNOHAND: start the call again, unless a signal handler runs first. */
    enum { RESTART_UNLESS_HANDLED = 514 };
    struct user_regs_struct raw;

    if (ptrace(PTRACE_GETREGS, tid, NULL, &raw) != 0)
        return false;
    if ((int64_t)raw.rax == -EINTR && fails_when_stopped(raw.orig_rax))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax),
               -(long)RESTART_UNLESS_HANDLED);
    *registers = (struct unwind_registers){
        .pc = raw.rip,
        .values = {raw.rax, raw.rdx, raw.rcx, raw.rbx, raw.rsi, raw.rdi, raw.rbp, raw.rsp, raw.r8,
                   raw.r9, raw.r10, raw.r11, raw.r12, raw.r13, raw.r14, raw.r15},
        .known = UINT16_MAX,
    };
    *call = (int64_t)raw.orig_rax;
    return true;
}

#elif defined(__aarch64__)

const uint64_t remote_perf_register_mask = 0x1ffffffff; /* x0 to x30, sp and pc. */
/* A call's result has overwritten its first argument, which ptrace does not show. */
const bool remote_stop_is_harmless = false;

static void registers_from_perf(const uint64_t *words, struct unwind_registers *registers)
{
    *registers = (struct unwind_registers){.pc = words[UNWIND_REGISTER_COUNT], .known = UINT32_MAX};
    memcpy(registers->values, words, sizeof registers->values);
}

/* The kernel has forgotten the call by the time of the stop, so it is told by the instruction. */
static bool is_system_call(pid_t tid, uint64_t address)
{
    uint32_t word;
    return remote_read_memory(tid, address, &word, sizeof word) && word == 0xd4000001; /* svc #0 */
}

bool remote_registers_take(pid_t tid, struct unwind_registers *registers, int64_t *call)
{
    struct user_regs_struct raw;

    if (ptrace(PTRACE_GETREGSET, tid, NT_PRSTATUS, &(struct iovec){&raw, sizeof raw}) != 0)
        return false;
    *registers = (struct unwind_registers){.pc = raw.pc, .known = UINT32_MAX};
    memcpy(registers->values, raw.regs, sizeof raw.regs);
    registers->values[UNWIND_SP] = raw.sp;
    *call = is_system_call(tid, raw.pc - 4) ? (int64_t)raw.regs[8] : REMOTE_NO_CALL;
    return true;
}

#endif

bool remote_read_perf_sample(const uint64_t **words, struct unwind_registers *registers,
                             struct stack_top *top)
{
    const uint64_t *at = *words;
    const uint64_t abi = *at++;
    if (abi == PERF_SAMPLE_REGS_ABI_64)
        registers_from_perf(at, registers);
    at += abi != PERF_SAMPLE_REGS_ABI_NONE ? __builtin_popcountll(remote_perf_register_mask) : 0;
    const size_t room = *at++;
    top->bytes = room > 0 ? (const uint8_t *)at : NULL;
    top->size = room > 0 ? at[room / sizeof *at] : 0;
    *words = at + (room > 0 ? room / sizeof *at + 1 : 0);
    return abi == PERF_SAMPLE_REGS_ABI_64;
}
