/* versions.c: the versions of CPython that are known. */
#include "interpreters/memory.h"

enum {
    FIRST_SELF_DESCRIBING = 13,
    DESCRIPTION_BYTES = 768,
    DESCRIPTION_VERSION = 8,
    DESCRIPTION_IS_FREE_THREADED = 16,
    RELEASE_CANDIDATE = 0xc, /* Until then, a version's layout may still change. */
};

/* Fields are in the order of `enum python_field`. From 3.13 the runtime begins with a description,
 * _Py_DebugOffsets, and the row says where in that each offset is. */
// clang-format off
static const struct python_layout versions[] = {
    {{ 40,   0,  16, 360,     8, 152, 160,  56,   8,  16,
       48,  32,  56,  68,   0,   112, 128, 136,  72,   0, 184,    16,  32,  16,  32,  48}, .minor = 11, .wide_text_gap = 24},
    {{ 40,   0,  72, 384,     8, 136, 144,  56,   0,   8,
        8,   0,  56,  70,   0,   112, 128, 136,  68,   0, 192,    16,  32,  16,  32,  40}, .minor = 12, .wide_text_gap = 16},
    {{ 40,  64,  72, 112,   168, 192, 200, 184,   0,   0,
      232, 240, 248, 264,   0,   280, 296, 304, 312,   0, 344,   520, 528, 552, 544, 560}, .minor = 13, .wide_text_gap = 16},
    {{ 40,  64,  72, 120,   192, 216, 224, 208,   0,   0,
      256, 264, 272, 288, 304,   320, 336, 344, 352, 392, 384,   600, 608, 632, 624, 640}, .minor = 14, .wide_text_gap = 16},
    {{ 40,  64,  72, 120,   192, 240, 248, 208,   0,   0,
      320, 328, 336, 352, 368,   384, 400, 408, 416, 456, 448,   696, 704, 728, 720, 736}, .minor = 15, .wide_text_gap = 16},
};
// clang-format on

bool interpreter_open(struct interpreter *interpreter, const struct interpreter_memory *memory,
                      uint64_t state, uint64_t version_address)
{
    uint8_t description[DESCRIPTION_BYTES];
    memory_read(memory, memory->bias + state, description, sizeof description);
    const bool is_described = memcmp(description, "xdebugpy", sizeof(uint64_t)) == 0;
    const uint64_t version = is_described      ? word_at(description, DESCRIPTION_VERSION)
                             : version_address ? memory_word(memory, memory->bias + version_address)
                                               : 0;
    const uint64_t row = (version >> 16) - (3 << 8 | versions[0].minor);
    if (row >= sizeof versions / sizeof *versions || (version >> 4 & 0xf) < RELEASE_CANDIDATE ||
        is_described != (versions[row].minor >= FIRST_SELF_DESCRIBING))
        return false;

    struct python_layout layout = versions[row];
    for (size_t i = 0; is_described && i < PYTHON_FIELDS; i++) {
        const uint64_t offset = layout.at[i] ? word_at(description, layout.at[i]) : 0;
        if (offset > (i < PYTHON_NEXT_THREAD ? UINT16_MAX : PYTHON_OBJECT_BYTES - sizeof(uint64_t)))
            return false;
        layout.at[i] = (uint16_t)offset;
    }
    layout.has_copies =
        layout.at[PYTHON_CODE_COPIES] && word_at(description, DESCRIPTION_IS_FREE_THREADED);
    layout.kind_shift = layout.has_copies ? 8 : 2;
    *interpreter = (struct interpreter){state, layout};
    return true;
}
