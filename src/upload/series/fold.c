#include "upload/series/fold.h"

#include "base/error.h"
#include "profile/values.h"
#include "upload/series/series.h"
#include "upload/series/stack_copy.h"

#include <sys/param.h>

struct ranked {
    double share; /* The greatest that the sample has of any type's total. */
    size_t index;
};

struct folding {
    const struct wick_profile *whole;
    bool copies_mappings;
    struct ranked *ranks; /* The heaviest first. */
    size_t n_kept;
    size_t depth; /* Of the others. */
};

static int compare_ranks(const void *left, const void *right)
{
    const struct ranked *const a = left, *const b = right;
    if (a->share != b->share)
        return a->share > b->share ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static struct ranked *rank_samples(const struct wick_profile *profile)
{
    const size_t count = profile->samples.count;
    struct ranked *const ranks = calloc(count + 1, sizeof *ranks);
    if (!ranks)
        return NULL;
    for (size_t type = 0; type < profile->types.count; type++) {
        const double total = values_total(profile, type);
        for (size_t i = 0; i < count && total > 0; i++) {
            const double share = (double)profile_sample(profile, i).values[type] / total;
            ranks[i] = (struct ranked){MAX(ranks[i].share, share), i};
        }
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    return ranks;
}

static void fold_sample(const struct folding *folding, size_t rank, struct stack_copy *copy)
{
    struct wick_sample sample = profile_sample(folding->whole, folding->ranks[rank].index);
    struct series_labels unlinked = {.count = 0};
    const bool is_kept = rank < folding->n_kept;
    if (!is_kept) {
        for (size_t i = 0; i < sample.n_labels; i++)
            if (!series_is_link(&sample.labels[i]))
                unlinked.items[unlinked.count++] = sample.labels[i];
        sample.labels = unlinked.items;
        sample.n_labels = unlinked.count;
    }
    stack_copy_stack(copy, &sample, is_kept ? SIZE_MAX : folding->depth);
    wick_profile_add_sample(copy->to, &sample);
}

/* Stops as soon as there are too many samples. */
static struct wick_profile *fold(const struct folding *folding)
{
    const struct wick_profile *const whole = folding->whole;
    const struct pruning none = {0};
    struct stack_copy copy;
    if (!stack_copy_begin(&copy, whole, &none))
        return NULL;
    vec_for_each (type, &whole->types)
        wick_profile_add_sample_type(copy.to, type->type, type->unit);
    for (enum wick_profile_text text = 0; text < (int)PROFILE_N_TEXTS; text++)
        wick_profile_set_text(copy.to, text, whole->texts[text]);
    wick_profile_add_comment(copy.to, "To fit the service's limits, light samples were folded.");
    for (size_t i = 0; i < whole->samples.count && copy.to->samples.count <= CHUNK_MAX_SAMPLES; i++)
        fold_sample(folding, i, &copy);
    return stack_copy_end(&copy);
}

size_t chunk_copied_bytes(const struct wick_profile *profile, const struct wick_sample *sample)
{
    enum { MAPPING_BYTES = 48, N_TOLD_APART = 1024 };
    uint64_t seen[N_TOLD_APART / 64] = {0};
    size_t size = 0;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const wick_id id = profile_location(profile, sample->locations[i] - 1).mapping;
        if (id < N_TOLD_APART && seen[id / 64] >> id % 64 & 1)
            continue;
        if (id < N_TOLD_APART)
            seen[id / 64] |= UINT64_C(1) << id % 64;
        size += MAPPING_BYTES;
    }
    return size;
}

/* Too many samples count as SIZE_MAX bytes. */
static int measure(const struct wick_profile *profile, bool copies_mappings, size_t *size,
                   struct wick_error *err)
{
    *size = SIZE_MAX;
    if (profile_is_sound(profile) && profile->samples.count > CHUNK_MAX_SAMPLES)
        return WICK_OK;
    void *bytes;
    const int status = wick_profile_serialize(profile, WICK_ENCODING_PLAIN, &bytes, size, err);
    free(bytes);
    for (size_t i = 0; status == WICK_OK && copies_mappings && i < profile->samples.count; i++) {
        const struct wick_sample sample = profile_sample(profile, i);
        *size += chunk_copied_bytes(profile, &sample);
    }
    return status;
}

/* Replaces `best` if the folding fits. */
static int try_folding(const struct folding *folding, size_t max_bytes, struct wick_profile **best,
                       bool *fits, struct wick_error *err)
{
    struct wick_profile *const folded = fold(folding);
    size_t size;
    const int status = measure(folded, folding->copies_mappings, &size, err);
    *fits = status == WICK_OK && size <= max_bytes;
    wick_profile_free(*fits ? *best : folded);
    if (*fits)
        *best = folded;
    return status;
}

/* Whole samples get up to three quarters of the room, and the others the rest. */
static int search(struct folding *folding, struct wick_profile **best, struct wick_error *err)
{
    static const size_t depths[] = {SIZE_MAX, 64, 32, 16, 12, 8, 6, 4, 3, 2, 1};
    int status;
    bool fits;
    folding->n_kept = MIN(folding->whole->samples.count, (size_t)CHUNK_MAX_SAMPLES / 4 * 3);
    for (;; folding->n_kept = folding->n_kept * 2 / 3) {
        /* With nothing left to fold, it is for the service to refuse. */
        const size_t room = folding->n_kept ? CHUNK_MAX_BYTES / 4 * 3 : SIZE_MAX;
        status = try_folding(folding, room, best, &fits, err);
        if (status != WICK_OK || fits)
            break;
    }
    fits = false;
    for (size_t i = 0; i < ARRAY_COUNT(depths) && status == WICK_OK && !fits; i++) {
        folding->depth = depths[i];
        status = try_folding(folding, CHUNK_MAX_BYTES, best, &fits, err);
    }
    return status;
}

int chunk_fold(struct wick_profile **profile, bool copies_mappings, struct wick_error *err)
{
    if (!*profile)
        return wick_fail_memory(err);
    size_t size;
    int status = measure(*profile, copies_mappings, &size, err);
    if (status != WICK_OK || size <= CHUNK_MAX_BYTES)
        return status;
    struct folding folding = {
        .whole = *profile, .copies_mappings = copies_mappings, .ranks = rank_samples(*profile)};
    if (!folding.ranks)
        return wick_fail_memory(err);
    struct wick_profile *best = NULL;
    status = search(&folding, &best, err);
    free(folding.ranks);
    wick_profile_free(*profile);
    *profile = best;
    return status;
}
