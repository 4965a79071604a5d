#include "profile/prune.h"

#include "base/error.h"
#include "profile/pattern.h"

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

/* Sets `marks[i]` to `mark` for each function i that matches. */
static int mark_functions(const struct wick_profile *profile, const char *expression, bool *marks,
                          bool mark, struct wick_error *err)
{
    if (!*expression)
        return WICK_OK;
    struct pattern *pattern;
    int status = pattern_compile(expression, &pattern, err);
    for (size_t i = 0; status == WICK_OK && i < profile->functions.count; i++) {
        const char *name = profile->functions.items[i].name;
        if (!*name)
            continue;
        name += *name == '.'; /* The PowerPC ABI's prefix. */
        bool matches;
        status = pattern_match(pattern, name, size_without_arguments(name), &matches, err);
        if (matches)
            marks[i] = mark;
    }
    pattern_free(pattern);
    return status;
}

static int mark_locations(struct pruning *pruning, const struct wick_profile *profile,
                          const bool *function_is_dropped, struct wick_error *err)
{
    pruning->dropped = calloc(profile->locations.count + 1, sizeof *pruning->dropped);
    if (!pruning->dropped)
        return wick_fail_memory(err);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        for (uint32_t line = 0; line < location.n_lines; line++)
            if (function_is_dropped[location.lines[line].function - 1])
                pruning->dropped[i + 1] = line + 1;
    }
    return WICK_OK;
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

    const char *const *const texts = profile->texts;
    int status = mark_functions(profile, texts[WICK_PROFILE_DROP_FRAMES], is_dropped, true, err);
    if (status == WICK_OK)
        status = mark_functions(profile, texts[WICK_PROFILE_KEEP_FRAMES], is_dropped, false, err);
    if (status == WICK_OK)
        status = mark_locations(pruning, profile, is_dropped, err);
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
