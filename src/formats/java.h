/* java.h: what the profiles of Google's Java agent share. */
#ifndef WICK_FORMATS_JAVA_H
#define WICK_FORMATS_JAVA_H

#include "formats/reading.h"

/* Remembers a location for each line "0xADDRESS name (file:line)", for `memory_map_push`. */
void java_read_names(struct reading *reading, struct slice text);

#endif
