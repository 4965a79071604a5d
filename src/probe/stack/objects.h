/* objects.h: finds the loaded object that holds an address, while other threads load and unload.
 * Async-signal-safe. */
#ifndef WICK_PROBE_STACK_OBJECTS_H
#define WICK_PROBE_STACK_OBJECTS_H

#include "probe/real.h"

/* Sets `start` and `object`. They stay valid for as long as the code at `pc` does. */
bool objects_find(uint64_t pc, struct found_object *found);

#endif
