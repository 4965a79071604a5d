/* process.h: reads the stacks of another process's threads, from outside. Nothing here
 * signals or stops a thread. Not thread-safe: all readers share one cache of rules and pages. */
#ifndef WICK_REMOTE_PROCESS_H
#define WICK_REMOTE_PROCESS_H

#include "binaries/binaries.h"
#include "binaries/frame.h"
#include "proc/thread.h"
#include "unwind/unwind.h"

enum { REMOTE_MAX_FRAMES = 1024 };

struct remote_stack {
    struct frame frames[REMOTE_MAX_FRAMES]; /* Leaf first. Generated ones have no owner. */
    size_t n_frames;
    bool truncated;         /* The outermost frames are missing. */
    bool lacks_interpreted; /* Its interpreter had moved on since the copy. */
};

/* What a FRAME_NAMED of such a stack stands for. In a long run, only until the next is read. */
struct function_line remote_describe_function(struct frame frame);

struct remote_sleeper {
    struct remote_call call;
    struct remote_schedule schedule; /* The stack holds for as long as this does. */
    struct remote_stack stack;
};

struct remote_process;

/* Reads nothing yet. `binaries` must outlive it, and it lasts until the process calls exec.
 * libwick.so's frames are dropped unless `keeps_probe_frames`. NULL if memory ran out. */
struct remote_process *remote_open(pid_t pid, struct binaries *binaries, bool keeps_probe_frames);
void remote_close(struct remote_process *remote);

/* Has the modules looked up again before the next stack. Without this, that happens only when a
 * stack leads to code that is in no known mapping. */
void remote_libraries_changed(struct remote_process *remote);

/* For a source that is told of every change. From the first of these calls on, the process's map is
 * read only after `remote_lose_track`. */
void remote_follow(struct remote_process *remote); /* From now. */
void remote_follow_fork(struct remote_process *remote, const struct remote_process *parent);
void remote_follow_exec(struct remote_process *remote);
void remote_follow_mapping(struct remote_process *remote, pid_t relative, uid_t user,
                           const struct mapping *code);
void remote_lose_track(struct remote_process *remote);

/* The top of a stack as it was, from its pointer up. */
struct stack_top {
    const uint8_t *bytes;
    size_t size;
    uint64_t root; /* The process's first stack pointer, or 0. */
    pid_t tid;
    bool is_recent; /* Interpreted frames as they are now may stand for those of its time. */
};

/* Returns false if `registers` are in no known code. */
bool remote_unwind_copy(struct remote_process *remote, const struct unwind_registers *registers,
                        const struct stack_top *top, struct remote_stack *stack);

/* Reads a thread that is not running. `sleeper` is valid only after REMOTE_OK. Each binary in the
 * stack has been through `binaries_keep`. */
enum remote_result remote_read_sleeper(struct remote_process *remote, pid_t tid,
                                       const struct remote_files *kept,
                                       struct remote_sleeper *sleeper);

/* The stack of a thread that the caller keeps from running. */
void remote_unwind(struct remote_process *remote, pid_t tid,
                   const struct unwind_registers *registers, struct remote_stack *stack);

/* Whether some module that it has loaded holds one. */
bool remote_has_interpreter(struct remote_process *remote);

/* Loads every module's tables now, so that `remote_unwind` is quick. */
void remote_prepare(struct remote_process *remote, pid_t tid);

/* The binary whose code or data holds a run-time address, with the ELF address; or NULL. */
struct binary *remote_locate(struct remote_process *remote, uint64_t address,
                             uint64_t *elf_address);

/* Copies memory as it is now, through any live thread of the process. */
bool remote_read_memory(pid_t tid, uint64_t address, void *out, size_t size);

#endif
