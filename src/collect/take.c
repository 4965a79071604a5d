#include "collect/take.h"

#include "collect/caveats.h"

#include <inttypes.h>

/* The take's number for each of the collector's, plus 1; or 0 until it has one. */
struct renumbering {
    struct take *take;
    struct collector *collector;
    uint32_t *names, *binaries, *tag_sets;
};

struct take *take_new(const struct collector *collector, const struct kind *kind, int64_t time_ns,
                      int64_t duration_ns)
{
    struct take *const take = calloc(1, sizeof *take);
    if (!take || !(take->header = wick_profile_new()) || interner_add_text(&take->texts, "") != 0) {
        take_free(take);
        return NULL;
    }
    take->traits = kind->traits;
    take->keeps_dispatch_frames = collector->keeps_dispatch_frames;

    for (size_t i = 0; i < SAMPLE_VALUES && kind->sample_types[i].type; i++)
        wick_profile_add_sample_type(take->header, kind->sample_types[i].type,
                                     kind->sample_types[i].unit);
    wick_profile_set_number(take->header, WICK_PROFILE_TIME_NS, time_ns);
    wick_profile_set_number(take->header, WICK_PROFILE_DURATION_NS, duration_ns);
    wick_profile_set_text(take->header, WICK_PROFILE_PERIOD_TYPE, kind->period_type.type);
    wick_profile_set_text(take->header, WICK_PROFILE_PERIOD_UNIT, kind->period_type.unit);
    wick_profile_set_number(take->header, WICK_PROFILE_PERIOD,
                            kind_period(kind, &collector->settings));
    return take;
}

static uint32_t keep_bytes(struct take *take, const void *bytes, size_t size)
{
    const uint32_t number = interner_add(&take->texts, bytes, size);
    take->lacks_memory |= number == INTERNER_NONE;
    return number == INTERNER_NONE ? 0 : number;
}

static uint32_t keep_name(const struct renumbering *numbers, uint32_t name)
{
    const struct pool_entry *entry = &numbers->collector->names.entries.items[name];
    if (numbers->names[name] == 0)
        numbers->names[name] = keep_bytes(numbers->take, entry->bytes, entry->size) + 1;
    return numbers->names[name] - 1;
}

static uint32_t keep_binary(const struct renumbering *numbers, uint32_t number)
{
    struct take *const take = numbers->take;
    struct binary *const binary = numbers->collector->binaries.all.items[number];
    for (size_t i = 0; numbers->binaries[number] == 0 && i < take->binaries.count; i++)
        if (take->binaries.items[i].serial == binary->serial)
            numbers->binaries[number] = (uint32_t)i + 1;
    if (numbers->binaries[number] == 0 && vec_reserve(&take->binaries, 1)) {
        take->lacks_memory |=
            !binary_view_open(&take->binaries.items[take->binaries.count], binary);
        numbers->binaries[number] = (uint32_t)++take->binaries.count;
    }
    take->lacks_memory |= numbers->binaries[number] == 0;
    return numbers->binaries[number] - 1;
}

static uint32_t keep_tags(const struct renumbering *numbers, uint32_t set)
{
    if (set == 0 || numbers->tag_sets[set - 1] != 0)
        return set == 0 ? 0 : numbers->tag_sets[set - 1];
    const struct pool_entry *entry = &numbers->collector->tag_sets.entries.items[set - 1];
    struct tag tags[MAX_TAGS];
    memcpy(tags, entry->bytes, entry->size);
    for (struct tag *tag = tags; tag < tags + entry->size / sizeof *tags; tag++) {
        tag->key = keep_name(numbers, tag->key);
        tag->text = keep_name(numbers, tag->text);
        if (tag->binary != 0)
            tag->binary = keep_binary(numbers, tag->binary - 1) + 1;
    }
    return numbers->tag_sets[set - 1] = keep_bytes(numbers->take, tags, entry->size);
}

static struct stack_node keep_node(const struct renumbering *numbers, struct stack_node node)
{
    if (node.type == FRAME_NATIVE) {
        node.owner = keep_binary(numbers, node.owner);
    } else if (node.type == FRAME_GENERATED) {
        const char *name = generated_code_late_name(
                               numbers->collector->generated.items[node.owner - 1], node.address)
                               ?: "[generated code]";
        node.owner = keep_bytes(numbers->take, name, strlen(name));
    } else {
        node.address = node.address >> 32 << 32 | keep_name(numbers, (uint32_t)node.address);
        node.owner = keep_name(numbers, node.owner);
    }
    return node;
}

