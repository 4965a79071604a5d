/* regions.h: the anonymous memory that the program has mapped, as ranges in order of address.
 * Everything here needs the ledger's lock, and keeps its live totals in step. */
#ifndef WICK_PROBE_MEMORY_REGIONS_H
#define WICK_PROBE_MEMORY_REGIONS_H

#include "probe/ledger.h"

/* In place of a site, for an inaccessible range: it counts once mprotect opens it. */
enum { REGION_RESERVED = 0 };

struct region {
    uintptr_t start, end;
    site_id site;
    uint32_t range; /* See resident.h. Only the table sets it. */
};

/* Hints, which need no lock. */
bool regions_exist(void);
bool regions_have_reservations(void);

/* Replaces whatever is in its range. */
void regions_add(struct region region);

/* The same, but it becomes one with neighbours of the same site, as an arena grows page by page. */
void regions_join(struct region region);

void regions_remove(uintptr_t start, uintptr_t end);

/* The first part of a region that lies within the range. Its `end` is 0 if there is none. */
struct region regions_first(uintptr_t start, uintptr_t end);

/* A heap block has this address. If a region holds it, that is an allocator's memory. */
void regions_note_heap(uintptr_t address);

/* For `ledger_close`. */
void regions_clear(void);

#endif
