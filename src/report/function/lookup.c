#include "report/function/lookup.h"

#include "base/error.h"
#include "profile/filter/pattern.h"
#include "report/function/suggest.h"

#include <stdio.h>

enum fit { FIT_NONE, FIT_UNQUALIFIED, FIT_BARE, FIT_EXACT };

struct census {
    struct interner names;
    bool has_failed;
};

static bool count_names(const struct wick_stack *stack, void *context)
{
    struct census *const census = context;
    for (size_t i = 0; i < stack->n_frames; i++)
        census->has_failed |=
            interner_add_text(&census->names, stack->frames[i].name) == INTERNER_NONE;
    return !census->has_failed;
}

static enum fit fit_of(const char *name, const char *typed)
{
    if (strcmp(name, typed) == 0)
        return FIT_EXACT;
    const size_t length = strlen(typed);
    int depth = 0;
    for (const char *at = name; *at; at++) {
        const bool starts = at == name || at[-1] == ':' || at[-1] == ' ' || at[-1] == '.';
        if (starts && depth == 0 && strncmp(at, typed, length) == 0 && strchr("(<[", at[length]))
            return at == name ? FIT_BARE : FIT_UNQUALIFIED;
        depth += (*at == '(' || *at == '<') - (*at == ')' || *at == '>');
    }
    return FIT_NONE;
}

static int choose_by_pattern(const struct interner *names, const char *typed,
                             struct interner *chosen, struct wick_error *err)
{
    struct pattern *pattern;
    if (pattern_compile_search(typed, &pattern, NULL) != WICK_OK)
        return WICK_OK;

    int status = WICK_OK;
    for (size_t i = 0; i < names->entries.count && status == WICK_OK; i++) {
        const struct interned name = names->entries.items[i];
        bool matches = false;
        status = pattern_match(pattern, name.bytes, name.size, &matches, err);
        if (matches && interner_add_text(chosen, name.bytes) == INTERNER_NONE)
            status = wick_fail_memory(err);
    }
    pattern_free(pattern);
    return status;
}

static int choose(const struct interner *names, const char *typed, enum lookup_reach reach,
                  struct interner *chosen, struct wick_error *err)
{
    struct function_suggestions suggestions = {.typed = typed};
    enum fit best = FIT_NONE;
    vec_for_each (name, &names->entries) {
        const enum fit fit = fit_of(name->bytes, typed);
        best = fit > best ? fit : best;
    }
    if (best == FIT_NONE && reach == LOOKUP_PATTERNS) {
        const int status = choose_by_pattern(names, typed, chosen, err);
        if (status != WICK_OK)
            return status;
    }
    vec_for_each (name, &names->entries) {
        if (best != FIT_NONE && fit_of(name->bytes, typed) == best &&
            interner_add_text(chosen, name->bytes) == INTERNER_NONE)
            return wick_fail_memory(err);
        if (best == FIT_NONE)
            function_suggestions_consider(&suggestions, name->bytes);
    }
    return chosen->entries.count > 0 ? WICK_OK : function_suggestions_fail(&suggestions, err);
}

int lookup_functions(const struct wick_profile *profile, const char *sample_type, const char *typed,
                     enum lookup_reach reach, struct interner *chosen, struct wick_error *err)
{
    struct census census = {0};
    int status = wick_profile_visit(profile, sample_type, count_names, &census, err);
    if (status == WICK_OK)
        status = census.has_failed ? wick_fail_memory(err)
                                   : choose(&census.names, typed, reach, chosen, err);
    interner_free(&census.names);
    return status;
}
