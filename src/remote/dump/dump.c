#include "remote/dump/dump.h"

#include "proc/procfs.h"
#include "remote/labels.h"
#include "remote/registers.h"
#include "remote/thread_sample.h"
#include "remote/thread_stop.h"
#include "symbols/symbols.h"
#include "sys/machine.h"

struct taking {
    struct dump *dump;
    struct hash_index stack_index;
    struct cpu_clocks clocks;
    struct remote_sleeper sleeper;
    uint64_t labels_offset;
};

const char *dump_state_name(const struct dump_thread *thread)
{
    switch (thread->status.state) {
    case 'R':
        return "running";
    case 'D':
        return "uninterruptible";
    case 'T':
    case 't':
        return "stopped";
    case 'Z':
        return "exited";
    default:
        return "sleeping";
    }
}

static bool is_same_stack(const struct dump_stack *known, const struct remote_stack *stack,
                          const char *problem)
{
    if (known->raw.count != stack->n_frames || known->truncated != stack->truncated ||
        known->problem != problem)
        return false;
    return stack->n_frames == 0 ||
           memcmp(known->raw.items, stack->frames, stack->n_frames * sizeof *stack->frames) == 0;
}

static bool intern_stack(struct taking *taking, const char *problem, uint32_t *number)
{
    const struct remote_stack *const stack = &taking->sleeper.stack;
    struct dump *const dump = taking->dump;
    uint64_t hash = 0;

    for (size_t i = 0; i < stack->n_frames; i++)
        hash = image_hash(hash, &stack->frames[i].address, sizeof stack->frames[i].address);
    struct hash_search search =
        hash_index_search(&taking->stack_index, hash_bytes(&hash, sizeof hash));
    while (hash_index_next(&taking->stack_index, &search, number))
        if (is_same_stack(&dump->stacks.items[*number], stack, problem))
            return true;

    *number = (uint32_t)dump->stacks.count;
    return vec_push(&dump->stacks,
                    (struct dump_stack){.truncated = stack->truncated, .problem = problem}) &&
           vec_append(&dump->stacks.items[*number].raw, stack->frames, stack->n_frames) &&
           hash_index_add(&taking->stack_index, search.hash, *number);
}

/* The state letter and the age count only if the thread has not run since its stack was read. */
static void describe_sleeper(struct taking *taking, struct dump_thread *thread)
{
    const pid_t pid = taking->dump->pid;
    struct remote_schedule now;

    thread->n_runs = taking->sleeper.schedule.n_runs;
    const int64_t age = thread_age(&taking->clocks, pid, thread->tid, thread->status.cpu);
    if (thread->status.state != 'R' && remote_thread_schedule(pid, thread->tid, NULL, &now) &&
        now.n_runs == thread->n_runs)
        thread->state_ns = age;
    else
        thread->status.state = 'S';
}

static const char *problem_text(enum remote_result result)
{
    if (result == REMOTE_GONE)
        return "it has exited, while other threads go on";
    if (!remote_stop_is_harmless)
        return result == REMOTE_DENIED ? "it is running, and perf events are not allowed; use sudo"
                                       : "it is running and gave no sample in time";
    if (result == REMOTE_DENIED)
        return "it is running and may not be stopped; a debugger may be attached";
    return "it is running and did not stop in time";
}

/* A running thread may change them meanwhile, and then shows none. */
static struct interned read_labels(struct taking *taking, pid_t tid)
{
    struct interner *const texts = &taking->dump->texts;
    struct label_text labels;
    if (taking->labels_offset == 0 ||
        !remote_labels_read(tid, taking->labels_offset, &(uint64_t){0}, &labels) ||
        labels.size == 0)
        return (struct interned){0};
    const uint32_t number = interner_add(texts, labels.bytes, labels.size);
    return number == INTERNER_NONE ? (struct interned){0} : texts->entries.items[number];
}

static int add_thread(struct taking *taking, pid_t tid, struct wick_error *err)
{
    struct dump *const dump = taking->dump;
    struct remote_sleeper *const sleeper = &taking->sleeper;
    struct dump_thread thread = {.tid = tid, .state_ns = THREAD_AGE_UNKNOWN};
    enum remote_result result = remote_read_sleeper(dump->remote, tid, NULL, sleeper);

    if (result == REMOTE_DENIED)
        return remote_explain_denial(dump->pid, err);
    thread.asleep = result == REMOTE_OK;
    if (result == REMOTE_RUNNING)
        result = remote_stop_is_harmless
                     ? thread_stop_and_read(dump->remote, dump->pid, tid, sleeper, &thread.asleep)
                     : thread_sample_and_read(dump->remote, tid, sleeper, &thread.asleep);
    if (!remote_thread_status(dump->pid, tid, &thread.status) ||
        (result == REMOTE_GONE && thread.status.state != 'Z'))
        return WICK_OK;

    thread.labels = read_labels(taking, tid);
    if (thread.asleep)
        describe_sleeper(taking, &thread);
    else if (result != REMOTE_GONE)
        thread.status.state = 'R';
    if (result != REMOTE_OK) {
        sleeper->call.number = REMOTE_NO_CALL;
        sleeper->stack.n_frames = 0;
        sleeper->stack.truncated = result != REMOTE_GONE;
    }
    thread.call = sleeper->call;
    return intern_stack(taking, result == REMOTE_OK ? NULL : problem_text(result), &thread.stack) &&
                   vec_push(&dump->threads, thread)
               ? WICK_OK
               : wick_fail_memory(err);
}

