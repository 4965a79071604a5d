#include "collect/sources/outside/events.h"

#include "base/error.h"
#include "base/file.h"
#include "remote/registers.h"
#include "sys/machine.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <time.h>
#include <unistd.h>

enum {
    STACK_BYTES = 32 * 1024, /* With 8 KiB, a compiler's stacks are 96% whole. */
    MAX_RING_BYTES = 2 << 20,
    MIN_RING_BYTES = 128 * 1024,
    MAX_ALL_RINGS_BYTES = 32 << 20,
    DESCRIPTOR_SHARE = 2,
    MAJOR_FAULT_PERIOD = 7, /* Each waits for a disk, which costs far more than a sample. */
    SAMPLE_DATA_PAGE_SIZE = 1 << 22, /* From Linux 5.11. */
};

struct event_ring {
    int cpu, fd;
    struct perf_event_mmap_page *control;
    const uint64_t *words;
    size_t size;
    uint64_t head, tail; /* During a pass. */
    int64_t next_ns;
};

struct opened {
    uint64_t id;
    int fd;
    uint32_t opening;
    uint64_t fault_period; /* 0 for the clock. */
};

struct event_group {
    size_t users;
    bool is_prompt;

    uint32_t n_openings;
    VEC(struct opened) opened; /* By id, which only grows. */
};

