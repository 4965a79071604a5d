#include "profile/filter/drop_frames.h"

#include "base/error.h"
#include "profile/filter/pattern.h"
#include "profile/remove.h"
#include "profile/validate.h"

static size_t size_without_arguments(const char *name)
{
    static const char anonymous[] = "(anonymous namespace)";
    static const char call[] = "operator()";

    const char *at = name;
    while (*at) {
        if (strncmp(at, anonymous, sizeof anonymous - 1) == 0)
            at += sizeof anonymous - 1;
        else if (strncmp(at, call, sizeof call - 1) == 0)
            at += sizeof call - 1;
        else if (*at == '(')
            break;
        else
            at++;
    }
    return (size_t)(at - name);
}

/* Sets `marks[id]` to `mark` for each function that matches. */
static int mark_functions(const struct wick_profile *profile, enum wick_profile_text field,
                          bool *marks, bool mark, struct wick_error *err)
{
    if (!*profile->texts[field])
        return WICK_OK;
    struct pattern *pattern;
    int status = pattern_compile(profile->texts[field], &pattern, err);
    for (size_t i = 0; status == WICK_OK && i < profile->functions.count; i++) {
        const char *const name = profile->functions.items[i].name;
        bool matches = false;
        if (*name) /* A dot is the PowerPC ABI's prefix. */
            status = pattern_match_string(pattern, name + (*name == '.'), size_without_arguments,
                                          &matches, err);
        if (matches)
            marks[i + 1] = mark;
    }
    pattern_free(pattern);
    return status;
}

int pruning_init(struct pruning *pruning, const struct wick_profile *profile,
                 struct wick_error *err)
{
    *pruning = (struct pruning){0};
    if (!*profile->texts[WICK_PROFILE_DROP_FRAMES])
        return WICK_OK;
    bool *const is_dropped = calloc(profile->functions.count + 1, sizeof *is_dropped);
    if (!is_dropped)
        return wick_fail_memory(err);
    int status = mark_functions(profile, WICK_PROFILE_DROP_FRAMES, is_dropped, true, err)
                     ?: mark_functions(profile, WICK_PROFILE_KEEP_FRAMES, is_dropped, false, err);
    if (status == WICK_OK &&
        !(pruning->dropped = calloc(profile->locations.count + 1, sizeof *pruning->dropped)))
        status = wick_fail_memory(err);
    for (size_t i = 0; status == WICK_OK && i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        for (uint32_t line = 0; line < location.n_lines; line++)
            if (is_dropped[location.lines[line].function])
                pruning->dropped[i + 1] = line + 1;
    }
    free(is_dropped);
    return status;
}

void pruning_free(struct pruning *pruning)
{
    free(pruning->dropped);
    pruning->dropped = NULL;
}

size_t pruning_hidden_lines(const struct pruning *pruning, const struct wick_profile *profile,
                            wick_id location)
{
    const size_t dropped = pruning->dropped ? pruning->dropped[location] : 0;
    /* A location that is dropped whole remains only at a root, where it is spared whole. */
    return dropped < profile->locations.items[location - 1].lines.count ? dropped : 0;
}

size_t pruning_hidden_frames(const struct pruning *pruning, const struct wick_profile *profile,
                             const struct wick_sample *sample)
{
    if (!pruning->dropped)
        return 0;
    bool past_root = false;
    for (size_t i = sample->n_locations; i-- > 0;) {
        const wick_id location = sample->locations[i];
        if (pruning->dropped[location] == 0)
            past_root = true;
        else if (past_root)
            return pruning_hidden_lines(pruning, profile, location) > 0 ? i : i + 1;
    }
    return 0;
}

struct cutter {
    struct pruning pruning;
    const struct wick_profile *profile;
};

static bool cut_stack(struct wick_sample *sample, wick_id *stack, void *context)
{
    const struct cutter *const cutter = context;
    const size_t hidden = pruning_hidden_frames(&cutter->pruning, cutter->profile, sample);
    sample->n_locations -= hidden;
    if (hidden > 0)
        memmove(stack, stack + hidden, sample->n_locations * sizeof *stack);
    return true;
}

int wick_profile_apply_drop_frames(struct wick_profile *profile, struct wick_error *err)
{
    struct cutter cutter = {.profile = profile};
    int status = validate_built(profile, err);
    if (status == WICK_OK)
        status = pruning_init(&cutter.pruning, profile, err);
    if (status != WICK_OK)
        return status;
    if (cutter.pruning.dropped) {
        remove_samples(profile, cut_stack, &cutter);
        for (wick_id id = 1; id <= profile->locations.count; id++) {
            const uint32_t hidden = (uint32_t)pruning_hidden_lines(&cutter.pruning, profile, id);
            profile->locations.items[id - 1].lines.first += hidden;
            profile->locations.items[id - 1].lines.count -= hidden;
        }
        profile_drop_indexes(profile);
    }
    pruning_free(&cutter.pruning);
    wick_profile_set_text(profile, WICK_PROFILE_DROP_FRAMES, NULL);
    wick_profile_set_text(profile, WICK_PROFILE_KEEP_FRAMES, NULL);
    return WICK_OK;
}
