/* cpu.c: the binary CPU profile of gperftools, and of Google's Java agent.
 *
 * Words are 4 or 8 bytes, in either order. The header is 0, 3, 0 (Java: 1), the period in
 * microseconds, 0. A record is a count, a depth and that many addresses, and 0, 1, 0 is the last.
 * Text follows: a memory map, or for Java "0xADDRESS name (file:line)" for each address. */
#include "base/error.h"
#include "formats/formats.h"
#include "formats/java.h"
#include "formats/memory_map.h"

#include <endian.h>

enum { WORD_ZERO, WORD_HEADER_SIZE, WORD_IS_JAVA, WORD_PERIOD_US, WORD_PADDING, HEADER_WORDS };
enum { MAX_HANDLER_FRAMES = 2, SAMPLES_PER_EXCEPTION = 32, NS_PER_US = 1000 };

static const char profiler_frames[] = "ProfileData::(Add|prof_handler)|CpuProfiler::prof_handler|"
                                      "__pthread_sighandler|__restore";

struct cpu_file {
    const uint8_t *bytes;
    size_t word_size;
    bool is_big_endian;
    size_t n_words;
    size_t records_end; /* In words. */
    size_t n_records;
    uint64_t handlers[MAX_HANDLER_FRAMES];
    size_t n_handlers;
};

/* Places are in words. */
struct record {
    uint64_t count;
    size_t leaf;
    size_t end;
};

static uint64_t word(const struct cpu_file *file, size_t index)
{
    if (file->word_size == sizeof(uint32_t)) {
        uint32_t narrow;
        memcpy(&narrow, file->bytes + index * sizeof narrow, sizeof narrow);
        return file->is_big_endian ? be32toh(narrow) : le32toh(narrow);
    }
    uint64_t wide;
    memcpy(&wide, file->bytes + index * sizeof wide, sizeof wide);
    return file->is_big_endian ? be64toh(wide) : le64toh(wide);
}

static bool find_layout(struct cpu_file *file, const uint8_t *bytes, size_t size)
{
    for (int layout = 0; layout < 4; layout++) {
        const size_t word_size = layout & 2 ? sizeof(uint32_t) : sizeof(uint64_t);
        *file = (struct cpu_file){.bytes = bytes,
                                  .word_size = word_size,
                                  .is_big_endian = layout & 1,
                                  .n_words = size / word_size};
        if (file->n_words > WORD_IS_JAVA && word(file, WORD_ZERO) == 0 &&
            word(file, WORD_HEADER_SIZE) == 3 && word(file, WORD_IS_JAVA) <= 1)
            return true;
    }
    return false;
}

static bool recognises(const uint8_t *bytes, size_t size)
{
    struct cpu_file file;
    return find_layout(&file, bytes, size);
}

/* Checks that every record is whole, and finds the last. */
static bool measure_records(struct cpu_file *file, struct reading *reading)
{
    size_t at = HEADER_WORDS;
    for (; at + 2 <= file->n_words; file->n_records++) {
        const uint64_t depth = word(file, at + 1);
        if (depth > WICK_PROFILE_MAX_DEPTH) {
            reading_fail(reading, WICK_ERR_LIMIT,
                         "at byte %zu: a stack is deeper than the limit of %d frames",
                         at * file->word_size, WICK_PROFILE_MAX_DEPTH);
            return false;
        }
        if (depth > file->n_words - at - 2)
            break;
        if (word(file, at) == 0 && depth == 1 && word(file, at + 2) == 0) {
            file->records_end = at;
            return true;
        }
        at += 2 + depth;
    }
    reading_fail(reading, WICK_ERR_FORMAT,
                 "at byte %zu: the CPU profile is cut short; did the program exit normally?",
                 slice_size(reading->rest));
    return false;
}

/* `record` starts as {.end = HEADER_WORDS}. */
static bool next_record(const struct cpu_file *file, struct record *record)
{
    const size_t at = record->end;
    if (at == file->records_end)
        return false;
    *record = (struct record){word(file, at), at + 2, at + 2 + word(file, at + 1)};
    return true;
}

/* Where the leaf's caller is, past the handler frames found so far. May be past the end. */
static size_t first_caller(const struct cpu_file *file, struct record record)
{
    size_t at = record.leaf + 1;
    for (size_t i = 0; i < file->n_handlers; i++)
        at += at < record.end && word(file, at) == file->handlers[i];
    return at;
}

/* A second frame that nearly all records share. The first loop is Boyer and Moore's majority vote.
 */
