/* sites.h: reads the totals of a process (arena/sites.h), alive or dead. A live one
 * may be changing them, which can misplace the one sample under way. */
#ifndef WICK_COLLECT_SOURCES_PROBE_SITES_H
#define WICK_COLLECT_SOURCES_PROBE_SITES_H

#include "collect/sources/probe/link.h"

struct site_cursor {
    const char *next, *end;
    const struct site *site;
    size_t n_frames; /* Checked, unlike the site's own. */
    size_t count;    /* Of the sites so far. Each keeps its place. */
};

struct site_cursor sites_begin(const struct process *process);
bool sites_next(struct site_cursor *cursor);

/* Goes to the site at `offset`, which is not trusted. The cursor's `count` means nothing then. */
bool sites_seek(const struct process *process, uint32_t offset, struct site_cursor *cursor);

static inline uint32_t sites_offset_of(const struct process *process,
                                       const struct site_cursor *cursor)
{
    return (uint32_t)((const char *)cursor->site - (const char *)process->probe->sites);
}

enum site_measure {
    MEASURE_LIVE,
    MEASURE_AT_PEAK,
    MEASURE_TOTAL,
    MEASURE_GROWTH, /* Of the total, since that was last measured. */
};

/* Gives whole objects and bytes, or a count and nanoseconds. Returns whether either is not zero. */
bool sites_measure(struct process *process, const struct site_cursor *cursor,
                   enum site_measure measure, int64_t values[SAMPLE_VALUES]);

struct site_query {
    const struct kind *kind;
    enum site_kind first, last;
    enum site_measure measure;
    uint32_t custom; /* As the sites have it. */
};

/* Gives the sink the sample, with the stack, thread and labels of the cursor's site. */
void sites_add_sample(struct process *process, const struct site_cursor *cursor, uint8_t kind,
                      struct sample sample, struct sink sink);

/* Gives the sink a sample for each such site whose values are not zero. */
void sites_read(struct process *process, const struct site_query *query, struct sink sink);

/* Copies the bytes of the text site at `offset`, and returns how many; 0 if there is none. */
size_t sites_text(const struct process *process, uint32_t offset, char text[LABELS_MAX_BYTES]);

#endif
