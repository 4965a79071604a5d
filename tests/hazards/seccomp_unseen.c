/* Installs seccomp filters by a bare instruction, which no hook on libc sees. One child then only
 * computes and exits. The others fork or start a program, under a filter that kills for a socket.
 */
#include "hazard.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define NUMBER BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))
#define IF(call, verdict) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##call, 0, 1), BPF_STMT(BPF_RET | BPF_K, verdict)

static void install(struct sock_filter *rules, unsigned short count)
{
    MUST(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
#ifdef __x86_64__
    long result;
    __asm__ volatile("syscall"
                     : "=a"(result)
                     : "a"(SYS_seccomp), "D"(SECCOMP_SET_MODE_FILTER), "S"(0),
                       "d"(&(struct sock_fprog){count, rules})
                     : "rcx", "r11", "memory");
#else
    const struct sock_fprog program = {count, rules};
    register long result __asm__("x0") = SECCOMP_SET_MODE_FILTER;
    __asm__ volatile("mov x1, 0\nmov x2, %1\nmov x8, %2\nsvc 0"
                     : "+r"(result)
                     : "r"(&program), "i"(SYS_seccomp)
                     : "x1", "x2", "x8", "memory");
#endif
    if (result != 0)
        skipped("seccomp filters are not allowed here");
}

static void compute_and_exit(void)
{
    struct sock_filter rules[] = {
        NUMBER, IF(rt_sigreturn, SECCOMP_RET_ALLOW), IF(clock_gettime, SECCOMP_RET_ALLOW),
        IF(exit_group, SECCOMP_RET_ALLOW), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
    MUST(pthread_setname_np(pthread_self(), "confined") == 0);
    install(rules, COUNT(rules));
    compute(0.4);
    exit(0);
}

static void forbid_sockets(void)
{
    struct sock_filter rules[] = {NUMBER, IF(socket, SECCOMP_RET_KILL_PROCESS),
                                  BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    install(rules, COUNT(rules));
}

static void fork_at_once(void)
{
    forbid_sockets();
    in_child(allocate_some, "a child under the filter");
}

static void exec_at_once(void)
{
    forbid_sockets();
    MUST(execl("/bin/sh", "sh", "-c", "/bin/true; /bin/true", NULL) == 0);
}

int main(void)
{
    compute(0.05);
    in_child(compute_and_exit, "the child that only computes");
    in_child(fork_at_once, "the child that forks");
    expect_output(exec_at_once, "", "the child that starts a shell");
    return pass();
}
