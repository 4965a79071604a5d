/* encoding.h: turns text into UTF-8 with line feeds and no byte-order mark. It is UTF-16 if it
 * starts with that mark, and otherwise UTF-8. */
#ifndef WICK_FORMATS_ENCODING_H
#define WICK_FORMATS_ENCODING_H

#include "base/file.h"
#include "formats/slice.h"

#include <wick/error.h>

/* Judges by the start alone. */
bool encoding_is_text(const uint8_t *bytes, size_t size);

/* `*text` lies in `bytes` if they need no change, and otherwise in `copy`, which starts empty and
 * which the caller frees either way. It holds no NUL. */
int encoding_decode(const uint8_t *bytes, size_t size, byte_vec *copy, struct slice *text,
                    struct wick_error *err);

#endif
