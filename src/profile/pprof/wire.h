/* wire.h: the protobuf wire format, with no knowledge of any schema.
 *
 * Failures are sticky in both directions, so that loops stay plain and the caller checks once. */
#ifndef WICK_PROFILE_PPROF_WIRE_H
#define WICK_PROFILE_PPROF_WIRE_H

#include "base/file.h"

#include <wick/error.h>

enum wire_type { WIRE_VARINT = 0, WIRE_FIXED64 = 1, WIRE_BYTES = 2, WIRE_FIXED32 = 5 };
enum { WIRE_MAX_VARINT_BYTES = 10 };

/* Reading */

/* What is left of a message. */
struct wire_slice {
    const uint8_t *at;
    const uint8_t *end;
};

struct wire_reader {
    const uint8_t *start; /* Of the whole input. */
    const uint8_t *field; /* The one last read, which is where a failure is said to be. */
    struct wick_error failure;
};

struct wire_field {
    uint64_t number;
    enum wire_type type;
    uint64_t value; /* Of a varint. */
    /* The payload. For a varint it is the varint itself, which is thus a packed list of one. */
    struct wire_slice bytes;
};

static inline bool wire_is_sound(const struct wire_reader *reader)
{
    return reader->failure.code == WICK_OK;
}

/* Records "at byte N: MESSAGE" if this is the first failure. */
void wire_fail(struct wire_reader *reader, int code, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Reads a varint of any length at `at`. Returns its end, or NULL after recording the failure. */
const uint8_t *wire_read_long_varint(struct wire_reader *reader, const uint8_t *at,
                                     const uint8_t *end, uint64_t *value);

/* Gives 0 and empties the slice on failure. */
static inline uint64_t wire_read_varint(struct wire_reader *reader, struct wire_slice *slice)
{
    const uint8_t *const at = slice->at;
    if (slice->end - at >= 1 && at[0] < 0x80) {
        slice->at += 1;
        return at[0];
    }
    if (slice->end - at >= 2 && at[1] < 0x80) {
        slice->at += 2;
        return (at[0] & 0x7fU) | (uint64_t)at[1] << 7;
    }
    if (slice->end - at >= 3 && at[2] < 0x80) {
        slice->at += 3;
        return (at[0] & 0x7fU) | (at[1] & 0x7fU) << 7 | (uint64_t)at[2] << 14;
    }
    uint64_t value = 0;
    const uint8_t *const next = wire_read_long_varint(reader, at, slice->end, &value);
    slice->at = next ? next : slice->end;
    return value;
}

/* A sint64, which is zigzagged. */
static inline int64_t wire_read_signed(struct wire_reader *reader, struct wire_slice *slice)
{
    const uint64_t value = wire_read_varint(reader, slice);
    return (int64_t)(value >> 1 ^ -(value & 1));
}

/* Takes the next field off a message. Returns false at its end, or once the reader has failed. */
static inline __attribute__((always_inline)) bool
wire_next(struct wire_reader *reader, struct wire_slice *message, struct wire_field *field)
{
    if (message->at == message->end || !wire_is_sound(reader))
        return false;
    reader->field = message->at;
    const uint64_t tag = wire_read_varint(reader, message);
    *field = (struct wire_field){.number = tag >> 3, .type = tag & 7, .bytes.at = message->at};

    if (field->number == 0) {
        wire_fail(reader, WICK_ERR_FORMAT, "a field has the number 0");
    } else if (field->type == WIRE_VARINT) {
        field->value = wire_read_varint(reader, message);
    } else if (field->type == WIRE_BYTES || field->type == WIRE_FIXED64 ||
               field->type == WIRE_FIXED32) {
        const size_t size = field->type == WIRE_BYTES     ? wire_read_varint(reader, message)
                            : field->type == WIRE_FIXED64 ? 8
                                                          : 4;
        const size_t left = (size_t)(message->end - message->at);
        field->bytes.at = message->at;
        if (size <= left)
            message->at += size;
        else
            wire_fail(reader, WICK_ERR_FORMAT, "a field of %zu bytes is cut short at %zu", size,
                      left);
    } else {
        wire_fail(reader, WICK_ERR_FORMAT, "a field has the unknown wire type %d", field->type);
    }
    field->bytes.end = message->at;
    return wire_is_sound(reader);
}

/* Fails the reader unless the field has this type. */
static inline bool wire_expect(struct wire_reader *reader, const struct wire_field *field,
                               enum wire_type type)
{
    if (field->type != type)
        wire_fail(reader, WICK_ERR_FORMAT, "field %zu has wire type %d, not %d",
                  (size_t)field->number, field->type, type);
    return field->type == type;
}

/* The varints of a repeated field, packed or not. */
static inline struct wire_slice wire_list(struct wire_reader *reader,
                                          const struct wire_field *field)
{
    if (field->type == WIRE_VARINT || wire_expect(reader, field, WIRE_BYTES))
        return field->bytes;
    return (struct wire_slice){field->bytes.end, field->bytes.end};
}

/* Reads a message whose fields 1 to `count` - 1 are varints into zeroed `values`, by number. */
bool wire_read_integers(struct wire_reader *reader, const struct wire_field *message,
                        uint64_t *values, size_t count);

/* Writing */

struct wire_writer {
    byte_vec bytes;
    bool out_of_memory;
};

void wire_write_long_varint(struct wire_writer *writer, uint64_t value);

static inline void wire_write_varint(struct wire_writer *writer, uint64_t value)
{
    if (value < 0x80 && writer->bytes.count < writer->bytes.capacity)
        writer->bytes.items[writer->bytes.count++] = (uint8_t)value;
    else
        wire_write_long_varint(writer, value);
}

static inline void wire_write_signed(struct wire_writer *writer, int64_t value)
{
    wire_write_varint(writer, (uint64_t)value << 1 ^ (value < 0 ? UINT64_MAX : 0));
}

void wire_write_varints(struct wire_writer *writer, const uint32_t *values, size_t count);

/* Leaves out a zero, as proto3 does. */
void wire_write_integer(struct wire_writer *writer, unsigned number, uint64_t value);

void wire_write_bytes(struct wire_writer *writer, unsigned number, const void *bytes, size_t size);
void wire_write_text(struct wire_writer *writer, unsigned number, const char *text);
void wire_write_fixed64(struct wire_writer *writer, unsigned number, uint64_t value);

/* Leaves out an empty list. */
void wire_write_packed(struct wire_writer *writer, unsigned number, const uint32_t *values,
                       size_t count);

/* The counterpart of `wire_read_integers`. */
void wire_write_integers(struct wire_writer *writer, unsigned number, const uint64_t *values,
                         size_t count);

/* Around a nested message or a packed list: `wire_end` takes what `wire_begin` gave. */
size_t wire_begin(struct wire_writer *writer, unsigned number);
void wire_end(struct wire_writer *writer, size_t start);

#endif
