/* html.h: the viewer as one HTML file: web/index.html with its style and scripts put in.
 *
 * Its Content-Security-Policy is in the page, and allows that style and that script alone. */
#ifndef WICK_VIEWER_HTML_H
#define WICK_VIEWER_HTML_H

#include "base/file.h"

#include <wick/error.h>

/* Data for the page to carry, which web/source_embedded.js finds by its position. */
typedef VEC(byte_vec) page_part_vec;

/* Appends the page to `html`, which the caller frees either way. With NULL for `parts`, the page
 * asks the server that it came from. Otherwise it can reach nothing. */
int page_write(const page_part_vec *parts, byte_vec *html, struct wick_error *err);

#endif
