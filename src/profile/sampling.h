/* sampling.h: how far a sampled value may be from the truth, by the profile's own period and
 * counts. web/sampling.js has the same rules.
 *
 * Each sample of a profile has a variance, and that of a sum is the sum of theirs. */
#ifndef WICK_PROFILE_SAMPLING_H
#define WICK_PROFILE_SAMPLING_H

#include "profile/model.h"

enum sampling_model {
    SAMPLING_UNKNOWN,
    SAMPLING_EXACT,
    /* One event or tick in each period, counted as Poisson. A timer is more even than that, but the
     * work that it samples does not repeat exactly either. */
    SAMPLING_PERIODIC,
    SAMPLING_BYTES, /* A block of size s is taken with the chance 1 - exp(-s / interval). */
    SAMPLING_WAITS, /* A wait of length d is taken with the chance d / interval, at most 1. */
};

struct sampling {
    enum sampling_model model;
    /* Sample types: the one in question, its events, and their size or length. */
    size_t type, count, amount;
    /* In the amount's unit. If periodic, what one sample stands for; 0 if that varies, and `count`
     * counts the samples. */
    double interval;
};

struct sampling sampling_of(const struct wick_profile *profile, size_t type);

/* What would make the error smaller, as a phrase. */
const char *sampling_remedy(const struct sampling *sampling);

/* A sum's variance, from the profile's samples and from its base's. */
struct variance {
    double own, base;
};

/* The variances of one sample type. A zeroed one is unknown. */
struct noise {
    struct sampling sampling;
    struct variance *samples; /* NULL unless it is sampled. */
    struct variance total;
    double scale; /* What the profile, but not its base, has been multiplied by. */
};

/* `scales` are by sample type, or NULL for 1. Returns false if memory ran out. */
bool noise_measure(struct noise *noise, const struct wick_profile *profile, size_t type,
                   const double *scales);
void noise_free(struct noise *noise);

static inline void variance_add(struct variance *sum, struct variance part)
{
    sum->own += part.own;
    sum->base += part.base;
}

/* One standard error of a sum, or of a change. */
double noise_error(const struct noise *noise, struct variance variance);

/* Whether a change is over two standard errors. Chance does that about once in twenty-five. */
bool noise_is_exceeded(const struct noise *noise, struct variance variance, int64_t change);

#endif
