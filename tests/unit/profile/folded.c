#include "folded.h"

#include "unit.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_DEPTH = 16 };

struct wick_profile *from_folded(const char *type, const char *unit, const char *lines)
{
    struct wick_profile *const profile = wick_profile_new();
    wick_profile_add_sample_type(profile, type, unit);
    char *const copy = strdup(lines);
    for (char *rest = copy; rest && *rest;) {
        char *names = strsep(&rest, " ");
        const int64_t value = strtoll(strsep(&rest, "\n"), NULL, 10);
        wick_id stack[MAX_DEPTH];
        size_t leaf = MAX_DEPTH;
        while (names && *names)
            stack[--leaf] = wick_profile_add_frame(profile, strsep(&names, ";"));
        const struct wick_sample sample = {stack + leaf, MAX_DEPTH - leaf, &value, 1, NULL, 0};
        wick_profile_append_sample(profile, &sample);
    }
    free(copy);
    return profile;
}

static bool print_stack(const struct wick_stack *stack, void *out)
{
    for (size_t i = stack->n_frames; i-- > 0;)
        fprintf(out, "%s%s", stack->frames[i].name, i > 0 ? ";" : "");
    fprintf(out, " %" PRId64 "\n", stack->value);
    return true;
}

void assert_folded(const struct wick_profile *profile, const char *lines)
{
    char *text;
    size_t size;
    FILE *const out = open_memstream(&text, &size);
    assert_ok(wick_profile_visit(profile, NULL, print_stack, out, NULL));
    fclose(out);
    assert_string_equal(text, lines);
    free(text);
}

int64_t usage_of(const struct wick_profile *profile, const char *type, const char *function)
{
    int64_t value;
    assert_ok(wick_profile_usage(profile, type, function, &value, NULL, NULL));
    return value;
}
