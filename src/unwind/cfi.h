/* cfi.h: runs an entry's call frame instructions, to get the row of rules for one address. */
#ifndef WICK_UNWIND_CFI_H
#define WICK_UNWIND_CFI_H

#include "unwind/arch.h"
#include "unwind/fde.h"

enum cfi_kind {
    CFI_UNCHANGED,
    CFI_UNDEFINED,
    CFI_AT_OFFSET,     /* *(CFA + operand) */
    CFI_OFFSET,        /* CFA + operand */
    CFI_REGISTER,      /* The register numbered `operand`. */
    CFI_AT_EXPRESSION, /* *expression; `operand` is its distance from the entry's program. */
    CFI_EXPRESSION,
};

struct cfi_rule {
    int32_t operand;
    enum cfi_kind kind;
};

struct cfi_row {
    struct cfi_rule cfa; /* CFI_REGISTER or CFI_EXPRESSION. */
    uint64_t cfa_offset; /* Added to a register. */
    struct cfi_rule columns[ARCH_COLUMNS];
};

/* Returns false if the instructions are malformed. */
bool cfi_find_row(const struct unwind_module *module, const struct fde *fde, uint64_t address,
                  struct cfi_row *row);

/* The bytes of a rule's expression. */
struct cursor cfi_expression(const struct unwind_module *module, const struct fde *fde,
                             struct cfi_rule rule);

#endif
