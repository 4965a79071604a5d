#include "collect/process.h"

#include "base/clock.h"
#include "collect/capture.h"
#include "collect/wall/process.h"
#include "proc/procfs.h"
#include "unwind/unwind.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define MIN_LIBRARY_CHECK_NS (50 * NS_PER_MS)
#define MAX_LIBRARY_CHECK_NS (10 * NS_PER_SECOND)

enum {
    MAX_JIT_NAME_BYTES = 4096,
    SPARE_PERIODS = 64, /* By chance, short threads may be sampled for more than they ran. */
};

/* Without the seal the process could shrink the file, and reading it would crash the agent. */
static struct arena *map_arena(int fd, const struct settings *settings, size_t *size)
{
    struct stat status;
    const int seals = fcntl(fd, F_GET_SEALS);
    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &status) != 0)
        return NULL;
    *size = (size_t)status.st_size;
    if (*size != sites_offset(settings) &&
        *size != sites_offset(settings) + sites_capacity(settings))
        return NULL;
    void *const arena = mmap(NULL, *size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return arena == MAP_FAILED ? NULL : arena;
}

struct process *process_open(struct collector *collector, const struct message *hello)
{
    const struct settings *settings = &collector->settings;
    size_t size = 0;
    struct process *const process = malloc(sizeof *process);
    struct arena *const arena = process ? map_arena(hello->fds[0], settings, &size) : NULL;
    if (!arena) {
        free(process);
        return NULL;
    }
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    *process = (struct process){
        .collector = collector,
        .pid = hello->pid,
        .inner_pid = (pid_t)hello->header.detail,
        .user = hello->user,
        .first_user = hello->user,
        .name = collector_name(collector, hello->text, ARENA_NAME_BYTES),
        .arena = arena,
        .reader = {.ring = &arena->ring, .capacity = settings->ring_words},
        .arena_size = size,
        .sites =
            size > sites_offset(settings) ? (void *)((char *)arena + sites_offset(settings)) : NULL,
        .offered_executable = hello->fds[1],
        .started_ns = now,
        .next_library_check_ns = now + MIN_LIBRARY_CHECK_NS,
    };
    if (clock_getcpuclockid(process->pid, &process->cpu_clock) != 0)
        process->cpu_clock = 0;
    process_drain(process);
    process->offered_executable = -1;
    return process;
}

/* It may have given up its privileges since its hello. */
static bool user_is_in_doubt(const struct process *process)
{
    return !process->has_read_user && process->user == 0 && geteuid() == 0;
}

static void note_user(struct process *process, int64_t user)
{
    if (user >= 0)
        process->user = (uid_t)user;
    process->is_user_unknown = user < 0;
    process->has_read_user = true;
}

/* Whose rights a new module gets. A root process that has gone may have changed its user first. It
 * is believed only if its program has no call for that: most short programs have none. */
static uid_t user_for_module(struct process *process)
{
    if (user_is_in_doubt(process))
        note_user(process, procfs_status_number(process->pid, "Uid"));
    if (!process->is_user_unknown || process->user != 0)
        return process->user;
    if (!process->has_proven_executable)
        return BINARY_UNKNOWN_USER;
    struct binary *const program = process->modules.items[MODULE_ID_EXECUTABLE];
    program->keeps_user = program->keeps_user || !binary_file_may_change_user(program->fd);
    return program->keeps_user ? 0 : BINARY_UNKNOWN_USER;
}

static void read_module(struct process *process, const struct ring_record *record)
{
    const struct module_record *module = (const struct module_record *)record->words;
    const size_t size = record->n_words * sizeof(uint64_t);
    if (size <= sizeof *module || !memchr(module->path, '\0', size - sizeof *module) ||
        module->id == 0 || module->id >= ARENA_MAX_MODULES ||
        module->identity.build_id_size > IMAGE_MAX_BUILD_ID)
        return;

    while (process->modules.count <= module->id)
        if (!vec_push(&process->modules, NULL))
            return;
    struct binary **const slot = &process->modules.items[module->id];
    if (*slot)
        return;
    const int offered = module->id == MODULE_ID_EXECUTABLE ? process->offered_executable : -1;
    *slot = binaries_acquire(&process->collector->binaries, process->pid, user_for_module(process),
                             module, offered);
    if (*slot && process->user == 0 && binary_file_matches(offered, &module->identity))
        process->has_proven_executable = true;
}

