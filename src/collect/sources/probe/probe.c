#include "collect/sources/probe/probe.h"

#include "arena/ring_header.h"
#include "base/clock.h"
#include "collect/cpu_account.h"
#include "collect/sources/probe/demand.h"
#include "collect/sources/probe/kinds.h"
#include "collect/sources/probe/link.h"
#include "proc/thread.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SPARE_PERIODS = 64 }; /* By chance, short threads may be sampled for more than they ran. */

enum { SIZE_STEPS = 64, LEAST_SIZE_STEP = 2 << 20 };

/* Without the seal the process could shrink the file, and reading it would crash the agent. */
struct arena *probe_map_arena(int fd, const struct settings *settings, size_t *size)
{
    struct stat status;
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0)
        return NULL;
    *size = (size_t)status.st_size;
    if (*size != sites_offset(settings) && *size != arena_file_bytes(settings))
        return NULL;
    void *const arena = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return arena == MAP_FAILED ? NULL : arena;
}

/* Books CPU periods that the arena claims, and returns how many to believe: just one, if the
 * machine cannot have given the process so many. It counts from the collector's start, since a
 * hello may be read late, and allows twice that. */
static uint64_t believe_periods(struct process *process, uint64_t periods)
{
    const struct collector *collector = process->collector;
    if (periods > 1) {
        const uint64_t age_ns = (uint64_t)(clock_ns(CLOCK_MONOTONIC) - collector->started_ns);
        const uint64_t possible = (age_ns / collector->settings.cpu_period_ns + SPARE_PERIODS) * 2 *
                                  (uint64_t)collector->n_cpus;
        if (process->probe->cpu_periods + periods > possible)
            periods = 1;
    }
    process->probe->cpu_periods += periods;
    return periods;
}

static void read_counters(struct process *process)
{
    uint64_t growth[ARENA_COUNTERS] = {0};
    struct probe_link *const link = process->probe;
    for (size_t i = 0; i < ARENA_COUNTERS; i++) {
        const uint64_t value = atomic_load(&link->arena->counters[i]);
        /* No honest counter leaps like that. */
        if (value - link->counters[i] <= UINT32_MAX)
            growth[i] = value - link->counters[i];
        link->counters[i] = value;
    }
    /* A record that was cut off or overwritten was most likely one sample. */
    growth[COUNTER_LOST_CPU_PERIODS] =
        believe_periods(process, growth[COUNTER_LOST_CPU_PERIODS] + link->reader.broken);
    link->reader.broken = 0;

    for (size_t i = 0; i < ARENA_COUNTERS; i++) {
        process->collector->counters[i] += growth[i];
        link->believed_counters[i] += growth[i];
    }
    process->may_have_unprobed_children |= growth[COUNTER_UNREACHED_CHILDREN] > 0;
    process->has_lost_probe |= growth[COUNTER_SECCOMP_STOPS] > 0;
    cpu_account_add_lost(process, (int64_t)growth[COUNTER_LOST_CPU_PERIODS]);
}

/* Whose rights a module from the arena gets. A process that was root may have given that up since,
 * so it is believed only if the kernel says so after the record was read. */
static uid_t present_user(struct process *process)
{
    if (process->user != 0 || geteuid() != 0)
        return process->user;
    const int64_t user = process->has_ended ? -1 : procfs_status_number(process->pid, "Uid");
    if (user >= 0)
        process->user = (uid_t)user;
    return user >= 0 ? process->user : BINARY_UNKNOWN_USER;
}

static void read_module(struct process *process, const struct ring_record *record)
{
    const struct probe_link *link = process->probe;
    const uint64_t id = record->words[0];
    if (record->n_words > 0 && (id >= link->modules.count || !link->modules.items[id]))
        link_add_module(process, record->words, record->n_words, present_user(process), -1);
}