static int open_event(struct perf_event_attr attributes, pid_t tid, int cpu)
{
    attributes.type = PERF_TYPE_SOFTWARE;
    attributes.size = sizeof attributes;
    attributes.exclude_hv = attributes.use_clockid = 1;
    attributes.clockid = CLOCK_MONOTONIC;
    return (int)syscall(SYS_perf_event_open, &attributes, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Returns 0, or an errno. */
static int try_event(struct perf_event_attr attributes)
{
    attributes.disabled = 1;
    const int fd = open_event(attributes, 0, -1);
    return fd < 0 ? errno : close(fd);
}

static long read_paranoia(void)
{
    char text[16] = "";
    FILE *const file = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    if (file && !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    return strtol(text, NULL, 10);
}

int events_check(bool with_kernel, struct wick_error *err)
{
    const int error = try_event(
        (struct perf_event_attr){.config = PERF_COUNT_SW_DUMMY, .exclude_kernel = !with_kernel});
    const long paranoia = error ? read_paranoia() : 0;
    if (error == 0)
        return WICK_OK;
    if (error == EACCES && paranoia > 2 - with_kernel)
        return wick_fail(err, WICK_ERR_SYSTEM,
                         "kernel.perf_event_paranoid is %ld; use sudo, or: sudo sysctl "
                         "kernel.perf_event_paranoid=%d",
                         paranoia, 2 - with_kernel);
    return wick_fail(err, WICK_ERR_SYSTEM,
                     "perf_event_open fails (%s); allow it in the container's or service's filter, "
                     "as --cap-add=PERFMON does",
                     strerror(error));
}

static void close_rings(struct event_rings *rings)
{
    vec_for_each (ring, &rings->rings) {
        munmap(ring->control, page_bytes() + ring->size);
        close(ring->fd);
    }
    vec_free(&rings->rings);
}

/* Each belongs to an event on the caller that counts nothing. Returns 0, or an errno. */
static int map_rings(struct event_rings *rings, long n_cpus, size_t size)
{
    for (int cpu = 0; cpu < n_cpus; cpu++) {
        const int fd = open_event((struct perf_event_attr){.config = PERF_COUNT_SW_DUMMY,
                                                           .disabled = 1,
                                                           .exclude_kernel = 1,
                                                           .watermark = 1,
                                                           .wakeup_watermark = (uint32_t)size / 2},
                                  0, cpu);
        if (fd < 0 && errno == ENODEV) /* It is offline. */
            continue;
        char *const start =
            fd >= 0 && vec_reserve(&rings->rings, 1)
                ? mmap(NULL, page_bytes() + size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                : MAP_FAILED;
        if (start == MAP_FAILED) {
            const int error = errno;
            if (fd >= 0)
                close(fd);
            close_rings(rings);
            return error;
        }
        epoll_ctl(rings->epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN});
        rings->rings.items[rings->rings.count++] = (struct event_ring){
            cpu, fd, (void *)start, (void *)(start + page_bytes()), .size = size};
    }
    return 0;
}

int events_open(struct event_rings *rings, struct event_options options, struct wick_error *err)
{
    const int status = events_check(false, err);
    if (status != WICK_OK)
        return status;
    *rings = (struct event_rings){
        .options = options,
        .counts_kernel = events_check(true, NULL) == WICK_OK,
        .has_page_sizes = options.fault_period != 0 &&
                          try_event((struct perf_event_attr){
                              .exclude_kernel = 1, .sample_type = SAMPLE_DATA_PAGE_SIZE}) == 0,
        .epoll = epoll_create1(EPOLL_CLOEXEC),
        .spare_descriptors = file_descriptor_share(DESCRIPTOR_SHARE)};
    const long n_cpus = sysconf(_SC_NPROCESSORS_CONF);
    int error = EPERM;
    for (size_t size = MAX_RING_BYTES;
         size >= MIN_RING_BYTES && (error == EPERM || error == ENOMEM); size /= 2)
        if (size * (size_t)n_cpus <= MAX_ALL_RINGS_BYTES || size == MIN_RING_BYTES)
            error = map_rings(rings, n_cpus, size);
    if (error == 0)
        return WICK_OK;
    close(rings->epoll);
    *rings = (struct event_rings){0};
    return wick_fail(err, WICK_ERR_SYSTEM,
                     "the buffers of perf events cannot be had (%s); raise %s", strerror(error),
                     error == EPERM ? "`ulimit -l` or kernel.perf_event_mlock_kb"
                                    : "`ulimit -n` and `ulimit -v`");
}

void events_close(struct event_rings *rings)
{
    if (rings->rings.count > 0)
        close(rings->epoll);
    close_rings(rings);
    vec_free(&rings->groups);
}

void events_pause(struct event_rings *rings, bool is_paused)
{
    rings->is_paused = is_paused;
    vec_for_each (group, &rings->groups)
        vec_for_each (opened, &(*group)->opened)
            ioctl(opened->fd, is_paused ? PERF_EVENT_IOC_DISABLE : PERF_EVENT_IOC_ENABLE, 0);
}

struct event_group *event_group_new(struct event_rings *rings, bool is_prompt)
{
    struct event_group *const group =
        vec_reserve(&rings->groups, 1) ? calloc(1, sizeof *group) : NULL;
    if (!group)
        return NULL;
    group->is_prompt = is_prompt;
    return rings->groups.items[rings->groups.count++] = event_group_share(group);
}

bool event_group_is_prompt(const struct event_group *group)
{
    return group->is_prompt;
}

struct event_group *event_group_share(struct event_group *group)
{
    group->users++;
    return group;
}

static void close_from(struct event_rings *rings, struct event_group *group, size_t first)
{
    for (; group->opened.count > first; rings->spare_descriptors++)
        close(group->opened.items[--group->opened.count].fd);
}

void event_group_release(struct event_rings *rings, struct event_group *group)
{
    if (--group->users > 0)
        return;
    vec_for_each (slot, &rings->groups)
        if (*slot == group)
            *slot = rings->groups.items[--rings->groups.count];
    close_from(rings, group, 0);
    vec_free(&group->opened);
    free(group);
}

/* The first event of each thread also tells of mappings, names, forks and exits. */
static struct perf_event_attr describe(const struct event_rings *rings, uint64_t config,
                                       uint64_t period, bool is_first)
{
    return (struct perf_event_attr){
        .config = config,
        .sample_period = period,
        .sample_type =
            PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER |
            PERF_SAMPLE_STACK_USER |
            (rings->options.has_kernel_frames ? PERF_SAMPLE_CALLCHAIN : 0) |
            (rings->has_page_sizes && config != PERF_COUNT_SW_TASK_CLOCK ? SAMPLE_DATA_PAGE_SIZE
                                                                         : 0),
        .disabled = rings->is_paused,
        .inherit = 1,
        .exclude_kernel = !rings->counts_kernel,
        .exclude_callchain_user = 1,
        .exclude_callchain_kernel =
            !rings->options.has_kernel_frames || config != PERF_COUNT_SW_TASK_CLOCK,
        .mmap = is_first,
        .mmap2 = is_first,
        .comm = is_first,
        .comm_exec = is_first,
        .task = is_first,
        .sample_id_all = 1,
        .sample_regs_user = remote_perf_register_mask,
        .sample_stack_user = STACK_BYTES};
}

int event_group_add_thread(struct event_rings *rings, struct event_group *group, pid_t tid)
{
    /* Unlike the event for all faults, these two come once the size of the page is known. */
    const uint64_t fault_period = rings->options.fault_period;
    const uint64_t wanted[][2] = {
        {PERF_COUNT_SW_TASK_CLOCK, rings->options.cpu_period_ns},
        {PERF_COUNT_SW_PAGE_FAULTS_MIN, fault_period},
        {PERF_COUNT_SW_PAGE_FAULTS_MAJ, MIN(fault_period, MAJOR_FAULT_PERIOD)}};
    const size_t first = group->opened.count;
    group->n_openings++;
    for (size_t i = 0; i < ARRAY_COUNT(wanted); i++) {
        struct perf_event_attr attributes =
            describe(rings, wanted[i][0], wanted[i][1], group->opened.count == first);
        attributes.wakeup_events = group->is_prompt;
        for (size_t at = 0; wanted[i][1] != 0 && at < rings->rings.count; at++) {
            const struct event_ring *ring = &rings->rings.items[at];
            errno = EMFILE;
            struct opened opened = {.fd = rings->spare_descriptors > 0 &&
                                                  vec_reserve(&group->opened, 1)
                                              ? open_event(attributes, tid, ring->cpu)
                                              : -1,
                                    .opening = group->n_openings,
                                    .fault_period = i > 0 ? wanted[i][1] : 0};
            if (opened.fd < 0) {
                const int error = errno;
                close_from(rings, group, first);
                return error;
            }
            ioctl(opened.fd, PERF_EVENT_IOC_ID, &opened.id);
            ioctl(opened.fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd);
            group->opened.items[group->opened.count++] = opened;
            rings->spare_descriptors--;
        }
    }
    return 0;
}

static int compare_ids(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static const struct opened *find_opened(const struct event_rings *rings, uint64_t id,
                                        struct event *event)
{
    vec_for_each (group, &rings->groups) {
        const size_t count = (*group)->opened.count;
        const struct opened *opened =
            count ? bsearch(&id, (*group)->opened.items, count, sizeof *opened, compare_ids) : NULL;
        if (opened) {
            event->group = *group;
            event->opening = opened->opening;
            return opened;
        }
    }
    return NULL;
}

static uint64_t word_at(const struct event_ring *ring, uint64_t position)
{
    return ring->words[(position & (ring->size - 1)) / sizeof(uint64_t)];
}

static struct perf_event_header header_at_tail(const struct event_ring *ring)
{
    struct perf_event_header header;
    memcpy(&header, &(uint64_t){word_at(ring, ring->tail)}, sizeof header);
    return header;
}

/* A sample begins with its id, thread and time. Any other record ends with thread, time and id. */
static void find_next_time(struct event_ring *ring)
{
    ring->next_ns = INT64_MAX;
    if (ring->tail == ring->head)
        return;
    const struct perf_event_header header = header_at_tail(ring);
    ring->next_ns = (int64_t)word_at(ring, ring->tail + (header.type == PERF_RECORD_SAMPLE
                                                             ? 3 * sizeof(uint64_t)
                                                             : header.size - 2 * sizeof(uint64_t)));
}

static void read_sample(const struct event_rings *rings, const struct opened *opened,
                        const uint64_t *at, struct event *event)
{
    event->type = opened->fault_period ? EVENT_FAULT : EVENT_CPU;
    event->count = opened->fault_period;
    if (rings->options.has_kernel_frames) {
        const size_t count = *at++, marks = count > 0 && *at >= PERF_CONTEXT_MAX;
        event->kernel_addresses = at + marks;
        event->n_kernel_addresses = count - marks;
        at += count;
    }
    event->has_registers = remote_read_perf_sample(&at, &event->registers, &event->top);
    event->page_bytes = opened->fault_period && rings->has_page_sizes && *at ? *at : page_bytes();
}

/* Returns false for a record of no interest. `words` follow the header. */
static bool parse(const struct event_rings *rings, struct perf_event_header header,
                  const uint64_t *words, struct event *event)
{
    const bool is_sample = header.type == PERF_RECORD_SAMPLE;
    const struct opened *opened =
        find_opened(rings, words[is_sample ? 0 : header.size / sizeof *words - 2], event);
    uint32_t ids[4];
    memcpy(ids, words + is_sample, sizeof ids);
    event->pid = (pid_t)ids[0];
    event->tid = (pid_t)ids[1];
    if (header.type == PERF_RECORD_LOST) {
        event->type = EVENT_LOSS;
        event->count = words[1];
        return true;
    }
    if (!opened)
        return false;
    if (is_sample) {
        event->is_in_kernel =
            (header.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
        read_sample(rings, opened, words + 3, event);
    } else if (header.type == PERF_RECORD_MMAP2) {
        event->type = EVENT_MAPPING;
        event->mapping = (struct mapping){
            words[1],
            words[1] + words[2],
            words[3],
            true,
            makedev((uint32_t)words[4], (uint32_t)(words[4] >> 32)),
            words[5],
            words[5] != 0 || *(const char *)(words + 8) == '[' ? (const char *)(words + 8) : ""};
    } else if (header.type == PERF_RECORD_COMM) {
        event->type = header.misc & PERF_RECORD_MISC_COMM_EXEC ? EVENT_EXEC : EVENT_NAME;
        event->name = (const char *)(words + 1);
    } else if (header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT) {
        event->type = header.type == PERF_RECORD_FORK ? EVENT_FORK : EVENT_EXIT;
        event->parent_pid = (pid_t)ids[1];
        event->tid = (pid_t)ids[2];
        event->parent_tid = (pid_t)ids[3];
    } else {
        return false;
    }
    return true;
}

void events_read(struct event_rings *rings, int64_t until_ns,
                 void (*visit)(void *context, const struct event *event), void *context)
{
    static uint64_t joined[(UINT16_MAX + 1) / sizeof(uint64_t)];

    vec_for_each (ring, &rings->rings) {
        ring->head = __atomic_load_n(&ring->control->data_head, __ATOMIC_ACQUIRE);

        find_next_time(ring);
    }
    for (;;) {
        struct event_ring *ring = NULL;
        vec_for_each (other, &rings->rings)
            if (other->next_ns < (ring ? ring->next_ns : until_ns))
                ring = other;
        if (!ring)
            return;
        const struct perf_event_header header = header_at_tail(ring);
        const size_t offset = ring->tail & (ring->size - 1), before_end = ring->size - offset;
        const uint64_t *words = ring->words + offset / sizeof *words;
        if (header.size > before_end) {
            memcpy(mempcpy(joined, words, before_end), ring->words, header.size - before_end);
            words = joined;
        }
        struct event event = {.time_ns = ring->next_ns};
        if (parse(rings, header, words + 1, &event))
            visit(context, &event);
        __atomic_store_n(&ring->control->data_tail, ring->tail += header.size, __ATOMIC_RELEASE);
        find_next_time(ring);
    }
}
