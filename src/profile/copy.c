#include "profile/copy.h"

bool copier_init(struct copier *copier)
{
    return profile_allocated(copier->to, copier->to && id_tables_init(&copier->ids, copier->from));
}

void copier_free(struct copier *copier)
{
    id_tables_free(&copier->ids);
    string_map_free(&copier->strings);
}

const char *copier_string(struct copier *copier, const char *text)
{
    const char *const own =
        *text ? string_map_intern(&copier->strings, &copier->to->strings, text) : NULL;
    if (own)
        return own;
    profile_allocated(copier->to, !*text);
    return interner_text(&copier->to->strings, 0);
}

wick_id copier_mapping(struct copier *copier, wick_id id)
{
    if (id == 0 || copier->ids.mappings[id] != 0)
        return copier->ids.mappings[id];
    struct wick_mapping mapping = copier->from->mappings.items[id - 1];
    mapping.filename = copier_string(copier, mapping.filename);
    mapping.build_id = copier_string(copier, mapping.build_id);
    return copier->ids.mappings[id] = copier->add_mapping(copier, mapping);
}

static wick_id copy_function(struct copier *copier, wick_id id)
{
    if (copier->ids.functions[id] != 0)
        return copier->ids.functions[id];
    struct wick_function function = copier->from->functions.items[id - 1];
    const bool has_one_name = function.system_name == function.name;
    function.name = copier_string(copier, function.name);
    function.system_name =
        has_one_name ? function.name : copier_string(copier, function.system_name);
    function.filename = copier_string(copier, function.filename);
    return copier->ids.functions[id] = copier->add_function(copier, function);
}

wick_id copier_new_location(struct copier *copier, wick_id id)
{
    struct wick_location location = profile_location(copier->from, id - 1);
    const wick_id mapping = copier_mapping(copier, location.mapping);
    if (mapping != 0)
        location.address += copier->to->mappings.items[mapping - 1].memory_start -
                            copier->from->mappings.items[location.mapping - 1].memory_start;
    location.mapping = mapping;

    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    const size_t hidden = pruning_hidden_lines(&copier->pruning, copier->from, id);
    location.n_lines -= hidden;
    for (size_t i = 0; location.lines && i < location.n_lines; i++) {
        lines[i] = location.lines[hidden + i];
        lines[i].function = copy_function(copier, lines[i].function);
    }
    location.lines = lines;
    return copier->ids.locations[id] = copier->add_location(copier, location, id);
}
