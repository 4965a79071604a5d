#include "profile/filter/matches.h"

#include "base/error.h"
#include "profile/filter/pattern.h"
#include "profile/string_set.h"

/* Tries each string once, however many entries share it. */
struct matcher {
    struct pattern *pattern;
    struct string_set texts;
    VEC(bool) verdicts; /* By the text's number. */
};

static int judge(struct matcher *matcher, const char *text, bool *verdict, struct wick_error *err)
{
    uint32_t at;
    if (!string_set_add(&matcher->texts, text, &at))
        return wick_fail_memory(err);
    if (at < matcher->verdicts.count) {
        *verdict = matcher->verdicts.items[at];
        return WICK_OK;
    }
    const int status = pattern_match(matcher->pattern, text, strlen(text), verdict, err);
    return vec_push(&matcher->verdicts, *verdict) ? status : wick_fail_memory(err);
}

static int judge_all(struct matches *matches, struct matcher *matcher,
                     const struct wick_profile *profile, struct wick_error *err)
{
    matches->functions = calloc(profile->functions.count + 1, sizeof(bool));
    matches->mappings = calloc(profile->mappings.count + 1, sizeof(bool));
    if (!matches->functions || !matches->mappings)
        return wick_fail_memory(err);
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < profile->functions.count; i++) {
        bool *const verdict = &matches->functions[i + 1];
        status = judge(matcher, profile->functions.items[i].name, verdict, err);
        if (status == WICK_OK && !*verdict)
            status = judge(matcher, profile->functions.items[i].filename, verdict, err);
    }
    for (size_t i = 0; status == WICK_OK && i < profile->mappings.count; i++)
        status =
            judge(matcher, profile->mappings.items[i].filename, &matches->mappings[i + 1], err);
    return status;
}

int matches_init(struct matches *matches, const struct wick_profile *profile,
                 const char *expression, struct wick_error *err)
{
    *matches = (struct matches){0};
    if (!expression || !*expression)
        return WICK_OK;
    struct matcher matcher = {0};
    int status = pattern_compile_search(expression, &matcher.pattern, err);
    if (status == WICK_OK)
        status = judge_all(matches, &matcher, profile, err);
    pattern_free(matcher.pattern);
    string_set_free(&matcher.texts);
    vec_free(&matcher.verdicts);
    return status;
}

void matches_free(struct matches *matches)
{
    free(matches->functions);
    free(matches->mappings);
    *matches = (struct matches){0};
}

bool matches_location(const struct matches *matches, const struct wick_location *location)
{
    if (!matches->functions)
        return false;
    for (size_t i = 0; i < location->n_lines; i++)
        if (matches->functions[location->lines[i].function])
            return true;
    return matches->mappings[location->mapping];
}
