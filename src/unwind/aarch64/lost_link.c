/* The kernel shows no link register of a sleeping thread, and that is where the C library's
 * innermost functions keep their return address. But their caller has saved its own. That follows
 * a call to the caller, whose code then shows whether it calls the leaf, and with what frame. */
#include "unwind/aarch64/code.h"
#include "unwind/fde.h"
#include "unwind/step.h"

enum {
    MAX_FRAME_BYTES = 8192, /* Of the caller. */
    MAX_RETURN_ADDRESSES = 8,
    MAX_FUNCTION_BYTES = 64 * 1024,
    MAX_RECORD_DISTANCE = 1 << 20,
};

struct search {
    uint64_t leaf; /* Its start. */
    uint64_t sp;   /* The caller's. */
    uint64_t slot, return_address;
};

static bool saves_link_in_slot(const struct search *search, struct rule rule)
{
    return rule_return_depth(rule) != 0 &&
           (rule_kind(rule) == RULE_FP ||
            (rule_kind(rule) == RULE_SP &&
             search->sp + rule_offset(rule) - rule_return_depth(rule) == search->slot));
}

/* Of several calls, nothing tells which was made. The function's start then stands for them. */
static uint64_t find_call(struct walk *walk, const struct search *search, struct rule *rule)
{
    const struct unwind_function caller = unwind_find_callee(walk->space, search->return_address);
    uint64_t found = 0;

    walk->module = NULL; /* That has used `find_module`. */
    for (uint64_t at = caller.start; at < caller.end && at - caller.start < MAX_FUNCTION_BYTES;
         at += A64_BYTES) {
        if (arch_call_target(walk, at + A64_BYTES) != search->leaf)
            continue;
        const struct unwind_module *module = walk_module(walk, at);
        const struct rule here = module ? step_rule_at(module, at) : rule_of_kind(RULE_NO_TABLE);
        if (!saves_link_in_slot(search, here))
            continue;
        if (found)
            return caller.start;
        found = at + A64_BYTES - 1;
        *rule = here;
    }
    return found;
}

static void move_above(struct walk *walk, const struct search *search, uint64_t sp, bool has_fp)
{
    struct unwind_registers *registers = &walk->registers;

    registers->known = has_fp && walk_load(walk, search->slot - 8, &registers->values[UNWIND_FP])
                           ? 1U << UNWIND_FP
                           : 0;
    register_set(registers, UNWIND_SP, sp);
    registers->pc = search->return_address;
    walk->interrupted = false;
}

/* A caller that was reached by a pointer or a jump cannot be named, but may still be passed. Its
 * record is at the bottom of its frame, or else above variables that may hold an old one. So there
 * it must not be one that `find_call` was able to refuse. */
static bool is_callers_record(const struct walk *walk, const struct search *search)
{
    uint64_t fp;
    return (search->slot == search->sp + 8 ||
            (search->slot > search->sp && arch_call_target(walk, search->return_address) == 0)) &&
           walk_load(walk, search->slot - 8, &fp) && fp > search->slot &&
           fp - search->slot < MAX_RECORD_DISTANCE;
}

bool arch_step_over_caller(struct walk *walk, struct rule leaf_rule, uint64_t *caller)
{
    const struct unwind_module *module = walk_module(walk, walk_address(walk));
    struct fde leaf;
    if (rule_kind(leaf_rule) != RULE_SP || rule_return_depth(leaf_rule) != 0 || !module ||
        !fde_find(module, walk_address(walk), &leaf))
        return false;

    const uint64_t sp = walk->registers.values[UNWIND_SP] + rule_offset(leaf_rule);
    struct search search = {leaf.start, sp, .slot = sp}, first = {0};
    walk->guessed = true;
    for (size_t n_tried = 0; n_tried < MAX_RETURN_ADDRESSES && search.slot - sp < MAX_FRAME_BYTES &&
                             walk_load(walk, search.slot, &search.return_address);
         search.slot += 8) {
        search.return_address = arch_strip(search.return_address);
        if (!walk_module(walk, search.return_address) ||
            !arch_follows_call(walk, search.return_address))
            continue;
        if (n_tried++ == 0)
            first = search;
        struct rule rule = {0};
        *caller = find_call(walk, &search, &rule);
        if (*caller) {
            move_above(walk, &search, search.slot + rule_return_depth(rule), rule_fp_depth(rule));
            return true;
        }
    }
    if (first.slot == 0 || !is_callers_record(walk, &first))
        return false;
    *caller = 0;
    move_above(walk, &first, first.slot + 8, true);
    walk->sp_is_bound = true;
    return true;
}
