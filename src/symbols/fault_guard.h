/* fault_guard.h: lets a thread read mapped files that may be truncated under it.
 * Inside the guard, a page that is gone reads as zeros instead of raising SIGBUS. */
#ifndef WICK_SYMBOLS_FAULT_GUARD_H
#define WICK_SYMBOLS_FAULT_GUARD_H

#include <stdbool.h>

/* Guards do not nest. */
void fault_guard_begin(void);

/* Returns false if a page was gone: what was read since the guard began is not to be believed. */
bool fault_guard_end(void);

#endif
