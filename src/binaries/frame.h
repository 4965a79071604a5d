/* frame.h: one frame of a stack, before it has a name. */
#ifndef WICK_BINARIES_FRAME_H
#define WICK_BINARIES_FRAME_H

#include <stdbool.h>
#include <stdint.h>

enum frame_type {
    FRAME_NATIVE,    /* `owner` is a binary's number, and the address is an ELF one. */
    FRAME_GENERATED, /* Code in no binary. `owner` numbers its process's perf map, if it has one. */
    FRAME_KERNEL, /* The address is one of the collector's names: the real one is kept nowhere. */
    FRAME_NAMED,  /* Likewise. For spans, stand-ins such as [lost], and `frame_interpreted`. */
};

struct frame {
    uint64_t address;
    uint32_t owner;
    uint32_t type; /* An `enum frame_type`. */
};

static inline struct frame frame_named(uint32_t name)
{
    return (struct frame){name, 0, FRAME_NAMED};
}

/* The function and its file are both names. */
static inline struct frame frame_interpreted(uint32_t function, uint32_t file, uint32_t line)
{
    return (struct frame){(uint64_t)line << 32 | function, file, FRAME_NAMED};
}

static inline bool frame_is_interpreted(struct frame frame)
{
    return frame.type == FRAME_NAMED && frame.owner != 0;
}

#endif
