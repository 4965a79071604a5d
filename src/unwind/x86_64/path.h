/* path.h: follows one path through x86-64 code, from a pc to the function's exit.
 *
 * Every path that returns must undo the same frame, so any one will do. */
#ifndef WICK_UNWIND_X86_64_PATH_H
#define WICK_UNWIND_X86_64_PATH_H

#include "unwind/walk.h"
#include "unwind/x86_64/machine.h"

enum path_end {
    PATH_RETURN,
    PATH_TAIL_CALL,     /* Through a pointer at a fixed address, as in a PLT stub. */
    PATH_COMPUTED_JUMP, /* A tail call or a switch: the code does not say which. */
    PATH_DEAD,          /* A trap, a loop with no exit, or too long a way. */
    PATH_ABANDONED,     /* Unreadable code, or the walk's budget is spent. */
};

enum { PATH_STRATEGIES = 4, PATH_MAX_BRANCHES = 64, PATH_WINDOW_BYTES = 128 };

struct path {
    struct machine machine;
    uint64_t pc;
    uint16_t popped_bytes; /* The operand of the final `ret`. */
    bool is_abandoned;

    /* The last of the calls made with the highest sp. `call_end` is 0 if there was none. */
    uint64_t call_end;
    struct symbol call_sp;

    unsigned strategy;
    size_t n_branches;
    uint32_t branches[PATH_MAX_BRANCHES]; /* The low bits of each one met so far. */
    uint8_t visits[PATH_MAX_BRANCHES];

    uint64_t window_start;
    size_t window_size;
    uint8_t window[PATH_WINDOW_BYTES];
};

/* Each `strategy` below PATH_STRATEGIES makes other choices at conditional branches. */
void path_start(struct path *path, uint64_t pc, bool after_call, unsigned strategy);

/* Decodes the instruction at `path->pc`, at the cost of one from the walk's budget. */
bool path_fetch(struct path *path, struct walk *walk, struct x86_instruction *instruction);

/* Stops with the return address on top of the machine's stack. After PATH_COMPUTED_JUMP, another
 * call goes on with the code that follows the jump. */
enum path_end path_follow(struct path *path, struct walk *walk);

#endif
