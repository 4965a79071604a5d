#include "arena/settings.h"

#include "arena/layout.h"

#include <string.h>

enum { FIELDS = sizeof(struct settings) / sizeof(uint64_t), LASTING_FIELDS = 4 };

void settings_format(const struct settings *settings, char text[SETTINGS_TEXT_BYTES])
{
    uint64_t fields[FIELDS];
    memcpy(fields, settings, sizeof fields);

    for (size_t i = 0; i < FIELDS; i++) {
        uint64_t scale = 1;
        while (fields[i] / scale >= 10)
            scale *= 10;
        for (; scale > 0; scale /= 10)
            *text++ = (char)('0' + fields[i] / scale % 10);
        *text++ = i + 1 < FIELDS ? ':' : '\0';
    }
}

/* Reads the first `count` fields, which `ending` must follow. */
static bool parse_fields(const char *text, size_t count, char ending, struct settings *settings)
{
    uint64_t fields[FIELDS] = {0};

    for (size_t i = 0; i < count; i++) {
        const char *const start = text;
        for (; *text >= '0' && *text <= '9'; text++)
            if (__builtin_mul_overflow(fields[i], 10, &fields[i]) ||
                __builtin_add_overflow(fields[i], *text - '0', &fields[i]))
                return false;
        if (text == start || *text++ != (i + 1 < count ? ':' : ending))
            return false;
    }
    memcpy(settings, fields, sizeof fields);
    return true;
}

bool settings_parse_other_version(const char *text, struct settings *settings)
{
    return parse_fields(text, LASTING_FIELDS, ':', settings) && settings->version != ARENA_VERSION;
}

bool settings_parse(const char *text, struct settings *settings)
{
    if (!parse_fields(text, FIELDS, '\0', settings))
        return false;
    return settings->version == ARENA_VERSION && settings->tick_ns > 0 &&
           settings->cpu_period_ns > 0 && settings->heap_interval > 0 &&
           settings->ring_words > RING_MAX_PAYLOAD_WORDS &&
           (settings->ring_words & (settings->ring_words - 1)) == 0;
}

void settings_name_arena(const struct settings *settings, char name[SETTINGS_ARENA_NAME_BYTES])
{
    char *at = mempcpy(name, "wick-", strlen("wick-"));
    for (uint64_t id = settings->socket_id; at < name + SETTINGS_ARENA_NAME_BYTES - 1; id /= 16)
        *at++ = "0123456789abcdef"[id % 16];
    *at = '\0';
}
