/* Single-steps code with the trap flag, and at each instruction compares walks with the truth. */
#ifndef UNWIND_STEPPER_H
#define UNWIND_STEPPER_H

#include <stddef.h>
#include <stdint.h>
#include <ucontext.h>

/* Writes the true frames, as absolute addresses, and returns how many. */
typedef size_t oracle(const ucontext_t *context, uint64_t *frames);

oracle ask_libgcc;
/* Remembers every call that it sees run, so it needs no tables. For one stack only. */
oracle ask_shadow_stack;

void stepper_begin(oracle *truth);
void stepper_end(void);

/* Steps through `scenario`, and prints a line of JSON with the counts. */
void stepper_run(const char *name, oracle *truth, void (*scenario)(void));
void stepper_report(const char *name);

/* The kernel clears the flag for a signal handler, which may set it again. */
void set_trap_flag(void);

#endif
