/* expression.h: evaluates the DWARF expressions that call frame information may hold. */
#ifndef WICK_UNWIND_EXPRESSION_H
#define WICK_UNWIND_EXPRESSION_H

#include "unwind/cursor.h"
#include "unwind/walk.h"

/* Runs `code` over the walk's registers, on a stack that starts with `*cfa` unless that is NULL. */
enum step expression_evaluate(const struct walk *walk, struct cursor code, const uint64_t *cfa,
                              uint64_t *result);

#endif
