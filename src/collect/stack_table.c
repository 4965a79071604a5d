#include "collect/stack_table.h"

static bool is_child(const struct stack_node *node, uint32_t parent, struct frame frame)
{
    return node->address == frame.address && node->owner == frame.owner &&
           node->type == frame.type && node->parent == parent;
}

/* Returns 0 if there is no room. */
static uint32_t child_of(struct stack_table *table, uint32_t parent, struct frame frame)
{
    const uint64_t hash =
        hash_pair(frame.address, (uint64_t)(frame.owner << 2 | frame.type) << 32 | parent);
    struct hash_search search = hash_index_search(&table->node_index, hash);
    for (uint32_t at; hash_index_next(&table->node_index, &search, &at);)
        if (is_child(&table->nodes.items[at], parent, frame))
            return at + 1;
    if (table->nodes.count ==
            (table->is_lasting ? STACK_TABLE_MAX_NODES / 8 : STACK_TABLE_MAX_NODES) ||
        !vec_reserve(&table->nodes, 1) ||
        !hash_index_add(&table->node_index, hash, (uint32_t)table->nodes.count))
        return 0;
    table->nodes.items[table->nodes.count++] =
        (struct stack_node){frame.address, frame.owner, frame.type, parent};
    return (uint32_t)table->nodes.count;
}

/* Returns 0 if there is no room. */
static uint32_t leaf_of(struct stack_table *table, const struct sample *sample)
{
    uint32_t node = 0;
    for (size_t depth = 0; depth < sample->n_frames; depth++) {
        const struct frame frame = sample->frames[sample->n_frames - 1 - depth];
        uint32_t *const recent = &table->recent[depth % STACK_TABLE_RECENT_DEPTH];
        if (*recent == 0 || !is_child(&table->nodes.items[*recent - 1], node, frame))
            *recent = child_of(table, node, frame);
        node = *recent;
        if (node == 0)
            break;
    }
    return node;
}

/* Returns whether the id is in the index, to which it is added if it may be. */
static bool admit_id(struct hash_index *ids, int32_t id, bool may_add, size_t *count)
{
    const uint64_t hash = hash_pair((uint32_t)id, 0);
    struct hash_search search = hash_index_search(ids, hash);
    for (uint32_t known; hash_index_next(ids, &search, &known);)
        if (known == (uint32_t)id)
            return true;
    const bool is_added = may_add && hash_index_add(ids, hash, (uint32_t)id);
    *count += is_added;
    return is_added;
}

static int32_t pid_for_row(struct stack_table *table, int32_t pid)
{
    if (admit_id(&table->pids, pid, table->rows.count < STACK_TABLE_ROWS_BY_PID, &(size_t){0}))
        return pid;
    table->has_folded_pids = true;
    return STACK_TABLE_MANY_PIDS;
}

/* A sample that only tells a time must find the row of its sum. */
static int32_t tid_for_row(struct stack_table *table, const struct sample *sample)
{
    if (sample->tid <= 0 || sample->is_in_sum || (sample->kind->traits & KIND_SNAPSHOT))
        return 0;
    return admit_id(&table->tids, sample->tid, table->n_tids < STACK_TABLE_MAX_TIDS, &table->n_tids)
               ? sample->tid
               : STACK_TABLE_MANY_TIDS;
}

/* Returns NULL if the row is new, and the table has `max_rows` already. */
static int64_t *find_or_add_row(struct stack_table *table, const struct stack_row *wanted,
                                size_t max_rows)
{
    const size_t key_size = offsetof(struct stack_row, values);
    const uint64_t hash = hash_bytes(wanted, key_size);
    struct hash_search search = hash_index_search(&table->row_index, hash);
    for (uint32_t at; hash_index_next(&table->row_index, &search, &at);) {
        struct stack_row *const row = &table->rows.items[at];
        if (memcmp(row, wanted, key_size) == 0)
            return row->values;
    }
    if (table->rows.count >= max_rows || !vec_reserve(&table->rows, 1) ||
        !hash_index_add(&table->row_index, hash, (uint32_t)table->rows.count))
        return NULL;
    table->rows.items[table->rows.count] = *wanted;
    return table->rows.items[table->rows.count++].values;
}

static uint32_t add_lasting_labels(struct stack_table *table, const struct label_set *labels)
{
    union {
        struct label_set set;
        char bytes[sizeof(struct label_set) + LABELS_MAX_BYTES];
    } kept = {.set.size = 0};
    for (struct label_pair pair = {0}; labels && labels_next(labels->text, labels->size, &pair);) {
        if (label_is_fleeting(pair.key))
            continue;
        memcpy(kept.bytes + sizeof kept.set + kept.set.size, pair.key, pair.size);
        kept.set.size += pair.size;
    }
    return label_table_add(&table->labels, kept.set.size > 0 ? &kept.set : NULL);
}

/* Returns NULL if there is no room. */
static int64_t *row_values(struct stack_table *table, uint32_t leaf, const struct sample *sample)
{
    struct stack_row row = {.leaf = leaf,
                            .process = sample->process_name,
                            .thread = sample->thread_name,
                            .pid = STACK_TABLE_MANY_PIDS,
                            .tags = sample->tags};
    if (!table->is_lasting) {
        row.pid = pid_for_row(table, sample->pid);
        row.tid = tid_for_row(table, sample);
        row.title = sample->title;
        row.own = label_table_add(&table->labels, sample->labels);
        return find_or_add_row(table, &row, STACK_TABLE_MAX_ROWS);
    }
    row.own = add_lasting_labels(table, sample->labels);
    int64_t *const values = find_or_add_row(table, &row, STACK_TABLE_LASTING_ROWS / 2);
    table->has_dropped_labels |= !values;
    return values
               ?: find_or_add_row(table, &(struct stack_row){.leaf = leaf, .pid = row.pid},
                                  STACK_TABLE_LASTING_ROWS);
}

uint32_t stack_table_add(struct stack_table *table, const struct sample *sample)
{
    for (size_t i = 0; i < SAMPLE_VALUES; i++) {
        if (sample->values[i] > STACK_TABLE_MAX_TOTAL - table->totals[i]) {
            table->n_refused += !sample->is_in_sum;
            return 0;
        }
    }
    const uint32_t node = leaf_of(table, sample);
    int64_t *const row = node ? row_values(table, node, sample) : NULL;
    int64_t *const sums = row ? row : table->overflow;
    for (size_t i = 0; i < SAMPLE_VALUES && !sample->is_in_sum; i++) {
        sums[i] += sample->values[i];
        table->totals[i] += sample->values[i] > 0 ? sample->values[i] : 0;
    }
    return row ? (uint32_t)(((char *)row - (char *)table->rows.items) / sizeof(struct stack_row)) +
                     1
               : 0;
}

static void add_to_table(void *table, const struct sample *sample)
{
    stack_table_add(table, sample);
}

struct sink stack_table_sink(struct stack_table *table)
{
    return (struct sink){add_to_table, table};
}

void stack_table_free(struct stack_table *table)
{
    vec_free(&table->nodes);
    hash_index_free(&table->node_index);
    vec_free(&table->rows);
    hash_index_free(&table->row_index);
    hash_index_free(&table->pids);
    hash_index_free(&table->tids);
    label_table_free(&table->labels);
    *table = (struct stack_table){.is_lasting = table->is_lasting};
}
