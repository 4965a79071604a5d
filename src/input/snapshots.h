/* snapshots.h: which snapshots count. They hold a state, so a newer one replaces an older. */
#ifndef WICK_INPUT_SNAPSHOTS_H
#define WICK_INPUT_SNAPSHOTS_H

#include "input/sources.h"
#include "profile/bookkeeping.h"

/* The newest of a directory's snapshots. The clock may have stepped back, so that need not be the
 * last by name. Also tells whether another run was storing snapshots there at the same time. */
const struct source *snapshots_find_newest(const struct input *input, bool *is_shared);

struct snapshot {
    struct wick_profile *profile;
    const char *name, *format; /* Not owned. */
    struct run_window window;
    int64_t time_ns;
    struct interner pids; /* Of int64_t: all that it had. */
    bool is_replaced;
};

/* Snapshots from several inputs. Those of different processes add up. A zeroed set is empty. */
struct snapshot_set {
    VEC(struct snapshot) kept; /* Each with only the processes that it is the newest of. */
    size_t n_replaced;
};

/* Whether a source's profile is a snapshot, and could be told from one of another process. */
bool snapshot_is_traceable(const char *name, const struct wick_profile *profile);

/* Takes over the profile. Returns false if memory ran out. */
bool snapshot_set_add(struct snapshot_set *set, const char *name, const char *format,
                      struct wick_profile *profile);

/* Whether a process is kept from an earlier moment of a run than another is. */
bool snapshot_set_spans_time(const struct snapshot_set *set);

void snapshot_set_free(struct snapshot_set *set);

#endif
