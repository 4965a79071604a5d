#include "probe/client/helper_process.h"

#include "probe/arch.h"
#include "probe/signal/mask.h"

#include <errno.h>
#include <linux/futex.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

enum { STACK_BYTES = 64 * 1024, CHILD_STACK_BYTES = 4096 };

/* The kernel writes GONE as the go-between ends, however it does. */
enum stage { GONE, WORKING, DONE, DISMISSED };

struct errand {
    go_between_work *work;
    void *context;
    _Atomic int stage;
};

static void attend(void *context)
{
    struct errand *const errand = context;
    raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
    errand->work(errand->context);
    errand->stage = DONE;
    raw_syscall(SYS_futex, &errand->stage, FUTEX_WAKE, 1);
    /* The host may have been killed. */
    raw_syscall(SYS_futex, &errand->stage, FUTEX_WAIT, DONE, &(struct timespec){.tv_sec = 5});
}

/* The go-between's orphans go to the nearest subreaper, so for that moment the host is none. */
static void dismiss(struct errand *errand, long pid)
{
    int is_subreaper = 0;
    raw_syscall(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    if (is_subreaper)
        raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 0);
    errand->stage = DISMISSED;
    raw_syscall(SYS_futex, &errand->stage, FUTEX_WAKE, 1);
    while (raw_syscall(SYS_wait4, pid, NULL, __WCLONE, NULL) == -EINTR)
        continue;
    if (is_subreaper)
        raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
}

int go_between_run(go_between_work *work, void *context)
{
    const long stack = raw_syscall(SYS_mmap, NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (raw_failed(stack))
        return (int)stack;

    struct errand errand = {work, context, WORKING};
    const uint64_t mask = signal_block_all();
    const long pid = arch_clone(CLONE_VM | CLONE_CHILD_CLEARTID, (void *)(stack + STACK_BYTES),
                                &errand.stage, attend, &errand);
    while (pid > 0 && errand.stage == WORKING)
        raw_syscall(SYS_futex, &errand.stage, FUTEX_WAIT, WORKING, NULL);
    if (pid > 0)
        dismiss(&errand, pid);
    signal_set_mask(mask);
    raw_syscall(SYS_munmap, stack, STACK_BYTES);
    return pid > 0 ? 0 : (int)pid;
}

long go_between_vfork(go_between_work *child_work, void *context)
{
    _Alignas(16) char stack[CHILD_STACK_BYTES];
    return arch_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, stack + sizeof stack, NULL, child_work,
                      context);
}
