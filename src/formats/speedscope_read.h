/* speedscope_read.h: reads speedscope's JSON, both sampled and evented. */
#ifndef WICK_FORMATS_SPEEDSCOPE_READ_H
#define WICK_FORMATS_SPEEDSCOPE_READ_H

#include "formats/reading.h"

bool speedscope_is_document(struct slice text);
void speedscope_read(struct reading *reading);

#endif
