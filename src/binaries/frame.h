/* frame.h: one frame of a stack, before it has a name. */
#ifndef WICK_BINARIES_FRAME_H
#define WICK_BINARIES_FRAME_H

#include <stdint.h>

/* Sources below SOURCE_GENERATED are the numbers of binaries. */
enum frame_source {
    SOURCE_GENERATED = 1 << 29, /* Plus the number of a process's generated code. */
    SOURCE_NAME = 1 << 30,      /* No code: the address is one of the collector's names. */
};

struct frame {
    uint32_t source;
    uint64_t address;
};

#endif
