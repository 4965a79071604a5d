/* memory.h: reads an interpreter's memory. What cannot be read is zeros. */
#ifndef WICK_INTERPRETERS_MEMORY_H
#define WICK_INTERPRETERS_MEMORY_H

#include "interpreters/interpreter.h"

#include <string.h>

static inline void memory_gather(const struct interpreter_memory *memory, const struct iovec *parts,
                                 size_t count, void *out)
{
    char *to = out;
    for (const struct iovec *end = parts + count; parts < end;) {
        size_t size = memory->gather(memory->context, parts, (size_t)(end - parts), to);
        for (; parts < end && size >= parts->iov_len; to += parts++->iov_len)
            size -= parts->iov_len;
        if (parts < end) {
            memset(to, 0, parts->iov_len);
            to += parts++->iov_len;
        }
    }
}

static inline void memory_read(const struct interpreter_memory *memory, uint64_t address, void *out,
                               size_t size)
{
    memory_gather(memory, &(struct iovec){(void *)address, size}, 1, out);
}

static inline uint64_t memory_word(const struct interpreter_memory *memory, uint64_t address)
{
    uint64_t word;
    memory_read(memory, address, &word, sizeof word);
    return word;
}

/* Fields of a copy. */

static inline uint64_t word_at(const uint8_t *copy, size_t offset)
{
    uint64_t word;
    __builtin_memcpy(&word, copy + offset, sizeof word);
    return word;
}

static inline uint32_t int_at(const uint8_t *copy, size_t offset)
{
    uint32_t number;
    __builtin_memcpy(&number, copy + offset, sizeof number);
    return number;
}

#endif
