#include "interpreters/functions.h"

#include <stdatomic.h>
#include <string.h>

enum {
    MAX_TRIES = 16,
    ALIGNMENT = 8,
    FUNCTION_BITS = 20,
    LAST_START = FUNCTION_TABLE_BYTES - sizeof(struct function_table) - FUNCTION_NAME_BYTES -
                 FUNCTION_FILE_BYTES,
};

_Static_assert(LAST_START / ALIGNMENT + 1 < 1 << FUNCTION_BITS, "a slot holds any function");

uint32_t function_find(const struct function_table *table, uint64_t key)
{
    for (size_t i = 0; i < MAX_TRIES; i++) {
        const uint64_t slot = table->slots[(key + i) % FUNCTION_SLOTS];
        if (slot == 0 || (slot ^ key) >> FUNCTION_BITS == 0)
            return slot % (1 << FUNCTION_BITS);
    }
    return FUNCTION_UNNAMED;
}

uint32_t function_add(struct function_table *table, uint64_t key, const char *texts, size_t size)
{
    for (size_t i = 0; i < MAX_TRIES && table->used <= LAST_START; i++) {
        _Atomic uint64_t *const slot = &table->slots[(key + i) % FUNCTION_SLOTS];
        if (*slot != 0)
            continue;
        const uint64_t start = atomic_fetch_add(&table->used, (size + ALIGNMENT - 1) & -ALIGNMENT);
        if (start > LAST_START)
            break;
        memcpy(table->texts + start, texts, size);
        const uint32_t function = (uint32_t)(start / ALIGNMENT + 1);
        /* If another thread was quicker, the next sample adds it again. */
        atomic_compare_exchange_strong(slot, &(uint64_t){0},
                                       key >> FUNCTION_BITS << FUNCTION_BITS | function);
        return function;
    }
    return FUNCTION_UNNAMED;
}

struct function_line function_describe(const struct function_table *table, uint64_t frame)
{
    const uint64_t start = ((unwind_frame(0, frame) >> FUNCTION_LINE_BITS) - 1) * ALIGNMENT;
    if (!table || start > LAST_START)
        return (struct function_line){"[interpreted code]", "[unknown]", 0};
    const char *const name = table->texts + start;
    return (struct function_line){name, name + strnlen(name, FUNCTION_NAME_BYTES - 1) + 1,
                                  frame % (1 << FUNCTION_LINE_BITS)};
}
