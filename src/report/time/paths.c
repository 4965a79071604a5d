#include "report/time/paths.h"

#include "base/error.h"
#include "base/text.h"

struct known_path {
    uint32_t root, node;
};

static void leave_window(struct paths *paths)
{
    stacks_free(&paths->window);
    paths->window = (struct stacks){0};
    free(paths->known);
    paths->known = NULL;
}

int paths_enter(struct paths *paths, const struct wick_profile *profile, struct wick_error *err)
{
    leave_window(paths);
    if (!(paths->known = calloc(profile->samples.count + 1, sizeof *paths->known)))
        return wick_fail_memory(err);
    return stacks_init_names(&paths->window, profile, NULL, &paths->names, NULL, err);
}

uint32_t paths_child(struct paths *paths, uint32_t parent, uint32_t key)
{
    if (parent == PREFIX_TREE_NONE ||
        (paths->tree.nodes.count == 0 && !vec_push(&paths->tree.nodes, (struct prefix_node){0})))
        return PREFIX_TREE_NONE;
    return prefix_tree_child(&paths->tree, parent, key);
}

uint32_t paths_of_sample(struct paths *paths, uint32_t root, uint32_t sample)
{
    struct known_path *const known = &paths->known[sample];
    if (known->node != 0 && known->root == root)
        return known->node;
    const struct wick_sample stack = stacks_sample(&paths->window, sample);
    uint32_t node = root;
    for (size_t i = stack.n_locations; i-- > 0;) {
        const struct index_range range = stacks_location(&paths->window, stack.locations[i]);
        for (uint32_t at = range.first + range.count; at-- > range.first;)
            node = paths_child(paths, node, paths->window.names.numbers.items[at]);
    }
    *known = (struct known_path){root, node};
    return node;
}

void paths_free(struct paths *paths)
{
    leave_window(paths);
    interner_free(&paths->names);
    prefix_tree_free(&paths->tree);
}

const char *sample_label_text(const struct wick_sample *sample, const char *key)
{
    for (size_t i = 0; i < sample->n_labels; i++)
        if (strcmp(sample->labels[i].key, key) == 0)
            return sample->labels[i].text;
    return NULL;
}

const char *sample_thread_name(const struct wick_sample *sample)
{
    return sample_label_text(sample, "thread") ?: sample_label_text(sample, "comm") ?: "";
}

bool sample_is_asleep(const struct wick_sample *sample)
{
    return !text_starts_with(sample_label_text(sample, "state") ?: "running", "run");
}