static void read_cpu_sample(struct process *process, const struct ring_record *record)
{
    const struct cpu_record *cpu = (const struct cpu_record *)record->words;
    const size_t n_packed = record->n_words - sizeof *cpu / sizeof(uint64_t) - cpu->label_words;
    if (n_packed > ARENA_MAX_FRAMES) /* Or too short for its fields. */
        return;

    struct collector *const collector = process->collector;
    struct probe_link *const link = process->probe;
    struct sampled_thread *const thread =
        cpu->main_thread ? &link->main_thread : &link->recent[cpu->tid % LINK_RECENT_THREADS];
    thread->tid = (pid_t)cpu->tid;
    memcpy(thread->name, cpu->thread_name, sizeof thread->name);
    const uint32_t name = collector_name(collector, cpu->thread_name, ARENA_NAME_BYTES);
    if (cpu->main_thread)
        process->name = name;

    struct frame frames[1 + PROCESS_MAX_FRAMES];
    struct sample sample = process_sample(process, &kind_cpu);
    if (cpu->lateness != CPU_ON_TIME)
        frames[sample.n_frames++] = cpu->lateness == CPU_BLOCKED
                                        ? collector_frame(collector, "[signal blocked]")
                                        : frame_named(NAME_LOST);
    sample.n_frames +=
        link_stack(process, (struct packed_stack){cpu->frames, n_packed, cpu->truncated, false},
                   frames + sample.n_frames);
    sample.frames = frames;
    sample.time_ns = cpu->time_ns;
    sample.tid = (pid_t)cpu->tid;
    sample.thread_name = name;
    sample.labels =
        collector_labels(collector, cpu->frames + n_packed, cpu->label_words * sizeof(uint64_t));
    cpu_account_add(process, &sample, (int64_t)believe_periods(process, cpu->periods));
}

static void read_thread(struct process *process, const struct ring_record *record)
{
    const struct thread_record *thread = (const struct thread_record *)record->words;
    if (record->n_words * sizeof(uint64_t) == sizeof *thread)
        process_note_ended_thread(
            process,
            (struct thread_life){(pid_t)thread->tid,
                                 collector_name(process->collector, thread->name, ARENA_NAME_BYTES),
                                 thread->began_ns, thread->ended_ns});
}

/* Returns how many words were waiting. */
static size_t read_ring(struct process *process)
{
    static struct ring_record record;
    struct probe_link *const link = process->probe;
    const size_t words = ring_begin_pass(&link->reader, process->has_ended);
    while (words > 0 && ring_next(&link->reader, &record)) {
        if (record.type == RECORD_MODULE)
            read_module(process, &record);
        else if (record.type == RECORD_CPU_SAMPLE && process->cpu_source == CPU_FROM_PROBE)
            read_cpu_sample(process, &record);
        else if (record.type == RECORD_THREAD && process->cpu_source == CPU_FROM_PROBE)
            read_thread(process, &record);
        else if (record.type == RECORD_INTERVAL)
            probe_read_interval(process, &record);
    }
    read_counters(process);
    process->labels_offset = link->arena->labels_offset;
    return words;
}

bool probe_has_sites(const struct process *process)
{
    return process->probe && process->probe->sites && process->probe->arena->has_used_sites;
}

static double drain(struct collector *collector)
{
    size_t most_words = 0;
    vec_for_each (slot, &collector->processes) {
        struct process *const process = *slot;
        struct probe_link *const link = process->probe;
        /* A process that is killed leaves no last size, so one that grows is followed closely. */
        const uint64_t step = process->sizes.resident_bytes / SIZE_STEPS + LEAST_SIZE_STEP;
        if (probe_has_sites(process) &&
            link->sites->live_bytes - link->live_bytes + step > 2 * step) {
            link->live_bytes = link->sites->live_bytes;
            process_read_resident_size(process);
        }
        const size_t words = link ? read_ring(process) : 0;
        most_words = words > most_words ? words : most_words;
    }
    return (double)most_words / (double)collector->settings.ring_words;
}

static void drain_process(struct process *process)
{
    if (!process->probe)
        return;
    read_ring(process);
    process_note_sizes(process, process->probe->arena->exit_sizes);
}

static bool add_link(struct process *process, struct arena *arena, size_t size)
{
    const struct settings *settings = &process->collector->settings;
    process->probe = malloc(sizeof *process->probe);
    if (process->probe)
        *process->probe =
            (struct probe_link){.arena = arena,
                                .arena_size = size,
                                .reader = {.ring = &arena->ring, .capacity = settings->ring_words},
                                .sites = size > sites_offset(settings)
                                             ? (void *)((char *)arena + sites_offset(settings))
                                             : NULL};
    return process->probe != NULL;
}

/* The kernel says who sent these, as it cannot for the same records in the arena. */
static void read_first_modules(struct process *process, const struct message *hello)
{
    const uint64_t *words = (const uint64_t *)(hello->text + ARENA_NAME_BYTES);
    size_t left = hello->text_size > ARENA_NAME_BYTES
                      ? (hello->text_size - ARENA_NAME_BYTES) / sizeof *words
                      : 0;
    for (size_t n_words; left > 0 && (n_words = *words & 0xffff) < left; left -= 1 + n_words) {
        if (*words == (ring_header(RECORD_MODULE, n_words) | RING_COMMITTED))
            link_add_module(process, words + 1, n_words, hello->user, hello->fds[1]);
        words += 1 + n_words;
    }
}

