/* stack_switch.h: calls a function on another stack. */
#ifndef WICK_PROBE_STACK_SWITCH_H
#define WICK_PROBE_STACK_SWITCH_H

#include <stdbool.h>

typedef bool stack_work(void *a, void *b, void *c);

/* Calls `work` with the stack pointer at `top`. Every signal must be blocked. */
bool call_on_stack(void *a, void *b, void *c, stack_work *work, void *top);

#endif
