/* Hand-assembled tables and code, with answers worked out from the DWARF standard and the ABI. */
#include "unit.h"
#include "unwind/expression.h"
#include "world.h"

enum { RBX = 3, RDI = 5 };

/* Walks twice, since the second walk uses the cache. */
static void expect_walk(struct world *world, size_t n_frames, enum unwind_end end)
{
    for (int round = 0; round < 2; round++) {
        struct unwind_result result = world_walk(world);
        assert_int_equal(result.n_frames, n_frames);
        assert_int_equal(result.end, end);
    }
}

static void every_way_to_say_a_32_byte_frame(void **state)
{
    const struct program programs[] = {
        PROGRAM("\x0e\x20"),                                       /* def_cfa_offset */
        PROGRAM("\x13\x7c"),                                       /* def_cfa_offset_sf */
        PROGRAM("\x12\x07\x7c"),                                   /* def_cfa_sf */
        PROGRAM("\x0f\x02\x77\x20"),                               /* def_cfa_expression */
        PROGRAM("\x0e\x20\x0a\x0e\x08\x07\x10\x0b"),               /* remember, restore */
        PROGRAM("\x48\x0e\x20\x41\x0e\x08"),                       /* a row starts at the pc */
        PROGRAM("\x02\x04\x03\x04\0\x0e\x20\x04\1\0\0\0\x0e\x08"), /* long advances */
        PROGRAM("\x0e\x20\x01\x09\0\x40\0\x0e\x08"),               /* set_loc */
        PROGRAM("\x0e\x20\x90\x03\xd0\x2e\x10"),                   /* restore, args_size */
        PROGRAM("\x0e\x20\x05\x21\x02\x08\x06"),             /* a vector register, same_value */
        PROGRAM("\x2f\x10\x02\x15\x07\x7d"),                 /* negative offset, val_offset_sf */
        PROGRAM("\x10\x10\x02\x40\x22\x16\x07\x02\x48\x22"), /* expression, val_expression */
    };

    (void)state;
    for (size_t i = 0; i < sizeof programs / sizeof *programs; i++) {
        struct world *world = world_new((struct program[]){programs[i], PROGRAM("")}, 2);
        world->stack[3] = world_return_into(1);
        world->stack[4] = world_return_into(2);
        expect_walk(world, 3, UNWIND_ROOT);
        assert_int_equal(world->frames[0], unwind_frame(1, world_return_into(0)));
        assert_int_equal(world->frames[1], unwind_frame(1, world_return_into(1) - 1));
        world_free(world);
    }
}

static void expressions_compute_what_the_standard_says(void **state)
{
    const struct {
        struct program code;
        int64_t result;
    } cases[] = {
        {PROGRAM("\x09\xf9\x32\x1b"), -3},             /* -7 / 2 */
        {PROGRAM("\x37\x33\x1d"), 1},                  /* 7 mod 3 */
        {PROGRAM("\x11\x70\x32\x26"), -4},             /* -16 shra 2 */
        {PROGRAM("\x0a\0\x80\x3f\x25"), 1},            /* 0x8000 shr 15 */
        {PROGRAM("\x31\x32\x33\x17\x1c\x1e"), -3},     /* rot: 3 * (1 - 2) */
        {PROGRAM("\x31\x35\x16\x1c"), 4},              /* swap */
        {PROGRAM("\x35\x31\x14\x15\x01\x13\x22"), 6},  /* over, pick, drop */
        {PROGRAM("\x35\x1f\x19\x20"), -6},             /* neg, abs, not */
        {PROGRAM("\x3c\x3a\x27\x31\x21\x23\x10"), 23}, /* xor, or, plus_uconst */
        {PROGRAM("\x09\xff\x30\x2d"), 1},              /* -1 < 0 */
        {PROGRAM("\x33\x31\x1c\x12\x28\xfa\xff"), 0},  /* a loop that counts down */
        {PROGRAM("\x31\x2f\1\0\x32\x96"), 1},          /* skip */
    };
    const struct program refused[] = {
        PROGRAM(""),         PROGRAM("\x2f\xfd\xff"), PROGRAM("\x31\x30\x1b"),
        PROGRAM("\x31\x22"), PROGRAM("\x2f\x10\0"),   PROGRAM("\x31\x12\x2f\xfc\xff"),
    };
    const struct walk walk = {0};
    uint64_t result;

    (void)state;
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const uint8_t *code = (const uint8_t *)cases[i].code.bytes;
        struct cursor cursor = {code, code + cases[i].code.size, false};
        assert_int_equal(expression_evaluate(&walk, cursor, NULL, &result), STEP_OK);
        assert_int_equal(result, cases[i].result);
    }
    for (size_t i = 0; i < sizeof refused / sizeof *refused; i++) {
        const uint8_t *code = (const uint8_t *)refused[i].bytes;
        struct cursor cursor = {code, code + refused[i].size, false};
        assert_int_equal(expression_evaluate(&walk, cursor, NULL, &result), STEP_NO_RULE);
    }
}

