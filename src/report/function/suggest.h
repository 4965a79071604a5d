/* suggest.h: the functions that may have been meant by a name that is not in a profile.
 *
 *     struct function_suggestions suggestions = {.typed = name};
 *     for (each function, the costliest first)
 *         function_suggestions_consider(&suggestions, function);
 *     return function_suggestions_fail(&suggestions, err);
 */
#ifndef WICK_REPORT_FUNCTION_SUGGEST_H
#define WICK_REPORT_FUNCTION_SUGGEST_H

#include <stddef.h>
#include <wick/error.h>

enum { MAX_SUGGESTIONS = 4 };

struct function_suggestions {
    const char *typed;
    struct {
        const char *name;
        size_t distance;
    } best[MAX_SUGGESTIONS]; /* The closest first; among equals, the first that was considered. */
    size_t count;
};

/* A name is close if it holds what was typed, or if that is a slip away from the whole of it or
 * from its last word. It must outlive `suggestions`. */
void function_suggestions_consider(struct function_suggestions *suggestions, const char *name);

/* Returns WICK_ERR_NOT_FOUND, with a message that lists them. */
int function_suggestions_fail(const struct function_suggestions *suggestions,
                              struct wick_error *err);

#endif