bool probe_open(struct process *process, const struct message *hello, struct arena *arena,
                size_t size)
{
    if (!add_link(process, arena, size))
        return false;
    if (process->cpu_source == CPU_FROM_PROBE)
        cpu_account_restart(process, arena->started_cpu_ns > 0 ? arena->started_cpu_ns : 0);
    process->collector->may_trigger |= arena->may_trigger != 0;
    read_first_modules(process, hello);
    return true;
}

static void discard(void *context, const struct sample *sample)
{
    (void)context, (void)sample;
}

bool probe_take_over(struct process *process, struct arena *arena, size_t size)
{
    if (!add_link(process, arena, size))
        return false;
    struct probe_link *const link = process->probe;
    link->reader.tail = arena->ring.tail;
    link->reader.may_be_half_read = true;
    process->collector->may_trigger |= arena->may_trigger != 0;
    link->counters[COUNTER_LOST_CPU_PERIODS] = arena->counters[COUNTER_LOST_CPU_PERIODS];
    arena->advice.new_agent = getpid();
    cpu_account_restart(process, -1);
    link_read_module_log(process, present_user(process));
    for (const struct kind *const *kind = kinds; *kind; kind++)
        if (!((*kind)->traits & KIND_SNAPSHOT))
            probe_read_kind(process, *kind, READ_NEWS, (struct sink){discard, NULL});
    return true;
}

void probe_take_file(struct collector *collector, struct process *process,
                     const struct message *message)
{
    if (process) /* The module's record may still be in the ring. */
        drain_process(process);
    binaries_offer(&collector->binaries, message->fds[0], message->user);
}

/* `name` is as in a status file, where a line break or backslash in it is escaped. */
static void check_thread(struct probe_link *link, struct sampled_thread *thread, const char *name,
                         const struct thread_status *status)
{
    struct arena *const arena = link->arena;
    const size_t length = strcspn(name, "\n");
    if (status->n_filters > arena->n_known_filters && arena->advice.confinement != ARENA_CONFINED) {
        arena->advice.confinement = ARENA_CONFINED;
        arena->counters[COUNTER_SECCOMP_STOPS]++;
    }
    if (thread->tid != 0 && !memchr(name, '\\', length) &&
        (strnlen(thread->name, sizeof thread->name) != length ||
         memcmp(thread->name, name, length) != 0))
        arena->advice.n_renames++;
    thread->tid = 0;
}

/* Tells the probe what it could only find out by a system call. Each thread has its own filters. */
static void check(struct process *process, const struct process_status *status)
{
    struct probe_link *const link = process->probe;
    if (!link)
        return;
    link->arena->advice.spare_timers = thread_status_spare_timers(&status->main_thread);
    check_thread(link, &link->main_thread, status->name, &status->main_thread);
    for (size_t i = 0; i < LINK_RECENT_THREADS && process->pid == process->inner_pid; i++) {
        char text[PROCFS_STATUS_BYTES];
        struct thread_status thread;
        if (link->recent[i].tid <= 0 ||
            remote_thread_file(process->pid, link->recent[i].tid, "status", text, sizeof text) <= 0)
            continue;
        thread_status_parse(text, &thread);
        check_thread(link, &link->recent[i], procfs_status_value(text, "Name"), &thread);
    }
}

static void close_link(struct process *process)
{
    struct collector *const collector = process->collector;
    struct probe_link *const link = process->probe;
    if (!link)
        return;
    for (size_t i = 0; i < ARENA_COUNTERS; i++)
        collector->ended_counters[i] += link->believed_counters[i];
    vec_for_each (binary, &link->modules)
        if (*binary)
            binaries_release(&collector->binaries, *binary);
    vec_free(&link->modules);
    vec_free(&link->allocated);
    link->arena->is_detached = true;
    munmap(link->arena, link->arena_size);
    free(link);
    process->probe = NULL;
}

const struct source source_probe = {.drain = drain,
                                    .drain_process = drain_process,
                                    .read = probe_read_kind,
                                    .want = demand_tell_probe,
                                    .check = check,
                                    .close = close_link};
