/* process.h: a process of the tree, from a fork or exec to the next exec or its exit: who it is,
 * and what any source of its samples needs. Each source keeps its own state beside it. */
#ifndef WICK_COLLECT_PROCESS_H
#define WICK_COLLECT_PROCESS_H

#include "collect/collector.h"
#include "proc/procfs.h"
#include "sys/thread_status.h"

#include <time.h>

enum { PROCESS_MAX_FRAMES = ARENA_MAX_FRAMES + 1 };

enum process_end { PROCESS_EXITED, PROCESS_CALLED_EXEC };

enum cpu_source { CPU_FROM_PROBE, CPU_FROM_EVENTS, CPU_FROM_LOOKS };

/* A thread that has ended, for a source that knows exactly when. Times are monotonic. */
struct thread_life {
    pid_t inner_tid;
    uint32_t name;
    int64_t began_ns, ended_ns; /* The first is 0 if it is unknown. */
};

struct process {
    struct collector *collector;
    pid_t pid;
    pid_t inner_pid; /* In its own namespace. */
    uid_t user;      /* When last seen. */
    uid_t first_user;
    uint32_t name, title;
    int64_t started_ns;        /* On the monotonic clock. */
    struct memory_sizes sizes; /* When last seen. */
    bool has_ended;            /* Its pid may now be another program's. */
    bool was_denied;           /* The kernel would not show the stack of one of its threads. */

    bool may_have_unprobed_children, has_lost_probe; /* For its owner to see to, and to reset. */

    enum cpu_source cpu_source; /* Only the probe gives the ids of its own namespace to threads. */
    clockid_t cpu_clock;        /* 0 if it was gone too soon. */
    int64_t cpu_ns;             /* Its last reading, */
    uint64_t cpu_round;         /* and the collector's round in which that was. */
    /* The readings between which samples are compared with the clock (cpu_account.h). */
    int64_t compared_from_ns, sampled_ns, advanced_ns;

    VEC(struct binary *) mapped; /* Held in case a sample lands in them. */
    /* Its executable, if that exports malloc or maps memory, as one with an allocator would. */
    struct binary *may_hide_heap;
    uint32_t generated;     /* The owner of its generated frames, or 0. */
    uint64_t labels_offset; /* From a thread's pointer to its labels, or 0. */
    VEC(struct thread_life) ended_threads;
    int64_t next_check_ns, checked_cpu_ns, library_kb;
    int64_t next_title_ns, titled_cpu_ns;

    struct remote_process *remote; /* See `process_remote`. */

    /* The sources'. NULL where one has nothing to do with it. */
    struct probe_link *probe;
    struct outside_process *outside;
    struct resident_process *resident;
    struct wall_process *wall;
};

/* What /proc says of a process that has run since it was last checked. */
struct process_status {
    const char *name; /* Of its main thread. It ends with a line break. */
    struct thread_status main_thread;
};

/* Returns NULL if memory ran out. */
struct process *process_new(struct collector *collector, pid_t pid, pid_t inner_pid, uid_t user,
                            const char *name);
void process_free(struct process *process);

/* Its CPU clock, read once in each round of draining; or the last reading, once it is gone. While
 * that stands still, none of its threads has run, begun or ended. */
int64_t process_cpu_ns(struct process *process);

/* The same, read now. */
int64_t process_read_cpu_ns(struct process *process);

/* A process that has ended keeps its last reading. */
void process_read_resident_size(struct process *process);

/* The same for all its sizes, which costs more. Returns whether it could. */
bool process_read_sizes(struct process *process);

/* Takes them from elsewhere. Returns false, and ignores them, if they are empty or absurd. */
#define MAX_BELIEVED_SIZE (UINT64_C(1) << 48)
bool process_note_sizes(struct process *process, struct memory_sizes sizes);

/* Now and then, and only if it has run, reads its status and opens the libraries that it has
 * loaded. Returns whether it did. `text` is room for what `status` points to. */
bool process_check(struct process *process, int64_t now_ns, struct process_status *status,
                   char text[static PROCFS_STATUS_BYTES]);

/* Keeps it for `wall`, if it is believable and there is room. */
void process_note_ended_thread(struct process *process, struct thread_life life);

/* A sample of this process with only its kind, pid, name and title. */
static inline struct sample process_sample(const struct process *process, const struct kind *kind)
{
    return (struct sample){
        .kind = kind, .pid = process->pid, .process_name = process->name, .title = process->title};
}

/* What reads it from outside, opened on first use; or NULL if memory ran out. */
struct remote_process *process_remote(struct process *process);

/* Turns the frames that that gives into the collector's. Returns how many. */
size_t process_take_stack(struct process *process, const struct remote_stack *stack,
                          struct frame frames[PROCESS_MAX_FRAMES]);

/* The frame for an address outside every binary. `is_old` says that it may be from before this
 * round, when other generated code had its address. */
struct frame process_generated_frame(struct process *process, uint64_t address, bool is_old);

#endif
