/* sites.h: reads the totals of a process (arena/sites.h), alive or dead. A live one
 * may be changing them, which can misplace the one sample under way. */
#ifndef WICK_COLLECT_SOURCES_PROBE_SITES_H
#define WICK_COLLECT_SOURCES_PROBE_SITES_H

#include "arena/labels.h"
#include "arena/sites.h"
#include "collect/kinds/kind.h"

/* Picks a site's objects and bytes. `index` is its place in the store, which never changes. */
typedef void site_measure(struct process *process, const struct site *site, size_t index,
                          int64_t values[SAMPLE_VALUES]);

/* Gives the sink a sample for each site of these kinds whose values are not zero. */
void sites_read(struct process *process, enum site_kind first, enum site_kind last,
                site_measure *measure, struct sample_sink sink);

/* For a kind whose sites hold something else than a stack. `n_frames` has been checked. */
typedef void site_visitor(void *context, const struct site *site, size_t n_frames, size_t index);
void sites_visit(const struct process *process, enum site_kind kind, site_visitor *visit,
                 void *context);

/* Copies the bytes of the text site at `offset`, and returns how many; 0 if there is none. */
size_t sites_text(const struct process *process, uint32_t offset, char text[LABELS_MAX_BYTES]);

/* Whole objects and bytes. Amounts that no machine could hold become zero. */
void site_amount_values(const struct site_amount *amount, int64_t values[SAMPLE_VALUES]);

site_measure site_measure_live;

/* How much its running total has grown since it was last measured. */
site_measure site_measure_growth;

int64_t sites_live_heap_bytes(const struct process *process);

int64_t sites_heap_period(const struct settings *settings);

#endif
