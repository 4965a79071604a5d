/* step.h: the ways to move a walk from one frame to its caller. */
#ifndef WICK_UNWIND_STEP_H
#define WICK_UNWIND_STEP_H

#include "unwind/arch.h"

/* What the tables say about the current frame. RULE_NO_TABLE if they say nothing. */
struct rule step_rule_from_tables(struct walk *walk);

/* What they say about `address`, taken at their word. */
struct rule step_rule_at(const struct unwind_module *module, uint64_t address);

/* By the tables, recovering every register that they describe. */
enum step step_by_full_row(struct walk *walk);

/* By a rule with an offset, recovering sp and fp only. Changes no register on failure. */
enum step step_by_rule(struct walk *walk, struct rule rule);

/* By a RULE_FP, when no callee has saved fp and the walk began without it. */
enum step step_by_prologue(struct walk *walk, struct rule rule);

/* By a rule of the tables, when `sp_is_bound`. */
enum step step_from_record(struct walk *walk, struct rule rule);

/* By decoding, then by the frame pointer. `*rule` is what is known about the frame, before and
 * after. */
enum step step_without_tables(struct walk *walk, struct rule *rule);

#endif
