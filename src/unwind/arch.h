/* arch.h: what the unwinder needs from a processor. Each has a folder that implements this. */
#ifndef WICK_UNWIND_ARCH_H
#define WICK_UNWIND_ARCH_H

#include "unwind/rule.h"
#include "unwind/walk.h"

/* Whether a call instruction ends at `address`. */
bool arch_follows_call(const struct walk *walk, uint64_t address);

/* Where that call leads, through any PLT; or 0 if that depends on a register. */
uint64_t arch_call_target(const struct walk *walk, uint64_t address);

/* Whether code could return to `address`: after a call, or into a known trampoline. */
bool arch_is_return_address(const struct walk *walk, uint64_t address);

/* Steps out of the runtime stubs that have no tables and are no ordinary functions: a new thread,
 * a signal's return, a goroutine's root. Returns STEP_NO_RULE anywhere else. */
enum step arch_step_stub(struct walk *walk);

/* Steps by following the code to its return, and changes no register on failure. Sets `*rule` to
 * what holds for every visit to this frame. */
enum step arch_step_by_decoding(struct walk *walk, struct rule *rule);

/* Sets fp, which the current frame is known to keep, from sp and the code of its function. Returns
 * false unless the frame has one fixed size. */
bool arch_find_fp(struct walk *walk, uint64_t start, uint64_t end);

/* The rest is needed only with ARCH_HAS_LINK. */

/* The rule for an interrupted frame, of which the tables say `rule`. */
struct rule arch_correct_rule(struct walk *walk, struct rule rule);

/* Moves from a leaf whose return address is in the link register, which is not known, to its
 * caller's caller. Gives an address in the caller, or 0 if that cannot be named. Changes no
 * register on failure. */
bool arch_step_over_caller(struct walk *walk, struct rule leaf_rule, uint64_t *caller);

/* Whether the function that begins at `start` has pointed fp at its record before `pc`. */
bool arch_sets_fp(const struct walk *walk, uint64_t start, uint64_t pc);

#endif
