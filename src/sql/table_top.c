/* wick_top: a profile's functions, the costliest first. */
#include "sql/ranking.h"
#include "sql/table.h"

enum { NAME, FLAT, CUM, FLAT_PERCENT, CUM_PERCENT, UNIT, TOTAL };

struct state {
    const struct top *top;
    size_t next, end;
};

static int start(struct sql_scan *scan, struct wick_error *err)
{
    struct state *const state = scan->state;
    const struct sql_ranking *ranking;
    int status = sql_scan_load(scan, err);
    if (status != WICK_OK || (status = sql_ranking_of(scan->profile, &ranking, err)) != WICK_OK)
        return status;
    *state = (struct state){&ranking->top, 0, ranking->top.rows.count};
    sqlite3_value *const name = sql_scan_key(scan, NAME, SQLITE_TEXT);
    if (name) {
        const struct top_row *const row = sql_ranking_find(ranking, name);
        state->next = row ? (size_t)(row - ranking->top.rows.items) : 0;
        state->end = row ? state->next + 1 : 0;
    }
    return WICK_OK;
}

static int next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    (void)err;
    struct state *const state = scan->state;
    *has_row = state->next++ < state->end;
    scan->row_id = (int64_t)state->next;
    return WICK_OK;
}

static int column(struct sql_scan *scan, int index, sqlite3_context *result, struct wick_error *err)
{
    (void)err;
    const struct state *const state = scan->state;
    const struct top *const top = state->top;
    const struct top_row *const row = &top->rows.items[state->next - 1];
    const int64_t value = index == FLAT || index == FLAT_PERCENT ? row->flat : row->cum;
    if (index == NAME)
        sql_result_text(result, row->name);
    else if (index == UNIT)
        sql_result_unit(result, top->unit);
    else if (index == FLAT_PERCENT || index == CUM_PERCENT)
        sqlite3_result_double(result, 100 * (double)value / (double)top->total);
    else
        sql_result_amount(result, index == TOTAL ? top->total : value, top->unit);
    return WICK_OK;
}

const struct sql_table sql_top = {
    .name = "wick_top",
    .columns = "name TEXT, flat INTEGER, cum INTEGER, flat_percent REAL, cum_percent REAL, "
               "unit TEXT, total INTEGER",
    .arguments = SQL_PROFILE_ARGUMENTS,
    .searched_columns = 1 << NAME,
    .key_columns = 1 << NAME,
    .state_size = sizeof(struct state),
    .start = start,
    .next = next,
    .column = column,
};
