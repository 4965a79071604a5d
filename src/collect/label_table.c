#include "collect/label_table.h"

struct label_set *label_set_copy(const struct label_set *set)
{
    struct label_set *const copy = set ? malloc(sizeof *set + set->size) : NULL;
    return copy ? memcpy(copy, set, sizeof *set + set->size) : NULL;
}

/* NULL if memory ran out. */
static struct label_use *use_of(struct label_table *table, const char *key)
{
    if (!vec_reserve(&table->uses, 1))
        return NULL;
    const uint32_t number = interner_add_text(&table->keys, key);
    if (number == table->uses.count)
        table->uses.items[table->uses.count++] = (struct label_use){0};
    return number == INTERNER_NONE ? NULL : &table->uses.items[number];
}

static bool is_full(const struct label_table *table)
{
    return table->sets.entries.count >= LABEL_TABLE_MAX_SETS ||
           table->set_bytes >= LABEL_TABLE_MAX_BYTES;
}

static bool keeps_value(void *context, const struct label_pair *pair)
{
    struct label_table *const table = context;
    if (interner_find(&table->pairs, pair->key, pair->size) != INTERNER_NONE)
        return true;
    struct label_use *const use = is_full(table) ? NULL : use_of(table, pair->key);
    if (!use || use->n_values == LABEL_TABLE_MAX_VALUES ||
        interner_add(&table->pairs, pair->key, pair->size) == INTERNER_NONE)
        return false;
    use->n_values++;
    return true;
}

static uint32_t add_set(struct label_table *table, const char *text, size_t size)
{
    const size_t n_known = table->sets.entries.count;
    const uint32_t number = interner_add(&table->sets, text, size);
    if (number != n_known)
        return number;
    table->set_bytes += size;
    for (struct label_pair pair = {0}; labels_next(text, size, &pair);) {
        struct label_use *const use = labels_has_overflowed(&pair) ? use_of(table, pair.key) : NULL;
        if (use)
            use->has_overflowed = true;
    }
    return number;
}

static uint32_t add_folded(struct label_table *table, const struct label_set *set)
{
    struct label_text folded;
    const bool has_lost = labels_fold(set->text, set->size, &folded, keeps_value, table);
    const bool has_room =
        !is_full(table) || interner_find(&table->sets, folded.bytes, folded.size) != INTERNER_NONE;
    table->n_folded += has_lost || !has_room;
    return has_room ? add_set(table, folded.bytes, folded.size)
                    : add_set(table, LABELS_OVERFLOW_SET, sizeof LABELS_OVERFLOW_SET);
}

uint32_t label_table_add(struct label_table *table, const struct label_set *set)
{
    if (!set)
        return 0;
    uint32_t number = interner_find(&table->sets, set->text, set->size);
    if (number == INTERNER_NONE)
        number = add_folded(table, set);
    return number == INTERNER_NONE ? 0 : number + 1;
}

struct interned label_table_get(const struct label_table *table, uint32_t number)
{
    return table->sets.entries.items[number - 1];
}

bool label_is_fleeting(const char *key)
{
    return strcmp(key, "pid") == 0 || strcmp(key, "tid") == 0 || strcmp(key, "span_id") == 0 ||
           strcmp(key, "trace_id") == 0;
}

void label_table_free(struct label_table *table)
{
    interner_free(&table->sets);
    interner_free(&table->pairs);
    interner_free(&table->keys);
    vec_free(&table->uses);
    *table = (struct label_table){0};
}
