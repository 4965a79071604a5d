/* code.h: turns CPython's frames into functions and lines. It takes many at a time, so that each
 * step down their pointers is one read. */
#ifndef WICK_INTERPRETERS_PYTHON_CODE_H
#define WICK_INTERPRETERS_PYTHON_CODE_H

#include "interpreters/merge.h"

enum {
    BATCH_FRAMES = 96,
    BATCH_CODES = 40,
    BATCH_TEXTS = 2 * BATCH_CODES,
    BATCH_TEXT_BYTES = 192, /* With its header. A longer text takes another read. */
    LINE_TABLE_PIECE_BYTES = 1024,
};

struct python_batch {
    size_t n_frames, n_codes, n_texts;
    struct batch_frame {
        uint64_t instruction; /* 0 for an anchor alone. */
        uint64_t anchor;      /* Or 0. */
        uint32_t code, copy;
    } frames[BATCH_FRAMES];
    uint64_t code_addresses[BATCH_CODES], text_addresses[BATCH_TEXTS];
    uint64_t copies[BATCH_FRAMES];
    uint32_t functions[BATCH_CODES];
    uint8_t names[BATCH_CODES], files[BATCH_CODES];
    uint16_t text_starts[BATCH_TEXTS + 1];
    uint64_t text_hashes[BATCH_TEXTS];
    struct iovec parts[BATCH_FRAMES];
    uint8_t codes[BATCH_CODES * PYTHON_OBJECT_BYTES];
    uint8_t texts[BATCH_TEXTS * BATCH_TEXT_BYTES];
    uint8_t long_text[FUNCTION_FILE_BYTES];
    char spelled[FUNCTION_NAME_BYTES + FUNCTION_FILE_BYTES];
    uint8_t line_table[LINE_TABLE_PIECE_BYTES];
};

/* Both return whether more is wanted. The second merges what has been added, and empties it. */
bool python_batch_add(struct python_batch *batch, struct merge *merge, uint64_t code,
                      struct batch_frame frame);
bool python_batch_merge(struct python_batch *batch, struct merge *merge);

#endif
