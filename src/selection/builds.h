/* builds.h: makes the names of two builds of a program comparable.
 *
 * Some names do not outlive a build: "app+0x1a40" for a function with no symbol, the suffix of a
 * compiler's clone in "parse.constprop.0", Rust's hash. Compared as they are, unchanged code would
 * show as one function that vanished and another that appeared. */
#ifndef WICK_SELECTION_BUILDS_H
#define WICK_SELECTION_BUILDS_H

#include "profile/bookkeeping.h"

/* In each binary of which one profile has a build that the other lacks, suffixes go, and the
 * functions with no symbol become one, "[app]". That takes its name from `profile` if both are main
 * executables. A library that the other profile lacks altogether keeps its addresses apart. Gives
 * how many functions were joined in that way. */
int builds_reconcile(struct wick_profile *profile, struct wick_profile *base, size_t *n_joined,
                     struct wick_error *err);

/* For the viewer's page, which does the same to the ranges that it compares (web/builds.js): */

/* The size of the name without what the compiler added. */
size_t builds_lasting_size(const char *name);

#endif
