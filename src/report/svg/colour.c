#include "report/svg/colour.h"

#include "base/vec.h"

#include <stdint.h>

static const struct {
    int hue, saturation;
} tones[] = {{32, 88}, {208, 70}, {135, 42}, {258, 58}, {4, 72}, {178, 46}, {68, 52}, {228, 34}};

/* FNV-1a. */
static uint32_t colour_hash(const char *text, size_t size)
{
    uint32_t hash = 0x811c9dc5;
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)text[i]) * 0x01000193;
    return hash;
}

static unsigned from_hsl(int hue, double saturation, double lightness)
{
    const double reach = saturation / 100 * (lightness < 50 ? lightness : 100 - lightness);
    static const int phases[] = {0, 240, 120};
    unsigned colour = 0;
    for (size_t i = 0; i < ARRAY_COUNT(phases); i++) {
        const double k = (phases[i] + 360 + hue) % 360 / 30.0;
        const double slope = k < 6 ? k - 3 : 9 - k;
        const double rounded = 2.55 * (lightness - reach * (slope < -1  ? -1
                                                            : slope > 1 ? 1
                                                                        : slope)) +
                               0.5;
        colour = colour << 8 | (unsigned)rounded;
    }
    return colour;
}

static unsigned shade(size_t rank, int hue_shift, int lightness_shift)
{
    rank %= ARRAY_COUNT(tones);
    return from_hsl(tones[rank].hue + hue_shift, tones[rank].saturation, 77 + lightness_shift);
}

bool flame_is_special(const char *name)
{
    return strcmp(name, "<unknown>") == 0 || (name[0] == '[' && name[strlen(name) - 1] == ']');
}

unsigned flame_neutral_colour(void)
{
    return from_hsl(220, 8, 86);
}

unsigned flame_module_colour(size_t rank)
{
    return shade(rank, 0, 0);
}

unsigned flame_function_colour(const char *name, size_t module_rank)
{
    if (flame_is_special(name))
        return flame_neutral_colour();
    const size_t size = strlen(name);
    size_t scope = strcspn(name, "(<");
    while (scope > 0 && name[scope - 1] != '.' && name[scope - 1] != ':')
        scope--;
    return shade(module_rank, (int)(colour_hash(name, scope ? scope : size) % 21) - 10,
                 (int)(colour_hash(name, size) % 9) - 4);
}

unsigned flame_change_colour(double change)
{
    if (change == 0)
        return flame_neutral_colour();
    const double strength = 1.5 * __builtin_fabs(change) / (__builtin_fabs(change) + 0.5);
    return from_hsl(change > 0 ? 4 : 214, 10 + 82 * strength, 87 - 19 * strength);
}
