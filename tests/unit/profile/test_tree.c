/* Stacks, call trees and flame-graph rows. */
#include "folded.h"
#include "program_run.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { N_SEEDS = 20, ALL_FLAGS = WICK_TREE_BY_LINE | WICK_TREE_INVERTED };

static struct wick_tree *tree_of(const struct wick_profile *profile, uint64_t flags)
{
    const struct wick_tree_options options = {.size = sizeof options, .flags = flags};
    struct wick_tree *tree;
    assert_ok(wick_tree_new(profile, &options, &tree, NULL));
    return tree;
}

static struct wick_node node_of(const struct wick_tree *tree, size_t number)
{
    struct wick_node node;
    assert_true(wick_tree_get_node(tree, number, &node));
    return node;
}

/* Frees the profile, before the tree is read. The caller frees the text. */
static char *rows_of(struct wick_profile *profile, uint64_t flags, bool with_files)
{
    struct wick_tree *const tree = tree_of(profile, flags);
    wick_profile_free(profile);
    char *text;
    size_t size;
    FILE *const out = open_memstream(&text, &size);
    struct wick_rows *const rows = wick_rows_new(tree);
    for (const struct wick_row *row; (row = wick_rows_next(rows));)
        fprintf(out, "%s %s %s %zu %zu%s%s\n", row->function, row->percent_abs, row->percent_rel,
                row->root_child, row->depth, with_files ? " " : "", with_files ? row->file : "");
    fclose(out);
    wick_rows_free(rows);
    wick_tree_free(tree);
    return text;
}

static void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    free(text);
}

static void assert_rows(const char *folded, uint64_t flags, const char *expected)
{
    assert_text(rows_of(from_folded("n", "count", folded), flags, false), expected);
}

static void rows_are_as_tidb_gives_them(void **state)
{
    (void)state;
    assert_rows("main;a;x 5\nmain;b 2\nidle 1\n", 0,
                "root 100% 100% 0 0\n"
                "├─main 87.50% 87.50% 1 1\n"
                "│ ├─a 62.50% 71.43% 1 2\n"
                "│ │ └─x 62.50% 100% 1 3\n"
                "│ └─b 25.00% 28.57% 1 2\n"
                "└─idle 12.50% 12.50% 2 1\n");
    assert_rows("", 0, "root 100% 100% 0 0\n");
    assert_rows(" 98492388\na 996000\nb 500000\nc 11600\nd 12\n", 0,
                "root 100% 100% 0 0\n"
                "├─a 1% 1% 1 1\n"
                "├─b 0.5% 0.5% 2 1\n"
                "├─c 0.012% 0.012% 3 1\n"
                "└─d 1.2e-05% 1.2e-05% 4 1\n");
}

static void an_inverted_tree_starts_at_the_leaves(void **state)
{
    (void)state;
    assert_rows("m;b;x 1\nm;a;x 1\n", WICK_TREE_INVERTED,
                "root 100% 100% 0 0\n"
                "└─x 100% 100% 1 1\n"
                "  ├─a 50.00% 50.00% 1 2\n"
                "  │ └─m 50.00% 100% 1 3\n"
                "  └─b 50.00% 50.00% 1 2\n"
                "    └─m 50.00% 100% 1 3\n");
}

static void a_difference_keeps_its_sign(void **state)
{
    (void)state;
    struct wick_profile *const after = from_folded("n", "count", "m;a 1\nm;b 3\n");
    struct wick_profile *const before = from_folded("n", "count", "m;a 6\nm;b 2\n");
    struct wick_profile *difference;
    assert_ok(wick_profile_subtract(after, before, WICK_SUBTRACT_KEEP_BASE, &difference, NULL));
    assert_text(rows_of(difference, 0, false), "root -50.00% -50.00% 0 0\n"
                                               "└─m -50.00% -50.00% 1 1\n"
                                               "  ├─a -62.50% -125.00% 1 2\n"
                                               "  └─b 12.50% 25.00% 1 2\n");
    wick_profile_free(after);
    wick_profile_free(before);
}

/* `inner` is inlined into `outer` at line 7, for a value of 1, and at line 9, for 3. */
static struct wick_profile *inlining_profile(void)
{
    struct wick_profile *const profile = from_folded("n", "count", "");
    const struct wick_function inner = {.name = "inner", .filename = "i.h"};
    const struct wick_function outer = {.name = "outer", .filename = "o.c"};
    for (int64_t value = 1; value <= 3; value += 2) {
        const struct wick_line lines[] = {
            {wick_profile_add_function(profile, &inner), 2, 0},
            {wick_profile_add_function(profile, &outer), 6 + value, 0}};
        const wick_id leaf = wick_profile_add_location(
            profile, &(struct wick_location){.lines = lines, .n_lines = 2});
        wick_profile_add_sample(profile, &(struct wick_sample){&leaf, 1, &value, 1, NULL, 0});
    }
    return profile;
}

static void inlined_calls_are_nodes_by_function_or_by_line(void **state)
{
    (void)state;
    assert_text(rows_of(inlining_profile(), 0, true), "root 100% 100% 0 0 root\n"
                                                      "└─outer 100% 100% 1 1 o.c:9\n"
                                                      "  └─inner 100% 100% 1 2 i.h:2\n");
    assert_text(rows_of(inlining_profile(), WICK_TREE_BY_LINE, true),
                "root 100% 100% 0 0 root\n"
                "├─outer 75.00% 75.00% 1 1 o.c:9\n"
                "│ └─inner 75.00% 100% 1 2 i.h:2\n"
                "└─outer 25.00% 25.00% 2 1 o.c:7\n"
                "  └─inner 25.00% 100% 2 2 i.h:2\n");
    struct wick_profile *const profile = inlining_profile();
    struct wick_tree *const tree = tree_of(profile, 0);
    assert_true(!node_of(tree, 1).is_inlined && node_of(tree, 2).is_inlined);
    assert_int_equal(usage_of(profile, NULL, "outer"), 4);
    wick_tree_free(tree);
    wick_profile_free(profile);
}

