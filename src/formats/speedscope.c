/* speedscope.c: writes a sampled profile by https://www.speedscope.app/file-format-schema.json.
 * The JSON is streamed, since a tree of it would take some 40 bytes for each frame of each stack.
 */
#include "base/error.h"
#include "base/utf8.h"
#include "formats/named_stacks.h"
#include "formats/speedscope_read.h"

#include <stdio.h>

static void put_string(struct named_stacks *stacks, const char *text)
{
    named_stacks_put_text(stacks, "\"");
    while (*text) {
        uint32_t c = 0;
        const size_t size = utf8_decode(text, &c);
        if (size == 0 || c < ' ' || c == '"' || c == '\\' || (c >= 0x7f && c < 0xa0)) {
            char escape[sizeof "\\u0000"];
            snprintf(escape, sizeof escape, "\\u%04x", size ? c & 0xff : 0xfffd);
            named_stacks_put_text(stacks, escape);
        } else {
            named_stacks_put(stacks, text, size);
        }
        text += size ? size : 1;
    }
    named_stacks_put_text(stacks, "\"");
}

static const char *known_unit(const char *unit)
{
    static const char *const units[] = {"bytes", "microseconds", "milliseconds", "nanoseconds",
                                        "seconds"};
    for (size_t i = 0; i < ARRAY_COUNT(units); i++)
        if (strcmp(unit, units[i]) == 0)
            return unit;
    return "none";
}

static void put_frames(struct named_stacks *stacks)
{
    named_stacks_put_text(stacks, ",\"shared\":{\"frames\":[");
    for (uint32_t i = 0; i < stacks->names.entries.count; i++) {
        named_stacks_put_text(stacks, i ? ",{\"name\":" : "{\"name\":");
        put_string(stacks, interner_text(&stacks->names, i));
        named_stacks_put_text(stacks, "}");
    }
    named_stacks_put_text(stacks, "]}");
}

static void put_samples(struct named_stacks *stacks)
{
    named_stacks_put_text(stacks, ",\"samples\":[");
    for (size_t i = 0; i < stacks->values.count; i++) {
        const struct named_stack stack = named_stacks_get(stacks, i);
        named_stacks_put_text(stacks, i ? ",[" : "[");
        for (size_t j = 0; j < stack.depth; j++) {
            named_stacks_put_number(stacks, stack.names[j]);
            named_stacks_put_text(stacks, j + 1 < stack.depth ? "," : "]");
        }
    }
    named_stacks_put_text(stacks, "],\"weights\":[");
    for (size_t i = 0; i < stacks->values.count; i++) {
        named_stacks_put_text(stacks, i ? "," : "");
        named_stacks_put_value(stacks, stacks->values.items[i]);
    }
    named_stacks_put_text(stacks, "]");
}

static int put_document(struct named_stacks *stacks, struct wick_error *err)
{
    int64_t total = 0;
    vec_for_each (value, &stacks->values) {
        if (*value < 0)
            return wick_fail(err, WICK_ERR_ARGUMENT,
                             "speedscope cannot hold negative values; write pprof or folded");
        if (__builtin_add_overflow(total, *value, &total))
            return wick_fail(err, WICK_ERR_LIMIT, "the total of '%s' overflows 64 bits",
                             stacks->type.type);
    }
    named_stacks_put_text(stacks, "{\"$schema\":\"https://www.speedscope.app/file-format-schema"
                                  ".json\",\"exporter\":\"wick " WICK_VERSION "\",\"name\":");
    put_string(stacks, stacks->writing->title ? stacks->writing->title : stacks->type.type);
    put_frames(stacks);
    named_stacks_put_text(stacks, ",\"profiles\":[{\"type\":\"sampled\",\"name\":");
    put_string(stacks, stacks->type.type);
    named_stacks_put_text(stacks, ",\"unit\":");
    put_string(stacks, known_unit(stacks->type.unit));
    named_stacks_put_text(stacks, ",\"startValue\":0,\"endValue\":");
    named_stacks_put_value(stacks, total);
    put_samples(stacks);
    named_stacks_put_text(stacks, "}]}\n");
    return WICK_OK;
}

static int write_speedscope(struct writing *writing, struct wick_error *err)
{
    return named_stacks_write(writing, put_document, err);
}

const struct format format_speedscope = {.name = "speedscope",
                                         .is_document = speedscope_is_document,
                                         .read = speedscope_read,
                                         .write = write_speedscope};
