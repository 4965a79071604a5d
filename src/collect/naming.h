/* naming.h: turns takes into a profile, with names and lines. It may be slow, and needs no
 * collector. */
#ifndef WICK_COLLECT_NAMING_H
#define WICK_COLLECT_NAMING_H

#include "collect/take.h"

struct naming_options {
    /* For a scraper, which subtracts one profile from the next: a frame has the same address in
     * every process and every profile. */
    bool has_stable_addresses;
    bool drops_fleeting_labels;
    /* May be NULL. Gives what stands for a thread's or a process's name, until the next profile. */
    const char *(*bound_name)(const char *name, bool is_process);
    const struct wick_label *labels; /* For each sample that lacks their keys. */
    size_t n_labels;
    uint32_t
        *samples; /* Unless NULL, it gets the index of the sample of each row of a lone take. */
};

enum { NAMING_MAX_TAKES = 2 };

/* Each take fills columns of its own, and the first gives the times and the period. Returns NULL if
 * memory ran out, or a take is NULL. */
struct wick_profile *naming_make_profile(struct namer *namer, struct take *const *takes,
                                         size_t n_takes, const struct naming_options *options);

#endif