static bool find_shared_caller(const struct cpu_file *file, uint64_t *handler)
{
    size_t lead = 0, count = 0;
    for (struct record record = {.end = HEADER_WORDS}; next_record(file, &record);) {
        const size_t at = first_caller(file, record);
        if (at >= record.end)
            continue;
        if (lead == 0)
            *handler = word(file, at);
        lead = word(file, at) == *handler ? lead + 1 : lead - 1;
    }
    for (struct record record = {.end = HEADER_WORDS}; lead > 0 && next_record(file, &record);) {
        const size_t at = first_caller(file, record);
        count += at < record.end && word(file, at) == *handler;
    }
    return count > 0 && count >= file->n_records - file->n_records / SAMPLES_PER_EXCEPTION;
}

/* The profiler's own code, or the C library's stub to which handlers return. That address starts a
 * function, and whatever was interrupted comes after it. */
static bool is_in_handler(const struct memory_map *map, uint64_t address, bool has_several_callers)
{
    enum { FUNCTION_ALIGNMENT = 16 };
    return memory_map_file_matches(map, address, "@(libprofiler*|\\[vdso\\])") ||
           (has_several_callers && address % FUNCTION_ALIGNMENT == 0 &&
            memory_map_file_matches(map, address, "lib@(c|pthread)[-.]*"));
}

/* Old versions leave the signal handler's frames above the leaf. A hot path's real callers are
 * shared too, so these go only if they lie in a handler, or the leaf comes again after them. */
static void find_handlers(struct cpu_file *file, const struct memory_map *map,
                          struct reading *reading)
{
    size_t n_proven = 0;
    for (uint64_t frame = 0;
         file->n_handlers < MAX_HANDLER_FRAMES && find_shared_caller(file, &frame);) {
        file->handlers[file->n_handlers++] = frame;
        size_t n_repeats = 0;
        for (struct record record = {.end = HEADER_WORDS}; next_record(file, &record);) {
            const size_t at = first_caller(file, record);
            n_repeats += at < record.end && word(file, at) == word(file, record.leaf);
        }
        uint64_t next = 0;
        if (n_repeats > file->n_records / 2 ||
            is_in_handler(map, frame, !find_shared_caller(file, &next)))
            n_proven = file->n_handlers;
    }
    file->n_handlers = n_proven;
    if (file->n_handlers > 0)
        reading_warn(reading,
                     "left out %s that nearly every stack has above its leaf, as the profiler's "
                     "signal handler",
                     file->n_handlers == 1 ? "a frame" : "two frames");
}

static void push_stack(const struct cpu_file *file, struct record record,
                       const struct memory_map *map, struct reading *reading)
{
    if (record.leaf == record.end)
        return;
    const bool is_native = !word(file, WORD_IS_JAVA);
    const uint64_t leaf = word(file, record.leaf);
    memory_map_push(map, reading, leaf);
    size_t at = first_caller(file, record);
    /* The signal's context and the unwinder may each give the leaf. */
    at += is_native && at < record.end && word(file, at) == leaf;
    for (; at < record.end; at++)
        memory_map_push(map, reading, word(file, at) - is_native);
}

static void read_records(const struct cpu_file *file, const struct memory_map *map,
                         struct reading *reading)
{
    const int64_t period_ns =
        reading_product(reading, reading_value(reading, word(file, WORD_PERIOD_US)), NS_PER_US);
    reading_set_period(reading, "cpu", "nanoseconds", period_ns);
    size_t at = WORD_PERIOD_US;
    if (period_ns == 0)
        reading_fail(reading, WICK_ERR_FORMAT, "the sampling period is zero");
    for (struct record record = {.end = HEADER_WORDS};
         reading_is_sound(reading) && next_record(file, &record);) {
        at = record.leaf - 2;
        const int64_t count = reading_value(reading, record.count);
        const int64_t values[] = {count, reading_product(reading, count, period_ns)};
        push_stack(file, record, map, reading);
        reading_append_sample(reading, values);
    }
    if (!reading_is_sound(reading))
        error_prefix(&reading->profile->failure, "at byte %zu", at * file->word_size);
}

static void read_cpu(struct reading *reading)
{
    struct cpu_file file;
    if (!find_layout(&file, (const uint8_t *)reading->rest.at, slice_size(reading->rest)) ||
        !measure_records(&file, reading))
        return;
    wick_profile_add_sample_type(reading->profile, "samples", "count");
    wick_profile_add_sample_type(reading->profile, "cpu", "nanoseconds");
    wick_profile_set_text(reading->profile, WICK_PROFILE_DROP_FRAMES, profiler_frames);

    struct slice text = {reading->rest.at + (file.records_end + 3) * file.word_size,
                         reading->rest.end};
    const char *const nul = slice_find(text, '\0');
    if (nul)
        text.end = nul;
    struct memory_map map = {0};
    if (word(&file, WORD_IS_JAVA)) {
        java_read_names(reading, text);
    } else {
        memory_map_read(&map, reading, text);
        find_handlers(&file, &map, reading);
    }
    read_records(&file, &map, reading);
    memory_map_free(&map);
}

const struct format format_cpu = {
    .name = "gperftools-cpu", .recognises = recognises, .read = read_cpu};
