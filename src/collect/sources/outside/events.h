/* events.h: perf events on other processes' threads, and the records that they give.
 *
 * Only an event for one CPU can be both inherited and read, so a thread has its events on each, and
 * all of a CPU's write into one ring. The kernel copies the top of the stack into each sample. */
#ifndef WICK_COLLECT_SOURCES_OUTSIDE_EVENTS_H
#define WICK_COLLECT_SOURCES_OUTSIDE_EVENTS_H

#include "base/vec.h"
#include "proc/maps.h"
#include "remote/process.h"

#include <wick/error.h>

struct event_options {
    uint64_t cpu_period_ns, fault_period; /* 0 for no such event. */
    bool has_kernel_frames;
};

/* A zeroed one is closed. */
struct event_rings {
    struct event_options options;
    bool counts_kernel; /* Otherwise what happens in the kernel gives no sample. */
    bool has_page_sizes;
    bool is_paused;
    int epoll; /* Readable when a ring is filling. */
    size_t spare_descriptors;
    VEC(struct event_ring) rings;
    VEC(struct event_group *) groups;
};

/* Whether events can be opened, and with the kernel's part. The error has the cause and the cure.
 */
int events_check(bool with_kernel, struct wick_error *err);

int events_open(struct event_rings *rings, struct event_options options, struct wick_error *err);
void events_close(struct event_rings *rings);

/* During a pause no record is written, so forks and mappings go unseen. */
void events_pause(struct event_rings *rings, bool is_paused);

/* The events that were opened on one process. They last while it or a descendant uses them.
 * A prompt group makes the rings readable with each sample. */
struct event_group *event_group_new(struct event_rings *rings, bool is_prompt);
bool event_group_is_prompt(const struct event_group *group);
struct event_group *event_group_share(struct event_group *group);
void event_group_release(struct event_rings *rings, struct event_group *group);

/* Returns 0, or an errno. */
int event_group_add_thread(struct event_rings *rings, struct event_group *group, pid_t tid);

enum event_type {
    EVENT_CPU,
    EVENT_FAULT,
    EVENT_MAPPING,
    EVENT_NAME,
    EVENT_EXEC,
    EVENT_FORK,
    EVENT_EXIT,
    EVENT_LOSS
};

/* It lasts for the visit. */
struct event {
    enum event_type type;
    int64_t time_ns; /* On the monotonic clock. */
    pid_t pid, tid;
    struct event_group *group;
    /* A thread that starts while events are being opened may get two sets. This tells them apart.
     */
    uint32_t opening;

    uint64_t count;      /* The faults that it stands for, or the records that were lost. */
    uint64_t page_bytes; /* Of a fault. */
    bool is_in_kernel, has_registers;
    struct unwind_registers registers;
    struct stack_top top;
    const uint64_t *kernel_addresses; /* Leaf first. */
    size_t n_kernel_addresses;

    struct mapping mapping;
    const char *name;
    pid_t parent_pid, parent_tid;
};

/* Visits the records from before `until_ns`, in order. */
void events_read(struct event_rings *rings, int64_t until_ns,
                 void (*visit)(void *context, const struct event *event), void *context);

#endif
