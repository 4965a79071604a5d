/* Damaged tables, random code and random stacks: every walk ends, and reads only what it may. */
#include <string.h>

#include "unit.h"
#include "world.h"

enum { WORLDS = 1000, WALKS_PER_WORLD = 100, MAX_PROGRAM_BYTES = 24, N_PROGRAMS = 4 };

/* Pointers that lead somewhere keep a walk going long enough to matter. */
static uint64_t random_word(const struct world *world, uint64_t *seed)
{
    switch (random_below(seed, 16)) {
    case 0:
        return random_next(seed);
    case 1:
        return random_below(seed, 64) - 32;
    case 2:
    case 3:
        return (uint64_t)world->stack - 64 + 4 * random_below(seed, 2 * WORLD_STACK_WORDS + 32);
    case 4:
        return WORLD_CODE + random_below(seed, WORLD_CODE_BYTES);
    default:
        return world_return_into(random_below(seed, N_PROGRAMS + 2));
    }
}

static void randomize_code(struct world *world, uint64_t *seed)
{
    static const uint8_t COMMON[] = {0x48, 0x89, 0x8b, 0x83, 0xc4, 0xe4, 0x24, 0x55, 0x5d, 0x5c,
                                     0xc3, 0xc9, 0x74, 0xeb, 0xe8, 0xff, 0xe0, 0x08, 0x0f, 0x50};

    for (uint64_t n = random_below(seed, 1 << random_below(seed, 12)); n > 0; n--)
        world->code[random_below(seed, WORLD_CODE_BYTES)] =
            n % 4 ? COMMON[random_below(seed, sizeof COMMON)] : (uint8_t)random_next(seed);
}

static struct world *random_world(uint64_t *seed)
{
    const struct program sound[] = {PROGRAM("\x0e\x18\x83\x02"), PROGRAM("\x0c\x06\x10\x86\x02"),
                                    PROGRAM("\x0c\x03\x08"), PROGRAM("")};
    char bytes[N_PROGRAMS][MAX_PROGRAM_BYTES];
    struct program programs[N_PROGRAMS];

    for (size_t i = 0; i < N_PROGRAMS; i++) {
        for (size_t j = 0; j < MAX_PROGRAM_BYTES; j++)
            bytes[i][j] = (char)random_below(seed, random_below(seed, 3) ? 0x18 : 0x100);
        programs[i] = (struct program){bytes[i], random_below(seed, MAX_PROGRAM_BYTES)};
        if (random_below(seed, 3))
            programs[i] = sound[random_below(seed, sizeof sound / sizeof *sound)];
        else if (programs[i].size > 2 && random_below(seed, 3) == 0) {
            bytes[i][0] = 0x0f; /* All the rest is an expression for the CFA. */
            bytes[i][1] = (char)(programs[i].size - 2);
            bytes[i][2] = 0x77;
        }
    }
    struct world *world = world_new(programs, N_PROGRAMS);
    for (uint64_t n = random_below(seed, 4); n > 0; n--)
        world->tables[random_below(seed, world->module.tables_size)] = (uint8_t)random_next(seed);
    randomize_code(world, seed);
    return world;
}

static void randomize_thread(struct world *world, uint64_t *seed)
{
    for (size_t i = 0; i < WORLD_STACK_WORDS; i++)
        world->stack[i] = random_word(world, seed);
    for (size_t i = 0; i < UNWIND_REGISTER_COUNT; i++)
        world->registers.values[i] = random_below(seed, 2)
                                         ? random_word(world, seed)
                                         : (uint64_t)&world->stack[random_below(seed, 64)];
    if (random_below(seed, 8))
        world->registers.values[UNWIND_SP] = (uint64_t)&world->stack[random_below(seed, 32)];
    world->registers.pc = random_word(world, seed);
    world->registers.known = random_below(seed, 4) ? UINT32_MAX : (uint32_t)random_next(seed);
}

static void every_walk_ends_within_bounds(void **state)
{
    size_t n_ends[UNWIND_BAD_MEMORY + 1] = {0}, n_deep = 0;
    uint64_t seed = 1;

    (void)state;
    for (size_t i = 0; i < WORLDS; i++) {
        struct world *world = random_world(&seed);
        for (size_t j = 0; j < WALKS_PER_WORLD; j++) {
            size_t room = 1 + random_below(&seed, 12);
            uint64_t *frames = world->frames + WORLD_MAX_FRAMES - room; /* Ends with its block. */

            randomize_thread(world, &seed);
            struct unwind_result result =
                unwind_stack(&world->space, &world->registers, frames, room);
            assert_in_range(result.n_frames, 1, room);
            assert_in_range(result.end, UNWIND_ROOT, UNWIND_BAD_MEMORY);
            n_ends[result.end]++;
            n_deep += result.n_frames >= 3;
        }
        world_free(world);
    }
    for (size_t end = 0; end <= UNWIND_BAD_MEMORY; end++)
        assert_true(n_ends[end] > 50);
    assert_true(n_deep > 1000);
}

/* The places are left over from other stacks, so that many hold another function's rule. */
static void a_cached_walk_gives_the_frames_of_a_full_one(void **state)
{
    size_t n_compared = 0;
    uint64_t seed = 2;

    (void)state;
    for (size_t i = 0; i < WORLDS; i++) {
        struct world *world = random_world(&seed);
        struct unwind_places places = {0};
        for (size_t j = 0; j < WALKS_PER_WORLD; j++) {
            struct unwind_places empty = {0};
            uint64_t frames[WORLD_MAX_FRAMES];

            randomize_thread(world, &seed);
            const struct unwind_result full = world_walk(world);
            const size_t count = unwind_stack_cached(&world->space, &empty, &world->registers,
                                                     frames, WORLD_MAX_FRAMES);
            assert_int_equal(count, unwind_stack_cached(&world->space, &places, &world->registers,
                                                        frames, WORLD_MAX_FRAMES));
            if (count == 0)
                continue;
            assert_int_equal(count, full.n_frames);
            assert_memory_equal(frames, world->frames, count * sizeof *frames);
            n_compared++;
        }
        world_free(world);
    }
    assert_true(n_compared > 500);
}

static void tables_cut_at_any_byte_are_not_overrun(void **state)
{
    struct world *world = world_new(&PROGRAM("\x0f\x02\x77\x10"), 1);
    const size_t size = world->module.tables_size;

    (void)state;
    world->stack[1] = world_return_into(1);
    for (size_t kept = 0; kept <= size; kept++) {
        uint8_t tail[kept + 1];

        world->module.tables = memcpy(tail + 1, world->tables, kept);
        world->module.tables_size = kept;
        world->module.id++;
        assert_int_equal(world_walk(world).end == UNWIND_ROOT, kept == size);
    }
    world_free(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_walk_ends_within_bounds),
        cmocka_unit_test(a_cached_walk_gives_the_frames_of_a_full_one),
        cmocka_unit_test(tables_cut_at_any_byte_are_not_overrun),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
