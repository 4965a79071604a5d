#include "collect/process.h"

#include "base/clock.h"
#include "proc/maps.h"

#include <sys/param.h>
#include <unistd.h>

#define MIN_CHECK_NS (50 * NS_PER_MS)
#define MAX_CHECK_NS NS_PER_SECOND

enum { MAX_JIT_NAME_BYTES = 4096, MAX_ENDED_THREADS = 1 << 17 };

struct process *process_new(struct collector *collector, pid_t pid, pid_t inner_pid, uid_t user,
                            const char *name)
{
    struct process *const process = malloc(sizeof *process);
    if (!process)
        return NULL;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    *process = (struct process){.collector = collector,
                                .pid = pid,
                                .inner_pid = inner_pid,
                                .user = user,
                                .first_user = user,
                                .name = collector_name(collector, name, ARENA_NAME_BYTES),
                                .started_ns = now,
                                .cpu_round = UINT64_MAX,
                                .next_check_ns = now + MIN_CHECK_NS};
    if (pid <= 0 || clock_getcpuclockid(pid, &process->cpu_clock) != 0)
        process->cpu_clock = 0;
    return process;
}

void process_free(struct process *process)
{
    struct collector *const collector = process->collector;
    if (process->generated)
        generated_code_end_process(collector->generated.items[process->generated - 1]);
    vec_for_each (binary, &process->mapped)
        binaries_release(&collector->binaries, *binary);
    remote_close(process->remote);
    vec_free(&process->mapped);
    vec_free(&process->ended_threads);
    free(process);
}

int64_t process_read_cpu_ns(struct process *process)
{
    struct timespec used;
    if (process->cpu_clock && !process->has_ended && clock_gettime(process->cpu_clock, &used) == 0)
        process->cpu_ns = timespec_ns(used);
    process->cpu_round = process->collector->n_rounds;
    return process->cpu_ns;
}

int64_t process_cpu_ns(struct process *process)
{
    return process->cpu_round == process->collector->n_rounds ? process->cpu_ns
                                                              : process_read_cpu_ns(process);
}

void process_read_resident_size(struct process *process)
{
    char line[128];
    procfs_read(process->pid, "statm", line, sizeof line);
    const int64_t pages = strtoll(strchrnul(line, ' '), NULL, 10);
    struct memory_sizes sizes = process->sizes;
    sizes.resident_bytes = (uint64_t)(pages * getpagesize());
    process_note_sizes(process, sizes);
}

bool process_note_sizes(struct process *process, struct memory_sizes sizes)
{
    if (sizes.resident_bytes == 0 ||
        (sizes.resident_bytes | sizes.most_bytes | sizes.anonymous_bytes | sizes.file_bytes |
         sizes.shared_bytes) >= MAX_BELIEVED_SIZE)
        return false;
    sizes.most_bytes = MAX(MAX(sizes.most_bytes, sizes.resident_bytes), process->sizes.most_bytes);
    process->sizes = sizes;
    return true;
}

bool process_read_sizes(struct process *process)
{
    char text[PROCFS_STATUS_BYTES];
    struct thread_status status;
    if (procfs_read(process->pid, "status", text, sizeof text) <= 0)
        return false;
    thread_status_parse(text, &status);
    return process_note_sizes(process, status.sizes);
}

void process_note_ended_thread(struct process *process, struct thread_life life)
{
    const struct collector *collector = process->collector;
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    if (collector->wall.next_look_ns != INT64_MAX && life.began_ns >= 0 &&
        life.began_ns <= life.ended_ns && life.ended_ns <= now &&
        process->ended_threads.count < MAX_ENDED_THREADS)
        (void)vec_push(&process->ended_threads, life);
}

static bool hold_mapped_file(const struct mapping *mapping, void *context)
{
    struct process *const process = context;
    if (!mapping->is_code || mapping->path[0] != '/')
        return true;
    vec_for_each (binary, &process->mapped)
        if (strcmp(binary_path(*binary), mapping->path) == 0)
            return true;
    if (process->mapped.count == ARENA_MAX_MODULES || !vec_reserve(&process->mapped, 1))
        return false;
    struct binary *const binary =
        binaries_acquire_file(&process->collector->binaries, process->pid, process->user, mapping);
    if (binary)
        process->mapped.items[process->mapped.count++] = binary;
    return true;
}

/* Libraries are mostly loaded and filters installed early, so the checks grow rarer with its age.
 * Its mappings are read only when the size of its libraries has changed. */
bool process_check(struct process *process, int64_t now_ns, struct process_status *status,
                   char text[static PROCFS_STATUS_BYTES])
{
    if (now_ns < process->next_check_ns)
        return false;
    const int64_t wait_ns = (now_ns - process->started_ns) / 2;
    process->next_check_ns = now_ns + (wait_ns < MAX_CHECK_NS ? wait_ns : MAX_CHECK_NS);
    if (process_cpu_ns(process) == process->checked_cpu_ns ||
        procfs_read(process->pid, "status", text, PROCFS_STATUS_BYTES) <= 0)
        return false;
    process->checked_cpu_ns = process->cpu_ns;

    *status = (struct process_status){.name = procfs_status_value(text, "Name")};
    thread_status_parse(text, &status->main_thread);
    if (process->user == 0)
        process->user = (uid_t)strtoul(procfs_status_value(text, "Uid"), NULL, 10);
    process_note_sizes(process, status->main_thread.sizes);
    const int64_t library_kb = strtoll(procfs_status_value(text, "VmLib"), NULL, 10);
    if (library_kb != process->library_kb)
        maps_visit(process->pid, hold_mapped_file, process);
    process->library_kb = library_kb;
    return true;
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
    process->generated = (uint32_t)number + 1;
    return true;
}

struct frame process_generated_frame(struct process *process, uint64_t address, bool is_old)
{
    struct collector *const collector = process->collector;
    if (address == 0 || (!process->generated && !start_generated_code(process)))
        return frame_named(NAME_UNKNOWN);
    const char *name =
        is_old ? NULL
               : generated_code_name(collector->generated.items[process->generated - 1], address);
    return name ? frame_named(collector_name(collector, name, MAX_JIT_NAME_BYTES))
                : (struct frame){address, process->generated, FRAME_GENERATED};
}

struct remote_process *process_remote(struct process *process)
{
    struct collector *const collector = process->collector;
    return process->remote =
               process->remote
                   ?: remote_open(process->pid, &collector->binaries, collector->keeps_own_frames);
}

size_t process_take_stack(struct process *process, const struct remote_stack *stack,
                          struct frame frames[PROCESS_MAX_FRAMES])
{
    size_t count = 0;
    for (; count < stack->n_frames; count++) {
        const struct frame frame = stack->frames[count];
        frames[count] =
            frame.type == FRAME_GENERATED ? process_generated_frame(process, frame.address, false)
            : frame.type == FRAME_NAMED
                ? collector_interpreted_frame(process->collector, remote_describe_function(frame))
                : frame;
    }

    if (stack->truncated || count == 0)
        frames[count++] = frame_named(NAME_TRUNCATED);
    return count;
}