static void check_children(const struct wick_tree *tree, size_t number)
{
    const struct wick_node node = node_of(tree, number);
    int64_t sum = node.self, previous = INT64_MAX;
    size_t next = number + 1;
    for (size_t at = node.first_child; at != 0; at = node_of(tree, at).next_sibling) {
        const struct wick_node child = node_of(tree, at);
        assert_true(at == next && child.parent == number && child.depth == node.depth + 1);
        assert_true(child.cumulative <= previous);
        sum += previous = child.cumulative;
        next = child.end;
    }
    assert_int_equal(sum, node.cumulative);
    assert_int_equal(next, node.end);
}

static int64_t held_under(const struct wick_tree *tree, const char *name)
{
    int64_t sum = 0;
    struct wick_node node;
    for (size_t at = 0; wick_tree_get_node(tree, at, &node);) {
        const bool matches = strcmp(node.name, name) == 0;
        sum += matches ? node.cumulative : 0;
        at = matches ? node.end : at + 1;
    }
    return sum;
}

static void every_tree_adds_up_to_its_profile(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        struct wick_profile *const profile = program_run(seed);
        for (uint64_t flags = 0; flags <= ALL_FLAGS; flags++) {
            struct wick_tree *const tree = tree_of(profile, flags);
            for (size_t i = 0; i < wick_tree_count(tree); i++)
                check_children(tree, i);
            assert_int_equal(node_of(tree, 0).cumulative, usage_of(profile, NULL, ""));
            assert_int_equal(wick_tree_total(tree), usage_of(profile, NULL, ""));
            assert_int_equal(held_under(tree, "f1"), usage_of(profile, NULL, "f1"));
            assert_int_equal(held_under(tree, "[app]"), usage_of(profile, NULL, "[app]"));
            wick_tree_free(tree);
        }
        wick_profile_free(profile);
    }
}

static void the_order_of_samples_does_not_show(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < N_SEEDS; seed++) {
        struct wick_profile *const a = program_run(seed), *const b = program_run(seed + 1);
        struct wick_profile *ab, *ba;
        assert_ok(wick_profile_merge((const struct wick_profile *[]){a, b}, 2, &ab, NULL));
        assert_ok(wick_profile_merge((const struct wick_profile *[]){b, a}, 2, &ba, NULL));
        char *const expected = rows_of(ab, seed & ALL_FLAGS, true);
        assert_text(rows_of(ba, seed & ALL_FLAGS, true), expected);
        free(expected);
        wick_profile_free(a);
        wick_profile_free(b);
    }
}

static void the_deepest_stack_makes_a_tree(void **state)
{
    (void)state;
    static wick_id stack[WICK_PROFILE_MAX_DEPTH];
    struct wick_profile *const profile = from_folded("n", "count", "");
    for (size_t i = 0; i < WICK_PROFILE_MAX_DEPTH; i++)
        stack[i] = wick_profile_add_frame(profile, "again");
    wick_profile_add_sample(
        profile, &(struct wick_sample){stack, WICK_PROFILE_MAX_DEPTH, (int64_t[]){5}, 1, NULL, 0});
    struct wick_tree *const tree = tree_of(profile, 0);
    struct wick_rows *const rows = wick_rows_new(tree);
    for (size_t depth = 0; depth < WICK_PROFILE_MAX_DEPTH; depth++)
        assert_int_equal(wick_rows_next(rows)->self, 0);
    assert_int_equal(wick_rows_next(rows)->self, 5);
    assert_null(wick_rows_next(rows));
    assert_int_equal(usage_of(profile, NULL, "again"), 5);
    wick_rows_free(rows);
    wick_tree_free(tree);
    wick_profile_free(profile);
}

static bool count_and_stop(const struct wick_stack *stack, void *sum)
{
    *(int64_t *)sum += stack->value;
    return false;
}

static void unknown_names_and_overflow_are_told(void **state)
{
    (void)state;
    struct wick_profile *const profile = from_folded("n", "count", "a 1\nb 9223372036854775807\n");
    struct wick_error err;
    int64_t value = 0;
    assert_int_equal(wick_profile_visit(profile, "x", count_and_stop, &value, &err),
                     WICK_ERR_NOT_FOUND);
    assert_string_equal(err.message, "no sample type 'x'; the profile has n");
    assert_ok(wick_profile_visit(profile, "n", count_and_stop, &value, NULL));
    assert_int_equal(value, 1);

    bool found;
    assert_ok(wick_profile_usage(profile, NULL, "c", &value, &found, NULL));
    assert_true(value == 0 && !found);
    assert_int_equal(wick_profile_usage(profile, NULL, "", &value, NULL, NULL), WICK_ERR_LIMIT);
    struct wick_tree *tree;
    assert_int_equal(wick_tree_new(profile, NULL, &tree, NULL), WICK_ERR_LIMIT);
    assert_null(tree);
    wick_profile_free(profile);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_are_as_tidb_gives_them),
        cmocka_unit_test(an_inverted_tree_starts_at_the_leaves),
        cmocka_unit_test(a_difference_keeps_its_sign),
        cmocka_unit_test(inlined_calls_are_nodes_by_function_or_by_line),
        cmocka_unit_test(every_tree_adds_up_to_its_profile),
        cmocka_unit_test(the_order_of_samples_does_not_show),
        cmocka_unit_test(the_deepest_stack_makes_a_tree),
        cmocka_unit_test(unknown_names_and_overflow_are_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
