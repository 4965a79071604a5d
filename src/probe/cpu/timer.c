#include "probe/cpu/timer.h"

#include "probe/client/request_fds.h"
#include "probe/clock.h"
#include "probe/cpu/overdue.h"
#include "probe/label/labels.h"
#include "probe/random.h"
#include "probe/stack/modules.h"
#include "probe/stack/walk.h"
#include "probe/thread/threads.h"
#include "sys/perf_clock.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* The calling thread's clocks, as the kernel numbers them. The first two advance by whole ticks. */
enum { CLOCK_TICKED = -4, CLOCK_TICKED_USER = -3 };

enum {
    /* Handing over to the perf clock here miscounts a thread by at most half a period in eight. */
    YOUNG_PERIODS = 8,
    /* How far tick counts may stray from the exact clock before samples are corrected. */
    MAX_DRIFT_TICKS = 2,
    ON_TIME_NS = 50000,
    BLOCKED_TICKS = 8,
};

/* Their addresses mark our timers' signals. */
static char cookie, summons_cookie;

static struct timespec to_timespec(uint64_t ns)
{
    return (struct timespec){(time_t)(ns / 1000000000), (long)(ns % 1000000000)};
}

static bool is_wanted(void)
{
    return (probe.settings.records & RECORDS_CPU) && !probe.settings.has_kernel_frames;
}

static bool is_faster_than_tick(void)
{
    return probe.settings.cpu_period_ns < probe.settings.tick_ns;
}

static bool start_perf_clock(struct thread *thread)
{
    const struct f_owner_ex owner = {F_OWNER_TID, thread->tid};
    const uint64_t mask = request_fds_begin_change(); /* Or a fork would keep the clock open. */
    const long fd = perf_clock_open(probe.settings.cpu_period_ns);
    if (fd < 0) {
        request_fds_end_change(mask);
        return false;
    }

    thread->cpu.perf_fd = (int)fd;
    long page = -1;
    if (raw_syscall(SYS_fcntl, fd, F_SETOWN_EX, &owner) == 0 &&
        raw_syscall(SYS_fcntl, fd, F_SETSIG, thread->signals.number) == 0 &&
        raw_syscall(SYS_fcntl, fd, F_SETFL, O_ASYNC) == 0)
        page = raw_syscall(SYS_mmap, NULL, page_bytes(), PROT_READ, MAP_SHARED, fd, 0);
    if (!raw_failed(page))
        thread->cpu.perf_page = (void *)page;
    raw_syscall(SYS_close, fd);
    request_fds_end_change(mask);
    return !raw_failed(page);
}

static void start_between_ticks(struct thread *thread, enum cpu_caller caller)
{
    struct cpu_clock *const clock = &thread->cpu;
    clock->perf_signals = 0;
    clock->ticked_ns = clock_read_ns(CLOCK_TICKED);
    clock->ticked_kernel_ns = clock->ticked_ns - clock_read_ns(CLOCK_TICKED_USER);
    clock->carry_ns = (int64_t)(random_next(&clock->random) % probe.settings.cpu_period_ns);
    if (caller == CPU_FROM_HANDLER || (probe.settings.forbidden & CALLS_FOR_PERF_CLOCK) ||
        !start_perf_clock(thread))
        probe_count(COUNTER_TICK_ONLY_THREADS, 1);
}

/* Each timer takes one of the pending signals that the host's user may have. Returns how many more
 * may be made. */
static int64_t count_timers(int64_t change)
{
    return probe.arena ? atomic_fetch_add(&probe.arena->advice.spare_timers, change) + change : 0;
}

/* Returns the timer, or -1. */
static int make_timer(pid_t tid, int signal_number, void *mark)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = signal_number,
                             .sigev_value.sival_ptr = mark};
    event._sigev_un._tid = tid;
    int timer = -1;
    const int clock = clock_of_thread(tid);
    const long result =
        count_timers(-1) >= 0 ? raw_syscall(SYS_timer_create, clock, &event, &timer) : -EAGAIN;
    if (result != 0)
        count_timers(1);
    if (result != 0 && (result != -EINVAL || mark == &cookie)) /* Else the thread has ended. */
        probe_count(COUNTER_UNSAMPLED_THREADS, 1);
    return result == 0 ? timer : -1;
}

static void delete_timer(_Atomic int *slot)
{
    const int timer = atomic_exchange(slot, -1);
    if (timer >= 0 && raw_syscall(SYS_timer_delete, timer) == 0)
        count_timers(1);
}

int cpu_make_summons(pid_t tid, int signal_number)
{
    return make_timer(tid, signal_number, &summons_cookie);
}

void cpu_send_summons(int timer)
{
    raw_syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
}

