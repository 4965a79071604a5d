#include "forged_arena.h"

#include "arena/custom.h"
#include "arena/ring_header.h"
#include "unwind/unwind.h"

#include <sys/mman.h>
#include <sys/param.h>

const struct settings forged_settings = {.version = ARENA_VERSION,
                                         .token = 1,
                                         .ring_words = 4096,
                                         .tick_ns = 4000000,
                                         .cpu_period_ns = 10000000,
                                         .records = UINT8_MAX & ~RECORDS_THREADS,
                                         .heap_interval = 1 << 19,
                                         .block_threshold_ns = 1000,
                                         .wall_period_ns = 10000000};

int forged_arena_open(const uint8_t *bytes, size_t size)
{
    struct forged_header header;
    memcpy(&header, bytes, sizeof header);
    bytes += sizeof header;
    size -= sizeof header;
    const size_t ring_bytes = MIN(header.ring_words % forged_settings.ring_words * 8, size);
    const size_t offset = sites_offset(&forged_settings);
    const size_t file_size = arena_file_bytes(&forged_settings);
    const int fd = memory_file("", 0, file_size);
    struct arena *const arena = mmap(NULL, file_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    require(arena != MAP_FAILED, "no arena");
    memcpy((void *)arena->counters, header.counters, sizeof header.counters);
    memcpy((void *)arena->ring.words, bytes, ring_bytes);
    arena->ring.head = header.ring_words;
    arena->has_used_sites = 1;
    memcpy((char *)arena + offset, bytes + ring_bytes, size - ring_bytes);
    /* Megabytes of empty sites take long to read, and show nothing new. */
    struct site_store *const store = (struct site_store *)((char *)arena + offset);
    if (store->used > 2 * size && store->used < sites_capacity(&forged_settings))
        store->used = 2 * size;
    munmap(arena, file_size);
    return fd;
}

static size_t words_for(size_t size)
{
    return (size + 7) / 8;
}

static void append_padded(byte_vec *seed, const void *bytes, size_t size)
{
    seed_append(seed, bytes, size);
    seed_append(seed, &(uint64_t){0}, -size % 8);
}

static void add_record(byte_vec *ring, uint8_t type, const void *fixed, size_t fixed_size,
                       const void *rest, size_t rest_size)
{
    const uint64_t header = ring_header(type, words_for(fixed_size + rest_size)) | RING_COMMITTED;
    seed_append(ring, &header, sizeof header);
    seed_append(ring, fixed, fixed_size);
    append_padded(ring, rest, rest_size);
}

/* Returns its offset. */
static uint32_t add_site(byte_vec *store, struct site site, const void *frames, size_t size)
{
    const uint32_t offset = (uint32_t)store->count;
    site.n_frames = (uint16_t)words_for(size);
    seed_append(store, &site, sizeof site);
    append_padded(store, frames, size);
    return offset;
}

static uint32_t add_text(byte_vec *store, const void *text, size_t size)
{
    return add_site(store, (struct site){.kind = SITE_TEXT, .allocated.bytes = 1}, text, size);
}

struct span_row forged_arena_describe(byte_vec *seed, uint32_t options, uint64_t amount)
{
    const struct {
        uint64_t frames[3];
        char labels[16];
    } stack = {{unwind_frame(1, 0x500), unwind_frame(2, 0x40), 0x7000}, "key\0value\0a\0b"};
    byte_vec ring = {0};
    byte_vec store = {0};
    const struct module_record module = {1, 0x1000, 0x1000, 0x9000, {0, 2, {1, 2}}};
    const struct cpu_record sample = {.periods = 2, .label_words = 2, .tid = 7, .thread_name = "t"};
    add_record(&ring, RECORD_MODULE, &module, sizeof module, "/nonexistent", sizeof "/nonexistent");
    add_record(&ring, RECORD_CPU_SAMPLE, &sample, sizeof sample, &stack, sizeof stack);

    seed_append(&store, &(struct site_store){0}, sizeof(struct site_store));
    const uint32_t labels = add_text(&store, stack.labels, sizeof stack.labels);
    const uint32_t name = add_text(&store, "span", sizeof "span");
    const struct custom_note note = {CUSTOM_NOTE_MARK, CUSTOM_DECLARED, 1, "things", "bytes"};
    const struct span_stack_piece piece = {.frames = {stack.frames[0], stack.frames[1]}};
    struct span_path path = {.name = name, .stack = add_text(&store, &piece, 3 * 8)};
    path.parent = add_text(&store, &path, sizeof path);
    const struct span_key key = {add_text(&store, &path, sizeof path), labels, name, 0};
    struct site site = {.live = {amount, amount},
                        .allocated = {amount, amount},
                        .kind = SITE_SPAN,
                        .thread_name = "t",
                        .lock = stack.frames[0],
                        .labels = labels,
                        .custom = add_text(&store, &note, sizeof note)};
    add_site(&store, site, &key, sizeof key);
    for (size_t i = 0; i < 10; i++) {
        static const uint8_t site_kinds[] = {SITE_HEAP, SITE_MAPPING, SITE_HOLD_MUTEX,
                                             SITE_WAIT_JOIN, SITE_CUSTOM};
        site.kind = amount > UINT32_MAX ? SITE_HEAP : site_kinds[i % ARRAY_COUNT(site_kinds)];
        add_site(&store, site, stack.frames, sizeof stack.frames);
    }
    ((struct site_store *)store.items)->used = store.count - sizeof(struct site_store);

    const struct forged_header header = {(uint32_t)ring.count / 8, options, {1, 1}};
    seed_append(seed, &header, sizeof header);
    seed_append(seed, ring.items, ring.count);
    seed_append(seed, store.items, store.count);
    vec_free(&ring);
    vec_free(&store);
    return (struct span_row){key.path, labels, 1, amount};
}
