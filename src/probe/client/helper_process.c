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

/* The kernel writes GONE as the helper ends, however it does. */
enum stage { GONE, WORKING, DONE, DISMISSED };

struct task {
    helper_work *work;
    void *context;
    _Atomic int stage;
};

static void attend(void *context)
{
    struct task *const task = context;
    raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
    task->work(task->context);
    task->stage = DONE;
    raw_syscall(SYS_futex, &task->stage, FUTEX_WAKE, 1);
    /* The host may have been killed. */
    raw_syscall(SYS_futex, &task->stage, FUTEX_WAIT, DONE, &(struct timespec){.tv_sec = 5});
}

/* The helper's orphans go to the nearest subreaper, so for that moment the host is none. */
static void dismiss(struct task *task, long pid)
{
    int is_subreaper = 0;
    raw_syscall(SYS_prctl, PR_GET_CHILD_SUBREAPER, &is_subreaper);
    if (is_subreaper)
        raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 0);
    task->stage = DISMISSED;
    raw_syscall(SYS_futex, &task->stage, FUTEX_WAKE, 1);
    while (raw_syscall(SYS_wait4, pid, NULL, __WCLONE, NULL) == -EINTR)
        continue;
    if (is_subreaper)
        raw_syscall(SYS_prctl, PR_SET_CHILD_SUBREAPER, 1);
}

int helper_process_run(helper_work *work, void *context)
{
    const long stack = raw_syscall(SYS_mmap, NULL, STACK_BYTES, PROT_READ | PROT_WRITE,
                                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (raw_failed(stack))
        return (int)stack;

    struct task task = {work, context, WORKING};
    const uint64_t mask = signal_block_all();
    const long pid = arch_clone(CLONE_VM | CLONE_CHILD_CLEARTID, (void *)(stack + STACK_BYTES),
                                &task.stage, attend, &task);
    while (pid > 0 && task.stage == WORKING)
        raw_syscall(SYS_futex, &task.stage, FUTEX_WAIT, WORKING, NULL);
    if (pid > 0)
        dismiss(&task, pid);
    signal_set_mask(mask);
    raw_syscall(SYS_munmap, stack, STACK_BYTES);
    return pid > 0 ? 0 : (int)pid;
}

long helper_process_vfork(helper_work *child_work, void *context)
{
    _Alignas(16) char stack[CHILD_STACK_BYTES];
    return arch_clone(CLONE_VM | CLONE_VFORK | SIGCHLD, stack + sizeof stack, NULL, child_work,
                      context);
}
