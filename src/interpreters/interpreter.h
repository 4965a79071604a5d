/* interpreter.h: puts an interpreter's frames at their places among a thread's native ones.
 *
 * Everything here is async-signal-safe. The interpreter's memory is only ever copied, through the
 * caller's function, and may hold any bytes at all. CPython is the one interpreter (python/). */
#ifndef WICK_INTERPRETERS_INTERPRETER_H
#define WICK_INTERPRETERS_INTERPRETER_H

#include "interpreters/functions.h"
#include "interpreters/python/layout.h"

#include <sys/uio.h>

enum { INTERPRETER_MAX_FRAMES = 1024, INTERPRETER_SCRATCH_BYTES = 40 * 1024 };

/* How a module that holds an interpreter is known. The section is the state under another name. */
#define INTERPRETER_STATE_SYMBOL "_PyRuntime"
#define INTERPRETER_STATE_SECTION ".PyRuntime"
#define INTERPRETER_VERSION_SYMBOL "Py_Version"
#define INTERPRETER_FILE_WORD "python"
#define INTERPRETERS_KNOWN "CPython 3.11 to 3.15"

struct interpreter_memory {
    /* Copies the parts, one after another, until one cannot be read. Returns how many bytes. */
    size_t (*gather)(void *context, const struct iovec *parts, size_t count, void *out);
    void *context;
    uint64_t bias; /* Of the interpreter's module. */
};

struct interpreter {
    uint64_t state; /* An ELF address. */
    struct python_layout python;
};

/* Takes the ELF addresses of the two symbols; the second may be 0. Returns false for a version that
 * is not known. The memory may be the module's file. */
bool interpreter_open(struct interpreter *interpreter, const struct interpreter_memory *memory,
                      uint64_t state, uint64_t version);

struct interpreter_room {
    uint64_t stack_pointers[INTERPRETER_MAX_FRAMES]; /* From the native walk. */
    uint64_t waiting[INTERPRETER_MAX_FRAMES], merged[INTERPRETER_MAX_FRAMES];
    _Alignas(64) char scratch[INTERPRETER_SCRATCH_BYTES];
};

struct interpreter_walk {
    const struct interpreter *interpreter;
    struct interpreter_memory memory;
    uint16_t module_id;
    uint64_t tid;    /* In the process's own namespace. */
    uint64_t handle; /* The thread's pthread_t, or 0. */
    uint64_t *hint;  /* Kept from one walk of a thread to the next. Any value will do. */
    struct function_table *functions;
    struct interpreter_room *room;

    /* For a native stack from some time ago, else NULL: whether this part of it is as it was. */
    bool (*is_unchanged)(void *context, uint64_t start, uint64_t end);
    /* If the thread has left the call that it was in: whether to give its interpreted frames as
     * they are now, without that call's native ones. Otherwise the stack stays native. */
    bool takes_later_frames;
};

struct interpreter_result {
    struct unwind_result stack;
    bool has_moved_on;
    bool lacks_names; /* The table of functions is full. */
};

/* `frames` has room for INTERPRETER_MAX_FRAMES. The interpreter's native frames stay. */
struct interpreter_result interpreter_add_frames(const struct interpreter_walk *walk,
                                                 uint64_t *frames, struct unwind_result native);

/* Whether a futex is part of the lock that lets one thread interpret at a time. */
bool interpreter_owns_futex(const struct interpreter *interpreter,
                            const struct interpreter_memory *memory, uint64_t address);
#define INTERPRETER_LOCK_FRAME "[waiting for the GIL]"

/* Whether a function of the interpreter's module only leads from one call to the next. */
bool interpreter_is_dispatch(const char *name);

#endif