static int read_threads(struct dump *dump, struct wick_error *err)
{
    struct taking taking = {.dump = dump, .labels_offset = remote_labels_offset(dump->pid)};
    tid_vec tids = {0};
    int status = WICK_OK;

    if (remote_list_threads(dump->pid, &tids))
        for (size_t i = 0; i < tids.count && status == WICK_OK; i++)
            status = add_thread(&taking, tids.items[i], err);
    vec_free(&tids);
    hash_index_free(&taking.stack_index);
    if (status == WICK_OK && dump->binaries.all.count == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND,
                         "process %d has no stacks to show: it has exited, belongs to the kernel, "
                         "or is not an " MACHINE_NAME " program",
                         dump->pid);
    return status;
}

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

static int compare_likeness(const struct dump_thread *a, const struct dump_thread *b)
{
    return COMPARE(a->stack, b->stack)
               ?: COMPARE(a->status.state, b->status.state)
               ?: COMPARE(a->call.number, b->call.number)
               ?: COMPARE(a->wait.address, b->wait.address)
               ?: COMPARE(a->wait.claimed_owner, b->wait.claimed_owner);
}

static int compare_threads(const void *left, const void *right)
{
    const struct dump_thread *const a = *(const struct dump_thread *const *)left;
    const struct dump_thread *const b = *(const struct dump_thread *const *)right;
    return compare_likeness(a, b) ?: COMPARE(a->tid, b->tid);
}

static int compare_groups(const void *left, const void *right)
{
    const struct dump_group *const a = left, *const b = right;
    return COMPARE(b->count, a->count) ?: COMPARE(a->first, b->first);
}

static bool group_threads(struct dump *dump)
{
    vec_for_each (thread, &dump->threads)
        if (!vec_push(&dump->order, thread))
            return false;
    if (dump->order.count == 0)
        return true;
    qsort(dump->order.items, dump->order.count, sizeof(const struct dump_thread *),
          compare_threads);
    for (size_t i = 0; i < dump->order.count; i++) {
        if ((i == 0 || compare_likeness(dump->order.items[i - 1], dump->order.items[i]) != 0) &&
            !vec_push(&dump->groups, (struct dump_group){.first = i}))
            return false;
        dump->groups.items[dump->groups.count - 1].count++;
    }
    qsort(dump->groups.items, dump->groups.count, sizeof *dump->groups.items, compare_groups);
    return true;
}

int dump_take(pid_t pid, bool keeps_dispatch_frames, struct dump *dump, struct wick_error *err)
{
    *dump = (struct dump){.pid = (pid_t)procfs_status_number(pid, "Tgid"),
                          .keeps_dispatch_frames = keeps_dispatch_frames};
    if (dump->pid <= 0 || !remote_thread_status(dump->pid, dump->pid, &dump->status))
        return wick_fail(err, WICK_ERR_NOT_FOUND, "there is no process %d", pid);
    dump->remote = remote_open(dump->pid, &dump->binaries, false);
    dump->namer = namer_new(0);
    if (!dump->remote || !dump->namer)
        return wick_fail_memory(err);

    const int status = read_threads(dump, err);
    if (status != WICK_OK)
        return status;
    if (!dump_name_stacks(dump) || !dump_find_waits(dump))
        return wick_fail_memory(err);
    dump_name_locks(dump);
    return group_threads(dump) ? WICK_OK : wick_fail_memory(err);
}

void dump_free(struct dump *dump)
{
    vec_for_each (stack, &dump->stacks) {
        vec_free(&stack->raw);
        vec_free(&stack->frames);
    }
    vec_free(&dump->stacks);
    vec_free(&dump->threads);
    vec_free(&dump->order);
    vec_free(&dump->groups);
    vec_free(&dump->deadlocks);
    namer_free(dump->namer);
    remote_close(dump->remote);
    binaries_free(&dump->binaries);
    interner_free(&dump->texts);
}
