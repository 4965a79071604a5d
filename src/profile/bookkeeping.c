#include "profile/bookkeeping.h"

#include "profile/model.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* Longer than either comment can be. Other tools' comments may be huge. */
enum { MAX_BYTES = 48 };

static bool has_form(const char *comment, const char *form)
{
    return strnlen(comment, MAX_BYTES) < MAX_BYTES && fnmatch(form, comment, FNM_EXTMATCH) == 0;
}

struct run_window comment_run_window(const char *comment)
{
    if (!has_form(comment, COMMENT_RUN "+([0-9a-f]) +([0-9])"))
        return (struct run_window){0};
    char *number;
    const uint64_t run = strtoull(comment + strlen(COMMENT_RUN), &number, 16);
    return (struct run_window){run, strtoull(number, NULL, 10)};
}

struct run_window profile_run_window(const struct wick_profile *profile)
{
    struct run_window window = {0};
    for (size_t i = 0; i < profile->comments.count && window.number == 0; i++)
        window = comment_run_window(profile->comments.items[i]);
    return window;
}

static int64_t comment_threshold_ns(const char *comment)
{
    return has_form(comment, COMMENT_THRESHOLD "+([0-9]) ns")
               ? strtoll(comment + strlen(COMMENT_THRESHOLD), NULL, 10)
               : -1;
}

int64_t profile_threshold_ns(const struct wick_profile *profile)
{
    int64_t largest_ns = -1;
    vec_for_each (comment, &profile->comments)
        largest_ns = MAX(largest_ns, comment_threshold_ns(*comment));
    return largest_ns;
}

bool label_is_address(const struct wick_label *label)
{
    return label->text && strncmp(label->text, "0x", 2) == 0 && strcmp(label->key, "lock") == 0;
}

bool comment_is_bookkeeping(const char *comment)
{
    return comment_run_window(comment).number > 0 || comment_threshold_ns(comment) >= 0;
}

bool function_is_address(const char *name, const char *file)
{
    const size_t size = strlen(file);
    return strncmp(name, file, size) == 0 && strncmp(name + size, "+0x", 3) == 0 &&
           name[size + 3 + strspn(name + size + 3, "0123456789abcdef")] == '\0';
}