/* Counts from the collector's start, since a hello may be read late, and allows twice that. */
uint64_t process_believe_periods(struct process *process, uint64_t periods)
{
    const struct collector *collector = process->collector;
    if (periods > 1) {
        const uint64_t age_ns = (uint64_t)(clock_ns(CLOCK_MONOTONIC) - collector->started_ns);
        const uint64_t possible = (age_ns / collector->settings.cpu_period_ns + SPARE_PERIODS) * 2 *
                                  (uint64_t)collector->n_cpus;
        if (process->cpu_periods + periods > possible)
            periods = 1;
    }
    process->cpu_periods += periods;
    return periods;
}

static void read_counters(struct process *process)
{
    uint64_t growth[ARENA_COUNTERS] = {0};
    bool grew = false;
    for (size_t i = 0; i < ARENA_COUNTERS; i++) {
        const uint64_t value = atomic_load(&process->arena->counters[i]);
        /* No honest counter leaps like that. */
        if (value - process->counters[i] <= UINT32_MAX)
            growth[i] = value - process->counters[i];
        process->counters[i] = value;
    }
    /* A record that was cut off or overwritten was most likely one sample. */
    growth[COUNTER_LOST_CPU_PERIODS] =
        process_believe_periods(process, growth[COUNTER_LOST_CPU_PERIODS] + process->reader.broken);
    process->reader.broken = 0;

    for (size_t i = 0; i < ARENA_COUNTERS; i++) {
        process->collector->counters[i] += growth[i];
        process->believed_counters[i] += growth[i];
        grew |= growth[i] > 0;
    }
    for (const struct kind *const *kind = kinds; grew && *kind; kind++)
        if ((*kind)->read_counters)
            (*kind)->read_counters(process, growth);
}

static struct generated_code *generated_code_of(const struct process *process)
{
    return process->generated
               ? process->collector->generated.items[process->generated - SOURCE_GENERATED]
               : NULL;
}

static size_t drain(struct process *process, bool ended)
{
    static struct ring_record record;
    const size_t words = ring_begin_pass(&process->reader, ended);

    process->has_read_user = false;
    while (words > 0 && ring_next(&process->reader, &record)) {
        if (record.type == RECORD_MODULE)
            read_module(process, &record);
        for (const struct kind *const *kind = kinds; *kind; kind++)
            if ((*kind)->read_record && (*kind)->record_type == record.type)
                (*kind)->read_record(process, &record);
    }
    read_counters(process);
    if (process->generated)
        generated_code_end_pass(generated_code_of(process));
    return words;
}

/* A process that has ended keeps its last reading. */
static void read_resident_size(struct process *process)
{
    char line[128];
    procfs_read(process->pid, "statm", line, sizeof line);
    const int64_t pages = strtoll(strchrnul(line, ' '), NULL, 10);
    if (pages > 0)
        process->resident_bytes = pages * getpagesize();
}

void process_read_ring(struct process *process)
{
    drain(process, false);
}

size_t process_drain(struct process *process)
{
    if (process->arena->has_used_sites && process->sites &&
        process->sites->changes != process->site_changes) {
        process->site_changes = process->sites->changes;
        read_resident_size(process);
    }
    return drain(process, false);
}

static bool holds(struct binary *const *binaries, size_t count, const char *path)
{
    for (size_t i = 0; i < count; i++)
        if (binaries[i] && strcmp(binaries[i]->path, path) == 0)
            return true;
    return false;
}

static bool hold_mapped_file(const struct procfs_mapping *mapping, void *context)
{
    struct process *const process = context;
    if (holds(process->modules.items, process->modules.count, mapping->path) ||
        holds(process->mapped.items, process->mapped.count, mapping->path))
        return true;
    if (process->mapped.count == ARENA_MAX_MODULES || !vec_reserve(&process->mapped, 1))
        return false;
    struct binary *const binary =
        binaries_acquire_file(&process->collector->binaries, process->pid, mapping->path);
    if (binary)
        process->mapped.items[process->mapped.count++] = binary;
    return true;
}

bool process_has_run(const struct process *process, int64_t *last_cpu_ns)
{
    const int64_t cpu_ns = process->cpu_clock ? clock_ns(process->cpu_clock) : 0;
    const bool has_moved = cpu_ns == 0 || cpu_ns != *last_cpu_ns;
    *last_cpu_ns = cpu_ns;
    return has_moved;
}

