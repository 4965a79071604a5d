#include "agent/scrape/metrics.h"

#include "agent/parts.h"
#include "agent/plan.h"
#include "agent/process_tree.h"
#include "base/clock.h"
#include "http/server.h"
#include "proc/procfs.h"

#include <inttypes.h>
#include <unistd.h>

static const char *const causes[ARENA_COUNTERS] = {
    [COUNTER_LOST_CPU_PERIODS] = "lost_cpu_samples",
    [COUNTER_UNSAMPLED_THREADS] = "unsampled_threads",
    [COUNTER_TICK_ONLY_THREADS] = "tick_only_threads",
    [COUNTER_SIGNAL_CONFLICTS] = "signal_conflicts",
    [COUNTER_UNREACHED_CHILDREN] = "unreached_children",
    [COUNTER_SECCOMP_STOPS] = "seccomp_stops",
    [COUNTER_UNHOOKED_ALLOCATOR] = "own_allocator",
    [COUNTER_SANITIZED] = "sanitizer_allocator",
    [COUNTER_NO_LEDGER] = "no_room_for_sites",
    [COUNTER_SHORTENED_SITES] = "shortened_stacks",
    [COUNTER_THINNED_BLOCKS] = "thinned_blocks",
    [COUNTER_UNTRACKED_MEMORY] = "untracked_memory",
    [COUNTER_UNLISTED_RANGES] = "unlisted_ranges",
    [COUNTER_UNBLAMED_WAITS] = "unblamed_waits",
    [COUNTER_REFUSED_LABELS] = "refused_labels",
    [COUNTER_MENDED_LABELS] = "mended_labels",
    [COUNTER_OVERFLOWED_LABELS] = "overflowed_labels",
    [COUNTER_SPANS_ENDED_TWICE] = "spans_ended_twice",
    [COUNTER_SPANS_OUT_OF_ORDER] = "spans_out_of_order",
    [COUNTER_SPANS_ON_OTHER_THREAD] = "spans_on_other_thread",
    [COUNTER_SPANS_NEVER_ENDED] = "spans_never_ended",
    [COUNTER_SPANS_TOO_DEEP] = "spans_too_deep",
    [COUNTER_SPANS_WITHOUT_ROOM] = "spans_without_room",
    [COUNTER_UNHOOKED] = "loaded_late",
    [COUNTER_STARTED_LATE] = "started_late",
};

/* A name that ends in _total is a counter's. */
static void print_family(FILE *out, const char *name, const char *help)
{
    fprintf(out, "# HELP wick_%s %s\n# TYPE wick_%s %s\n", name, help, name,
            strcmp(strrchr(name, '_') ?: "", "_total") == 0 ? "counter" : "gauge");
}

static void print_metric(FILE *out, const char *name, double value, const char *help)
{
    print_family(out, name, help);
    fprintf(out, "wick_%s %.15g\n", name, value);
}

static void print_collection(FILE *out, const struct parts *parts)
{
    const struct collector *collector = parts->collector;
    const uint64_t n_samples =
        (uint64_t)collector->sampled_cpu_ns / collector->settings.cpu_period_ns;
    print_metric(out, "processes", (double)parts->tree->members.count, "Processes being profiled.");
    print_metric(out, "refused_processes_total", (double)collector->refused_arenas,
                 "Processes whose shared memory could not be read.");
    print_metric(out, "cpu_samples_total", (double)n_samples, "CPU samples, lost ones included.");
    print_metric(out, "sampled_cpu_seconds_total", (double)collector->sampled_cpu_ns / 1e9,
                 "The CPU time that those samples stand for.");
    print_family(out, "drops_total", "What could not be recorded in full.");
    for (size_t i = 0; i < ARENA_COUNTERS; i++)
        if (causes[i])
            fprintf(out, "wick_drops_total{cause=\"%s\"} %" PRIu64 "\n", causes[i],
                    collector->counters[i]);
}

static void print_schedule(FILE *out, const struct schedule_status status)
{
    print_metric(out, "enabled", status.is_enabled, "1 unless profiling is disabled.");
    print_metric(out, "sampling", status.is_sampling, "1 while a window is being recorded.");
    print_metric(out, "windows_total", (double)status.n_windows, "Windows that have ended.");
    print_metric(out, "triggers_total", (double)status.n_triggers, "Triggered recordings.");
    print_metric(out, "files_total", (double)status.n_files, "Profiles written.");
    print_metric(out, "failed_files_total", (double)status.n_failed_files,
                 "Profiles that could not be written.");
}

static void print_uploads(FILE *out, struct delivery *delivery)
{
    static const struct {
        const char *name, *help;
    } families[] = {
        {"uploads_total", "Uploads that were accepted."},
        {"upload_retries_total", "Attempts that failed and will be repeated."},
        {"uploads_dropped_total", "Uploads that were given up."},
        {"uploads_waiting", "Uploads in the spool."},
        {"uploads_waiting_bytes", "The size of the uploads in the spool."},
    };
    struct delivery_status status[N_EXPORTERS];
    const size_t count = delivery_get_status(delivery, status);
    for (size_t i = 0; count > 0 && i < ARRAY_COUNT(families); i++) {
        print_family(out, families[i].name, families[i].help);
        for (const struct delivery_status *each = status; each < status + count; each++) {
            const uint64_t values[ARRAY_COUNT(families)] = {each->n_delivered, each->n_retries,
                                                            each->n_dropped, each->n_waiting,
                                                            each->waiting_bytes};
            fprintf(out, "wick_%s{destination=\"%s\"} %" PRIu64 "\n", families[i].name, each->name,
                    values[i]);
        }
    }
}

static void print_agent(FILE *out, const struct collector *collector)
{
    const struct http_counts counts = http_get_counts();
    print_metric(out, "http_responses_total", (double)counts.n_answers, "Requests answered.");
    print_metric(out, "http_errors_total", (double)counts.n_errors, "Those answered by an error.");
    print_metric(out, "http_cut_connections_total", (double)counts.n_cut,
                 "Connections closed because the client was slow.");
    print_metric(out, "agent_uptime_seconds",
                 (double)(clock_ns(CLOCK_MONOTONIC) - collector->started_ns) / 1e9,
                 "How long the agent has run.");
    print_metric(out, "agent_cpu_seconds_total", (double)clock_ns(CLOCK_PROCESS_CPUTIME_ID) / 1e9,
                 "The agent's own CPU time.");
    const int64_t resident_kb = procfs_status_number(getpid(), "VmRSS");
    if (resident_kb >= 0)
        print_metric(out, "agent_resident_bytes", (double)resident_kb * 1024,
                     "The agent's resident memory.");
}

void metrics_print(FILE *out, const void *subject)
{
    const struct parts *parts = subject;
    print_collection(out, parts);
    print_schedule(out, schedule_get_status(parts->schedule));
    print_uploads(out, parts->delivery);
    print_agent(out, parts->collector);
}
