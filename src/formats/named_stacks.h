/* named_stacks.h: one sample type as distinct stacks of names, for formats that hold no more.
 * The names and the frames are those that reports show. */
#ifndef WICK_FORMATS_NAMED_STACKS_H
#define WICK_FORMATS_NAMED_STACKS_H

#include "formats/formats.h"

struct named_stack {
    const uint32_t *names; /* The root first. At least one: a sample with no stack is "[empty]". */
    size_t depth;
    int64_t value;
};

struct named_stacks {
    struct wick_value_type type;
    struct interner names;
    struct interner stacks;
    VEC(int64_t) values; /* By the number of the stack. May be zero. */
    struct writing *writing;
    int status; /* Of the output. Once that has failed, nothing more is put. */
};

/* Gathers the stacks, and has `write` put them out. */
int named_stacks_write(struct writing *writing,
                       int (*write)(struct named_stacks *stacks, struct wick_error *err),
                       struct wick_error *err);

struct named_stack named_stacks_get(const struct named_stacks *stacks, size_t index);

void named_stacks_put(struct named_stacks *stacks, const char *text, size_t size);
void named_stacks_put_text(struct named_stacks *stacks, const char *text);
void named_stacks_put_number(struct named_stacks *stacks, uint64_t number);

/* With its decimals, if the unit is WICK_FRACTIONAL_UNIT. */
void named_stacks_put_value(struct named_stacks *stacks, int64_t value);

#endif
