#include "remote/thread_sample.h"

#include "base/clock.h"
#include "remote/registers.h"
#include "sys/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define PATIENCE_NS (2 * NS_PER_SECOND)

enum { PERIOD_NS = 200000, STACK_BYTES = 60 * 1024, RING_BYTES = 128 * 1024 };

static int open_clock(pid_t tid, bool with_kernel)
{
    const struct perf_event_attr attributes = {.type = PERF_TYPE_SOFTWARE,
                                               .size = sizeof attributes,
                                               .config = PERF_COUNT_SW_TASK_CLOCK,
                                               .sample_period = PERIOD_NS,
                                               .sample_type =
                                                   PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
                                               .sample_regs_user = remote_perf_register_mask,
                                               .sample_stack_user = STACK_BYTES,
                                               .disabled = 1,
                                               .exclude_kernel = !with_kernel,
                                               .exclude_hv = 1};
    return (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

static enum remote_result await_sample(struct remote_process *remote, pid_t tid,
                                       const struct perf_event_mmap_page *control,
                                       struct remote_sleeper *thread, bool *asleep)
{
    const int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    while (__atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE) == 0) {
        const enum remote_result result = remote_read_sleeper(remote, tid, NULL, thread);
        *asleep = result == REMOTE_OK;
        if (result != REMOTE_RUNNING || clock_ns(CLOCK_MONOTONIC) > deadline)
            return result;
        nanosleep(&(struct timespec){.tv_nsec = PERIOD_NS}, NULL);
    }

    const struct perf_event_header *header = (const void *)((const char *)control + page_bytes());
    const uint64_t *words = (const uint64_t *)(header + 1);
    struct unwind_registers registers;
    struct stack_top top = {.tid = tid, .is_recent = true};
    if (header->type != PERF_RECORD_SAMPLE || !remote_read_perf_sample(&words, &registers, &top))
        return REMOTE_RUNNING;
    thread->call = (struct remote_call){.number = REMOTE_NO_CALL};
    remote_unwind_copy(remote, &registers, &top, &thread->stack);
    return REMOTE_OK;
}

enum remote_result thread_sample_and_read(struct remote_process *remote, pid_t tid,
                                          struct remote_sleeper *thread, bool *asleep)
{
    *asleep = false;
    remote_prepare(remote, tid);
    int fd = open_clock(tid, true);
    if (fd < 0)
        fd = open_clock(tid, false);
    if (fd < 0)
        return errno == ESRCH ? REMOTE_GONE : REMOTE_DENIED;

    const size_t size = page_bytes() + RING_BYTES;
    void *const ring = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    enum remote_result result = REMOTE_DENIED;
    if (ring != MAP_FAILED) {
        if (ioctl(fd, PERF_EVENT_IOC_REFRESH, 1) == 0) /* It turns itself off after one sample. */
            result = await_sample(remote, tid, ring, thread, asleep);
        munmap(ring, size);
    }
    close(fd);
    return result;
}
