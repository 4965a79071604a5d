/* sum.c: each entry of the input is translated once, when a sample first needs it. */
#include "profile/merge/sum.h"

#include "profile/bookkeeping.h"
#include "profile/build.h"
#include "profile/remove.h"
#include "profile/string_map.h"
#include "profile/values.h"

struct pourer {
    struct sum *sum;
    struct wick_profile *out;
    const struct wick_profile *input;
    const struct alignment *alignment;
    enum pour_mode mode;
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

static const char *own_string(struct pourer *pourer, const char *text)
{
    const char *const own =
        *text ? string_map_intern(&pourer->strings, &pourer->out->strings, text) : NULL;
    if (own)
        return own;
    profile_allocated(pourer->out, !*text);
    return interner_text(&pourer->out->strings, 0);
}

static wick_id own_mapping(struct pourer *pourer, wick_id id)
{
    if (id == 0 || pourer->ids.mappings[id] != 0)
        return pourer->ids.mappings[id];
    struct wick_mapping mapping = pourer->input->mappings.items[id - 1];
    mapping.filename = own_string(pourer, mapping.filename);
    mapping.build_id = own_string(pourer, mapping.build_id);
    const struct mapping_key key = mapping_key(&mapping);
    const uint32_t number = interner_add(&pourer->sum->mapping_keys, &key, sizeof key);
    if (!profile_allocated(pourer->out, number != INTERNER_NONE))
        return 0;
    /* Mappings with different keys differ, so a new key gets the next id. */
    return pourer->ids.mappings[id] = number < pourer->out->mappings.count
                                          ? number + 1
                                          : wick_profile_add_mapping(pourer->out, &mapping);
}

static wick_id own_function(struct pourer *pourer, wick_id id)
{
    if (pourer->ids.functions[id] != 0)
        return pourer->ids.functions[id];
    const struct wick_function *const function = &pourer->input->functions.items[id - 1];
    const char *const name = own_string(pourer, function->name);
    const struct wick_function own = {
        .name = name,
        .system_name = function->system_name == function->name
                           ? name
                           : own_string(pourer, function->system_name),
        .filename = own_string(pourer, function->filename),
        .start_line = function->start_line,
    };
    return pourer->ids.functions[id] = build_function(pourer->out, &own);
}

static wick_id translate_location(struct pourer *pourer, wick_id id)
{
    struct wick_location location = profile_location(pourer->input, id - 1);
    const wick_id mapping = own_mapping(pourer, location.mapping);
    if (mapping != 0)
        location.address += pourer->out->mappings.items[mapping - 1].memory_start -
                            pourer->input->mappings.items[location.mapping - 1].memory_start;
    location.mapping = mapping;

    if (!profile_allocated(pourer->out, vec_reserve(&pourer->lines, location.n_lines)))
        return 0;
    for (size_t i = 0; i < location.n_lines; i++) {
        pourer->lines.items[i] = location.lines[i];
        pourer->lines.items[i].function = own_function(pourer, location.lines[i].function);
    }
    location.lines = pourer->lines.items;
    struct fingerprint print = pourer->prints[id];
    print.id = wick_profile_add_location(pourer->out, &location);
    if (print.id != 0)
        profile_allocated(pourer->out, fingerprints_add(&pourer->sum->locations, print));
    return print.id;
}

static void translate_stack(struct pourer *pourer, struct wick_sample *sample)
{
    wick_id *const ids = pourer->ids.locations;
    for (size_t i = 0; i < sample->n_locations; i++) {
        const wick_id id = sample->locations[i];
        if (ids[id] == 0)
            ids[id] = translate_location(pourer, id);
        pourer->stack.items[i] = ids[id];
    }
    sample->locations = pourer->stack.items;
}

static void translate_values(struct pourer *pourer, struct wick_sample *sample)
{
    const int64_t sign = pourer->mode == POUR_ADD ? 1 : -1;
    sample->n_values = pourer->alignment->columns.count;
    for (size_t i = 0; i < sample->n_values; i++) {
        const struct column *const column = &pourer->alignment->columns.items[i];
        if (__builtin_mul_overflow(sample->values[column->in_input], sign * column->factors.input,
                                   &pourer->values.items[i]))
            values_overflow(pourer->out->types.items[i].type, &pourer->out->failure);
    }
    sample->values = pourer->values.items;
}

static void translate_labels(struct pourer *pourer, struct wick_sample *sample)
{
    size_t count = 0;
    for (size_t i = 0; i < sample->n_labels; i++) {
        const struct wick_label own = {
            .key = own_string(pourer, sample->labels[i].key),
            .text = own_string(pourer, sample->labels[i].text),
            .number = sample->labels[i].number,
            .unit = own_string(pourer, sample->labels[i].unit),
        };
        if (own.key != pourer->base_label.key)
            pourer->labels.items[count++] = own;
    }
    if (pourer->base_label.key)
        pourer->labels.items[count++] = pourer->base_label;
    sample->labels = pourer->labels.items;
    sample->n_labels = count;
}

static void pour_sample(struct pourer *pourer, struct wick_sample sample)
{
    if (!profile_allocated(pourer->out, vec_reserve(&pourer->stack, sample.n_locations) &&
                                            vec_reserve(&pourer->values, sample.n_values) &&
                                            vec_reserve(&pourer->labels, sample.n_labels + 1)))
        return;
    translate_values(pourer, &sample);
    if (sample_is_zero(&sample))
        return;
    translate_stack(pourer, &sample);
    translate_labels(pourer, &sample);
    build_sample(pourer->out, &sample);
}

static void pour_comment(struct pourer *pourer, const char *comment)
{
    const char *const own = own_string(pourer, comment);
    uint32_t number;
    if (profile_allocated(pourer->out, string_set_add(&pourer->sum->comments, own, &number)) &&
        number == pourer->out->comments.count)
        profile_allocated(pourer->out, vec_push(&pourer->out->comments, own));
}

void pour(struct sum *sum, const struct wick_profile *input, const struct alignment *alignment,
          enum pour_mode mode)
{
    struct wick_profile *const out = sum->profile;
    struct pourer pourer = {
        .sum = sum, .out = out, .input = input, .alignment = alignment, .mode = mode};
    if (!profile_allocated(out, id_tables_init(&pourer.ids, input)))
        return;
    pourer.prints = fingerprints_look_up(&sum->locations, input, pourer.ids.locations);
    profile_allocated(out, pourer.prints != NULL);
    if (mode == POUR_SUBTRACT_LABELLED)
        pourer.base_label = (struct wick_label){.key = profile_intern(out, WICK_BASE_LABEL_KEY),
                                                .text = profile_intern(out, WICK_BASE_LABEL_TEXT),
                                                .unit = profile_intern(out, NULL)};
    /* The main executable stays first, even if no sample is in it. */
    if (out->mappings.count == 0 && input->mappings.count > 0)
        own_mapping(&pourer, 1);
    vec_for_each (comment, &input->comments)
        if (sum->is_one_window || comment_run_window(*comment).number == 0)
            pour_comment(&pourer, *comment);
    for (size_t i = 0; i < input->samples.count && profile_is_sound(out); i++) {
        pour_sample(&pourer, profile_sample(input, i));
        if (i % SAMPLE_BATCH == SAMPLE_BATCH - 1 || i + 1 == input->samples.count)
            build_settle_samples(out);
    }

    string_map_free(&pourer.strings);
    id_tables_free(&pourer.ids);
    free(pourer.prints);
    vec_free(&pourer.lines);
    vec_free(&pourer.stack);
    vec_free(&pourer.values);
    vec_free(&pourer.labels);
}

void sum_free(struct sum *sum)
{
    wick_profile_free(sum->profile);
    interner_free(&sum->mapping_keys);
    free(sum->locations.slots);
    string_set_free(&sum->comments);
    *sum = (struct sum){0};
}
