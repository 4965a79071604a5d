/* profiles.h: the profiles that the endpoint serves, under Go's names and in Go's shapes.
 */
#ifndef WICK_AGENT_SCRAPE_PROFILES_H
#define WICK_AGENT_SCRAPE_PROFILES_H

#include "agent/answer.h"
#include "agent/parts.h"
#include "collect/capture.h"

#include <stdio.h>

enum offer_shape {
    OFFER_WINDOW,    /* What happens from now, for a time. */
    OFFER_SNAPSHOT,  /* The state now. */
    OFFER_GOROUTINE, /* The same, with like threads added up. */
    OFFER_TOTALS,    /* All since the start. */
    OFFER_GROWTH,    /* All since the last request for it. */
};

/* The totals and growth of `kind_allocs` come with the live heap, as in Go. */
struct offer {
    const char *name;
    const struct kind *kind;
    enum offer_shape shape;
    const char *summary;
};

/* Starts the running totals. Returns false if memory ran out. */
bool offers_start(const struct parts *parts);

/* Fails with a message for the client. */
int offers_find(const char *name, struct offer *offer, struct wick_error *err);

/* If not, its profile is empty, and says why. */
bool offer_is_recorded(const struct offer *offer);

/* An HTML page that links to each. Suits `exchange_print`. */
void offers_print_index(FILE *out, const void *unused);

/* Sets the answer's takes and options. `window` is the capture for an OFFER_WINDOW, and otherwise
 * NULL. A sample of the totals never shrinks or goes away, so a scraper can subtract one reading
 * from the next. */
void offer_take(const struct offer *offer, struct capture *window, struct answer *answer);

#endif
