/* rule.h: the compact rule that serves nearly every frame, and the cache of them.
 *
 * An entry is one word, so it cannot tear. A key has 48 bits, and multiplying by an odd number
 * permutes them: 13 bits of the product choose a set of four words in one cache line, and the
 * other 35 are stored above the 29-bit rule. So a hit is never false. */
#ifndef WICK_UNWIND_RULE_H
#define WICK_UNWIND_RULE_H

#include <stdatomic.h>

#include "unwind/unwind.h"

/* The CFA (canonical frame address) is the caller's sp. The return address lies just below it. */
enum rule_kind {
    RULE_NONE,
    RULE_SP,           /* CFA = sp + offset, by the tables. */
    RULE_FP,           /* CFA = fp + offset, by the tables. */
    RULE_DECODED_SP,   /* As RULE_SP, by decoding. */
    RULE_DECODED_FP,   /* As RULE_FP, by decoding. */
    RULE_ROOT,         /* The tables say that there is no caller. */
    RULE_PLANTED_ROOT, /* See STEP_PLANTED_ROOT. */
    RULE_FULL_ROW,     /* The tables have a rule that does not fit here. */
    RULE_NO_TABLE,     /* Decode on each visit. */
    RULE_UNDECODABLE,  /* No table, and no path to a return. */
};

enum {
    RULE_OFFSET_BITS = 17, /* In words: frames up to 1 MiB. */
    RULE_SLOT_BITS = 8,
    RULE_BITS = RULE_OFFSET_BITS + RULE_SLOT_BITS + 4,
    RULE_KEY_BITS = 48,
    RULE_KEY_OFFSET_BITS = 31,
    RULE_SET_BITS = 13,
    RULE_WAY_BITS = 2,
    RULE_WAYS = 1 << RULE_WAY_BITS,
};
_Static_assert(RULE_KEY_BITS - RULE_SET_BITS + RULE_BITS == 64, "an entry fills a word");
_Static_assert(8 * RULE_WAYS << RULE_SET_BITS == UNWIND_CACHE_BYTES, "the sets fill the cache");

struct rule {
    uint32_t bits;
};

static inline struct rule rule_of_kind(enum rule_kind kind)
{
    return (struct rule){(uint32_t)kind << (RULE_OFFSET_BITS + RULE_SLOT_BITS)};
}

/* The caller's fp is saved `fp_depth` bytes below the CFA, or is unchanged if that is 0. Returns
 * false if the numbers do not fit. */
static inline bool rule_pack(struct rule *rule, enum rule_kind kind, uint64_t offset,
                             uint64_t fp_depth)
{
    if (offset == 0 || (offset | fp_depth) % 8 || offset / 8 >> RULE_OFFSET_BITS ||
        fp_depth / 8 >> RULE_SLOT_BITS)
        return false;
    rule->bits =
        rule_of_kind(kind).bits | (uint32_t)(fp_depth / 8 << RULE_OFFSET_BITS | offset / 8);
    return true;
}

static inline enum rule_kind rule_kind(struct rule rule)
{
    return rule.bits >> (RULE_OFFSET_BITS + RULE_SLOT_BITS);
}

static inline uint64_t rule_offset(struct rule rule)
{
    return 8 * (uint64_t)(rule.bits & ((1 << RULE_OFFSET_BITS) - 1));
}

static inline uint64_t rule_fp_depth(struct rule rule)
{
    return 8 * (uint64_t)(rule.bits >> RULE_OFFSET_BITS & ((1 << RULE_SLOT_BITS) - 1));
}

/* Returns a frame's permuted key in the top 48 bits, or 0 if the frame cannot be cached. */
static inline uint64_t rule_key(const struct unwind_module *module, uint64_t pc, bool interrupted)
{
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4b) << (64 - RULE_KEY_BITS);

    if (!module || (pc - module->start) >> RULE_KEY_OFFSET_BITS)
        return 0;
    uint64_t owner = ((uint64_t)module->id << 1 | interrupted) << RULE_KEY_OFFSET_BITS;
    return (pc + (owner - module->start)) * golden_ratio;
}

static inline uint16_t rule_home(uint64_t key)
{
    return (uint16_t)(key >> (64 - RULE_SET_BITS - RULE_WAY_BITS));
}

static inline _Atomic uint64_t *rule_way(struct unwind_cache *cache, uint64_t key, unsigned way)
{
    return &cache->words[rule_home(key) ^ way];
}

static inline struct rule rule_cache_get(struct unwind_cache *cache, uint64_t key)
{
    for (unsigned way = 0; way < RULE_WAYS; way++) {
        uint64_t word = atomic_load_explicit(rule_way(cache, key, way), memory_order_relaxed);
        word ^= key << RULE_SET_BITS;
        if (__builtin_expect(word >> RULE_BITS == 0, 1))
            return (struct rule){(uint32_t)word};
    }
    return rule_of_kind(RULE_NONE);
}

/* A full set loses the way that `noise` picks. */
static inline void rule_cache_put(struct unwind_cache *cache, uint64_t key, struct rule rule,
                                  uint64_t noise)
{
    uint64_t tag = key << RULE_SET_BITS;
    unsigned victim = (unsigned)(noise * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RULE_WAY_BITS));

    if (key == 0)
        return;
    for (unsigned way = 0; way < RULE_WAYS; way++) {
        uint64_t word = atomic_load_explicit(rule_way(cache, key, way), memory_order_relaxed);
        if (word == 0 || (word ^ tag) >> RULE_BITS == 0) {
            victim = way;
            break;
        }
    }
    atomic_store_explicit(rule_way(cache, key, victim), tag | rule.bits, memory_order_relaxed);
}

#endif
