/* suggest.h: the functions that may have been meant by a name that is not in a profile.
 *
 *     struct similar similar = {.typed = name};
 *     for (each function, the costliest first)
 *         similar_consider(&similar, function);
 *     return similar_fail(&similar, err);
 */
#ifndef WICK_REPORT_FUNCTION_SUGGEST_H
#define WICK_REPORT_FUNCTION_SUGGEST_H

#include <stddef.h>
#include <wick/error.h>

enum { MAX_SIMILAR = 4 };

struct similar {
    const char *typed;
    struct {
        const char *name;
        size_t distance;
    } best[MAX_SIMILAR]; /* The closest first; among equals, the first that was considered. */
    size_t count;
};

/* A name is close if it holds what was typed, or if that is a slip away from the whole of it or
 * from its last word. It must outlive `similar`. */
void similar_consider(struct similar *similar, const char *name);

/* Returns WICK_ERR_NOT_FOUND, with a message that lists them. */
int similar_fail(const struct similar *similar, struct wick_error *err);

#endif
