/* sum.c: each entry of the input is translated once, when a sample first needs it. */
#include "profile/merge/sum.h"

#include "profile/bookkeeping.h"
#include "profile/build.h"
#include "profile/remove.h"
#include "profile/string_map.h"
#include "profile/values.h"

struct adder {
    struct sum *sum;
    struct wick_profile *out;
    const struct wick_profile *input;
    const struct alignment *alignment;
    enum sum_mode mode;
    struct wick_label base_label;
    struct string_map strings;
    struct id_tables ids;       /* The sum's id for each of the input's, or 0 until it is needed. */
    struct fingerprint *prints; /* By the input's location id. */

    /* Room to translate one entry. */
    VEC(struct wick_line) lines;
    VEC(wick_id) stack;
    VEC(int64_t) values;
    VEC(struct wick_label) labels;
};

static const char *own_string(struct adder *adder, const char *text)
{
    const char *const own =
        *text ? string_map_intern(&adder->strings, &adder->out->strings, text) : NULL;
    if (own)
        return own;
    profile_allocated(adder->out, !*text);
    return interner_text(&adder->out->strings, 0);
}

static wick_id own_mapping(struct adder *adder, wick_id id)
{
    if (id == 0 || adder->ids.mappings[id] != 0)
        return adder->ids.mappings[id];
    struct wick_mapping mapping = adder->input->mappings.items[id - 1];
    mapping.filename = own_string(adder, mapping.filename);
    mapping.build_id = own_string(adder, mapping.build_id);
    const struct mapping_key key = mapping_key(&mapping);
    const uint32_t number = interner_add(&adder->sum->mapping_keys, &key, sizeof key);
    if (!profile_allocated(adder->out, number != INTERNER_NONE))
        return 0;
    /* Mappings with different keys differ, so a new key gets the next id. */
    return adder->ids.mappings[id] = number < adder->out->mappings.count
                                         ? number + 1
                                         : wick_profile_add_mapping(adder->out, &mapping);
}

static wick_id own_function(struct adder *adder, wick_id id)
{
    if (adder->ids.functions[id] != 0)
        return adder->ids.functions[id];
    const struct wick_function *const function = &adder->input->functions.items[id - 1];
    const char *const name = own_string(adder, function->name);
    const struct wick_function own = {
        .name = name,
        .system_name = function->system_name == function->name
                           ? name
                           : own_string(adder, function->system_name),
        .filename = own_string(adder, function->filename),
        .start_line = function->start_line,
    };
    return adder->ids.functions[id] = build_function(adder->out, &own);
}

static wick_id translate_location(struct adder *adder, wick_id id)
{
    struct wick_location location = profile_location(adder->input, id - 1);
    const wick_id mapping = own_mapping(adder, location.mapping);
    if (mapping != 0)
        location.address += adder->out->mappings.items[mapping - 1].memory_start -
                            adder->input->mappings.items[location.mapping - 1].memory_start;
    location.mapping = mapping;

    if (!profile_allocated(adder->out, vec_reserve(&adder->lines, location.n_lines)))
        return 0;
    for (size_t i = 0; i < location.n_lines; i++) {
        adder->lines.items[i] = location.lines[i];
        adder->lines.items[i].function = own_function(adder, location.lines[i].function);
    }
    location.lines = adder->lines.items;
    struct fingerprint print = adder->prints[id];
    print.id = wick_profile_add_location(adder->out, &location);
    if (print.id != 0)
        profile_allocated(adder->out, fingerprints_add(&adder->sum->locations, print));
    return print.id;
}

static void translate_stack(struct adder *adder, struct wick_sample *sample)
{
    wick_id *const ids = adder->ids.locations;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const wick_id id = sample->locations[i];
        if (ids[id] == 0)
            ids[id] = translate_location(adder, id);
        adder->stack.items[i] = ids[id];
    }
    sample->locations = adder->stack.items;
}

static void translate_values(struct adder *adder, struct wick_sample *sample)
{
    const int64_t sign = adder->mode == SUM_ADD ? 1 : -1;
    sample->n_values = adder->alignment->columns.count;
    for (size_t i = 0; i < sample->n_values; i++) {
        const struct column *const column = &adder->alignment->columns.items[i];
        if (__builtin_mul_overflow(sample->values[column->in_input], sign * column->factors.input,
                                   &adder->values.items[i]))
            values_overflow(adder->out->types.items[i].type, &adder->out->failure);
    }
    sample->values = adder->values.items;
}

static void translate_labels(struct adder *adder, struct wick_sample *sample)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label own = {
            .key = own_string(adder, sample->labels[i].key),
            .text = own_string(adder, sample->labels[i].text),
            .number = sample->labels[i].number,
            .unit = own_string(adder, sample->labels[i].unit),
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
    if (!profile_allocated(adder->out, vec_reserve(&adder->stack, sample.n_locations) &&
                                           vec_reserve(&adder->values, sample.n_values) &&
                                           vec_reserve(&adder->labels, sample.n_labels + 1)))
        return;
    translate_values(adder, &sample);
    if (sample_is_zero(&sample))
        return;
    translate_stack(adder, &sample);
    translate_labels(adder, &sample);
    build_sample(adder->out, &sample);
}

static void add_comment(struct adder *adder, const char *comment)
{
    const char *const own = own_string(adder, comment);
    uint32_t number;
    if (profile_allocated(adder->out, string_set_add(&adder->sum->comments, own, &number)) &&
        number == adder->out->comments.count)
        profile_allocated(adder->out, vec_push(&adder->out->comments, own));
}

void sum_add(struct sum *sum, const struct wick_profile *input, const struct alignment *alignment,
             enum sum_mode mode)
{
    struct wick_profile *const out = sum->profile;
    struct adder adder = {
        .sum = sum, .out = out, .input = input, .alignment = alignment, .mode = mode};
    if (!profile_allocated(out, id_tables_init(&adder.ids, input)))
        return;
    adder.prints = fingerprints_look_up(&sum->locations, input, adder.ids.locations);
    profile_allocated(out, adder.prints != NULL);
    if (mode == SUM_SUBTRACT_LABELLED)
        adder.base_label = (struct wick_label){.key = profile_intern(out, WICK_BASE_LABEL_KEY),
                                               .text = profile_intern(out, WICK_BASE_LABEL_TEXT),
                                               .unit = profile_intern(out, NULL)};
    /* The main executable stays first, even if no sample is in it. */
    if (out->mappings.count == 0 && input->mappings.count > 0)
        own_mapping(&adder, 1);
    vec_for_each (comment, &input->comments)
        if (sum->is_one_window || comment_run_window(*comment).number == 0)
            add_comment(&adder, *comment);
    for (size_t i = 0; i < input->samples.count && profile_is_sound(out); i++) {
        add_sample(&adder, profile_sample(input, i));
        if (i % SAMPLE_BATCH == SAMPLE_BATCH - 1 || i + 1 == input->samples.count)
            build_merge_samples(out);
    }

    string_map_free(&adder.strings);
    id_tables_free(&adder.ids);
    free(adder.prints);
    vec_free(&adder.lines);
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
