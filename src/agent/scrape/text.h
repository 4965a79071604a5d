/* text.h: Go's text forms of a profile. The printers suit `exchange_print`. */
#ifndef WICK_AGENT_SCRAPE_TEXT_H
#define WICK_AGENT_SCRAPE_TEXT_H

#include "agent/scrape/profiles.h"

struct offered {
    const struct offer *offer;
    const struct wick_profile *profile;
};

/* For debug=1: a record for each sample of a `struct offered`, the largest first. */
void offered_print_records(FILE *out, const void *offered);

/* For debug=2: a traceback for each sample of a `struct offered` of threads. */
void offered_print_tracebacks(FILE *out, const void *offered);

/* Remembers the names of a profile's addresses. */
void symbols_remember(const struct wick_profile *profile);

/* Names those that it remembers of the addresses in a text, which are joined by "+". */
void symbols_print(FILE *out, const void *text);

#endif
