#include "profile/tree/frame_names.h"

#include "profile/string_set.h"
#include "profile/validate.h"

#include <stdio.h>
#include <sys/param.h>

enum { NAMES_ALLOWED = 1 << 28, MAX_MEAN_INLINING = 32 };

/* The names made so far from one kind of string. */
struct name_cache {
    uint32_t (*add_name)(struct interner *names, const char *text);
    struct string_set texts;
    VEC(uint32_t) numbers; /* By the text's number. */
};

struct namer {
    const struct wick_profile *profile;
    struct interner *names;
    struct name_cache functions;
    struct name_cache mappings;
};

static uint32_t add_mapping_name(struct interner *names, const char *path)
{
    if (!*path)
        return interner_add_text(names, "<unknown>");
    const char *const slash = strrchr(path, '/');
    char *name;
    if (asprintf(&name, "[%s]", slash && slash[1] ? slash + 1 : path) < 0)
        return INTERNER_NONE;
    const uint32_t number = interner_add_text(names, name);
    free(name);
    return number;
}

static uint32_t look_up(struct name_cache *cache, struct interner *names, const char *text)
{
    uint32_t at;
    if (!string_set_add(&cache->texts, text, &at))
        return INTERNER_NONE;
    if (at >= cache->numbers.count && !vec_push(&cache->numbers, cache->add_name(names, text)))
        return INTERNER_NONE;
    return cache->numbers.items[at];
}

static void name_cache_free(struct name_cache *cache)
{
    string_set_free(&cache->texts);
    vec_free(&cache->numbers);
}

/* `function` may be 0. Returns INTERNER_NONE if memory ran out. */
static uint32_t name_frame(struct namer *namer, wick_id function,
                           const struct wick_location *location)
{
    const wick_id mapping = location->mapping;
    const struct wick_profile *const profile = namer->profile;
    const char *const name = function ? profile->functions.items[function - 1].name : "";
    /* A frame that is only a name, as in folded stacks, keeps even an empty one. */
    if (*name || (function && !mapping && !location->address))
        return look_up(&namer->functions, namer->names, name);
    return look_up(&namer->mappings, namer->names,
                   mapping ? profile->mappings.items[mapping - 1].filename : "");
}

static bool name_locations(struct frame_names *frames, struct namer *namer,
                           const struct pruning *pruning)
{
    const struct wick_profile *const profile = namer->profile;
    for (wick_id id = 1; id <= profile->locations.count; id++) {
        const struct wick_location location = profile_location(profile, id - 1);
        size_t line = pruning_hidden_lines(pruning, profile, id);
        do {
            const wick_id function = line < location.n_lines ? location.lines[line].function : 0;
            const uint32_t number = name_frame(namer, function, &location);
            if (number == INTERNER_NONE || !vec_push(&frames->numbers, number))
                return false;
        } while (++line < location.n_lines);
        frames->starts[id] = (uint32_t)frames->numbers.count;
    }
    return true;
}

bool frame_names_init(struct frame_names *frames, const struct wick_profile *profile,
                      const struct pruning *pruning, struct interner *names)
{
    *frames = (struct frame_names){0};
    frames->starts = calloc(profile->locations.count + 1, sizeof *frames->starts);
    struct namer namer = {
        .profile = profile,
        .names = names,
        .functions.add_name = interner_add_text,
        .mappings.add_name = add_mapping_name,
    };
    const bool named = frames->starts && name_locations(frames, &namer, pruning);
    name_cache_free(&namer.functions);
    name_cache_free(&namer.mappings);
    return named;
}

int frame_names_check(const struct frame_names *frames, const struct wick_profile *profile,
                      struct wick_error *err)
{
    const uint32_t *const starts = frames->starts;
    size_t deepest = 0;
    for (size_t i = 0; i < profile->locations.count; i++)
        deepest = MAX(deepest, starts[i + 1] - starts[i]);
    if (deepest <= MAX_MEAN_INLINING)
        return WICK_OK;

    size_t n_names = 0;
    for (size_t i = 0; i < profile->frames.count; i++)
        n_names += starts[profile->frames.items[i]] - starts[profile->frames.items[i] - 1];
    return validate_limit(n_names, MAX(profile->frames.count * MAX_MEAN_INLINING, NAMES_ALLOWED),
                          "inlined frames", err);
}

void frame_names_free(struct frame_names *frames)
{
    free(frames->starts);
    frames->starts = NULL;
    vec_free(&frames->numbers);
}
