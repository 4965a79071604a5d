/* A made-up interpreter, whole and then damaged at random. tests/e2e has the real ones. */
#include "interpreters/interpreter.h"
#include "unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MEMORY_BYTES = 16384,
    MODULE = 7,
    TID = 42,
    /* Addresses. Fields are where 3.12 has them. */
    VERSION = 8,
    RUNTIME = 256,
    INTERPRETER = 512,
    THREAD = 1024,
    NAME = 2048,
    FILE_NAME = 2304,
    LINES = 2560,
    CODE = 3072,
    FRAME = 4096,
    STACK = 8192,
    CALL = STACK + 128,
    ENTRY = STACK + 256,
};

static uint8_t memory[MEMORY_BYTES];
static struct interpreter_room room;

static size_t gather(void *context, const struct iovec *parts, size_t count, void *out)
{
    (void)context;
    size_t size = 0;
    for (; count-- > 0; size += parts++->iov_len) {
        const uintptr_t start = (uintptr_t)parts->iov_base;
        if (start > MEMORY_BYTES || parts->iov_len > MEMORY_BYTES - start)
            break;
        memcpy((char *)out + size, memory + start, parts->iov_len);
    }
    return size;
}

static void put(size_t address, uint64_t word)
{
    memcpy(memory + address, &word, sizeof word);
}

static void put_text(size_t address, const char *text)
{
    put(address + 16, strlen(text));
    put(address + 32, 0x64);
    memcpy(memory + address + 40, text, strlen(text) + 1);
}

static void make_interpreter(const char *name)
{
    /* One unit on the first line, then two units that are 40 lines further down. */
    static const uint8_t lines[] = {0x80, 0, 0x80 | 13 << 3 | 1, 0x40 | 80 % 64, 80 / 64};
    memset(memory, 0, sizeof memory);
    put(VERSION, 0x030c01f0);
    put(RUNTIME + 40, INTERPRETER);
    put(INTERPRETER + 72, THREAD);
    put(THREAD + 56, CALL);
    put(THREAD + 144, TID);
    put(CALL, FRAME);
    put(FRAME, CODE);
    put(FRAME + 8, ENTRY);
    put(FRAME + 56, CODE + 192 + 4);
    memory[ENTRY + 70] = 3;
    put(CODE + 16, 3);
    put(CODE + 68, 100);
    put(CODE + 112, FILE_NAME);
    put(CODE + 128, NAME);
    put(CODE + 136, LINES);
    put(LINES + 16, sizeof lines);
    memcpy(memory + LINES + 32, lines, sizeof lines);
    put_text(NAME, name);
    put_text(FILE_NAME, "app.py");
}

static struct interpreter_result walk(struct function_table *functions, uint64_t *frames)
{
    struct interpreter interpreter;
    struct interpreter_walk walk = {.interpreter = &interpreter,
                                    .memory = {.gather = gather},
                                    .module_id = MODULE,
                                    .tid = TID,
                                    .hint = &(uint64_t){0},
                                    .functions = functions,
                                    .room = &room};
    const struct unwind_result native = {3, UNWIND_ROOT};
    for (size_t i = 0; i < native.n_frames; i++) {
        frames[i] = unwind_frame(i == 1 ? MODULE : 1, i);
        room.stack_pointers[i] = STACK + 512 * i - 512;
    }
    return interpreter_open(&interpreter, &walk.memory, RUNTIME, VERSION)
               ? interpreter_add_frames(&walk, frames, native)
               : (struct interpreter_result){.stack = native};
}

static void names_follow_the_code_until_the_table_is_full(void **state)
{
    (void)state;
    struct function_table *functions = calloc(1, FUNCTION_TABLE_BYTES);
    uint64_t frames[INTERPRETER_MAX_FRAMES];
    size_t n_named = 0;
    for (int i = 0; i < 40000; i++) {
        char name[32];
        snprintf(name, sizeof name, "made_%05d", i);
        make_interpreter(name);
        const struct interpreter_result result = walk(functions, frames);
        const struct function_line place = function_describe(functions, frames[1]);
        assert_int_equal(result.stack.n_frames, 4);
        assert_int_equal(frames[2], unwind_frame(MODULE, 1));
        assert_string_equal(place.name, result.lacks_names ? "[interpreted code]" : name);
        assert_int_equal(place.line, result.lacks_names ? 0 : 140);
        n_named += !result.lacks_names;
    }
    assert_in_range(n_named, 25000, FUNCTION_SLOTS);
    free(functions);
}

static void damage_keeps_the_native_frames(void **state)
{
    (void)state;
    static const size_t objects[] = {RUNTIME, INTERPRETER, THREAD, NAME, FILE_NAME,
                                     LINES,   CODE,        FRAME,  CALL, ENTRY};
    enum { N_OBJECTS = sizeof objects / sizeof *objects };
    struct function_table *functions = calloc(1, FUNCTION_TABLE_BYTES);
    uint64_t frames[INTERPRETER_MAX_FRAMES], seed = 1;
    for (int round = 0; round < 3000; round++) {
        make_interpreter("work");
        for (uint64_t i = random_below(&seed, 12); i > 0; i--)
            put(objects[random_below(&seed, N_OBJECTS)] + 8 * random_below(&seed, 20),
                random_below(&seed, 2) ? objects[random_below(&seed, N_OBJECTS)]
                                       : random_next(&seed) >> random_below(&seed, 64));
        const struct unwind_result stack = walk(functions, frames).stack;
        assert_in_range(stack.n_frames, 3, INTERPRETER_MAX_FRAMES);
        assert_int_equal(frames[0], unwind_frame(1, 0));
        if (stack.end == UNWIND_ROOT)
            assert_int_equal(frames[stack.n_frames - 1], unwind_frame(1, 2));
    }
    free(functions);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_follow_the_code_until_the_table_is_full),
        cmocka_unit_test(damage_keeps_the_native_frames),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
