/* target_unwind.c: walks a stack through one module, whose bytes are both its code and its tables.
 * Each lies in a block of its exact size, so ASan sees any load outside them. */
#include "target.h"

#include "unwind/unwind.h"

#include <elf.h>

enum { BASE = 0x400000, STACK_WORDS = 64, MAX_FRAMES = 32 };

/* A word is given in 16 bits, so that most mutations still point at something. */
enum { IN_CODE = 0, IN_STACK = 1 << 14, OFFSET_MASK = IN_STACK - 1 };

/* The module's bytes follow. */
struct scene {
    uint16_t eh_frame_hdr; /* 0 for no tables. */
    uint16_t pc, sp, fp, unknown_registers;
    uint16_t stack[STACK_WORDS];
};

struct world {
    struct unwind_module module;
    const uint8_t *image;
    uint64_t *stack;
};

static uint64_t expand(const struct world *world, uint16_t word)
{
    const uint64_t bases[] = {BASE, (uintptr_t)world->stack, 0, -(uint64_t)IN_STACK};
    return bases[word / IN_STACK] + (word & OFFSET_MASK);
}

static const struct unwind_module *find_module(void *context, uint64_t pc, bool guessed)
{
    (void)guessed;
    const struct world *world = context;
    return pc >= world->module.start && pc < world->module.end ? &world->module : NULL;
}

static bool copy_from(const void *block, size_t block_size, uint64_t at, void *out, size_t size)
{
    if (at > block_size || size > block_size - at)
        return false;
    memcpy(out, (const char *)block + at, size);
    return true;
}

static bool read_memory(void *context, uint64_t address, void *out, size_t size)
{
    const struct world *world = context;
    return copy_from(world->image, world->module.end - BASE, address - BASE, out, size) ||
           copy_from(world->stack, STACK_WORDS * sizeof(uint64_t),
                     address - (uintptr_t)world->stack, out, size);
}

static void run(const uint8_t *bytes, size_t size)
{
    static struct unwind_cache cache;
    struct scene scene;
    uint64_t stack[STACK_WORDS];
    if (size <= sizeof scene)
        return;
    memcpy(&scene, bytes, sizeof scene);
    size -= sizeof scene;
    uint8_t *const image = malloc(size);
    require(image, "no memory");
    memcpy(image, bytes + sizeof scene, size);
    struct world world = {{.start = BASE,
                           .end = BASE + size,
                           .bias = BASE,
                           .id = 1,
                           .tables = scene.eh_frame_hdr ? image : NULL,
                           .tables_size = size,
                           .tables_address = BASE,
                           .eh_frame_hdr = BASE + scene.eh_frame_hdr},
                          image,
                          stack};
    for (size_t i = 0; i < STACK_WORDS; i++)
        stack[i] = expand(&world, scene.stack[i]);
    struct unwind_registers registers = {.pc = expand(&world, scene.pc),
                                         .known =
                                             (uint16_t)~scene.unknown_registers | 1 << UNWIND_SP};
    memcpy(registers.values, stack, sizeof registers.values);
    registers.values[UNWIND_SP] = expand(&world, scene.sp);
    registers.values[UNWIND_FP] = expand(&world, scene.fp);
    const struct unwind_space space = {.find_module = find_module,
                                       .read = read_memory,
                                       .context = &world,
                                       .direct_start = (uintptr_t)stack,
                                       .direct_end = (uintptr_t)(stack + STACK_WORDS),
                                       .cache = &cache};

    uint64_t frames[MAX_FRAMES];
    memset(&cache, 0, sizeof cache);
    for (int pass = 0; pass < 2; pass++) { /* The second finds its rules in the cache. */
        const struct unwind_result result = unwind_stack(&space, &registers, frames, MAX_FRAMES);
        require(result.n_frames >= 1 && result.n_frames <= MAX_FRAMES, "a wrong count of frames");
    }
    struct unwind_places places = {0};
    uint64_t again[MAX_FRAMES];
    const size_t count = unwind_stack_cached(&space, &places, &registers, frames, MAX_FRAMES);
    require(count <= MAX_FRAMES, "too many cached frames");
    require(unwind_stack_cached(&space, &places, &registers, again, MAX_FRAMES) == count &&
                memcmp(frames, again, count * sizeof *frames) == 0,
            "remembered places gave other frames");
    free(image);
}

static void make_seeds(void)
{
    byte_vec file = {0};
    byte_vec seed = {0};
    seed_append_file(&file, SAMPLES "sample.so");
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file.items;
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(file.items + header->e_phoff);
    const Elf64_Phdr *code = NULL;
    const Elf64_Phdr *tables = NULL;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (segments[i].p_type == PT_LOAD && (segments[i].p_flags & PF_X))
            code = &segments[i];
        if (segments[i].p_type == PT_GNU_EH_FRAME)
            tables = &segments[i];
    }
    require(code && tables && code->p_offset == 0, "the sample has an unexpected layout");

    /* The code ends where the tables begin. What comes long before it is of no use. */
    enum { CODE_BYTES = 384 };
    const size_t skipped = tables->p_offset - CODE_BYTES;
    for (unsigned pc = 0; pc < CODE_BYTES; pc += 7) {
        struct scene scene = {
            pc % 3 ? CODE_BYTES : 0, (uint16_t)(IN_CODE | pc), IN_STACK, IN_STACK | 16, 0, {0}};
        for (unsigned i = 0; i < STACK_WORDS; i++)
            scene.stack[i] =
                (uint16_t)(i % 4 == 2 ? IN_STACK | (i + 4) * 8 : (pc + i * 5) % CODE_BYTES);
        seed_append(&seed, &scene, sizeof scene);
        seed_append(&seed, file.items + skipped, code->p_filesz - skipped);
        seed_save(&seed);
    }
    vec_free(&file);
    vec_free(&seed);
}

const struct target target_unwind = {"unwind", run, make_seeds};
