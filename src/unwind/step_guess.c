/* Steps through code that has no tables. A short stack is better than a wrong one, so the stack is
 * never searched for a caller: only for reasons to refuse one. */
#include "unwind/fde.h"
#include "unwind/step.h"

enum {
    RECORD_BYTES = 16,         /* The caller's fp, then the return address. */
    MAX_FRAME_BYTES = 1 << 20, /* Between two records of a chain. */
    MAX_SEARCH_BYTES = 4096,
    JIT_REACH_BYTES = 1 << 27, /* Generated code is taken to lie this near to its callers. */
};

static bool may_be_code(struct walk *walk, uint64_t address, bool in_jit)
{
    return walk_module(walk, address) ||
           (in_jit && address - walk->registers.pc + JIT_REACH_BYTES < 2 * JIT_REACH_BYTES);
}

/* A function that leaves fp alone still holds a caller's, and following that would skip frames.
 * Its own return address would then lie between sp and fp. */
static bool owns_record(struct walk *walk, uint64_t sp, uint64_t fp)
{
    bool in_jit = !walk_module(walk, walk_address(walk));
    uint64_t word;

    if (fp - sp > MAX_SEARCH_BYTES)
        return false;
    for (uint64_t slot = sp; slot < fp; slot += sizeof word)
        if (!walk_load(walk, slot, &word) || (may_be_code(walk, arch_strip(word), in_jit) &&
                                              arch_is_return_address(walk, arch_strip(word))))
            return false;
    if (!ARCH_HAS_LINK || !walk->interrupted)
        return true;
    /* Or it would be in the link register. */
    return register_is_known(&walk->registers, ARCH_LINK) && walk_load(walk, fp + 8, &word) &&
           arch_strip(word) == arch_strip(walk->registers.values[ARCH_LINK]);
}

static enum step step_by_frame_pointer(struct walk *walk)
{
    uint64_t sp = walk->registers.values[UNWIND_SP];
    uint64_t fp = walk->registers.values[UNWIND_FP];
    struct rule rule = {0};
    /* aarch64 code that cannot be decoded is mostly a large frame, which need not keep fp. */
    bool in_chain = walk->in_chain && !(ARCH_HAS_LINK && walk_module(walk, walk_address(walk)));

    if (!register_is_known(&walk->registers, UNWIND_FP))
        return STEP_NO_RULE;
    if (fp == 0 && in_chain)
        return STEP_ROOT;
    if (fp < sp || fp - sp > MAX_FRAME_BYTES || (fp - sp) % 8 ||
        (!in_chain && !owns_record(walk, sp, fp)))
        return STEP_NO_RULE;
    rule_pack(&rule, RULE_DECODED_FP, RECORD_BYTES, RECORD_BYTES);
    if (step_by_rule(walk, rule) != STEP_OK)
        return STEP_NO_RULE;
    walk->sp_is_bound = ARCH_HAS_LINK;
    return STEP_OK;
}

enum step step_from_record(struct walk *walk, struct rule rule)
{
    if (!ARCH_HAS_LINK)
        return STEP_NO_RULE;

    uint64_t address = walk_address(walk);
    uint64_t offset = rule_kind(rule) == RULE_FP ? rule_offset(rule) : rule_fp_depth(rule);
    struct fde fde;

    if (rule_fp_depth(rule) == 0 || !fde_find(walk_module(walk, address), address, &fde) ||
        !arch_sets_fp(walk, fde.start, address) ||
        !rule_pack_depths(&rule, RULE_DECODED_FP, offset, rule_return_depth(rule),
                          rule_fp_depth(rule)) ||
        step_by_rule(walk, rule) != STEP_OK)
        return STEP_NO_RULE;
    walk->sp_is_bound = walk->in_chain = false;
    return STEP_OK;
}

/* Works out fp from sp, which takes decoding the whole function. */
static bool find_fp(struct walk *walk)
{
    struct unwind_cache *const sizes = walk->space->frame_sizes;
    const uint64_t address = walk_address(walk);
    const struct unwind_module *module = walk_module(walk, address);
    const uint64_t key = sizes ? rule_key(module, walk->registers.pc, walk->interrupted) : 0;
    const uint64_t sp = walk->registers.values[UNWIND_SP];
    struct rule size = key ? rule_cache_get(sizes, key) : rule_of_kind(RULE_NONE);
    struct fde fde;

    if (rule_kind(size) != RULE_NONE) {
        register_set(&walk->registers, UNWIND_FP, sp + rule_offset(size));
        return true;
    }
    if (!fde_find(module, address, &fde) || !arch_find_fp(walk, fde.start, fde.end))
        return false;
    if (key && rule_pack(&size, RULE_DECODED_SP, walk->registers.values[UNWIND_FP] - sp, 0))
        rule_cache_put(sizes, key, size, sp);
    return true;
}

enum step step_by_prologue(struct walk *walk, struct rule rule)
{
    if (!find_fp(walk))
        return STEP_NO_RULE;
    walk->guessed = true;
    rule_pack_depths(&rule, RULE_DECODED_FP, rule_offset(rule), rule_return_depth(rule),
                     rule_fp_depth(rule));
    enum step step = step_by_rule(walk, rule);
    walk->in_chain = false;
    return step == STEP_OK ? step : STEP_NO_RULE;
}

enum step step_without_tables(struct walk *walk, struct rule *rule)
{
    enum rule_kind kind = rule_kind(*rule);

    walk->guessed = true;
    if (ARCH_HAS_LINK && walk->sp_is_bound)
        return arch_follows_call(walk, walk->registers.pc) ? step_by_frame_pointer(walk)
                                                           : STEP_NO_RULE;
    if (kind == RULE_DECODED_SP || kind == RULE_DECODED_FP) {
        enum step step = step_by_rule(walk, *rule);
        return step == STEP_OK || walk->interrupted ? step : step_by_frame_pointer(walk);
    }
    if (!walk->interrupted && !arch_is_return_address(walk, walk->registers.pc))
        return STEP_FALSE_FRAME;

    enum step step = arch_step_stub(walk);
    if (step == STEP_NO_RULE && kind != RULE_UNDECODABLE)
        step = arch_step_by_decoding(walk, rule);
    if (step != STEP_NO_RULE && step != STEP_UNKNOWN_REGISTER)
        return step;
    enum step fallback = step_by_frame_pointer(walk);
    return fallback == STEP_NO_RULE ? step : fallback;
}
