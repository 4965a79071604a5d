#include "world.h"

#include <stdlib.h>
#include <string.h>

enum { TABLES_ADDRESS = 0x500000, MAX_TABLE_BYTES = 4096, HEADER_BYTES = 12 };

struct writer {
    uint8_t bytes[MAX_TABLE_BYTES];
    size_t size;
};

static void put(struct writer *writer, struct program text)
{
    memcpy(writer->bytes + writer->size, text.bytes, text.size);
    writer->size += text.size;
}

static void put32(struct writer *writer, uint64_t value)
{
    put(writer, (struct program){(const char *)&value, 4});
}

static void write_tables(struct writer *out, const struct program *programs, size_t n_programs)
{
    const struct program cie = PROGRAM("\0\0\0\0\1zR\0\1\x78\x10\1\x03\x0c\7\x08\x90\1");

    put(out, PROGRAM("\1\x1b\x03\x3b\0\0\0\0"));
    put32(out, n_programs + 1);
    const size_t cie_offset = out->size += 8 * (n_programs + 1);
    put32(out, cie.size);
    put(out, cie);
    for (size_t i = 0; i <= n_programs; i++) {
        const struct program program = i < n_programs ? programs[i] : PROGRAM("\x07\x10");
        const uint64_t start = WORLD_CODE + i * WORLD_FUNCTION_BYTES;
        const int32_t row[] = {(int32_t)start - TABLES_ADDRESS, (int32_t)out->size};

        memcpy(out->bytes + HEADER_BYTES + i * sizeof row, row, sizeof row);
        put32(out, 13 + program.size);
        put32(out, out->size - cie_offset);
        put32(out, start);
        put32(out, WORLD_FUNCTION_BYTES);
        put(out, PROGRAM("\0"));
        put(out, program);
    }
}

static const struct unwind_module *find_module(void *context, uint64_t pc, bool guessed)
{
    const struct world *world = context;

    (void)guessed;
    return pc >= world->module.start && pc < world->module.end ? &world->module : NULL;
}

static bool read_from(const void *block, uint64_t start, size_t block_size, uint64_t address,
                      void *out, size_t size)
{
    if (size > block_size || address - start > block_size - size)
        return false;
    memcpy(out, (const char *)block + (address - start), size);
    return true;
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    const struct world *world = context;
    uint8_t page[4096] = {0};

    if (read_from(world->stack, (uint64_t)world->stack, 8 * WORLD_STACK_WORDS, address, out, size))
        return true;
    memcpy(page, world->code, WORLD_CODE_BYTES);
    return read_from(page, world->module.start, sizeof page, address, out, size);
}

static void *allocate(size_t size)
{
    void *block;

    if (posix_memalign(&block, 64, size) != 0)
        abort();
    return memset(block, 0, size);
}

struct world *world_new(const struct program *programs, size_t n_programs)
{
    struct world *world = allocate(sizeof *world);
    struct writer tables = {.size = 0};

    write_tables(&tables, programs, n_programs);
    world->tables = memcpy(allocate(tables.size), tables.bytes, tables.size);
    world->code = allocate(WORLD_CODE_BYTES);
    for (size_t i = 0; i < WORLD_CODE_BYTES; i++)
        world->code[i] = i % 2 ? 0xd0 : 0xff;
    world->stack = allocate(8 * WORLD_STACK_WORDS);
    world->module = (struct unwind_module){.start = WORLD_CODE,
                                           .end = WORLD_CODE + WORLD_CODE_BYTES,
                                           .tables = world->tables,
                                           .tables_size = tables.size,
                                           .tables_address = TABLES_ADDRESS,
                                           .eh_frame_hdr = TABLES_ADDRESS,
                                           .id = 1};
    world->space = (struct unwind_space){.find_module = find_module,
                                         .read = read_memory,
                                         .context = world,
                                         .direct_start = (uint64_t)world->stack,
                                         .direct_end = (uint64_t)(world->stack + WORLD_STACK_WORDS),
                                         .cache = allocate(sizeof(struct unwind_cache))};
    world->registers = (struct unwind_registers){.pc = world_return_into(0), .known = 0xffff};
    world->registers.values[UNWIND_SP] = (uint64_t)world->stack;
    return world;
}

void world_free(struct world *world)
{
    free(world->space.cache);
    free(world->stack);
    free(world->code);
    free(world->tables);
    free(world);
}

struct unwind_result world_walk(struct world *world)
{
    return unwind_stack(&world->space, &world->registers, world->frames, WORLD_MAX_FRAMES);
}
