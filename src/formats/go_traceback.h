/* go_traceback.h: the lines of a goroutine dump. Each function takes a trimmed line. */
#ifndef WICK_FORMATS_GO_TRACEBACK_H
#define WICK_FORMATS_GO_TRACEBACK_H

#include "formats/reading.h"

struct go_header {
    uint64_t id;
    struct slice status; /* What is between the square brackets. In Go 1.26, the labels are too. */
    struct slice labels; /* From their brace. May be empty. */
};

bool go_parse_header(struct slice line, struct go_header *header);

/* "name(arguments)". The name may hold brackets too, but no blank. */
bool go_parse_call(struct slice line, struct slice *name);

/* "FILE:LINE", and then perhaps "+0x2c" and "fp=0x... sp=0x... pc=0x...". */
bool go_parse_place(struct slice line, struct named_frame *frame);

#endif