bool cpu_is_summons(const siginfo_t *info)
{
    return info->si_code == SI_TIMER && info->si_value.sival_ptr == &summons_cookie;
}

/* A thread that ends or changes its signal meanwhile either deletes the timer or is seen to have.
 */
void cpu_summon(struct thread *thread)
{
    const pid_t tid = thread->tid;
    const int signal_number = thread->signals.number;
    if (!is_wanted() || thread->cpu.timer >= 0)
        return;
    const int timer = cpu_make_summons(tid, signal_number);
    delete_timer(&thread->cpu.summons);
    thread->cpu.summons = timer;
    if (!thread->is_live || thread->tid != tid || thread->signals.number != signal_number ||
        thread->signals.parked)
        delete_timer(&thread->cpu.summons);
    else if (timer >= 0)
        cpu_send_summons(timer);
}

void cpu_arm(const struct cpu_clock *clock, uint64_t first_ns)
{
    const int timer = clock->timer;
    const struct itimerspec schedule = {to_timespec(probe.settings.cpu_period_ns),
                                        to_timespec(first_ns)};
    if (timer >= 0)
        raw_syscall(SYS_timer_settime, timer, 0, &schedule, NULL);
}

/* A thread shorter than a tick meets one with a chance in proportion to its length. So the first
 * expiry is a random number of whole ticks away: zero, with chance tick / period. */
void cpu_arm_at_random(const struct cpu_clock *clock, uint64_t random)
{
    const uint64_t tick = probe.settings.tick_ns;
    cpu_arm(clock, 1 + random % probe.settings.cpu_period_ns / tick * tick);
}

void cpu_start(struct thread *thread, enum cpu_caller caller)
{
    struct cpu_clock *const clock = &thread->cpu;
    if (probe_is_confined() || !probe_is_active() || !is_wanted() || clock->timer >= 0)
        return;

    delete_timer(&clock->summons);
    const int timer = make_timer(thread->tid, thread->signals.number, &cookie);
    if (timer < 0)
        return;
    if (!atomic_compare_exchange_strong(&clock->timer, &(int){-1}, timer)) {
        raw_syscall(SYS_timer_delete, timer); /* A summons came first. */
        return;
    }
    clock->started_ns = clock->covered_ns = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    clock->idle.has_dozed = false;
    clock->idle.load = 0;
    clock->idle.gauged_ns = 0;
    clock->idle.gauged_cpu_ns = clock->started_ns;
    clock->random ^= probe.settings.socket_id + ((uint64_t)thread->tid << 32);
    if (is_faster_than_tick())
        start_between_ticks(thread, caller);

    cpu_arm_at_random(clock, random_next(&clock->random));
    if (!probe_is_active() && !probe_is_confined()) /* Stopped meanwhile. */
        cpu_stop(clock);
}

void cpu_stop(struct cpu_clock *clock)
{
    delete_timer(&clock->timer);
    idle_stop(clock);
    delete_timer(&clock->summons);
    void *const page = atomic_exchange(&clock->perf_page, NULL);
    if (page)
        raw_syscall(SYS_munmap, page, page_bytes());
}

void cpu_forget(struct cpu_clock *clock)
{
    clock->timer = clock->summons = -1;
    clock->idle.is_dozing = false;
    clock->perf_fd = -1;
    clock->perf_page = NULL;
}

bool cpu_owns_signal(const siginfo_t *info)
{
    if (info->si_code == SI_TIMER)
        return info->si_value.sival_ptr == &cookie || cpu_is_summons(info);
    const struct thread *thread = current_thread;
    return thread && info->si_signo == thread->signals.number && info->si_code == POLL_IN &&
           info->si_fd == thread->cpu.perf_fd;
}

static uint32_t weigh_perf_signal(struct cpu_clock *clock)
{
    uint32_t periods = 1;
    if (clock->perf_signals < YOUNG_PERIODS)
        periods = ++clock->perf_signals == YOUNG_PERIODS && (random_next(&clock->random) & 1);
    clock->covered_ns += (int64_t)(periods * probe.settings.cpu_period_ns);
    return periods;
}

/* Weighs a tick by the time that the perf clock does not see. */
static uint32_t weigh_tick_beside_perf(struct cpu_clock *clock)
{
    const int64_t ticked = clock_read_ns(CLOCK_TICKED);
    const int64_t kernel = ticked - clock_read_ns(CLOCK_TICKED_USER);
    int64_t unseen = clock->perf_signals < YOUNG_PERIODS ? ticked - clock->ticked_ns
                                                         : kernel - clock->ticked_kernel_ns;
    clock->ticked_ns = ticked;
    clock->ticked_kernel_ns = kernel;
    if (unseen <= 0)
        return 0;

    const int64_t owed = clock_read_ns(CLOCK_THREAD_CPUTIME_ID) - clock->covered_ns;
    const int64_t slack = MAX_DRIFT_TICKS * (int64_t)probe.settings.tick_ns;
    if (unseen < owed - slack)
        unseen = owed - slack;
    if (unseen > owed + slack)
        unseen = owed + slack > 0 ? owed + slack : 0;
    clock->covered_ns += unseen;

    const int64_t period = (int64_t)probe.settings.cpu_period_ns;
    const int64_t due = clock->carry_ns + unseen;
    clock->carry_ns = due % period;
    return (uint32_t)(due / period);
}

