#include "agent/scrape/totals.h"

#include "base/clock.h"
#include "collect/caveats.h"

/* New samples lose their labels once half of either is used, and then their stacks. */
enum { MAX_ROWS = 1 << 16, MAX_FRAMES = 1 << 21 };

bool totals_open(struct totals *totals, struct collector *collector, const struct kind *kind)
{
    *totals = (struct totals){.capture = capture_open(collector, kind, CAPTURE_WHOLE_TREE),
                              .sums.profile = wick_profile_new(),
                              .marked_ns = clock_ns(CLOCK_MONOTONIC)};
    return totals->capture && totals->sums.profile;
}

static void free_sums(struct totals *totals)
{
    wick_profile_free(totals->header);
    wick_profile_free(copy_end(&totals->sums));
    interner_free(&totals->rows);
    vec_free(&totals->marked);
}

void totals_close(struct totals *totals)
{
    if (totals->capture)
        capture_close(totals->capture);
    free_sums(totals);
}

/* Books what the capture holds. If that is too much, the sums start again, as a counter does. */
static void make_room(struct totals *totals)
{
    const int64_t *const news = capture_table(totals->capture)->totals;
    if (totals->grand_totals[0] > STACK_TABLE_MAX_TOTAL - news[0] ||
        totals->grand_totals[1] > STACK_TABLE_MAX_TOTAL - news[1]) {
        free_sums(totals);
        *totals = (struct totals){.capture = totals->capture,
                                  .sums.profile = wick_profile_new(),
                                  .marked_ns = totals->marked_ns,
                                  .has_restarted = true};
    }
    for (size_t i = 0; i < SAMPLE_VALUES; i++)
        totals->grand_totals[i] += news[i];
}

static uint64_t hash_labels(const struct wick_sample *sample)
{
    uint64_t sum = 0;
    for (const struct wick_label *label = sample->labels; label < sample->labels + sample->n_labels;
         label++)
        sum += hash_pair(hash_bytes(label->key, strlen(label->key)),
                         hash_bytes(label->text, strlen(label->text)) + (uint64_t)label->number);
    return sum;
}

/* Whether the row is known, or fits in 1/`share` of the room. */
static bool admit(struct totals *totals, uint64_t hash, size_t share)
{
    if (interner_find(&totals->rows, &hash, sizeof hash) != INTERNER_NONE)
        return true;
    return totals->rows.entries.count < MAX_ROWS / share &&
           totals->sums.profile->frames.count < MAX_FRAMES / share &&
           interner_add(&totals->rows, &hash, sizeof hash) != INTERNER_NONE;
}

static void add_sample(struct totals *totals, const struct wick_profile *from,
                       struct wick_sample sample)
{
    struct wick_label labels[WICK_PROFILE_MAX_LABELS];
    copy_keep_lasting_labels(&sample, labels);
    uint64_t stack_hash = 0;
    for (size_t i = 0; i < sample.n_locations; i++)
        stack_hash = hash_pair(stack_hash, copy_address_of(from, sample.locations[i]));

    if (!admit(totals, stack_hash + hash_labels(&sample), 2)) {
        totals->has_dropped_labels |= sample.n_labels > 0;
        sample.n_labels = 0;
        if (!admit(totals, stack_hash, 1)) {
            totals->has_dropped_stacks = true;
            struct wick_profile *const stand_in = wick_profile_new();
            const wick_id lost = wick_profile_add_frame(stand_in, "[lost]");
            sample.locations = &lost;
            sample.n_locations = 1;
            if (profile_allocated(totals->sums.profile, lost != 0))
                copy_sample(&totals->sums, stand_in, sample);
            wick_profile_free(stand_in);
            return;
        }
    }
    copy_sample(&totals->sums, from, sample);
}

bool totals_update(struct totals *totals)
{
    struct wick_profile *const taken = capture_begin_take(totals->capture);
    const bool has_arrived = profile_is_sound(taken);
    if (has_arrived)
        make_room(totals);
    capture_end_take(totals->capture, has_arrived);
    if (has_arrived && totals->sums.profile) {
        if (totals->sums.profile->types.count == 0)
            copy_add_types(&totals->sums, taken);
        copy_add_main_binary(&totals->sums, taken);
        for (size_t i = 0; i < taken->samples.count; i++)
            add_sample(totals, taken, profile_sample(taken, i));
        struct copy header = copy_begin(taken);
        wick_profile_free(totals->header);
        totals->header = copy_end(&header);
    }
    wick_profile_free(taken);
    return has_arrived && profile_is_sound(totals->header) &&
           profile_is_sound(totals->sums.profile);
}

struct copy totals_begin_copy(const struct totals *totals)
{
    struct copy copy = copy_begin(totals->header);
    copy_add_main_binary(&copy, totals->sums.profile);
    copy_add_types(&copy, totals->sums.profile);
    wick_profile_set_number(copy.profile, WICK_PROFILE_TIME_NS, clock_ns(CLOCK_REALTIME));
    wick_profile_set_number(copy.profile, WICK_PROFILE_DURATION_NS, 0);
    if (totals->has_restarted)
        caveat_add(copy.profile, "The running totals passed 2^62, and started again from zero.");
    if (totals->has_dropped_labels)
        caveat_add(copy.profile, "The running totals hold too many different samples, so later "
                                 "ones have no labels. Use fewer label values and thread names.");
    if (totals->has_dropped_stacks)
        caveat_add(copy.profile, "The running totals hold too many different stacks, so later "
                                 "ones are under [lost]. The files that wick writes have them.");
    return copy;
}

void totals_read(const struct totals *totals, struct copy *copy)
{
    copy_samples(copy, totals->sums.profile, 0, true);
}

void totals_read_growth(struct totals *totals, struct copy *copy)
{
    const struct wick_profile *sums = totals->sums.profile;
    if (!copy->profile ||
        !profile_allocated(copy->profile,
                           vec_reserve(&totals->marked, sums->values.count - totals->marked.count)))
        return;
    while (totals->marked.count < sums->values.count)
        totals->marked.items[totals->marked.count++] = 0;

    for (size_t i = 0; i < sums->samples.count; i++) {
        struct wick_sample sample = profile_sample(sums, i);
        int64_t *const marked = &totals->marked.items[i * sample.n_values];
        int64_t growth[COPY_MAX_VALUES] = {0};
        bool has_grown = false;
        for (size_t j = 0; j < sample.n_values; j++) {
            growth[j] = sample.values[j] - marked[j];
            marked[j] = sample.values[j];
            has_grown |= growth[j] != 0;
        }
        sample.values = growth;
        sample.n_values = copy->profile->types.count;
        if (has_grown)
            copy_sample(copy, sums, sample);
    }
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    wick_profile_set_number(copy->profile, WICK_PROFILE_DURATION_NS, now - totals->marked_ns);
    totals->marked_ns = now;
}
