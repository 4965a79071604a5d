#include "profile/pprof/wire.h"

#include "base/error.h"

#include <endian.h>
#include <stdarg.h>
#include <stdio.h>

void wire_fail(struct wire_reader *reader, int code, const char *format, ...)
{
    if (!wire_is_sound(reader))
        return;
    va_list args;
    va_start(args, format);
    vsnprintf(reader->failure.message, sizeof reader->failure.message, format, args);
    va_end(args);
    reader->failure.code = code;
    error_prefix(&reader->failure, "at byte %td", reader->field - reader->start);
}

const uint8_t *wire_read_long_varint(struct wire_reader *reader, const uint8_t *at,
                                     const uint8_t *end, uint64_t *value)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 7 * WIRE_MAX_VARINT_BYTES; shift += 7) {
        if (at == end) {
            wire_fail(reader, WICK_ERR_FORMAT, "a number is cut short");
            return NULL;
        }
        sum |= (uint64_t)(*at & 0x7f) << shift;
        if (*at++ < 0x80) {
            *value = sum;
            return at;
        }
    }
    wire_fail(reader, WICK_ERR_FORMAT, "a number is longer than %d bytes", WIRE_MAX_VARINT_BYTES);
    return NULL;
}

bool wire_read_integers(struct wire_reader *reader, const struct wire_field *message,
                        uint64_t *values, size_t count)
{
    if (!wire_expect(reader, message, WIRE_BYTES))
        return false;
    const uint8_t *const place = reader->field;
    struct wire_slice rest = message->bytes;
    /* The usual field: a known one with a tag of one byte, and a varint. */
    while (rest.at < rest.end && *rest.at < 0x80 && (*rest.at & 7) == WIRE_VARINT &&
           (*rest.at >> 3) - 1U < count - 1) {
        reader->field = rest.at;
        uint64_t *const value = &values[*rest.at++ >> 3];
        *value = wire_read_varint(reader, &rest);
    }
    for (struct wire_field field; wire_next(reader, &rest, &field);)
        if (field.number < count && wire_expect(reader, &field, WIRE_VARINT))
            values[field.number] = field.value;
    reader->field = place;
    return wire_is_sound(reader);
}

static bool reserve(struct wire_writer *writer, size_t size)
{
    if (!writer->out_of_memory && !vec_reserve(&writer->bytes, size))
        writer->out_of_memory = true;
    return !writer->out_of_memory;
}

static size_t put_varint(uint8_t *out, uint64_t value)
{
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        out[size++] = (uint8_t)(value | 0x80);
    out[size++] = (uint8_t)value;
    return size;
}

void wire_write_long_varint(struct wire_writer *writer, uint64_t value)
{
    if (reserve(writer, WIRE_MAX_VARINT_BYTES))
        writer->bytes.count += put_varint(writer->bytes.items + writer->bytes.count, value);
}

/* Most of a large profile's bytes pass through this loop. The lengths of ids are unpredictable, so
 * those of up to four bytes are spread out and stored with no branch. */
void wire_write_varints(struct wire_writer *writer, const uint32_t *values, size_t count)
{
    if (!reserve(writer, count * WIRE_MAX_VARINT_BYTES))
        return;
    uint8_t *out = writer->bytes.items + writer->bytes.count;
    for (size_t i = 0; i < count; i++) {
        const uint32_t value = values[i];
        if (value >> 28) {
            out += put_varint(out, value);
            continue;
        }
        const unsigned more =
            (unsigned)((value >> 7 != 0) + (value >> 14 != 0) + (value >> 21 != 0));
        const uint32_t spread = (value & 0x7f) | (value << 1 & 0x7f00) | (value << 2 & 0x7f0000) |
                                (value << 3 & 0x7f000000);
        const uint32_t bytes = htole32(spread | 0x808080U >> (24 - 8 * more));
        memcpy(out, &bytes, sizeof bytes);
        out += more + 1;
    }
    writer->bytes.count = (size_t)(out - writer->bytes.items);
}

void wire_write_integer(struct wire_writer *writer, unsigned number, uint64_t value)
{
    if (value == 0)
        return;
    wire_write_varint(writer, number << 3 | WIRE_VARINT);
    wire_write_varint(writer, value);
}

void wire_write_bytes(struct wire_writer *writer, unsigned number, const void *bytes, size_t size)
{
    wire_write_varint(writer, number << 3 | WIRE_BYTES);
    wire_write_varint(writer, size);
    if (!vec_append(&writer->bytes, bytes, size))
        writer->out_of_memory = true;
}

void wire_write_text(struct wire_writer *writer, unsigned number, const char *text)
{
    wire_write_bytes(writer, number, text, strlen(text));
}

void wire_write_fixed64(struct wire_writer *writer, unsigned number, uint64_t value)
{
    const uint64_t bytes = htole64(value);
    wire_write_varint(writer, number << 3 | WIRE_FIXED64);
    if (!vec_append(&writer->bytes, (const uint8_t *)&bytes, sizeof bytes))
        writer->out_of_memory = true;
}

void wire_write_packed(struct wire_writer *writer, unsigned number, const uint32_t *values,
                       size_t count)
{
    if (count == 0)
        return;
    const size_t start = wire_begin(writer, number);
    wire_write_varints(writer, values, count);
    wire_end(writer, start);
}

void wire_write_integers(struct wire_writer *writer, unsigned number, const uint64_t *values,
                         size_t count)
{
    const size_t start = wire_begin(writer, number);
    for (unsigned field = 1; field < count; field++)
        wire_write_integer(writer, field, values[field]);
    wire_end(writer, start);
}

/* Leaves one byte for the length, which is enough for most messages. */
size_t wire_begin(struct wire_writer *writer, unsigned number)
{
    wire_write_varint(writer, number << 3 | WIRE_BYTES);
    wire_write_varint(writer, 0);
    return writer->bytes.count;
}

void wire_end(struct wire_writer *writer, size_t start)
{
    const size_t size = writer->bytes.count - start;
    uint8_t length[WIRE_MAX_VARINT_BYTES];
    const size_t extra = put_varint(length, size) - 1;
    if (!reserve(writer, extra))
        return;
    uint8_t *const payload = writer->bytes.items + start;
    if (extra > 0)
        memmove(payload + extra, payload, size);
    memcpy(payload - 1, length, extra + 1);
    writer->bytes.count += extra;
}
