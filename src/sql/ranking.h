/* ranking.h: a profile's functions as `wick top` counts them, and a way to find one by name. */
#ifndef WICK_SQL_RANKING_H
#define WICK_SQL_RANKING_H

#include "report/top.h"
#include "sql/statement.h"

struct sql_ranking {
    struct top top;
    uint32_t *ranks; /* By the number of a name in `top.names`: its row, from 1, or 0. */
};

/* It lives as long as the profile. */
int sql_ranking_of(struct sql_profile *profile, const struct sql_ranking **ranking,
                   struct wick_error *err);

/* `name` is text. Gives NULL if the function has no row. */
const struct top_row *sql_ranking_find(const struct sql_ranking *ranking, sqlite3_value *name);

#endif