static void a_caller_finds_its_frame_through_a_saved_register(void **state)
{
    struct world *world =
        world_new((struct program[]){PROGRAM("\x0e\x10\x83\x02"), PROGRAM("\x0c\x03\x08")}, 2);

    (void)state;
    world->stack[0] = (uint64_t)&world->stack[20];
    world->stack[1] = world_return_into(1);
    world->stack[20] = world_return_into(2);
    expect_walk(world, 3, UNWIND_ROOT);
    world_free(world);
}

static void an_unknown_register_is_never_used(void **state)
{
    struct world *world = world_new(&PROGRAM("\x0c\x03\x08"), 1);

    (void)state;
    world->registers.values[RBX] = (uint64_t)&world->stack[5];
    world->stack[5] = world_return_into(1);
    expect_walk(world, 2, UNWIND_ROOT);
    world->registers.known = 1U << UNWIND_SP;
    expect_walk(world, 1, UNWIND_NO_RULE);
    world_free(world);
}

/* As in longjmp: the CFA is the buffer, and sp and the return address are in registers. */
static void the_caller_may_be_in_registers(void **state)
{
    struct world *world = world_new(
        (struct program[]){PROGRAM("\x0c\x05\0\x09\x07\x08\x09\x10\x01"), PROGRAM("")}, 2);

    (void)state;
    world->registers.values[RDI] = 0x1234;
    world->registers.values[8] = (uint64_t)&world->stack[9];
    world->registers.values[1] = world_return_into(1);
    world->stack[9] = world_return_into(2);
    expect_walk(world, 3, UNWIND_ROOT);
    world_free(world);
}

static void each_end_has_its_reason(void **state)
{
    struct world *world = world_new(&PROGRAM(""), 1);

    (void)state;
    for (size_t i = 0; i < WORLD_STACK_WORDS; i++)
        world->stack[i] = world_return_into(0);
    expect_walk(world, WORLD_MAX_FRAMES, UNWIND_TOO_DEEP);
    world->stack[WORLD_MAX_FRAMES - 2] = world_return_into(1);
    expect_walk(world, WORLD_MAX_FRAMES, UNWIND_ROOT);
    world->stack[3] = 0;
    expect_walk(world, 4, UNWIND_ROOT);
    world->stack[3] = 0x1234567;
    expect_walk(world, 4, UNWIND_BAD_MEMORY);
    world->stack[3] = world_return_into(5);
    expect_walk(world, 5, UNWIND_NO_RULE);
    world->space.root_start = (uint64_t)&world->stack[4];
    world->space.root_end = (uint64_t)&world->stack[5];
    expect_walk(world, 5, UNWIND_ROOT);
    world->registers.values[UNWIND_SP] = (uint64_t)&world->stack[WORLD_STACK_WORDS - 2];
    expect_walk(world, 3, UNWIND_BAD_MEMORY);
    world_free(world);
}

static void a_cycle_of_frame_pointers_ends(void **state)
{
    struct world *world = world_new(&PROGRAM("\x0c\x06\x10\x86\x02"), 1);

    (void)state;
    world->registers.values[UNWIND_FP] = world->stack[2] = (uint64_t)&world->stack[2];
    world->stack[3] = world_return_into(0);
    assert_int_equal(world_walk(world).end, UNWIND_BAD_MEMORY);
    world_free(world);
}

static void a_zero_frame_pointer_is_a_root_only_at_the_end_of_a_chain(void **state)
{
    struct world *world = world_new(NULL, 0);

    (void)state;
    world->registers.pc = world_return_into(1);
    expect_walk(world, 1, UNWIND_NO_RULE);
    world->registers.values[UNWIND_FP] = (uint64_t)&world->stack[2];
    world->stack[2] = (uint64_t)&world->stack[8];
    world->stack[3] = world_return_into(2);
    world->stack[9] = world_return_into(3);
    expect_walk(world, 3, UNWIND_ROOT);
    world_free(world);
}

static void rules_follow_a_module_to_another_address(void **state)
{
    struct world *world = world_new(&PROGRAM("\x0e\x10"), 1);
    const uint64_t shift = 0x7000000;

    (void)state;
    world->stack[1] = world_return_into(1);
    expect_walk(world, 2, UNWIND_ROOT);
    world->module.tables = NULL;
    world->module.bias = shift;
    world->module.start += shift;
    world->module.end += shift;
    world->registers.pc += shift;
    world->stack[1] += shift;
    expect_walk(world, 2, UNWIND_ROOT);
    assert_int_equal(world->frames[1], unwind_frame(1, world_return_into(1) - 1));
    world->module.id = 2;
    expect_walk(world, 1, UNWIND_NO_RULE);
    world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_say_a_32_byte_frame),
        cmocka_unit_test(expressions_compute_what_the_standard_says),
        cmocka_unit_test(a_caller_finds_its_frame_through_a_saved_register),
        cmocka_unit_test(an_unknown_register_is_never_used),
        cmocka_unit_test(the_caller_may_be_in_registers),
        cmocka_unit_test(each_end_has_its_reason),
        cmocka_unit_test(a_cycle_of_frame_pointers_ends),
        cmocka_unit_test(a_zero_frame_pointer_is_a_root_only_at_the_end_of_a_chain),
        cmocka_unit_test(rules_follow_a_module_to_another_address),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
