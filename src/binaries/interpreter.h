/* interpreter.h: finds out from its file whether a binary holds an interpreter. */
#ifndef WICK_BINARIES_INTERPRETER_H
#define WICK_BINARIES_INTERPRETER_H

#include "binaries/held_file.h"
#include "interpreters/interpreter.h"

enum interpreter_presence {
    INTERPRETER_NOT_SOUGHT,
    INTERPRETER_ABSENT,
    INTERPRETER_UNKNOWN, /* Its version is. */
    INTERPRETER_KNOWN,
};

struct binary_interpreter {
    enum interpreter_presence presence;
    uint64_t version; /* The ELF address of INTERPRETER_VERSION_SYMBOL, or 0. */
    struct interpreter opened;
};

struct binary_interpreter binary_interpreter_find(const struct held_file *file);

/* Follows one stack from its leaf, if it has interpreted frames, to tell which native ones only
 * lead from one call to the next. A zeroed one is at the leaf. */
struct dispatch_filter {
    bool callee_is_interpreted; /* Or hidden. */
};

enum frame_role {
    ROLE_OTHER,
    ROLE_INTERPRETED,
    ROLE_DISPATCH,
    ROLE_NAMELESS, /* In the interpreter's binary, where it dispatches if its callee does. */
};

/* Of a native frame in an interpreter's binary. */
enum frame_role frame_role_in_interpreter(const char *function, const char *binary_path);

static inline bool dispatch_filter_hides(struct dispatch_filter *filter, enum frame_role role)
{
    const bool hides =
        role == ROLE_DISPATCH || (role == ROLE_NAMELESS && filter->callee_is_interpreted);
    filter->callee_is_interpreted = hides || role == ROLE_INTERPRETED;
    return hides;
}

#endif
