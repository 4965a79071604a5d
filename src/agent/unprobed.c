#include "agent/unprobed.h"

#include "agent/unannounced.h"
#include "base/clock.h"
#include "collect/cpu_account.h"
#include "collect/sources/outside/outside.h"
#include "proc/thread.h"

#include <sys/param.h>
#include <unistd.h>

#define FIRST_WAIT_NS (NS_PER_MS / 2)
#define LAST_WAIT_NS (128 * NS_PER_MS)

enum { MAX_SUSPECTS = 256 };

struct suspect {
    pid_t pid;
    int64_t due_ns, wait_ns;
};

/* `is_old` says that what it has used so far is from before the recording. */
static bool take_in(struct process_tree *tree, pid_t pid, bool is_old)
{
    struct process *const old = process_tree_find(tree, pid);
    struct process *const process = outside_new_process(tree->collector, pid);
    if (!process)
        return false;
    if (old)
        cpu_account_hand_over(old, process);
    else if (is_old)
        cpu_account_restart(process, process_read_cpu_ns(process));
    if (!process_tree_adopt(tree, process))
        return false;
    outside_watch(process, true);
    return true;
}

static bool is_wanted(const struct unprobed_search *search, pid_t pid)
{
    return pid != getpid() && !process_tree_has_stopped(search->tree, pid) &&
           (search->target != 0 ||
            !unannounced_is_left_out(pid, &search->tree->collector->settings));
}

static void take_in_descendants(const struct unprobed_search *search, pid_t pid, bool are_old)
{
    tid_vec waiting = {0}, children = {0};
    for (size_t at = 0; pid != 0; pid = at < waiting.count ? waiting.items[at++] : 0) {
        remote_list_children(pid, &children);
        if (children.count > 0) /* Those that are known of are not taken for new. */
            outside_drain(search->tree->collector, clock_ns(CLOCK_MONOTONIC));
        vec_for_each (child, &children)
            if (!process_tree_find(search->tree, *child) && is_wanted(search, *child) &&
                take_in(search->tree, *child, are_old))
                (void)vec_push(&waiting, *child);
    }
    vec_free(&waiting);
    vec_free(&children);
}

static void examine(const struct unprobed_search *search, pid_t pid)
{
    const struct process *process = process_tree_find(search->tree, pid);
    if ((!process || (process->cpu_source == CPU_FROM_PROBE &&
                      !unannounced_maps_arena(pid, &process->collector->settings))) &&
        is_wanted(search, pid))
        take_in(search->tree, pid, false);
    take_in_descendants(search, pid, false);
}

void unprobed_suspect(struct unprobed_search *search, pid_t pid, enum executable_kind kind)
{
    struct process *const process = process_tree_find(search->tree, pid);
    if (kind == EXECUTABLE_PRIVILEGED ||
        !(search->tree->collector->settings.records & RECORDS_FROM_OUTSIDE))
        return;
    if (!process)
        examine(search, pid);
    else if (kind == EXECUTABLE_OTHER_NETWORK)
        outside_watch(process, false);
    const struct suspect suspect = {pid, clock_ns(CLOCK_MONOTONIC) + FIRST_WAIT_NS, FIRST_WAIT_NS};
    vec_for_each (known, &search->suspects) {
        if (known->pid == pid) {
            *known = (struct suspect){pid, MIN(known->due_ns, suspect.due_ns), FIRST_WAIT_NS};
            return;
        }
    }
    if (process && search->suspects.count < MAX_SUSPECTS)
        (void)vec_push(&search->suspects, suspect);
}

/* A process's own count passes to the one that waits for it. */
static struct usage add_up_usage(struct unprobed_search *search)
{
    struct usage sum = {0};
    vec_for_each (process, &search->tree->collector->processes) {
        struct process_usage usage;
        if ((*process)->pid != search->target && usage_read((*process)->pid, &usage)) {
            usage_add(&sum, usage.own, 1);
            usage_add(&sum, usage.children, 1);
        }
    }
    usage_add(&sum, search->targets.own, 1);
    usage_add(&sum, search->targets.children, 1);
    return sum;
}

bool unprobed_attach(struct unprobed_search *search, pid_t pid)
{
    search->target = pid;
    if (!take_in(search->tree, pid, true))
        return false;
    take_in_descendants(search, pid, true);
    usage_read(pid, &search->targets);
    search->before = add_up_usage(search);
    return true;
}

void unprobed_resume(struct unprobed_search *search, pid_t command)
{
    const struct collector *collector = search->tree->collector;
    const bool watches_all =
        collector->settings.has_kernel_frames || (collector->settings.records & RECORDS_FAULTS);
    if (!(collector->settings.records & RECORDS_FROM_OUTSIDE))
        return;
    process_tree_read_messages(search->tree);
    if (!process_tree_find(search->tree, command) && is_wanted(search, command))
        take_in(search->tree, command, true);
    for (size_t i = 0; i < collector->processes.count; i++) {
        struct process *const process = collector->processes.items[i];
        if (watches_all)
            outside_watch(process, collector->settings.has_kernel_frames);
        take_in_descendants(search, process->pid, true);
    }
}

struct usage unprobed_usage(struct unprobed_search *search)
{
    usage_read(search->target, &search->targets);
    struct usage used = add_up_usage(search);
    usage_add(&used, search->before, -1);
    return (struct usage){MAX(used.user_ns, 0), MAX(used.system_ns, 0), MAX(used.n_faults, 0)};
}

int64_t unprobed_poll(struct unprobed_search *search, int64_t now_ns)
{
    struct collector *const collector = search->tree->collector;
    if (!(collector->settings.records & RECORDS_FROM_OUTSIDE))
        return INT64_MAX;
    if (search->target != 0 && process_tree_find(search->tree, search->target))
        usage_read(search->target, &search->targets);
    for (size_t i = 0; i < collector->processes.count; i++) {
        struct process *const process = collector->processes.items[i];
        const bool has_strays = process->may_have_unprobed_children || process->has_lost_probe;
        if (process->has_lost_probe)
            outside_watch(process, true);
        process->may_have_unprobed_children = process->has_lost_probe = false;
        if (has_strays && process->outside)
            take_in_descendants(search, process->pid, false);
        else if (has_strays)
            unprobed_suspect(search, process->pid, EXECUTABLE_FILTERED);
    }

    int64_t next_ns = INT64_MAX;
    for (size_t i = search->suspects.count; i-- > 0;) {
        struct suspect *const suspect = &search->suspects.items[i];
        if (now_ns >= suspect->due_ns) {
            examine(search, suspect->pid);
            suspect->due_ns = now_ns + (suspect->wait_ns *= 2);
        }
        if (suspect->wait_ns > LAST_WAIT_NS)
            *suspect = search->suspects.items[--search->suspects.count];
        else
            next_ns = MIN(next_ns, suspect->due_ns);
    }
    return next_ns;
}
