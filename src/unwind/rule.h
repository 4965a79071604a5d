/* rule.h: the compact rule that serves nearly every frame, and the cache of them.
 *
 * An entry is one word, so it cannot tear. A key has 48 bits, and multiplying by an odd number
 * permutes them: 13 bits of the product choose a set of four words in one cache line, and the
 * other 35 are stored above the 29-bit rule. So a hit is never false. */
#ifndef WICK_UNWIND_RULE_H
#define WICK_UNWIND_RULE_H

#include <stdatomic.h>

#if defined(__x86_64__)
#include "unwind/x86_64/registers.h"
#elif defined(__aarch64__)
#include "unwind/aarch64/registers.h"
#endif

/* The CFA (canonical frame address) is the caller's sp. Without a link register, the return address
 * lies just below it, and a rule's slot is the depth of fp in words. With one, the slot is the
 * depth of the return address in words, above a bit that says whether fp lies just below that. */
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
    RULE_OFFSET_BITS = ARCH_HAS_LINK ? 12 : 17, /* In words: frames up to 32 KiB or 1 MiB. */
    RULE_SLOT_BITS = 25 - RULE_OFFSET_BITS,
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

/* The return address and the caller's fp are saved so many bytes below the CFA, or are still in
 * their registers if that is 0. Returns false if the numbers do not fit. */
static inline bool rule_pack_depths(struct rule *rule, enum rule_kind kind, uint64_t offset,
                                    uint64_t return_depth, uint64_t fp_depth)
{
    const uint64_t slot = ARCH_HAS_LINK ? return_depth / 8 << 1 | (fp_depth != 0) : fp_depth / 8;

    if (ARCH_HAS_LINK ? fp_depth && fp_depth != return_depth + 8 : return_depth != 8)
        return false;
    if ((offset == 0 && return_depth) || (offset | return_depth | fp_depth) % 8 ||
        offset / 8 >> RULE_OFFSET_BITS || slot >> RULE_SLOT_BITS)
        return false;
    rule->bits = rule_of_kind(kind).bits | (uint32_t)(slot << RULE_OFFSET_BITS | offset / 8);
    return true;
}

/* The same, with the return address just below the CFA. */
static inline bool rule_pack(struct rule *rule, enum rule_kind kind, uint64_t offset,
                             uint64_t fp_depth)
{
    return rule_pack_depths(rule, kind, offset, 8, fp_depth);
}

static inline enum rule_kind rule_kind(struct rule rule)
{
    return rule.bits >> (RULE_OFFSET_BITS + RULE_SLOT_BITS);
}

static inline uint64_t rule_offset(struct rule rule)
{
    return 8 * (uint64_t)(rule.bits & ((1 << RULE_OFFSET_BITS) - 1));
}

static inline uint64_t rule_slot(struct rule rule)
{
    return rule.bits >> RULE_OFFSET_BITS & ((1 << RULE_SLOT_BITS) - 1);
}

static inline uint64_t rule_return_depth(struct rule rule)
{
    return ARCH_HAS_LINK ? 8 * (rule_slot(rule) >> 1) : 8;
}

static inline uint64_t rule_fp_depth(struct rule rule)
{
    if (ARCH_HAS_LINK)
        return rule_slot(rule) & 1 ? rule_return_depth(rule) + 8 : 0;
    return 8 * rule_slot(rule);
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

static inline uint64_t rule_page(uint64_t key)
{
    return UINT64_C(1) << (key >> 58);
}

static inline struct rule rule_cache_get(struct unwind_cache *cache, uint64_t key)
{
    if (!(atomic_load_explicit(&cache->written_pages, memory_order_relaxed) & rule_page(key)))
        return rule_of_kind(RULE_NONE);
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
    if (!(atomic_load_explicit(&cache->written_pages, memory_order_relaxed) & rule_page(key))) {
        atomic_store_explicit(rule_way(cache, key, 0), tag | rule.bits, memory_order_relaxed);
        cache->written_pages |= rule_page(key);
        return;
    }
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
