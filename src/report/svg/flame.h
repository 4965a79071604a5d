/* flame.h: a flame graph as a static SVG, with no script, in the viewer's colours. */
#ifndef WICK_REPORT_SVG_FLAME_H
#define WICK_REPORT_SVG_FLAME_H

#include "report/report.h"

/* The size is bounded: beyond the widest 10,000 frames the rest are a mass, and stacks are cut at
 * 1,024 frames. Whether the stream took it shows when the stream is flushed. */
int flame_svg_write(const struct report *report, const char *title, FILE *out,
                    struct wick_error *err);

#endif
