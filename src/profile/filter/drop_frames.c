#include "profile/filter/drop_frames.h"

#include "base/error.h"
#include "profile/filter/pattern.h"
#include "profile/remove.h"
#include "profile/string_set.h"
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

/* Sets `marks[i]` to `mark` for each name i that matches. */
static int mark_names(const struct string_set *names, const char *expression, bool *marks,
                      bool mark, struct wick_error *err)
{
    if (!*expression)
        return WICK_OK;
    struct pattern *pattern;
    int status = pattern_compile(expression, &pattern, err);
    for (size_t i = 0; status == WICK_OK && i < names->strings.count; i++) {
        const char *name = names->strings.items[i];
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

/* Functions that share a name are judged once. */
struct verdicts {
    struct string_set names;
    uint32_t *name_of_function; /* By id. */
    bool *is_dropped;           /* By the name's number. */
};

static int judge_functions(struct verdicts *verdicts, const struct wick_profile *profile,
                           struct wick_error *err)
{
    const size_t count = profile->functions.count;
    verdicts->name_of_function = calloc(count + 1, sizeof *verdicts->name_of_function);
    verdicts->is_dropped = calloc(count + 1, sizeof *verdicts->is_dropped);
    if (!verdicts->name_of_function || !verdicts->is_dropped)
        return wick_fail_memory(err);
    for (size_t i = 0; i < count; i++)
        if (!string_set_add(&verdicts->names, profile->functions.items[i].name,
                            &verdicts->name_of_function[i + 1]))
            return wick_fail_memory(err);

    const int status = mark_names(&verdicts->names, profile->texts[WICK_PROFILE_DROP_FRAMES],
                                  verdicts->is_dropped, true, err);
    if (status != WICK_OK)
        return status;
    return mark_names(&verdicts->names, profile->texts[WICK_PROFILE_KEEP_FRAMES],
                      verdicts->is_dropped, false, err);
}

static int mark_locations(struct pruning *pruning, const struct wick_profile *profile,
                          const struct verdicts *verdicts, struct wick_error *err)
{
    pruning->dropped = calloc(profile->locations.count + 1, sizeof *pruning->dropped);
    if (!pruning->dropped)
        return wick_fail_memory(err);
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        for (uint32_t line = 0; line < location.n_lines; line++)
            if (verdicts->is_dropped[verdicts->name_of_function[location.lines[line].function]])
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

    struct verdicts verdicts = {0};
    int status = judge_functions(&verdicts, profile, err);
    if (status == WICK_OK)
        status = mark_locations(pruning, profile, &verdicts, err);
    string_set_free(&verdicts.names);
    free(verdicts.name_of_function);
    free(verdicts.is_dropped);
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
