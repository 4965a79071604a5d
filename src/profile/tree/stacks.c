#include "profile/tree/stacks.h"

#include "base/error.h"
#include "profile/filter/drop_frames.h"
#include "profile/string_set.h"
#include "profile/validate.h"
#include "profile/values.h"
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

/* The numbers are those of `names`, which several profiles may share. Returns false if memory ran
 * out. */
static bool frame_names_init(struct frame_names *frames, const struct wick_profile *profile,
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
    const bool named = frames->starts && vec_reserve(&frames->numbers, 1) &&
                       name_locations(frames, &namer, pruning);
    name_cache_free(&namer.functions);
    name_cache_free(&namer.mappings);
    return named;
}

/* Inlining multiplies a stack's depth, so a small file could keep a report busy for hours. Fails
 * with WICK_ERR_LIMIT if the stacks hold more than 2^28 names, and more than 32 for each location.
 */
static int frame_names_check(const struct frame_names *frames, const struct wick_profile *profile,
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

static void describe_location(struct stacks *stacks, wick_id id, const struct interner *names)
{
    const struct wick_profile *const profile = stacks->profile;
    const struct wick_location location = profile_location(profile, id - 1);
    const size_t hidden = pruning_hidden_lines(&stacks->pruning, profile, id);
    const struct index_range range = stacks_location(stacks, id);
    for (uint32_t i = 0; i < range.count; i++) {
        const struct wick_line *const line = location.lines ? &location.lines[hidden + i] : NULL;
        stacks->frames[range.first + i] = (struct wick_frame){
            .name = interner_text(names, stacks->names.numbers.items[range.first + i]),
            .filename = line ? profile->functions.items[line->function - 1].filename : "",
            .line = line ? line->line : 0,
            .location = id,
            .is_inlined = i + 1 < range.count,
        };
    }
}

int stacks_init_names(struct stacks *stacks, const struct wick_profile *profile,
                      const char *sample_type, struct interner *names, struct wick_error *problem,
                      struct wick_error *err)
{
    *stacks = (struct stacks){.profile = profile};
    int status = validate_built(profile, err)
                     ?: wick_profile_find_sample_type(profile, sample_type, &stacks->type, err);
    if (status != WICK_OK)
        return status;
    status = pruning_init(&stacks->pruning, profile, problem ?: err);
    if (status != WICK_OK && !problem)
        return status;
    if (status == WICK_ERR_MEMORY ||
        !frame_names_init(&stacks->names, profile, &stacks->pruning, names))
        return wick_fail_memory(err);
    return frame_names_check(&stacks->names, profile, err);
}

int stacks_init(struct stacks *stacks, const struct wick_profile *profile, const char *sample_type,
                struct interner *names, struct wick_error *err)
{
    const int status = stacks_init_names(stacks, profile, sample_type, names, NULL, err);
    if (status != WICK_OK)
        return status;
    stacks->frames = calloc(stacks->names.numbers.count + 1, sizeof *stacks->frames);
    if (!stacks->frames)
        return wick_fail_memory(err);
    for (wick_id id = 1; id <= profile->locations.count; id++)
        describe_location(stacks, id, names);
    return WICK_OK;
}

void stacks_free(struct stacks *stacks)
{
    pruning_free(&stacks->pruning);
    free(stacks->names.starts);
    vec_free(&stacks->names.numbers);
    free(stacks->frames);
    stacks->frames = NULL;
}

struct wick_sample stacks_sample(const struct stacks *stacks, size_t index)
{
    struct wick_sample sample = profile_sample(stacks->profile, index);
    const size_t hidden = pruning_hidden_frames(&stacks->pruning, stacks->profile, &sample);
    if (sample.locations) {
        sample.locations += hidden;
        sample.n_locations -= hidden;
    }
    sample.values += stacks->type;
    sample.n_values = 1;
    return sample;
}

typedef VEC(struct wick_frame) frame_vec;

static bool expand(const struct stacks *stacks, const struct wick_sample *sample, frame_vec *frames)
{
    frames->count = 0;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const struct index_range range = stacks_location(stacks, sample->locations[i]);
        for (uint32_t at = range.first; at < range.first + range.count; at++)
            if (!vec_push(frames, stacks->frames[at]))
                return false;
    }
    return true;
}

int wick_profile_visit(const struct wick_profile *profile, const char *sample_type,
                       wick_stack_visitor *visit, void *context, struct wick_error *err)
{
    struct interner names = {0};
    frame_vec frames = {0};
    struct stacks stacks;
    int status = stacks_init(&stacks, profile, sample_type, &names, err);
    for (size_t i = 0; status == WICK_OK && i < profile->samples.count; i++) {
        const struct wick_sample sample = stacks_sample(&stacks, i);
        if (*sample.values == 0)
            continue;
        if (!expand(&stacks, &sample, &frames))
            status = wick_fail_memory(err);
        else if (!visit(&(struct wick_stack){frames.items, frames.count, sample.labels,
                                             sample.n_labels, *sample.values},
                        context))
            break;
    }
    stacks_free(&stacks);
    vec_free(&frames);
    interner_free(&names);
    return status;
}

static bool has_name(const struct stacks *stacks, const struct wick_sample *sample, uint32_t name)
{
    for (size_t i = 0; i < sample->n_locations; i++) {
        const struct index_range range = stacks_location(stacks, sample->locations[i]);
        for (uint32_t at = range.first; at < range.first + range.count; at++)
            if (stacks->names.numbers.items[at] == name)
                return true;
    }
    return false;
}

int wick_profile_usage(const struct wick_profile *profile, const char *sample_type,
                       const char *function, int64_t *value, bool *found, struct wick_error *err)
{
    struct interner names = {0};
    struct stacks stacks;
    int status = stacks_init(&stacks, profile, sample_type, &names, err);
    const bool wants_all = !function || !*function;
    const uint32_t name = wants_all ? 0 : interner_find(&names, function, strlen(function));
    bool is_found = wants_all;
    __int128 sum = 0;
    for (size_t i = 0; status == WICK_OK && i < profile->samples.count; i++) {
        const struct wick_sample sample = stacks_sample(&stacks, i);
        if (wants_all || has_name(&stacks, &sample, name)) {
            is_found = true;
            sum += *sample.values;
        }
    }
    if (sum < INT64_MIN || sum > INT64_MAX)
        status = values_overflow(profile->types.items[stacks.type].type, err);
    *value = status == WICK_OK ? (int64_t)sum : 0;
    if (found)
        *found = is_found;
    stacks_free(&stacks);
    interner_free(&names);
    return status;
}
