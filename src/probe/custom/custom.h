/* custom.h: what the rest of the probe may ask about custom profiles. */
#ifndef WICK_PROBE_CUSTOM_CUSTOM_H
#define WICK_PROBE_CUSTOM_CUSTOM_H

#include <stdbool.h>

/* Whether `wick_custom_get` has given this process a handle for the name. */
bool custom_is_declared(const char *name);

#endif
