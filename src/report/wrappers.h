/* wrappers.h: functions that only allocate for their caller, such as xmalloc, std::allocator and
 * the standard containers of C++ and Rust. They are known by name. */
#ifndef WICK_REPORT_WRAPPERS_H
#define WICK_REPORT_WRAPPERS_H

#include <wick/profile.h>

/* Takes wrappers, inlined ones too, off the leaf end of every stack. A stack of nothing else keeps
 * its root. Totals do not change. */
int wrappers_skip(struct wick_profile *profile, struct wick_error *err);

int wrappers_include(const char *function, bool *is_wrapper, struct wick_error *err);

#endif
