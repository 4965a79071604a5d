/* layout.h: where one build of CPython has the fields that a stack needs. */
#ifndef WICK_INTERPRETERS_PYTHON_LAYOUT_H
#define WICK_INTERPRETERS_PYTHON_LAYOUT_H

#include <stdint.h>

enum python_field {
    PYTHON_INTERPRETERS, /* In the runtime. */
    PYTHON_NEXT_INTERPRETER,
    PYTHON_THREADS,
    PYTHON_GIL, /* A pointer to it; before 3.12 the lock itself, in the runtime. */

    /* From here on, each lies within PYTHON_OBJECT_BYTES. */
    PYTHON_NEXT_THREAD,
    PYTHON_THREAD_HANDLE,
    PYTHON_THREAD_ID,
    PYTHON_THREAD_FRAME, /* Before 3.13, its innermost record of a native call. */
    PYTHON_CALL_FRAME,   /* These two are in such a record. */
    PYTHON_CALL_CALLER,

    PYTHON_FRAME_CALLER,
    PYTHON_FRAME_CODE,
    PYTHON_FRAME_INSTRUCTION,
    PYTHON_FRAME_ENTRY, /* A byte: in 3.11 a flag, and later its owner. */
    PYTHON_FRAME_COPY,  /* Which copy of the bytecode it runs, in free-threaded builds. */

    PYTHON_CODE_FILE,
    PYTHON_CODE_NAME,
    PYTHON_CODE_LINES,
    PYTHON_CODE_FIRST_LINE,
    PYTHON_CODE_COPIES,
    PYTHON_CODE_BYTECODE,

    PYTHON_SIZE, /* Of code and of bytes. */
    PYTHON_BYTES_DATA,
    PYTHON_TEXT_LENGTH,
    PYTHON_TEXT_STATE,
    PYTHON_TEXT_DATA, /* For ASCII. */
    PYTHON_FIELDS
};

enum { PYTHON_OBJECT_BYTES = 256 };

struct python_layout {
    uint16_t at[PYTHON_FIELDS];
    uint8_t minor;
    uint8_t wide_text_gap; /* How much later than ASCII other text begins. */
    uint8_t kind_shift;    /* In a text's state. */
    uint8_t has_copies;
};

#endif
