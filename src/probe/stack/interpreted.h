/* interpreted.h: the interpreter that the program may have, and its frames. Async-signal-safe. */
#ifndef WICK_PROBE_STACK_INTERPRETED_H
#define WICK_PROBE_STACK_INTERPRETED_H

#include "interpreters/interpreter.h"
#include "probe/thread/threads.h"

/* Looks among the program's first objects. Of one that it opens later or does not export, the
 * agent tells. Not for handlers. */
void interpreted_start(void);

/* The id of its module, or 0. */
uint16_t interpreted_module(void);

/* Room for one walk, or NULL. */
struct interpreter_room *interpreted_borrow_room(void);
void interpreted_give_room_back(struct interpreter_room *room);

struct interpreted_stack {
    const struct thread *thread;
    const struct stack_copy *copy;     /* That the native frames are from, or NULL. */
    uint64_t bias;                     /* Of the interpreter's module. */
    uint64_t direct_start, direct_end; /* As in unwind.h. */
    struct interpreter_room *room;
};

struct unwind_result interpreted_add_frames(struct interpreted_stack *stack, uint64_t *frames,
                                            struct unwind_result native);

#endif
