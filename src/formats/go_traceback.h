/* go_traceback.h: the lines of a goroutine dump. Each function takes a trimmed line. */
#ifndef WICK_FORMATS_GO_TRACEBACK_H
#define WICK_FORMATS_GO_TRACEBACK_H

#include "formats/reading.h"

/* Gives what is between the header's square brackets. */
bool go_parse_header(struct slice line, uint64_t *id, struct slice *status);

/* "name(arguments)". The name may hold brackets too, but no blank. */
bool go_parse_call(struct slice line, struct slice *name);

/* "FILE:LINE", and then perhaps "+0x2c" and "fp=0x... sp=0x... pc=0x...". */
bool go_parse_place(struct slice line, struct named_frame *frame);

#endif