/* Reading a process's mappings holds up its mmap calls, so that is done only when the size of its
 * libraries has changed. Most are loaded early, so the checks grow rarer with its age. */
void process_watch_libraries(struct process *process)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (now < process->next_library_check_ns)
        return;
    const int64_t wait_ns = (now - process->started_ns) / 2;
    process->next_library_check_ns =
        now + (wait_ns < MAX_LIBRARY_CHECK_NS ? wait_ns : MAX_LIBRARY_CHECK_NS);

    read_resident_size(process);
    if (!process_has_run(process, &process->library_check_cpu_ns))
        return;
    enum { USER, LIBRARY_KB, N_KEYS };
    int64_t status[N_KEYS];
    procfs_status_numbers(process->pid, (const char *[]){"Uid", "VmLib"}, N_KEYS, status);
    if (user_is_in_doubt(process))
        note_user(process, status[USER]);
    if (status[LIBRARY_KB] != process->library_kb)
        procfs_visit_code(process->pid, hold_mapped_file, process);
    process->library_kb = status[LIBRARY_KB];
}

void process_close(struct process *process, enum process_end end)
{
    struct binaries *const binaries = &process->collector->binaries;

    process->has_ended = true;
    drain(process, true);
    captures_add_last_state(process, end);
    wall_forget(process);
    for (size_t i = 0; i < ARENA_COUNTERS; i++)
        process->collector->ended_counters[i] += process->believed_counters[i];
    if (process->generated)
        generated_code_end_process(generated_code_of(process));
    vec_for_each (binary, &process->modules)
        if (*binary)
            binaries_release(binaries, *binary);
    vec_for_each (binary, &process->mapped)
        binaries_release(binaries, *binary);
    vec_free(&process->modules);
    vec_free(&process->mapped);
    vec_free(&process->allocated);
    munmap(process->arena, process->arena_size);
    free(process);
}

static bool start_generated_code(struct process *process)
{
    struct collector *const collector = process->collector;
    const int64_t age_ns = clock_ns(CLOCK_MONOTONIC) - process->started_ns;
    size_t number = collector->first_free_generated;
    while (number < collector->generated.count && collector->generated.items[number])
        number++;
    collector->first_free_generated = number;
    struct generated_code *const code = malloc(sizeof *code);
    if (!code || (number == collector->generated.count && !vec_push(&collector->generated, NULL))) {
        free(code);
        return false;
    }
    *code = (struct generated_code){.pid = process->pid,
                                    .inner_pid = process->inner_pid,
                                    .user = process->first_user,
                                    .started = (clock_ns(CLOCK_REALTIME) - age_ns) / NS_PER_SECOND,
                                    .fd = -1};
    collector->generated.items[number] = code;
    process->generated = SOURCE_GENERATED + (uint32_t)number;
    return true;
}

struct frame process_generated_frame(struct process *process, uint64_t address, bool is_old)
{
    if (!process->generated && !start_generated_code(process))
        return (struct frame){SOURCE_NAME, NAME_UNKNOWN};
    const char *name = is_old ? NULL : generated_code_name(generated_code_of(process), address);
    if (!name)
        return (struct frame){process->generated, address};
    return (struct frame){SOURCE_NAME,
                          collector_name(process->collector, name, MAX_JIT_NAME_BYTES)};
}

size_t process_stack(struct process *process, struct packed_stack stack,
                     struct frame frames[PROCESS_MAX_FRAMES])
{
    struct collector *const collector = process->collector;
    size_t n_frames = 0;

    for (size_t i = 0; i < stack.count; i++) {
        const uint64_t id = stack.frames[i] >> UNWIND_ADDRESS_BITS;
        const uint64_t address = unwind_frame(0, stack.frames[i]);
        struct binary *const binary =
            id < process->modules.count ? process->modules.items[id] : NULL;

        if (id == 0) {
            frames[n_frames++] = process_generated_frame(process, address, stack.is_old);
        } else if (!binary) {
            frames[n_frames++] = (struct frame){SOURCE_NAME, NAME_UNKNOWN};
        } else if (!binary->is_probe || collector->keeps_own_frames) {
            if (!binary->sampled)
                binaries_keep(&collector->binaries, binary);
            frames[n_frames++] = (struct frame){binary->number, address};
        }
    }
    if (stack.truncated || (n_frames == 0 && stack.count > 0))
        frames[n_frames++] = (struct frame){SOURCE_NAME, NAME_TRUNCATED};
    return n_frames;
}
