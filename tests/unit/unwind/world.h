/* world.h: a made-up address space, with one module of hand-assembled tables and a stack. Each
 * part is its own heap block, so that ASan sees any read beyond it. */
#ifndef WICK_TESTS_UNWIND_WORLD_H
#define WICK_TESTS_UNWIND_WORLD_H

#include "unwind/unwind.h"

enum {
    WORLD_CODE = 0x400000,
    WORLD_FUNCTION_BYTES = 64,
    WORLD_FUNCTIONS = 8,
    WORLD_CODE_BYTES = WORLD_FUNCTIONS * WORLD_FUNCTION_BYTES,
    WORLD_STACK_WORDS = 128,
    WORLD_MAX_FRAMES = 64,
};

/* Call frame instructions, run after "CFA = sp + 8; the return address is just below it". */
struct program {
    const char *bytes;
    size_t size;
};
#define PROGRAM(bytes) ((struct program){bytes, sizeof(bytes) - 1})

struct world {
    struct unwind_space space;
    struct unwind_module module;
    struct unwind_registers registers; /* At first: function 0, with all of them known. */
    uint8_t *code, *tables;
    uint64_t *stack;
    uint64_t frames[WORLD_MAX_FRAMES];
};

/* Function 0 is the first of `programs`, and so on. The next one is a root; the rest have no
 * tables. All code is "call *%rax", so that every even address can be returned to. */
struct world *world_new(const struct program *programs, size_t n_programs);
void world_free(struct world *world);
struct unwind_result world_walk(struct world *world);

static inline uint64_t world_return_into(size_t function)
{
    return WORLD_CODE + function * WORLD_FUNCTION_BYTES + 8;
}

#endif
