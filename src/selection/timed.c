#include "selection/timed.h"

#include "base/error.h"
#include "binaries/symbolize.h"

#include <sys/param.h>

/* Looking for names opens files. So a build that gave none is not tried again for each window. */
struct naming {
    struct interner barren; /* Build ids. */
    bool has_improved;
};

static void note_outcome(const struct symbolize_outcome *outcome, void *context)
{
    ((struct naming *)context)->has_improved |= outcome->n_improved > 0;
}

static int add_names(struct naming *naming, struct wick_profile **profile, struct wick_error *err)
{
    bool is_barren = true;
    vec_for_each (mapping, &(*profile)->mappings)
        is_barren &= interner_find(&naming->barren, mapping->build_id, strlen(mapping->build_id)) !=
                     INTERNER_NONE;
    if (is_barren)
        return WICK_OK;
    naming->has_improved = false;
    const int status = symbolize_profile(
        profile, &(struct symbolize_options){.report = note_outcome, .context = naming}, err);
    vec_for_each (mapping, &(*profile)->mappings)
        if (!naming->has_improved)
            interner_add_text(&naming->barren, mapping->build_id);
    return status;
}

/* Each sample carries its old place through the filters, as its first value. */
static int filter(const struct selection *selection, struct timed_profile *timed,
                  struct wick_error *err)
{
    struct wick_profile *const profile = timed->profile;
    const size_t n_before = profile->samples.count, n_types = profile->types.count;
    for (size_t i = 0; i < n_before; i++)
        profile->values.items[i * n_types] = (int64_t)i;
    struct filter_outcome outcome;
    const int status = selection_filter(selection, profile, &outcome, err);
    if (status != WICK_OK || profile->samples.count == n_before)
        return status;

    uint32_t *const places = calloc(n_before + 1, sizeof *places); /* From 1. */
    if (!places)
        return wick_fail_memory(err);
    for (uint32_t i = 0; i < profile->samples.count; i++)
        places[profile->values.items[i * n_types]] = i + 1;
    size_t kept = 0;
    vec_for_each (event, &timed->times.events) {
        if (places[event->sample] == 0)
            continue;
        event->sample = places[event->sample] - 1;
        timed->times.events.items[kept++] = *event;
    }
    timed->times.events.count = kept;
    free(places);
    return WICK_OK;
}

int selection_walk(const struct selection *selection, const input_vec *inputs,
                   const struct input_options *options, struct timed_walk *walk,
                   struct wick_error *err)
{
    struct timed_reader reader = {.inputs = inputs, .options = options};
    struct naming naming = {0};
    int status = WICK_OK;
    for (bool has_more = true; status == WICK_OK && has_more;) {
        struct timed_profile timed;
        status = timed_reader_next(&reader, &timed, err);
        has_more = status == WICK_OK && timed.profile;
        if (has_more && !selection->keeps_missing_names)
            status = add_names(&naming, &timed.profile, err);
        if (has_more)
            status = status ?: filter(selection, &timed, err) ?: walk->visit(walk->context, &timed, err);
        walk->n_timed += has_more;
        walk->n_let_go += timed.times.n_let_go;
        timed_profile_free(&timed);
    }
    walk->n_sums += reader.n_sums;
    interner_free(&naming.barren);
    return status;
}

/* `name` is NULL for the newest run. */
static int walk_input(const struct selection *selection, const char *name, const char *const *kinds,
                      struct timed_walk *walk, struct wick_error *err)
{
    struct input_options options = selection->options;
    const size_t count = name ? 1 : 0;
    bool has_opened = false, is_directory = true;
    int status = WICK_OK;
    for (const char *const *kind = kinds; status == WICK_OK && is_directory && *kind; kind++) {
        input_vec inputs = {0};
        options.kind = *kind;
        status = inputs_open(&inputs, &name, count, &options, err);
        if (status == WICK_ERR_NOT_FOUND && kind == kinds && strcmp(*kind, "wall") == 0) {
            inputs_close(&inputs);
            options.kind = "cpu";
            status = inputs_open(&inputs, &name, count, &options, err);
        }
        if (status == WICK_OK) {
            has_opened = true;
            is_directory = inputs.items[0].is_directory;
            status = selection_walk(selection, &inputs, &options, walk, err);
        } else if (status == WICK_ERR_NOT_FOUND && (has_opened || kind[1])) {
            status = WICK_OK;
        }
        inputs_close(&inputs);
    }
    return status;
}

int selection_walk_kinds(const struct selection *selection, const char *const *kinds,
                         struct timed_walk *walk, struct wick_error *err)
{
    int status = WICK_OK;
    for (size_t i = 0; status == WICK_OK && i < MAX(selection->n_inputs, 1); i++)
        status = walk_input(selection, selection->n_inputs ? selection->inputs[i] : NULL, kinds,
                            walk, err);
    if (status != WICK_OK || walk->n_timed > 0)
        return status;
    if (walk->n_sums == 0)
        return wick_fail(err, WICK_ERR_NOT_FOUND, "nothing was recorded%s",
                         selection->options.has_period ? " in that period" : "");
    return wick_fail(err, WICK_ERR_NOT_FOUND,
                     "there are only sums here, and no times. Those are in the times-*.gz files "
                     "that wick run writes beside its profiles, and in the output of perf script");
}
