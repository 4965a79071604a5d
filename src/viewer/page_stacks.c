#include "viewer/page_stacks.h"

#include "base/error.h"
#include "profile/filter/system_code.h"
#include "report/print/shorten.h"
#include "selection/builds.h"

enum { LABEL_WIDTH = 48 };

typedef VEC(struct page_frame) frame_vec;

uint32_t page_stacks_text(struct page_stacks *stacks, const char *text)
{
    if (stacks->texts.entries.count == 0)
        stacks->is_out_of_memory |= interner_add_text(&stacks->texts, "") != 0;
    const uint32_t number = interner_add_text(&stacks->texts, text);
    stacks->is_out_of_memory |= number == INTERNER_NONE;
    return number == INTERNER_NONE ? 0 : number;
}

static uint32_t add_label(struct page_stacks *stacks, const char *name)
{
    if (strlen(name) <= LABEL_WIDTH)
        return 0;
    char *const label = shorten_name(name, LABEL_WIDTH);
    const uint32_t number = label ? page_stacks_text(stacks, label) : 0;
    free(label);
    return number;
}

static void describe_function(struct page_stacks *stacks, uint32_t number,
                              const struct wick_frame *frame, const char *binary)
{
    struct page_function *const function = &stacks->functions.items[number];
    if (!function->name || (!function->file && *frame->filename))
        function->is_system = code_is_system("", frame->filename, frame->name);
    if (!function->name) {
        function->name = page_stacks_text(stacks, frame->name);
        function->label = add_label(stacks, frame->name);
    }
    if (!function->file && *frame->filename)
        function->file = page_stacks_text(stacks, frame->filename);
    if (function->module || !*binary)
        return;
    function->module = page_stacks_text(stacks, basename(binary));
    const size_t size = builds_lasting_size(frame->name);
    if (function_is_address(frame->name, basename(binary)))
        function->lasting_name = page_stacks_text(stacks, "[]");
    else if (frame->name[size])
        function->lasting_name = interner_add(&stacks->texts, frame->name, size);
    stacks->is_out_of_memory |= function->lasting_name == INTERNER_NONE;
}

static bool is_system(const struct page_stacks *stacks, uint32_t number,
                      const struct wick_frame *frame)
{
    const struct page_function *const function = &stacks->functions.items[number];
    const char *const file = function->file ? interner_text(&stacks->texts, function->file) : "";
    return strcmp(file, frame->filename) == 0 ? function->is_system
                                              : code_is_system("", frame->filename, frame->name);
}

static uint32_t add_run(struct page_stacks *stacks, const struct stacks *source, wick_id location,
                        const bool *system_mappings, frame_vec *frames)
{
    const struct wick_profile *const profile = source->profile;
    const wick_id mapping = profile->locations.items[location - 1].mapping;
    const char *const binary = mapping ? profile->mappings.items[mapping - 1].filename : "";
    const struct index_range range = stacks_location(source, location);
    frames->count = 0;
    for (uint32_t at = range.first + range.count; at-- > range.first;) {
        const struct wick_frame *const frame = &source->frames[at];
        const uint32_t function = source->names.numbers.items[at];
        const uint32_t line =
            frame->line > 0 && frame->line <= INT32_MAX ? (uint32_t)frame->line : 0;
        describe_function(stacks, function, frame, binary);
        const uint32_t place =
            2 * line + (system_mappings[mapping] || is_system(stacks, function, frame));
        if (!vec_push(frames, (struct page_frame){function, place}))
            return INTERNER_NONE;
    }
    return interner_add(&stacks->runs, frames->items, frames->count * sizeof *frames->items);
}

/* Gives the run of each location, by id, to free. NULL if memory ran out. */
static uint32_t *add_runs(struct page_stacks *stacks, const struct stacks *source)
{
    while (stacks->functions.count < stacks->names.entries.count)
        if (!vec_push(&stacks->functions, (struct page_function){0}))
            return NULL;
    const size_t count = source->profile->locations.count;
    uint32_t *const runs = calloc(count + 1, sizeof *runs);
    frame_vec frames = {0};
    bool *const system_mappings = calloc(source->profile->mappings.count + 1, sizeof(bool));
    stacks->is_out_of_memory |= !system_mappings;
    for (size_t i = 0; system_mappings && i < source->profile->mappings.count; i++)
        system_mappings[i + 1] =
            code_is_system(source->profile->mappings.items[i].filename, "", "");
    for (wick_id id = 1; runs && system_mappings && id <= count; id++) {
        runs[id] = add_run(stacks, source, id, system_mappings, &frames);
        stacks->is_out_of_memory |= runs[id] == INTERNER_NONE;
    }
    vec_free(&frames);
    free(system_mappings);
    return runs;
}

static bool add_samples(struct page_stacks *stacks, const struct stacks *source,
                        uint32_t *sample_nodes)
{
    uint32_t *const runs = add_runs(stacks, source);
    stacks->is_out_of_memory |= !runs;
    if (stacks->tree.nodes.count == 0)
        stacks->is_out_of_memory |= !vec_push(&stacks->tree.nodes, (struct prefix_node){0});
    for (size_t i = 0; runs && !stacks->is_out_of_memory && i < source->profile->samples.count;
         i++) {
        const struct wick_sample sample = stacks_sample(source, i);
        uint32_t node = 0;
        for (size_t at = sample.n_locations; at-- > 0 && node != PREFIX_TREE_NONE;)
            node = prefix_tree_child(&stacks->tree, node, runs[sample.locations[at]]);
        stacks->is_out_of_memory |= node == PREFIX_TREE_NONE;
        sample_nodes[i] = node;
    }
    free(runs);
    return !stacks->is_out_of_memory;
}

int page_stacks_add(struct page_stacks *stacks, const struct wick_profile *profile,
                    uint32_t *sample_nodes, struct wick_error *err)
{
    struct stacks source;
    int status = stacks_init(&source, profile, NULL, &stacks->names, err);
    if (status == WICK_OK && !add_samples(stacks, &source, sample_nodes))
        status = wick_fail_memory(err);
    stacks_free(&source);
    return status;
}

void page_stacks_free(struct page_stacks *stacks)
{
    interner_free(&stacks->texts);
    interner_free(&stacks->names);
    vec_free(&stacks->functions);
    interner_free(&stacks->runs);
    prefix_tree_free(&stacks->tree);
}
