/* walk.h: the state of one walk, and its only ways to reach memory and modules. */
#ifndef WICK_UNWIND_WALK_H
#define WICK_UNWIND_WALK_H

#include "unwind/unwind.h"

/* The result of moving from a frame to its caller. */
enum step {
    STEP_OK,
    STEP_ROOT,
    STEP_PLANTED_ROOT, /* A root that was never a caller: its pc is a function's first byte. */
    STEP_NO_RULE,
    STEP_BAD_MEMORY,
    STEP_UNKNOWN_REGISTER,
    STEP_FALSE_FRAME, /* The current frame is no caller, so the step before it was wrong. */
};

struct walk {
    const struct unwind_space *space;
    const struct unwind_module *module; /* The last answer of `find_module`. */
    struct unwind_registers registers;
    uint32_t instructions_left; /* How much more code this walk may decode. */
    uint8_t descents_left;      /* How many more times it may move to a lower stack. */
    bool interrupted;           /* The pc is the next instruction, rather than a return address. */
    bool guessed;               /* Some step so far was made without tables. */
    bool in_chain;              /* The last frame had no table, and fp pointed at its record. */
    /* With ARCH_HAS_LINK, a record may lie anywhere in its frame. After a step by the record alone,
     * the true sp is this one or higher. */
    bool sp_is_bound;
};

struct __attribute__((packed, may_alias)) unaligned_word {
    uint64_t value;
};

static inline uint64_t load_directly(uint64_t address)
{
    return ((const struct unaligned_word *)address)->value;
}

static inline bool walk_read(const struct walk *walk, uint64_t address, void *out, size_t size)
{
    return address + size > address && walk->space->read(walk->space->context, address, out, size);
}

static inline bool walk_load(const struct walk *walk, uint64_t address, uint64_t *value)
{
    const struct unwind_space *space = walk->space;

    if (walk->guessed || address < space->direct_start || address >= space->direct_end ||
        space->direct_end - address < sizeof *value)
        return walk_read(walk, address, value, sizeof *value);
    *value = load_directly(address);
    return true;
}

/* The result is valid until the next call. */
static inline const struct unwind_module *walk_module(struct walk *walk, uint64_t address)
{
    if (!walk->module || address < walk->module->start || address >= walk->module->end)
        walk->module = walk->space->find_module(walk->space->context, address, walk->guessed);
    return walk->module;
}

/* An address inside the current frame's instruction. */
static inline uint64_t walk_address(const struct walk *walk)
{
    return walk->registers.pc - !walk->interrupted;
}

static inline bool register_is_known(const struct unwind_registers *registers, uint64_t number)
{
    return number < UNWIND_REGISTER_COUNT && (registers->known >> number & 1);
}

static inline void register_set(struct unwind_registers *registers, unsigned number, uint64_t value)
{
    registers->values[number] = value;
    registers->known |= UINT32_C(1) << number;
}

#endif
