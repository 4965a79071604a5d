#include "profile/tree/stacks.h"

#include "base/error.h"
#include "profile/validate.h"
#include "profile/values.h"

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

int stacks_init(struct stacks *stacks, const struct wick_profile *profile, const char *sample_type,
                struct interner *names, struct wick_error *err)
{
    *stacks = (struct stacks){.profile = profile};
    int status = validate_built(profile, err);
    if (status == WICK_OK)
        status = wick_profile_find_sample_type(profile, sample_type, &stacks->type, err);
    if (status == WICK_OK)
        status = pruning_init(&stacks->pruning, profile, err);
    if (status != WICK_OK)
        return status;
    if (!frame_names_init(&stacks->names, profile, &stacks->pruning, names))
        return wick_fail_memory(err);
    stacks->frames = calloc(stacks->names.numbers.count + 1, sizeof *stacks->frames);
    if (!stacks->frames)
        return wick_fail_memory(err);
    for (wick_id id = 1; id <= profile->locations.count; id++)
        describe_location(stacks, id, names);
    return frame_names_check(&stacks->names, profile, err);
}

void stacks_free(struct stacks *stacks)
{
    pruning_free(&stacks->pruning);
    frame_names_free(&stacks->names);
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
