/* symbol_tables.h: decides which binaries' tables stay open between takes.
 *
 * A busy program's samples land on new addresses for a long time, and the name cache cannot help
 * with those. So tables that are needed again within a minute stay for five, as long as the agent
 * is under 32 MiB. A single take leaves none open. */
#ifndef WICK_COLLECT_SYMBOL_TABLES_H
#define WICK_COLLECT_SYMBOL_TABLES_H

#include "collect/collector.h"

/* Announces regular takes, so that the first already keeps its tables. 0 is for none. */
void symbol_tables_expect_takes(struct collector *collector, int64_t interval_ns);

/* Call after a take, or a round of them, in place of `naming_release`. */
void symbol_tables_rest(struct collector *collector);

/* Closes those whose time is up. Costs nothing while none is open. */
void symbol_tables_expire(struct collector *collector);

#endif
