/* suggest.h: picks the word that was probably meant.
 *
 *     struct suggestion suggestion = {.typed = word};
 *     for (size_t i = 0; i < n_names; i++)
 *         suggestion_consider(&suggestion, names[i]);
 */
#ifndef WICK_BASE_SUGGEST_H
#define WICK_BASE_SUGGEST_H

#include <stddef.h>

struct suggestion {
    const char *typed;
    const char *best; /* NULL while no candidate is close. */
    size_t distance;
};

/* A candidate is close if it starts with what was typed, or is about one slip in three letters
 * away from it. */
void suggestion_consider(struct suggestion *suggestion, const char *candidate);

#endif
