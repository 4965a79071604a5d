/* place.h: says where a lock that is no global lies, for its label. */
#ifndef WICK_PROBE_WAIT_PLACE_H
#define WICK_PROBE_WAIT_PLACE_H

#include "probe/ledger.h"

/* Gives the described site the heap site that allocated the lock, if that block was sampled; or
 * else its address, for the first few that a process meets. It needs the ledger's lock. */
void place_describe(struct site *described, const void *lock);

#endif
