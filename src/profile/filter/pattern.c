#include "profile/filter/pattern.h"

#include "base/error.h"
#include "profile/string_set.h"

#include <stdlib.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

enum { MAX_MATCH_STEPS = 1000 * 1000, MAX_MATCH_KIB = 16 * 1024 };

struct pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    struct string_set tried;
    VEC(bool) verdicts; /* By the number of a text in `tried`. */
};

struct reason {
    PCRE2_UCHAR text[128];
};

static struct reason reason_for(int code)
{
    struct reason reason = {0};
    pcre2_get_error_message(code, reason.text, sizeof reason.text);
    return reason;
}

static int compile(struct pattern *pattern, const char *expression, uint32_t anchors,
                   struct wick_error *err)
{
    const uint32_t options = anchors | PCRE2_UTF | PCRE2_MATCH_INVALID_UTF;
    int code;
    PCRE2_SIZE offset;
    pattern->code =
        pcre2_compile((PCRE2_SPTR)expression, PCRE2_ZERO_TERMINATED, options, &code, &offset, NULL);
    if (!pattern->code)
        return wick_fail(err, WICK_ERR_ARGUMENT, "%s at byte %zu of the pattern '%s'",
                         reason_for(code).text, offset, expression);

    pattern->match = pcre2_match_data_create(1, NULL);
    pattern->limits = pcre2_match_context_create(NULL);
    if (!pattern->match || !pattern->limits)
        return wick_fail_memory(err);
    pcre2_set_match_limit(pattern->limits, MAX_MATCH_STEPS);
    pcre2_set_heap_limit(pattern->limits, MAX_MATCH_KIB);
    return WICK_OK;
}

static int create(const char *expression, uint32_t anchors, struct pattern **pattern,
                  struct wick_error *err)
{
    *pattern = calloc(1, sizeof **pattern);
    const int status =
        *pattern ? compile(*pattern, expression, anchors, err) : wick_fail_memory(err);
    if (status != WICK_OK) {
        pattern_free(*pattern);
        *pattern = NULL;
    }
    return status;
}

int pattern_compile(const char *expression, struct pattern **pattern, struct wick_error *err)
{
    return create(expression, PCRE2_ANCHORED | PCRE2_ENDANCHORED, pattern, err);
}

int pattern_compile_search(const char *expression, struct pattern **pattern, struct wick_error *err)
{
    return create(expression, 0, pattern, err);
}

int pattern_match(struct pattern *pattern, const char *name, size_t size, bool *matches,
                  struct wick_error *err)
{
    const int result =
        pcre2_match(pattern->code, (PCRE2_SPTR)name, size, 0, 0, pattern->match, pattern->limits);
    *matches = result >= 0;
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        return wick_fail(err, WICK_ERR_LIMIT, "the pattern is too costly: %s",
                         reason_for(result).text);
    return WICK_OK;
}

int pattern_match_string(struct pattern *pattern, const char *text, size_t (*size_of)(const char *),
                         bool *matches, struct wick_error *err)
{
    uint32_t at;
    *matches = false;
    if (!string_set_add(&pattern->tried, text, &at))
        return wick_fail_memory(err);
    if (at < pattern->verdicts.count) {
        *matches = pattern->verdicts.items[at];
        return WICK_OK;
    }
    const int status = pattern_match(pattern, text, size_of(text), matches, err);
    return vec_push(&pattern->verdicts, *matches) ? status : wick_fail_memory(err);
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    string_set_free(&pattern->tried);
    vec_free(&pattern->verdicts);
    free(pattern);
}
