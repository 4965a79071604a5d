#include "profile/names.h"

#include <stdio.h>

/* Each name is hashed once, and only if a location has it. */
struct namer {
    const struct wick_profile *profile;
    struct interner *names;
    uint32_t *of_function; /* By id: the name's number plus one, or 0 if it has none yet. */
    uint32_t *of_mapping;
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

/* `function` and `mapping` may be 0. Returns INTERNER_NONE if memory ran out. */
static uint32_t name_frame(struct namer *namer, wick_id function, wick_id mapping)
{
    const struct wick_profile *const profile = namer->profile;
    if (namer->of_function[function] != 0)
        return namer->of_function[function] - 1;

    const char *const name = function ? profile->functions.items[function - 1].name : "";
    if (*name) {
        namer->of_function[function] = interner_add_text(namer->names, name) + 1;
        return namer->of_function[function] - 1;
    }
    if (namer->of_mapping[mapping] == 0) {
        const char *const path = mapping ? profile->mappings.items[mapping - 1].filename : "";
        namer->of_mapping[mapping] = add_mapping_name(namer->names, path) + 1;
    }
    return namer->of_mapping[mapping] - 1;
}

static bool name_locations(struct frame_names *frames, struct namer *namer,
                           const struct pruning *pruning)
{
    const struct wick_profile *const profile = namer->profile;
    for (wick_id id = 1; id <= profile->locations.count; id++) {
        const struct wick_location location = profile_location(profile, id - 1);
        size_t line = pruning_hidden_lines(pruning, profile, id);
        do {
            const wick_id function = location.n_lines ? location.lines[line].function : 0;
            const uint32_t number = name_frame(namer, function, location.mapping);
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
    *frames = (struct frame_names){.starts = calloc(profile->locations.count + 1, sizeof(uint32_t))};
    struct namer namer = {
        .profile = profile,
        .names = names,
        .of_function = calloc(profile->functions.count + 1, sizeof(uint32_t)),
        .of_mapping = calloc(profile->mappings.count + 1, sizeof(uint32_t)),
    };
    const bool named = frames->starts && namer.of_function && namer.of_mapping &&
                       name_locations(frames, &namer, pruning);
    free(namer.of_function);
    free(namer.of_mapping);
    return named;
}

void frame_names_free(struct frame_names *frames)
{
    free(frames->starts);
    frames->starts = NULL;
    vec_free(&frames->numbers);
}
