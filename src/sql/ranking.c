#include "sql/ranking.h"

#include "base/error.h"

static int make(void *zeroed, const struct sql_profile *profile, struct wick_error *err)
{
    struct sql_ranking *const ranking = zeroed;
    const struct top *const top = &ranking->top;
    const int status = top_add(&ranking->top, profile->profile, profile->type, err);
    if (status != WICK_OK)
        return status;
    ranking->ranks = calloc(top->names.entries.count + 1, sizeof *ranking->ranks);
    if (!ranking->ranks)
        return wick_fail_memory(err);
    for (uint32_t i = 0; i < top->rows.count; i++) {
        const char *const name = top->rows.items[i].name;
        ranking->ranks[interner_find(&top->names, name, strlen(name))] = i + 1;
    }
    return WICK_OK;
}

static void clear(void *made)
{
    struct sql_ranking *const ranking = made;
    top_free(&ranking->top);
    free(ranking->ranks);
}

int sql_ranking_of(struct sql_profile *profile, const struct sql_ranking **ranking,
                   struct wick_error *err)
{
    static const struct sql_derivation derivation = {sizeof **ranking, make, clear};
    const void *made;
    const int status = sql_profile_derive(profile, &derivation, &made, err);
    *ranking = made;
    return status;
}

const struct top_row *sql_ranking_find(const struct sql_ranking *ranking, sqlite3_value *name)
{
    const char *const text = (const char *)sqlite3_value_text(name);
    const uint32_t number =
        text ? interner_find(&ranking->top.names, text, (size_t)sqlite3_value_bytes(name))
             : INTERNER_NONE;
    const uint32_t rank = number == INTERNER_NONE ? 0 : ranking->ranks[number];
    return rank ? &ranking->top.rows.items[rank - 1] : NULL;
}
