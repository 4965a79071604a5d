#include "profile/merge/sum.h"

#include "profile/bookkeeping.h"
#include "profile/build.h"
#include "profile/copy.h"
#include "profile/remove.h"
#include "profile/values.h"

struct adder {
    struct copier copier; /* First, so that its callbacks find the rest from it. */
    struct sum *sum;
    const struct alignment *alignment;
    enum sum_mode mode;
    struct wick_label base_label;
    struct fingerprint *prints; /* By the input's location id. */

    /* Room to translate one sample. */
    VEC(wick_id) stack;
    VEC(int64_t) values;
    VEC(struct wick_label) labels;
};

static wick_id add_mapping(struct copier *copier, struct wick_mapping mapping)
{
    const struct mapping_key key = mapping_key(&mapping);
    const uint32_t number =
        interner_add(&((struct adder *)copier)->sum->mapping_keys, &key, sizeof key);
    if (!profile_allocated(copier->to, number != INTERNER_NONE))
        return 0;
    /* Mappings with different keys differ, so a new key gets the next id. */
    return number < copier->to->mappings.count ? number + 1
                                               : wick_profile_add_mapping(copier->to, &mapping);
}

static wick_id add_function(struct copier *copier, struct wick_function function)
{
    return build_function(copier->to, &function);
}

static wick_id add_location(struct copier *copier, struct wick_location location, wick_id original)
{
    const struct adder *const adder = (struct adder *)copier;
    struct fingerprint print = adder->prints[original];
    print.id = wick_profile_add_location(copier->to, &location);
    if (print.id != 0)
        profile_allocated(copier->to, fingerprints_add(&adder->sum->locations, print));
    return print.id;
}

static void translate_values(struct adder *adder, struct wick_sample *sample)
{
    const int64_t sign = adder->mode == SUM_ADD ? 1 : -1;
    sample->n_values = adder->alignment->columns.count;
    for (size_t i = 0; i < sample->n_values; i++) {
        const struct column *const column = &adder->alignment->columns.items[i];
        if (__builtin_mul_overflow(sample->values[column->in_input], sign * column->factors.input,
                                   &adder->values.items[i]))
            values_overflow(adder->copier.to->types.items[i].type, &adder->copier.to->failure);
    }
    sample->values = adder->values.items;
}

static void translate_labels(struct adder *adder, struct wick_sample *sample)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label own = {
            .key = copier_string(&adder->copier, sample->labels[i].key),
            .text = copier_string(&adder->copier, sample->labels[i].text),
            .number = sample->labels[i].number,
            .unit = copier_string(&adder->copier, sample->labels[i].unit),
        };
        if (own.key != adder->base_label.key)
            adder->labels.items[count++] = own;
    }
    if (adder->base_label.key)
        adder->labels.items[count++] = adder->base_label;
    sample->labels = adder->labels.items;
    sample->n_labels = count;
}

static void add_sample(struct adder *adder, struct wick_sample sample)
{
    if (!profile_allocated(adder->copier.to, vec_reserve(&adder->stack, sample.n_locations) &&
                                                 vec_reserve(&adder->values, sample.n_values) &&
                                                 vec_reserve(&adder->labels, sample.n_labels + 1)))
        return;
    translate_values(adder, &sample);
    if (sample_is_zero(&sample))
        return;
    for (size_t i = 0; i < sample.n_locations; i++)
        adder->stack.items[i] = copier_location(&adder->copier, sample.locations[i]);
    sample.locations = adder->stack.items;
    translate_labels(adder, &sample);
    build_sample(adder->copier.to, &sample);
}

static void add_comment(struct adder *adder, const char *comment)
{
    const char *const own = copier_string(&adder->copier, comment);
    uint32_t number;
    if (profile_allocated(adder->copier.to, string_set_add(&adder->sum->comments, own, &number)) &&
        number == adder->copier.to->comments.count)
        profile_allocated(adder->copier.to, vec_push(&adder->copier.to->comments, own));
}

void sum_add(struct sum *sum, const struct wick_profile *input, const struct alignment *alignment,
             enum sum_mode mode)
{
    struct wick_profile *const out = sum->profile;
    struct adder adder = {.copier = {.from = input,
                                     .to = out,
                                     .add_mapping = add_mapping,
                                     .add_function = add_function,
                                     .add_location = add_location},
                          .sum = sum,
                          .alignment = alignment,
                          .mode = mode};
    if (!copier_init(&adder.copier))
        return;
    adder.prints = fingerprints_look_up(&sum->locations, input, adder.copier.ids.locations);
    profile_allocated(out, adder.prints != NULL);
    if (mode == SUM_SUBTRACT_LABELLED)
        adder.base_label = (struct wick_label){.key = profile_intern(out, WICK_BASE_LABEL_KEY),
                                               .text = profile_intern(out, WICK_BASE_LABEL_TEXT),
                                               .unit = profile_intern(out, NULL)};
    /* The main executable stays first, even if no sample is in it. */
    if (out->mappings.count == 0 && input->mappings.count > 0)
        copier_mapping(&adder.copier, 1);
    vec_for_each (comment, &input->comments)
        if (sum->is_one_window || comment_run_window(*comment).number == 0)
            add_comment(&adder, *comment);
    for (size_t i = 0; i < input->samples.count && profile_is_sound(out); i++) {
        add_sample(&adder, profile_sample(input, i));
        if (i % SAMPLE_BATCH == SAMPLE_BATCH - 1 || i + 1 == input->samples.count)
            build_merge_samples(out);
    }

    copier_free(&adder.copier);
    free(adder.prints);
    vec_free(&adder.stack);
    vec_free(&adder.values);
    vec_free(&adder.labels);
}

void sum_free(struct sum *sum)
{
    wick_profile_free(sum->profile);
    interner_free(&sum->mapping_keys);
    free(sum->locations.slots);
    string_set_free(&sum->comments);
    *sum = (struct sum){0};
}
