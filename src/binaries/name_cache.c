#include "binaries/name_cache.h"

enum {
    MAX_FRAMES = 64,
    ENTRY_BYTES = 64, /* What an interner spends on an entry beyond its bytes, with room to grow. */
};

static size_t find_in(const struct name_cache_half *half, const struct name_key *key,
                      const struct symbol_frame **frames)
{
    const uint32_t number = interner_find(&half->keys, key, sizeof *key);
    if (number == INTERNER_NONE)
        return 0;
    const struct interned stack = half->stacks.entries.items[half->stack_of_key.items[number]];
    *frames = (const struct symbol_frame *)stack.bytes;
    return stack.size / sizeof **frames;
}

size_t name_cache_find(struct name_cache *cache, struct name_key key,
                       const struct symbol_frame **frames)
{
    size_t count = find_in(&cache->young, &key, frames);
    if (count == 0) {
        count = find_in(&cache->old, &key, frames);
        if (count > 0)
            name_cache_add(cache, key, *frames, count);
    }
    return count;
}

static uint32_t intern(struct name_cache_half *half, struct interner *interner, const void *bytes,
                       size_t size)
{
    if (half->bytes >= NAME_CACHE_HALF_BYTES || size > NAME_CACHE_HALF_BYTES / 16)
        return INTERNER_NONE;
    const size_t count = interner->entries.count;
    const uint32_t number = interner_add(interner, bytes, size);
    if (interner->entries.count > count)
        half->bytes += size + ENTRY_BYTES;
    return number;
}

static bool keep_text(struct name_cache_half *half, const char **text)
{
    const uint32_t number = intern(half, &half->texts, *text, strlen(*text));
    if (number != INTERNER_NONE)
        *text = interner_text(&half->texts, number);
    return number != INTERNER_NONE;
}

void name_cache_add(struct name_cache *cache, struct name_key key,
                    const struct symbol_frame *frames, size_t count)
{
    struct name_cache_half *const half = &cache->young;
    struct symbol_frame kept[MAX_FRAMES];
    if (count == 0 || count > MAX_FRAMES || !vec_reserve(&half->stack_of_key, 1))
        return;
    for (size_t i = 0; i < count; i++) {
        kept[i] = frames[i];
        if (!keep_text(half, &kept[i].name) || !keep_text(half, &kept[i].system_name) ||
            !keep_text(half, &kept[i].file))
            return;
    }
    const uint32_t stack = intern(half, &half->stacks, kept, count * sizeof *kept);
    if (stack != INTERNER_NONE &&
        intern(half, &half->keys, &key, sizeof key) == half->stack_of_key.count)
        half->stack_of_key.items[half->stack_of_key.count++] = stack;
}

static void free_half(struct name_cache_half *half)
{
    interner_free(&half->keys);
    vec_free(&half->stack_of_key);
    interner_free(&half->stacks);
    interner_free(&half->texts);
    *half = (struct name_cache_half){0};
}

void name_cache_trim(struct name_cache *cache)
{
    if (cache->young.bytes < NAME_CACHE_HALF_BYTES)
        return;
    free_half(&cache->old);
    *cache = (struct name_cache){.old = cache->young};
}

void name_cache_free(struct name_cache *cache)
{
    free_half(&cache->young);
    free_half(&cache->old);
}