static uint32_t weigh(struct cpu_clock *clock, const siginfo_t *info)
{
    if (info->si_code != SI_TIMER)
        return weigh_perf_signal(clock);
    if (is_faster_than_tick())
        return weigh_tick_beside_perf(clock);
    const uint32_t periods = 1 + (uint32_t)info->si_overrun;
    clock->covered_ns += (int64_t)(periods * probe.settings.cpu_period_ns);
    return periods;
}

static void send_record(struct thread *thread, struct cpu_record *record, struct stack_walk walk)
{
    record->truncated = walk.truncated;
    record->tid = (uint64_t)thread->tid;
    record->time_ns = clock_coarse_ns();
    record->main_thread = thread->tid == probe.pid;
    memcpy(record->thread_name, thread_name_get(), ARENA_NAME_BYTES);
    record->label_words = (uint8_t)labels_copy(record->frames + walk.n_frames);
    const size_t size = sizeof *record + (walk.n_frames + record->label_words) * sizeof(uint64_t);
    if (walk.lost || !probe_record(RECORD_CPU_SAMPLE, record, size))
        probe_count(COUNTER_LOST_CPU_PERIODS, record->periods);
}

/* Whether a signal that arrives as the mask is set had been blocked, and does not stand for that
 * call's own time. One that is on time comes at the same point of a tick as the last did. */
static bool waited_for_mask(struct cpu_clock *clock, const siginfo_t *info,
                            const ucontext_t *context)
{
    uintptr_t start, end;
    if (!arch_has_set_mask(context) ||
        (modules_bounds(&probe, &start, &end) && arch_context_pc(context) - start < end - start))
        return false;
    const int64_t last_phase_ns = clock->phase_ns;
    clock->phase_ns = clock_now_ns() % (int64_t)probe.settings.tick_ns;
    return info->si_code != SI_TIMER || info->si_overrun > 0 ||
           __builtin_llabs(clock->phase_ns - last_phase_ns) > ON_TIME_NS;
}

void cpu_take_sample(struct thread *thread, const siginfo_t *info, const ucontext_t *context)
{
    struct cpu_record *const record = (struct cpu_record *)thread->scratch;
    *record = (struct cpu_record){.periods = idle_review(&thread->cpu, weigh(&thread->cpu, info))};
    if (record->periods == 0)
        return;

    /* This is where a long handler had interrupted the program. Lateness alone would not tell: on
     * a busy machine a thread can be off the CPU at many ticks in a row. */
    const bool ran_closed_handler = thread->cpu.ran_closed_handler;
    thread->cpu.ran_closed_handler = false;
    if (ran_closed_handler && info->si_code == SI_TIMER &&
        (uint64_t)info->si_overrun * probe.settings.cpu_period_ns >=
            BLOCKED_TICKS * probe.settings.tick_ns &&
        !arch_is_after_system_call(context)) {
        record->lateness = CPU_BLOCKED;
        send_record(thread, record, (struct stack_walk){0});
        return;
    }
    record->lateness = waited_for_mask(&thread->cpu, info, context) ? CPU_BLOCKED : CPU_ON_TIME;
    struct unwind_registers registers;
    unwind_registers_from_context(&registers, context);
    send_record(thread, record, stack_capture(thread, &registers, record->frames));
}

void cpu_settle(struct thread *thread, const void *body)
{
    struct cpu_clock *const clock = &thread->cpu;
    if (probe_is_confined() || !probe_is_active() || clock->timer < 0)
        return;
    const int64_t now = clock_read_ns(CLOCK_THREAD_CPUTIME_ID);
    const uint32_t periods = idle_is_counted(clock) ? overdue_periods(body, now - clock->started_ns,
                                                                      now - clock->covered_ns)
                                                    : idle_settle(clock);
    if (periods == 0 || !probe_owns_process())
        return;

    const uint64_t mask = signal_block_all();
    struct cpu_record *const record = (struct cpu_record *)thread->scratch;
    *record = (struct cpu_record){.periods = periods, .lateness = CPU_OVERDUE};
    cpu_stop(clock);
    send_record(thread, record, stack_of_function(body, record->frames));
    signal_set_mask(mask);
}
