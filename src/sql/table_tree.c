/* wick_tree: a profile as flame-graph rows. */
#include "sql/table_tree.h"

#include "base/error.h"

enum { FUNCTION, PERCENT_ABS, PERCENT_REL, ROOT_CHILD, DEPTH, FILE_AND_LINE, NAME, FLAT, CUM };

static int make_tree(void *tree, const struct sql_profile *profile, struct wick_error *err)
{
    const struct wick_tree_options options = {sizeof options, profile->type, 0};
    return wick_tree_new(profile->profile, &options, tree, err);
}

static void clear_tree(void *tree)
{
    wick_tree_free(*(struct wick_tree **)tree);
}

int sql_tree_start(struct sql_scan *scan, struct wick_error *err)
{
    static const struct sql_derivation derivation = {sizeof(void *), make_tree, clear_tree};
    struct sql_tree_state *const state = scan->state;
    const void *tree;
    const int status = sql_profile_derive(scan->profile, &derivation, &tree, err);
    if (status != WICK_OK)
        return status;
    state->rows = wick_rows_new(*(struct wick_tree *const *)tree);
    return state->rows ? WICK_OK : wick_fail_memory(err);
}

int sql_tree_next(struct sql_scan *scan, bool *has_row, struct wick_error *err)
{
    (void)err;
    struct sql_tree_state *const state = scan->state;
    state->row = wick_rows_next(state->rows);
    *has_row = state->row != NULL;
    return WICK_OK;
}

int sql_tree_column(struct sql_scan *scan, int column, sqlite3_context *result,
                    struct wick_error *err)
{
    (void)err;
    const struct wick_row *const row = ((struct sql_tree_state *)scan->state)->row;
    const char *const texts[CUM + 1] = {
        [FUNCTION] = row->function,       [PERCENT_ABS] = row->percent_abs, [NAME] = row->name,
        [PERCENT_REL] = row->percent_rel, [FILE_AND_LINE] = row->file,
    };
    const int64_t numbers[CUM + 1] = {
        [ROOT_CHILD] = (int64_t)row->root_child,
        [DEPTH] = (int64_t)row->depth,
        [FLAT] = row->self,
        [CUM] = row->cumulative,
    };
    if (texts[column])
        sql_result_text(result, texts[column]);
    else if (column == FLAT || column == CUM)
        sql_result_amount(result, numbers[column], sql_profile_unit(scan->profile));
    else
        sqlite3_result_int64(result, numbers[column]);
    return WICK_OK;
}

void sql_tree_stop(struct sql_scan *scan)
{
    wick_rows_free(((struct sql_tree_state *)scan->state)->rows);
}

static int start(struct sql_scan *scan, struct wick_error *err)
{
    return sql_scan_load(scan, err) ?: sql_tree_start(scan, err);
}

const struct sql_table sql_tree = {
    .name = "wick_tree",
    .arguments = SQL_PROFILE_ARGUMENTS,
    .start = start,
    SQL_TREE_FIELDS,
};
