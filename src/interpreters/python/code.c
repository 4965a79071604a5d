#include "interpreters/python/code.h"

#include "interpreters/memory.h"
#include "sys/image.h"
#include "sys/machine.h"

#include <stdatomic.h>
#include <sys/param.h>

enum {
    CODE_UNIT_BYTES = 2,
    MAX_CODE_UNITS = 1 << 24,
    MAX_TEXT_LENGTH = 1 << 20,
    MAX_LINE_TABLE_BYTES = 1 << 18,
    FIRST_LINE_PIECE_BYTES = LINE_TABLE_PIECE_BYTES - PYTHON_OBJECT_BYTES,
    LINE_MASK = (1 << FUNCTION_LINE_BITS) - 1,
};

/* In place of a function: what a frame points to is no code that a user wrote. */
#define NOT_CODE UINT32_MAX

struct text {
    const uint8_t *characters; /* NULL if it is no text. */
    size_t size, width;
};

static const struct python_layout *layout_of(const struct merge *merge)
{
    return &merge->walk->interpreter->python;
}

static const uint8_t *code_at(const struct python_batch *batch, const struct merge *merge, size_t i)
{
    return batch->codes + i * layout_of(merge)->at[PYTHON_CODE_BYTECODE];
}

static uint32_t place_of(uint64_t *addresses, size_t *count, uint64_t address)
{
    size_t place = *count;
    while (place > 0 && addresses[place - 1] != address)
        place--;
    if (place > 0)
        return (uint32_t)place - 1;
    addresses[*count] = address;
    return (uint32_t)(*count)++;
}

/* It lasts until the next call. */
static struct text read_text(struct python_batch *batch, const struct merge *merge, size_t i)
{
    enum { WIDTH = 7, IS_COMPACT = 8, IS_ASCII = 16 };
    const struct python_layout *layout = layout_of(merge);
    const uint8_t *const head = batch->texts + batch->text_starts[i];
    const uint32_t state = int_at(head, layout->at[PYTHON_TEXT_STATE]) >> layout->kind_shift;
    const uint64_t length = word_at(head, layout->at[PYTHON_TEXT_LENGTH]);
    const size_t width = state & WIDTH;
    if (!(state & IS_COMPACT) || (width != 1 && width != 2 && width != 4) ||
        length > MAX_TEXT_LENGTH)
        return (struct text){0};

    const size_t start =
        layout->at[PYTHON_TEXT_DATA] + (state & IS_ASCII ? 0 : layout->wide_text_gap);
    const size_t size = length * width < FUNCTION_FILE_BYTES ? length * width : FUNCTION_FILE_BYTES;
    if (batch->text_starts[i] + start + size <= batch->text_starts[i + 1])
        return (struct text){head + start, size, width};
    memory_read(&merge->walk->memory, batch->text_addresses[i] + start, batch->long_text, size);
    return (struct text){batch->long_text, size, width};
}

/* As UTF-8, with a NUL. Returns the end. */
static char *spell(struct text text, char *out, size_t room)
{
    enum { ESCAPED_BYTES = 0xdc80 }; /* How a path holds bytes that are not UTF-8. */
    const char *const last = out + room - sizeof(uint32_t) - 1;
    for (size_t at = 0; at < text.size && out <= last; at += text.width) {
        uint32_t point = 0;
        memcpy(&point, text.characters + at, text.width);
        if (point < 0x80 || point - ESCAPED_BYTES < 0x80) {
            *out++ = (char)(point ?: '?');
            continue;
        }
        int n_more = point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
        *out++ = (char)(0xff80 >> n_more | point >> 6 * n_more);
        while (n_more-- > 0)
            *out++ = (char)(0x80 | (point >> 6 * n_more & 0x3f));
    }
    *out = '\0';
    return out + 1;
}