static void keep_rows(const struct renumbering *numbers, const struct stack_table *table)
{
    struct take *const take = numbers->take;
    const uint32_t first = (uint32_t)take->nodes.count;
    vec_for_each (node, &table->nodes) {
        struct stack_node *const kept = &take->nodes.items[take->nodes.count++];
        *kept = keep_node(numbers, *node);
        kept->parent += node->parent ? first : 0;
    }
    vec_for_each (row, &table->rows) {
        const struct interned labels =
            row->own ? label_table_get(&table->labels, row->own) : (struct interned){0};
        take->rows.items[take->rows.count++] =
            (struct stack_row){row->leaf + first,
                               keep_name(numbers, row->process),
                               keep_name(numbers, row->thread),
                               keep_name(numbers, row->title),
                               row->pid,
                               row->tid,
                               keep_tags(numbers, row->tags),
                               row->own ? keep_bytes(take, labels.bytes, labels.size) : 0,
                               {row->values[0], row->values[1]}};
    }
    if (table->overflow[0] == 0 && table->overflow[1] == 0)
        return;
    take->nodes.items[take->nodes.count++] =
        (struct stack_node){.address = keep_name(numbers, NAME_LOST), .type = FRAME_NAMED};
    take->rows.items[take->rows.count++] =
        (struct stack_row){.leaf = (uint32_t)take->nodes.count,
                           .pid = STACK_TABLE_MANY_PIDS,
                           .values = {table->overflow[0], table->overflow[1]}};
}

static void explain(struct wick_profile *header, const struct stack_table *table)
{
    if (table->n_refused > 0)
        caveat_add(header,
                   "Some values would have taken a total past 2^62, and are missing. A process may "
                   "have overwritten wick's memory. Samples: %" PRIu64 ".",
                   table->n_refused);
    if (table->has_dropped_labels)
        caveat_add(header, "The running totals hold too many different samples, so later "
                           "ones have no labels. Use fewer label values and thread names.");
    if (table->overflow[0] != 0 || table->overflow[1] != 0)
        caveat_add(header,
                   table->is_lasting
                       ? "The running totals hold too many different stacks, so later "
                         "ones are under [lost]. The files that wick writes have them."
                       : "There were too many different stacks for one profile, so later ones are "
                         "under [lost]. Profile for a shorter time, or at a lower rate.");
    if (table->has_folded_pids)
        caveat_add(header, "There were too many processes for one profile, so later ones have "
                           "no label `pid`; the totals are right.");
    caveats_add_overflowed_labels(&table->labels, header);
}

void take_add_table(struct take *take, struct collector *collector, const struct stack_table *table)
{
    const size_t n_names = collector->names.entries.count;
    const size_t n_binaries = collector->binaries.all.count;
    uint32_t *const numbers =
        calloc(n_names + n_binaries + collector->tag_sets.entries.count, sizeof *numbers);
    if (numbers && vec_reserve(&take->nodes, table->nodes.count + 1) &&
        vec_reserve(&take->rows, table->rows.count + 1))
        keep_rows(&(struct renumbering){take, collector, numbers, numbers + n_names,
                                        numbers + n_names + n_binaries},
                  table);
    else
        take->lacks_memory = true;
    free(numbers);
    explain(take->header, table);
}

static bool has_room_for(binary_views *suspects, uint32_t serial)
{
    enum { MAX_SUSPECTS = 32 };
    vec_for_each (known, suspects)
        if (known->serial == serial)
            return false;
    return suspects->count < MAX_SUSPECTS && vec_reserve(suspects, 1);
}

void suspects_add(binary_views *suspects, struct binary *binary)
{
    if (binary && has_room_for(suspects, binary->serial))
        (void)binary_view_open(&suspects->items[suspects->count++], binary);
}

void suspects_add_all(binary_views *suspects, const binary_views *others)
{
    vec_for_each (other, others) {
        struct binary_view copy = *other;
        if (!copy.path || !has_room_for(suspects, copy.serial))
            continue;
        copy.file = held_file_share(copy.file);
        copy.path = strdup(copy.path);
        suspects->items[suspects->count++] = copy;
    }
}

void suspects_free(binary_views *suspects)
{
    vec_for_each (binary, suspects)
        binary_view_close(binary);
    vec_free(suspects);
}

void take_free(struct take *take)
{
    if (!take)
        return;
    wick_profile_free(take->header);
    vec_for_each (binary, &take->binaries)
        binary_view_close(binary);
    suspects_free(&take->suspects);
    vec_free(&take->nodes);
    vec_free(&take->rows);
    time_log_free(&take->log);
    vec_free(&take->binaries);
    interner_free(&take->texts);
    free(take);
}
