/* recent.h: one page of the plain rules that a thread used lately, in front of the rule cache.
 *
 * Between two samples the processor's caches forget everything. Rules scattered over the large
 * cache would come back one miss after another, at 100 ns a frame; a dense page is fetched at once.
 * An entry is one word: the 48-bit key above 16 bits of rule. Each key has two places. */
#ifndef WICK_UNWIND_RECENT_H
#define WICK_UNWIND_RECENT_H

#include "unwind/rule.h"

enum {
    RECENT_RULE_BITS = 64 - RULE_KEY_BITS,
    RECENT_OFFSET_BITS = ARCH_HAS_LINK ? 7 : 10,
    RECENT_SLOT_BITS = RECENT_RULE_BITS - 1 - RECENT_OFFSET_BITS,
};

static inline size_t recent_home(uint64_t key)
{
    return (size_t)((key >> 32) * UNWIND_RECENT_WORDS >> 32);
}

static inline struct rule recent_get(const struct unwind_recent *recent, uint64_t key)
{
    const size_t home = recent_home(key);
    const uint64_t first = atomic_load_explicit(&recent->words[home], memory_order_relaxed) ^ key;
    const uint64_t second =
        atomic_load_explicit(&recent->words[home ^ 1], memory_order_relaxed) ^ key;
    const uint64_t word = first < second ? first : second;
    if (word >> RECENT_RULE_BITS)
        return rule_of_kind(RULE_NONE);

    const uint32_t offset = word & ((1 << RECENT_OFFSET_BITS) - 1);
    const uint32_t slot = word >> RECENT_OFFSET_BITS & ((1 << RECENT_SLOT_BITS) - 1);
    const enum rule_kind kind = word >> (RECENT_RULE_BITS - 1) ? RULE_FP : RULE_SP;
    return (struct rule){rule_of_kind(kind).bits | slot << RULE_OFFSET_BITS | offset};
}

/* Ignores a rule that does not fit. The older of the two entries is dropped. */
static inline void recent_put(struct unwind_recent *recent, uint64_t key, struct rule rule)
{
    const uint64_t offset = rule_offset(rule) / 8;
    const uint64_t slot = rule_slot(rule);
    const uint64_t by_fp = rule_kind(rule) == RULE_FP;
    if ((!by_fp && rule_kind(rule) != RULE_SP) || offset >> RECENT_OFFSET_BITS ||
        slot >> RECENT_SLOT_BITS)
        return;

    _Atomic uint64_t *const pair = &recent->words[recent_home(key) & ~(size_t)1];
    atomic_store_explicit(&pair[1], atomic_load_explicit(&pair[0], memory_order_relaxed),
                          memory_order_relaxed);
    atomic_store_explicit(
        &pair[0], key | by_fp << (RECENT_RULE_BITS - 1) | slot << RECENT_OFFSET_BITS | offset,
        memory_order_relaxed);
}

#endif