static void read_texts(struct python_batch *batch, const struct merge *merge)
{
    const struct python_layout *layout = layout_of(merge);
    batch->n_texts = 0;
    for (size_t i = 0; i < batch->n_codes; i++) {
        const uint8_t *const code = code_at(batch, merge, i);
        batch->names[i] = (uint8_t)place_of(batch->text_addresses, &batch->n_texts,
                                            word_at(code, layout->at[PYTHON_CODE_NAME]));
        batch->files[i] = (uint8_t)place_of(batch->text_addresses, &batch->n_texts,
                                            word_at(code, layout->at[PYTHON_CODE_FILE]));
    }
    /* Past its header, a text may end with its page, and the next may be unmapped. */
    batch->text_starts[0] = 0;
    for (size_t i = 0; i < batch->n_texts; i++) {
        const size_t header = layout->at[PYTHON_TEXT_DATA];
        const size_t in_page =
            MIN_PAGE_BYTES - (batch->text_addresses[i] + header) % MIN_PAGE_BYTES;
        const size_t size =
            header + in_page < BATCH_TEXT_BYTES ? header + in_page : BATCH_TEXT_BYTES;
        batch->parts[i] = (struct iovec){(void *)batch->text_addresses[i], size};
        batch->text_starts[i + 1] = (uint16_t)(batch->text_starts[i] + size);
    }
    memory_gather(&merge->walk->memory, batch->parts, batch->n_texts, batch->texts);
    for (size_t i = 0; i < batch->n_texts; i++) {
        const struct text text = read_text(batch, merge, i);
        batch->text_hashes[i] =
            text.characters ? image_hash(text.width, text.characters, text.size) | 1 : 0;
    }
}

static uint32_t find_function(struct python_batch *batch, struct merge *merge, size_t i)
{
    const uint64_t hashes[] = {batch->text_hashes[batch->names[i]],
                               batch->text_hashes[batch->files[i]]};
    /* The interpreter's own stubs have their name for a file. */
    if (hashes[0] == 0 || hashes[1] == 0 || batch->names[i] == batch->files[i])
        return NOT_CODE;
    const uint64_t key = image_hash(0, hashes, sizeof hashes);
    uint32_t function = function_find(merge->walk->functions, key);
    if (function != FUNCTION_UNNAMED)
        return function;

    char *end =
        spell(read_text(batch, merge, batch->names[i]), batch->spelled, FUNCTION_NAME_BYTES);
    end = spell(read_text(batch, merge, batch->files[i]), end, FUNCTION_FILE_BYTES);
    function =
        function_add(merge->walk->functions, key, batch->spelled, (size_t)(end - batch->spelled));
    merge->lacks_names |= function == FUNCTION_UNNAMED;
    return function;
}

/* An entry of the table is a byte with its top bit set, a form and a count of code units, and then
 * bytes without that bit. Only the long forms begin with a change of line. */
static uint32_t decode_line(struct python_batch *batch, const struct merge *merge,
                            const uint8_t *code, uint64_t unit)
{
    enum { ONE_LINE = 10, NO_COLUMNS = 13, LONG = 14, MORE = 0x40, DIGIT_BITS = 6 };
    const struct python_layout *layout = layout_of(merge);
    const uint64_t table = word_at(code, layout->at[PYTHON_CODE_LINES]);
    const uint64_t data = table + layout->at[PYTHON_BYTES_DATA];
    /* The first piece comes with the size. It stops at its page's end, as the table may. */
    size_t piece_start = 0,
           piece_size = MIN(MIN_PAGE_BYTES - data % MIN_PAGE_BYTES, FIRST_LINE_PIECE_BYTES);
    memory_read(&merge->walk->memory, table, batch->line_table, data - table + piece_size);
    const uint64_t size = word_at(batch->line_table, layout->at[PYTHON_SIZE]);
    const uint8_t *piece = batch->line_table + (data - table);
    uint32_t line = int_at(code, layout->at[PYTHON_CODE_FIRST_LINE]), change = 0;
    uint64_t covered = 0;
    int shift = -1; /* Of the change's next digit. */

    for (size_t at = 0; at < size && at < MAX_LINE_TABLE_BYTES; at++) {
        if (at == piece_start + piece_size) {
            piece = batch->line_table;
            piece_start = at;
            piece_size = MIN(size - at, LINE_TABLE_PIECE_BYTES);
            memory_read(&merge->walk->memory, data + at, batch->line_table, piece_size);
        }
        const uint32_t byte = piece[at - piece_start], form = byte >> 3 & 15;
        if (byte & 0x80) {
            if (covered > unit)
                break;
            covered += (byte & 7) + 1;
            line += form >= ONE_LINE && form < NO_COLUMNS ? form - ONE_LINE : 0;
            shift = form == NO_COLUMNS || form == LONG ? 0 : -1;
            change = 0;
        } else if (shift >= 0 && shift < 32) {
            change |= (byte % MORE) << shift;
            shift = byte & MORE ? shift + DIGIT_BITS : -1;
            if (shift < 0)
                line += change & 1 ? -(change >> 1) : change >> 1;
        }
    }
    return line <= LINE_MASK && covered > unit ? line : 0;
}

