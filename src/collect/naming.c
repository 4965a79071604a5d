#include "collect/naming.h"

#include "binaries/symbolize.h"
#include "collect/caveats.h"
#include "collect/process.h"
#include "sys/machine.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

enum { MAX_KEPT_SYMBOLIZERS = 16 };

/* A distinct frame of the table. They are sorted so that each binary's are together, in order. */
struct spot {
    uint64_t address;
    uint32_t source;
    uint32_t number;  /* Its place before sorting. */
    uint32_t n_nodes; /* How many have it. */
};

struct naming {
    struct collector *collector;
    const struct kind *kind;
    struct wick_profile *profile;
    uint32_t *spot_of_node; /* By node index: a spot's number. */
    wick_id *locations;     /* By spot number. */

    /* For the binary at hand. */
    struct binary *binary;
};

static int compare_spots(const void *left, const void *right)
{
    const struct spot *a = left;
    const struct spot *b = right;
    if (a->source != b->source)
        return a->source < b->source ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static wick_id add_mapping(struct wick_profile *profile, const struct binary *binary,
                           uint64_t address)
{
    const struct image_identity *identity = &binary->headers.identity;
    char build_id[2 * IMAGE_MAX_BUILD_ID + 1] = "";
    for (size_t i = 0; i < 2 * (size_t)identity->build_id_size;
         i++) /* This runs for each address. */
        build_id[i] = "0123456789abcdef"[identity->build_id[i / 2] >> (i % 2 ? 0 : 4) & 15];

    struct wick_mapping mapping = {binary->start, binary->end, 0,    binary->path, build_id,
                                   true,          true,        true, true};
    for (size_t i = 0; i < binary->headers.n_code; i++) {
        const Elf64_Phdr *code = &binary->headers.code[i];
        if (address - code->p_vaddr < code->p_memsz) {
            const uint64_t slack = code->p_vaddr % PAGE_BYTES;
            mapping.memory_start = binary->bias + code->p_vaddr - slack;
            mapping.memory_limit = mapping.memory_start + (slack + code->p_memsz + PAGE_BYTES - 1) /
                                                              PAGE_BYTES * PAGE_BYTES;
            mapping.file_offset = code->p_offset - slack;
        }
    }
    return wick_profile_add_mapping(profile, &mapping);
}

static bool has_its_file(const struct binary *binary)
{
    return binary->from_memory || binary_file_matches(binary->fd, &binary->headers.identity);
}

static void close_symbolizer(struct collector *collector, struct binary *binary)
{
    collector->n_open_symbolizers -= binary->symbolizer != NULL;
    symbolizer_close(binary->symbolizer);
    binary->symbolizer = NULL;
}

void naming_release(struct collector *collector)
{
    vec_for_each (binary, &collector->binaries.all)
        close_symbolizer(collector, *binary);
}

/* Returns the binary's symbolizer, if it has one. */
static struct symbolizer *switch_binary(struct naming *naming, struct binary *binary)
{
    struct collector *const collector = naming->collector;
    if (binary == naming->binary)
        return binary ? binary->symbolizer : NULL;
    if (naming->binary && collector->n_open_symbolizers > MAX_KEPT_SYMBOLIZERS)
        close_symbolizer(collector, naming->binary);
    naming->binary = binary;
    if (!binary)
        return NULL;

    if (!binary->symbolizer && has_its_file(binary) &&
        symbolizer_open(binary->fd, binary->path, &binary->symbolizer, NULL) == WICK_OK)
        collector->n_open_symbolizers++;
    if (!binary->symbolizer)
        caveat_add(naming->profile,
                   "%s was replaced or removed before wick could read it, so its frames show "
                   "addresses. Its build id is in the profile.",
                   binary->path);
    else if (binary->from_memory)
        caveat_add(naming->profile,
                   "%s was replaced or removed before wick could read it, so only its exported "
                   "functions have names.",
                   binary->path);
    return binary->symbolizer;
}

/* Opens the binary only for an address that no recent profile had. Names from an image of memory
 * are not kept: the file may yet turn up, and each profile needs the caveat. */
static size_t look_up(struct naming *naming, struct binary *binary, uint64_t address,
                      const struct symbol_frame **frames)
{
    struct name_cache *const cache = &naming->collector->binaries.names;
    const struct name_key key = {address, binary->serial, false};
    size_t count = name_cache_find(cache, key, frames);
    if (count > 0 || !switch_binary(naming, binary))
        return count;
    count = symbolizer_lookup(binary->symbolizer, address, frames);
    if (count > 0 && !binary->from_memory)
        name_cache_add(cache, key, *frames, count);
    return count;
}

/* The same for a variable. NULL if it has no name. */
static const char *look_up_variable(struct naming *naming, struct binary *binary, uint64_t address)
{
    struct name_cache *const cache = &naming->collector->binaries.names;
    const struct name_key key = {address, binary->serial, true};
    const struct symbol_frame *known;
    if (name_cache_find(cache, key, &known) > 0)
        return *known->name ? known->name : NULL;
    if (!switch_binary(naming, binary))
        return NULL;
    const char *name = symbolizer_variable(binary->symbolizer, address);
    if (!binary->from_memory)
        name_cache_add(cache, key, &(struct symbol_frame){name ?: "", "", "", 0, 0}, 1);
    return name;
}

static wick_id locate_in_binary(struct naming *naming, struct binary *binary, uint64_t address)
{
    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    const struct symbol_frame *frames;
    char fallback[NAME_MAX + 32];

    size_t count = look_up(naming, binary, address, &frames);
    const struct symbol_frame nameless = {fallback, fallback, "", 0, 0};
    if (count == 0) {
        snprintf(fallback, sizeof fallback, "%s+0x%" PRIx64, basename(binary->path), address);
        frames = &nameless;
        count = 1;
    }
    count = symbolize_lines(naming->profile, frames, count, lines);
    const struct wick_location location = {.mapping = add_mapping(naming->profile, binary, address),
                                           .address = binary->bias + address,
                                           .lines = lines,
                                           .n_lines = count};
    return wick_profile_add_location(naming->profile, &location);
}

static wick_id locate(struct naming *naming, const struct spot *spot)
{
    const struct collector *collector = naming->collector;
    if (spot->source == SOURCE_NAME)
        return wick_profile_add_frame(naming->profile,
                                      pool_text(&collector->names, (uint32_t)spot->address));
    if (spot->source < SOURCE_GENERATED)
        return locate_in_binary(naming, collector->binaries.all.items[spot->source], spot->address);

    const struct generated_code *code = collector->generated.items[spot->source - SOURCE_GENERATED];
    const struct wick_function function = {.name = generated_code_late_name(code, spot->address)
                                                       ?: "[generated code]"};
    const struct wick_line line = {.function =
                                       wick_profile_add_function(naming->profile, &function)};
    return wick_profile_add_location(
        naming->profile,
        &(struct wick_location){.address = spot->address, .lines = &line, .n_lines = 1});
}

/* pprof takes the first mapping for the program. Of several, ours is the one seen most. */
static void add_main_mapping(const struct naming *naming, const struct spot *spots, size_t count)
{
    const struct spot *best = NULL;
    size_t best_count = 0;
    for (size_t first = 0, end = 0; first < count && spots[first].source < SOURCE_GENERATED;
         first = end) {
        size_t n_nodes = 0;
        while (end < count && spots[end].source == spots[first].source)
            n_nodes += spots[end++].n_nodes;
        if (n_nodes > best_count &&
            naming->collector->binaries.all.items[spots[first].source]->is_executable) {
            best = &spots[first];
            best_count = n_nodes;
        }
    }
    if (best)
        add_mapping(naming->profile, naming->collector->binaries.all.items[best->source],
                    best->address);
}

/* Where these have no hook of their own, they are seen calling malloc. */
static bool is_way_in(const struct wick_profile *profile, wick_id id)
{
    struct wick_location location;
    struct wick_function function;
    return wick_profile_get_location(profile, id, &location) && location.n_lines > 0 &&
           wick_profile_get_function(profile, location.lines[location.n_lines - 1].function,
                                     &function) &&
           (strncmp(function.name, "operator new", strlen("operator new")) == 0 ||
            strcmp(function.name, "reallocarray") == 0);
}

/* Returns false for a variable that has no name. */
static bool label_of(struct naming *naming, const struct tag *tag, struct wick_label *label)
{
    const struct collector *collector = naming->collector;
    *label = (struct wick_label){.key = pool_text(&collector->names, tag->key)};
    if (tag->text != NAME_NONE) {
        label->text = pool_text(&collector->names, tag->text);
    } else if (tag->binary == 0) {
        label->number = tag->number;
    } else {
        struct binary *const binary = collector->binaries.all.items[tag->binary - 1];
        label->text = look_up_variable(naming, binary, (uint64_t)tag->number);
        return label->text != NULL;
    }
    return true;
}

static void add_row(struct naming *naming, const struct stack_table *table,
                    const struct stack_row *row)
{
    const struct pool *names = &naming->collector->names;
    wick_id stack[1 + PROCESS_MAX_FRAMES];
    size_t depth = 0;
    for (uint32_t node = row->leaf; node != 0; node = table->nodes.items[node - 1].parent) {
        const wick_id location = naming->locations[naming->spot_of_node[node - 1]];
        if (depth > 0 || !(naming->kind->traits & KIND_OF_ALLOCATIONS) ||
            !is_way_in(naming->profile, location))
            stack[depth++] = location;
    }

    struct wick_label labels[3 + MAX_TAGS + LABELS_MAX_COUNT] = {
        {.key = "pid", .number = row->pid}};
    size_t n_labels = row->pid != STACK_TABLE_MANY_PIDS;
    if (row->process != NAME_NONE)
        labels[n_labels++] =
            (struct wick_label){.key = "process", .text = pool_text(names, row->process)};
    if (row->thread != NAME_NONE)
        labels[n_labels++] =
            (struct wick_label){.key = "thread", .text = pool_text(names, row->thread)};
    if (row->tags != 0) {
        const struct pool_entry set = naming->collector->tag_sets.entries.items[row->tags - 1];
        for (size_t i = 0; i < set.size / sizeof(struct tag); i++)
            n_labels += label_of(naming, (const struct tag *)set.bytes + i, &labels[n_labels]);
    }
    n_labels += label_table_get(&table->labels, row->own, labels + n_labels);
    wick_profile_add_sample(
        naming->profile,
        &(struct wick_sample){stack, depth, row->values, SAMPLE_VALUES, labels, n_labels});
}

static void add_overflow(const struct stack_table *table, struct wick_profile *profile)
{
    if (table->overflow[0] == 0 && table->overflow[1] == 0)
        return;
    const wick_id lost = wick_profile_add_frame(profile, "[lost]");
    wick_profile_append_sample(
        profile, &(struct wick_sample){&lost, 1, table->overflow, SAMPLE_VALUES, NULL, 0});
    caveat_add(profile, "There were too many different stacks for one profile, so later ones are "
                        "under [lost]. Profile for a shorter time, or at a lower rate.");
}

/* `spots` has room for every node. Returns how many there are, or SIZE_MAX if memory ran out. */
static size_t list_spots(const struct stack_table *table, struct spot *spots,
                         uint32_t *spot_of_node)
{
    struct hash_index index = {0};
    uint32_t count = 0;
    size_t i = 0;
    for (; i < table->nodes.count; i++) {
        const struct stack_node *node = &table->nodes.items[i];
        const uint64_t hash = hash_pair(node->address, node->source);
        struct hash_search search = hash_index_search(&index, hash);
        spots[count] = (struct spot){node->address, node->source, count, 0};
        uint32_t found = count;
        for (uint32_t at; found == count && hash_index_next(&index, &search, &at);)
            if (compare_spots(&spots[at], &spots[count]) == 0)
                found = at;
        if (found == count && !hash_index_add(&index, hash, count++))
            break;
        spots[found].n_nodes++;
        spot_of_node[i] = found;
    }
    hash_index_free(&index);
    return i == table->nodes.count ? count : SIZE_MAX;
}

bool naming_add_samples(struct collector *collector, const struct kind *kind,
                        const struct stack_table *table, struct wick_profile *profile)
{
    const size_t room = table->nodes.count + 1;
    struct spot *const spots = calloc(room, sizeof *spots);
    struct naming naming = {.collector = collector,
                            .kind = kind,
                            .profile = profile,
                            .spot_of_node = calloc(room, sizeof(uint32_t)),
                            .locations = calloc(room, sizeof(wick_id))};
    const size_t count = spots && naming.spot_of_node && naming.locations
                             ? list_spots(table, spots, naming.spot_of_node)
                             : SIZE_MAX;
    const bool has_memory = count != SIZE_MAX;

    name_cache_trim(&collector->binaries.names);
    if (has_memory) {
        qsort(spots, count, sizeof *spots, compare_spots);
        add_main_mapping(&naming, spots, count);
        for (size_t i = 0; i < count; i++)
            naming.locations[spots[i].number] = locate(&naming, &spots[i]);
        vec_for_each (row, &table->rows)
            add_row(&naming, table, row);
        switch_binary(&naming, NULL);
        add_overflow(table, profile);
        if (table->has_folded_pids)
            caveat_add(profile, "There were too many processes for one profile, so later ones have "
                                "no label `pid`; the totals are right.");
        caveats_add_overflowed_labels(&table->labels, profile);
    }
    free(spots);
    free(naming.spot_of_node);
    free(naming.locations);
    return has_memory;
}
