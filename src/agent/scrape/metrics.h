/* metrics.h: wick's own counters, in Prometheus's text format. */
#ifndef WICK_AGENT_SCRAPE_METRICS_H
#define WICK_AGENT_SCRAPE_METRICS_H

#include <stdio.h>

#define METRICS_TYPE "text/plain; version=0.0.4; charset=utf-8"

/* Takes the agent's `struct parts`. Suits `exchange_print`. */
void metrics_print(FILE *out, const void *parts);

#endif