static uint32_t find_line(struct python_batch *batch, const struct merge *merge,
                          const struct batch_frame *frame, uint64_t unit)
{
    const struct python_layout *layout = layout_of(merge);
    const uint8_t *const code = code_at(batch, merge, frame->code);
    const uint64_t facts[] = {(uint64_t)batch->functions[frame->code] << 32 |
                                  int_at(code, layout->at[PYTHON_CODE_FIRST_LINE]),
                              word_at(code, layout->at[PYTHON_SIZE]) << 32 | unit,
                              word_at(code, layout->at[PYTHON_CODE_LINES])};
    const uint64_t key = image_hash(0, facts, sizeof facts);
    _Atomic uint64_t *const slot = &merge->walk->functions->lines[key % FUNCTION_CACHED_LINES];
    uint64_t cached = atomic_load_explicit(slot, memory_order_relaxed);
    if ((cached ^ key) > LINE_MASK) {
        cached = (key & ~(uint64_t)LINE_MASK) | decode_line(batch, merge, code, unit);
        atomic_store_explicit(slot, cached, memory_order_relaxed);
    }
    return cached & LINE_MASK;
}

/* Where the bytecode begins, for each frame that runs a thread's own copy. */
static void read_copies(struct python_batch *batch, const struct merge *merge)
{
    size_t count = 0;
    for (const struct batch_frame *frame = batch->frames; frame < batch->frames + batch->n_frames;
         frame++)
        if (frame->copy != 0)
            batch->parts[count++] =
                (struct iovec){(void *)(word_at(code_at(batch, merge, frame->code),
                                                layout_of(merge)->at[PYTHON_CODE_COPIES]) +
                                        (1 + (uint64_t)frame->copy) * sizeof(uint64_t)),
                               sizeof(uint64_t)};
    memory_gather(&merge->walk->memory, batch->parts, count, batch->copies);
}

/* Leaves out a frame that is not within its code: it is half made, or stale. */
static bool merge_frame(struct python_batch *batch, struct merge *merge,
                        const struct batch_frame *frame, uint64_t bytecode)
{
    const uint64_t n_units =
        word_at(code_at(batch, merge, frame->code), layout_of(merge)->at[PYTHON_SIZE]);
    /* Before 3.13, one that has yet to start is just before it. */
    const uint64_t unit = frame->instruction == bytecode - CODE_UNIT_BYTES
                              ? 0
                              : (frame->instruction - bytecode) / CODE_UNIT_BYTES;
    const uint32_t function = batch->functions[frame->code];
    return function == NOT_CODE || n_units > MAX_CODE_UNITS || unit > n_units ||
           merge_add_frame(merge, function_frame(function, find_line(batch, merge, frame, unit)));
}

bool python_batch_merge(struct python_batch *batch, struct merge *merge)
{
    const size_t code_bytes = layout_of(merge)->at[PYTHON_CODE_BYTECODE];
    for (size_t i = 0; i < batch->n_codes; i++)
        batch->parts[i] = (struct iovec){(void *)batch->code_addresses[i], code_bytes};
    memory_gather(&merge->walk->memory, batch->parts, batch->n_codes, batch->codes);
    read_texts(batch, merge);
    read_copies(batch, merge);
    for (size_t i = 0; i < batch->n_codes; i++)
        batch->functions[i] = find_function(batch, merge, i);

    bool wants_more = true;
    const uint64_t *copy = batch->copies;
    for (size_t i = 0; wants_more && i < batch->n_frames; i++) {
        const struct batch_frame *frame = &batch->frames[i];
        if (frame->instruction != 0)
            wants_more = merge_frame(batch, merge, frame,
                                     frame->copy ? *copy++
                                                 : batch->code_addresses[frame->code] + code_bytes);
        if (frame->anchor != 0)
            wants_more = wants_more && merge_add_anchor(merge, frame->anchor);
    }
    batch->n_frames = batch->n_codes = 0;
    return wants_more;
}

bool python_batch_add(struct python_batch *batch, struct merge *merge, uint64_t code,
                      struct batch_frame frame)
{
    if (frame.instruction != 0)
        frame.code = place_of(batch->code_addresses, &batch->n_codes, code);
    else
        frame.copy = 0;
    batch->frames[batch->n_frames++] = frame;
    return (batch->n_frames < BATCH_FRAMES && batch->n_codes < BATCH_CODES) ||
           python_batch_merge(batch, merge);
}
