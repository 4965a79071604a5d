#include "agent/control/status.h"

#include "agent/plan.h"
#include "agent/process_tree.h"
#include "base/clock.h"
#include "base/text.h"
#include "collect/process.h"

#include <jansson.h>
#include <unistd.h>

struct wick_agent_status control_status_numbers(const struct parts *parts)
{
    const struct schedule_status schedule = schedule_get_status(parts->schedule);
    struct wick_agent_status status = {.size = sizeof status,
                                       .flags = (schedule.is_enabled ? WICK_AGENT_ENABLED : 0U) |
                                                (schedule.is_sampling ? WICK_AGENT_SAMPLING : 0U) |
                                                (schedule.is_triggered ? WICK_AGENT_TRIGGERED : 0U),
                                       .agent_pid = getpid(),
                                       .n_processes = parts->collector->processes.count,
                                       .every_ns = parts->plan->schedule.every_ns,
                                       .for_ns = parts->plan->schedule.for_ns,
                                       .next_window_ns = schedule.next_window_ns,
                                       .trigger_ends_ns = schedule.trigger_ends_ns,
                                       .n_windows = schedule.n_windows,
                                       .n_triggers = schedule.n_triggers,
                                       .n_files = schedule.n_files,
                                       .n_failed_files = schedule.n_failed_files};
    struct delivery_status uploads[N_EXPORTERS];
    for (size_t i = delivery_get_status(parts->delivery, uploads); i-- > 0;) {
        status.n_uploaded += uploads[i].n_delivered;
        status.n_waiting_uploads += uploads[i].n_waiting;
        status.n_dropped_uploads += uploads[i].n_dropped;
    }
    return status;
}

/* What is not UTF-8 is escaped. */
static json_t *describe_text(const char *text)
{
    json_t *string = json_string(text ?: "");
    char *const escaped = string ? NULL : text_escape(text ?: "");
    if (escaped)
        string = json_string(escaped);
    free(escaped);
    return string;
}

/* Where it is now, since the asker has another working directory. */
static json_t *describe_directory(const struct directory *directory)
{
    char link[32];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", directory->fd);
    return describe_text(readlink(link, path, sizeof path - 1) > 0 ? path : directory->path);
}

static json_t *append(json_t *array, json_t *item)
{
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *describe_kinds(const struct plan *plan)
{
    json_t *names = json_array();
    for (size_t i = 0; kinds[i]; i++)
        if (plan->kinds[i])
            names = append(names, json_string(kinds[i]->name));
    return names;
}

static int oldest_first(const void *left, const void *right)
{
    const int64_t a = json_integer_value(json_object_get(*(json_t *const *)left, "age_ns"));
    const int64_t b = json_integer_value(json_object_get(*(json_t *const *)right, "age_ns"));
    return (a < b) - (a > b);
}

static json_t *describe_processes(const struct collector *collector)
{
    const size_t count = collector->processes.count;
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    json_t **const items = calloc(count + 1, sizeof(json_t *));
    if (!items)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const struct process *process = collector->processes.items[i];
        items[i] = json_pack("{si so sI}", "pid", process->pid, "name",
                             describe_text(pool_text(&collector->names, process->name)), "age_ns",
                             (json_int_t)(now_ns - process->started_ns));
    }
    qsort(items, count, sizeof(json_t *), oldest_first);
    json_t *processes = json_array();
    for (size_t i = 0; i < count; i++)
        processes = append(processes, items[i]);
    free(items);
    return processes;
}

static json_t *describe_uploads(struct delivery *delivery)
{
    struct delivery_status uploads[N_EXPORTERS];
    const size_t count = delivery_get_status(delivery, uploads);
    json_t *array = json_array();
    for (const struct delivery_status *upload = uploads; upload < uploads + count; upload++)
        array = append(array, json_pack("{ss sI sI sI sI sI so}", "name", upload->name, "delivered",
                                        (json_int_t)upload->n_delivered, "retries",
                                        (json_int_t)upload->n_retries, "dropped",
                                        (json_int_t)upload->n_dropped, "waiting",
                                        (json_int_t)upload->n_waiting, "waiting_bytes",
                                        (json_int_t)upload->waiting_bytes, "last_failure",
                                        describe_text(upload->last_failure)));
    return array;
}

char *control_status_json(const struct parts *parts)
{
    const struct plan *plan = parts->plan;
    const struct schedule_status now = schedule_get_status(parts->schedule);
    const int64_t age_ns = clock_ns(CLOCK_MONOTONIC) - parts->collector->started_ns;
    json_t *const status = json_pack(
        "{si sI sI so so so sb sb sb sI sI sb sI sI sI sI sI sI so so so so}", "agent", getpid(),
        "uid", (json_int_t)geteuid(), "age_ns", (json_int_t)age_ns, "service",
        describe_text(plan->delivery.service), "directory", describe_directory(parts->directory),
        "kinds", describe_kinds(plan), "enabled", now.is_enabled, "sampling", now.is_sampling,
        "triggered", now.is_triggered, "every_ns", (json_int_t)plan->schedule.every_ns, "for_ns",
        (json_int_t)plan->schedule.for_ns, "jitter", plan->schedule.has_jitter, "next_window_ns",
        (json_int_t)now.next_window_ns, "trigger_ends_ns", (json_int_t)now.trigger_ends_ns,
        "windows", (json_int_t)now.n_windows, "triggers", (json_int_t)now.n_triggers, "files",
        (json_int_t)now.n_files, "failed_files", (json_int_t)now.n_failed_files, "trigger_reason",
        describe_text(schedule_trigger_reason(parts->schedule)), "listen",
        describe_text(plan->endpoint.address), "processes", describe_processes(parts->collector),
        "uploads", describe_uploads(parts->delivery));
    char *const text = status ? json_dumps(status, JSON_COMPACT) : NULL;
    json_decref(status);
    return text;
}
