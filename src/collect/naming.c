#include "collect/naming.h"

#include "binaries/symbolize.h"
#include "collect/caveats.h"
#include "collect/lock_name.h"
#include "collect/process.h"
#include "profile/bookkeeping.h"
#include "profile/build.h"
#include "symbols/built_in.h"
#include "sys/machine.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

/* Stable addresses give each binary 4 GiB below this, and each name a place above. */
#define STABLE_NAMES_START (UINT64_C(1) << 62)

enum { STABLE_BINARY_BITS = 32 };

/* A distinct frame of a take. They are sorted so that each binary's are together, in order. */
struct distinct_frame {
    struct frame frame;
    uint32_t number;  /* Its place before sorting. */
    uint32_t n_nodes; /* How many have it. */
};

struct naming {
    struct namer *namer;
    const struct naming_options *options;
    const struct take *take;
    struct wick_profile *profile;
    size_t first_value;
    uint32_t *frame_of_node;             /* By node index: a distinct frame's number. */
    wick_id *locations;                  /* By that number. */
    uint8_t *roles;                      /* Likewise: each an `enum frame_role`. */
    const struct binary_view *explained; /* The last binary that got a caveat. */
    /* The last mapping that was added, and what it makes of an ELF address. */
    struct {
        const struct binary_view *binary;
        const Elf64_Phdr *code;
        wick_id id;
        uint64_t bias;
    } mapping;
};

static int compare_frames(const void *left, const void *right)
{
    const struct frame *a = left;
    const struct frame *b = right;
    if (a->type != b->type || a->owner != b->owner)
        return (a->type != b->type ? a->type < b->type : a->owner < b->owner) ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static void choose_mapping(struct naming *naming, const struct binary_view *binary,
                           uint64_t address)
{
    const Elf64_Phdr *code = NULL;
    for (size_t i = 0; binary->file && i < binary->file->headers.n_code; i++)
        if (address - binary->file->headers.code[i].p_vaddr < binary->file->headers.code[i].p_memsz)
            code = &binary->file->headers.code[i];
    if (naming->mapping.binary == binary && naming->mapping.code == code)
        return;

    char build_id[2 * IMAGE_MAX_BUILD_ID + 1] = "";
    for (size_t i = 0; i < binary->identity.build_id_size; i++)
        sprintf(build_id + 2 * i, "%02x", binary->identity.build_id[i]);
    struct wick_mapping mapping = {binary->start, binary->end, 0,    binary->path, build_id,
                                   true,          true,        true, true};
    if (code) {
        const uint64_t slack = code->p_vaddr % MIN_PAGE_BYTES;
        mapping.memory_start = binary->bias + code->p_vaddr - slack;
        mapping.memory_limit = mapping.memory_start + (slack + code->p_memsz + MIN_PAGE_BYTES - 1) /
                                                          MIN_PAGE_BYTES * MIN_PAGE_BYTES;
        mapping.file_offset = code->p_offset - slack;
    }
    uint64_t shift = 0;
    if (naming->options->has_stable_addresses) {
        const uint64_t hash = hash_pair(hash_pair(hash_text(mapping.filename), hash_text(build_id)),
                                        mapping.memory_limit - mapping.memory_start);
        const uint64_t place = hash % ((STABLE_NAMES_START >> STABLE_BINARY_BITS) - 1) + 1;
        shift = (place << STABLE_BINARY_BITS) + mapping.file_offset - mapping.memory_start;
    }
    mapping.memory_start += shift;
    mapping.memory_limit += shift;
    naming->mapping.binary = binary;
    naming->mapping.code = code;
    naming->mapping.id = wick_profile_add_mapping(naming->profile, &mapping);
    naming->mapping.bias = binary->bias + shift;
}

/* `error` is 0 if the binary gave names. */
static void explain_binary(struct naming *naming, const struct binary_view *binary, int error)
{
    if (naming->explained == binary || (error == 0 && !binary->file->is_from_memory))
        return;
    naming->explained = binary;
    if (error == 0)
        caveat_add(naming->profile,
                   "%s was replaced or removed before wick could read it, so only its exported "
                   "functions have names.",
                   binary->path);
    else if (binary->is_withheld)
        caveat_add(naming->profile,
                   "%s is private or gone, and its process ended before wick could check that it "
                   "was still root, so its frames show addresses. `wick symbolize` can name them.",
                   binary->path);
    else if (error == ESTALE)
        caveat_add(naming->profile,
                   "%s was replaced or removed before wick could read it, so its frames show "
                   "addresses. Its build id is in the profile.",
                   binary->path);
    else
        caveat_add(naming->profile,
                   "%s could not be read (%s), so its frames show addresses. `wick symbolize` can "
                   "name them.",
                   binary->path, strerror(error));
}

static wick_id locate_native(struct naming *naming, const struct binary_view *binary,
                             uint64_t address)
{
    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    const struct symbol_frame *frames;
    char fallback[NAME_MAX + 32];
    size_t count = namer_look_up(naming->namer, binary, address, &frames);
    const struct symbol_frame nameless = {fallback, fallback, "", 0, 0};
    if (count == 0 || binary->file)
        explain_binary(naming, binary, count > 0 ? 0 : errno ?: ENOMEM);
    if (count == 0) {
        snprintf(fallback, sizeof fallback, "%s+0x%" PRIx64, basename(binary->path), address);
        frames = &nameless;
        count = 1;
    }
    count = symbolize_lines(naming->profile, frames, count, lines);
    choose_mapping(naming, binary, address);
    return wick_profile_add_location(
        naming->profile, &(struct wick_location){.mapping = naming->mapping.id,
                                                 .address = naming->mapping.bias + address,
                                                 .lines = lines,
                                                 .n_lines = count});
}

static wick_id locate(struct naming *naming, struct frame frame)
{
    if (frame.type == FRAME_NATIVE)
        return locate_native(naming, &naming->take->binaries.items[frame.owner], frame.address);

    const bool is_generated = frame.type == FRAME_GENERATED;
    const char *name =
        interner_text(&naming->take->texts, is_generated ? frame.owner : (uint32_t)frame.address);
    const char *file =
        frame_is_interpreted(frame) ? interner_text(&naming->take->texts, frame.owner) : NULL;
    if (frame.type == FRAME_NAMED && !file && !naming->options->has_stable_addresses)
        return wick_profile_add_frame(naming->profile, name);

    const struct wick_line line = {
        .function = wick_profile_add_function(
            naming->profile, &(struct wick_function){.name = name, .filename = file}),
        .line = file ? (int64_t)(frame.address >> 32) : 0};
    struct wick_location location = {
        .address = is_generated ? frame.address : 0, .lines = &line, .n_lines = 1};
    if (naming->options->has_stable_addresses)
        location.address =
            STABLE_NAMES_START |
            (hash_text(name) + (file ? hash_pair(hash_text(file), (uint64_t)line.line) : 0)) %
                STABLE_NAMES_START;
    if (frame.type == FRAME_KERNEL)
        location.mapping = wick_profile_add_mapping(
            naming->profile, &(struct wick_mapping){.filename = "[kernel]", .has_functions = true});
    return wick_profile_add_location(naming->profile, &location);
}

static void explain_interpreter(struct naming *naming, const struct binary_view *binary)
{
    if (binary->interpreter == INTERPRETER_UNKNOWN)
        caveat_add(naming->profile,
                   "%s has a Python that wick cannot tell to be " INTERPRETERS_KNOWN
                   ", so only its native frames are shown.",
                   binary->path);
    else if (binary->interpreter == INTERPRETER_KNOWN &&
             (naming->take->traits & KIND_OF_ALLOCATIONS))
        caveat_add(
            naming->profile,
            "Python's small objects are in the heap only with PYTHONMALLOC=malloc, and in a "
            "free-threaded build none are. The kind `faults` shows who made their pools grow.");
}

static enum frame_role role_of(const struct naming *naming, struct frame frame, wick_id id)
{
    struct wick_location location;
    if (frame.type != FRAME_NATIVE)
        return frame_is_interpreted(frame) ? ROLE_INTERPRETED : ROLE_OTHER;
    const struct binary_view *binary = &naming->take->binaries.items[frame.owner];
    if (binary->interpreter != INTERPRETER_KNOWN ||
        !wick_profile_get_location(naming->profile, id, &location) || location.n_lines == 0)
        return ROLE_OTHER;
    const wick_id function = location.lines[location.n_lines - 1].function;
    return frame_role_in_interpreter(naming->profile->functions.items[function - 1].name,
                                     binary->path);
}

/* pprof takes the first mapping for the program. Of several, ours is the one seen most. */
static void add_main_mapping(struct naming *naming, const struct distinct_frame *frames,
                             size_t count)
{
    const struct binary_view *binaries = naming->take->binaries.items;
    const struct frame *best = NULL;
    size_t best_count = 0;
    for (size_t first = 0, end = 0; first < count && frames[first].frame.type == FRAME_NATIVE;
         first = end) {
        const struct frame *frame = &frames[first].frame;
        size_t n_nodes = 0;
        while (end < count && frames[end].frame.type == FRAME_NATIVE &&
               frames[end].frame.owner == frame->owner)
            n_nodes += frames[end++].n_nodes;
        if (n_nodes > best_count && binaries[frame->owner].is_executable) {
            best = frame;
            best_count = n_nodes;
        }
    }
    if (best)
        choose_mapping(naming, &binaries[best->owner], best->address);
}

/* Where the first two have no hook of their own, they are seen calling malloc. */
static const char *const allocators[] = {"operator new*", "reallocarray",
                                         "wick_heap_*",   "?(<)wick::*",
                                         "?(_)PyMem_*",   "?(_)PyObject_@(Malloc|Calloc|Realloc)",
                                         "pymalloc_*",    NULL};

static const char *const locks[] = {
    "__gthread_*lock*",
    "std::__glibcxx_rwlock_*",
    "std::?(__1::)*([a-z_])mutex*([a-z_])::*",
    "std::?(__1::)@(lock_guard|unique_lock|scoped_lock|shared_lock)<*",
    "std::sys*::@(futex|futex_wake|mutex|futex_mutex)?(::*)",
    "std::sync::*@(Mutex|MutexGuard)*",
    "<std::sync::*MutexGuard*",
    "core::ptr::drop_in_place<std::sync::*MutexGuard*",
    "core::mem::drop?(<*)",
    NULL};

static bool is_one_of(const struct wick_profile *profile, struct wick_line line,
                      const char *const *patterns)
{
    while (*patterns &&
           fnmatch(*patterns, profile->functions.items[line.function - 1].name, FNM_EXTMATCH) != 0)
        patterns++;
    return *patterns != NULL;
}

/* A leaf without the functions that only lead to the allocator or the lock; or 0 if that is all. */
static wick_id trim_leaf(const struct naming *naming, wick_id id)
{
    struct wick_location location;
    if (!(naming->take->traits & (KIND_OF_ALLOCATIONS | KIND_OF_HOLDERS)) ||
        !wick_profile_get_location(naming->profile, id, &location) || location.n_lines == 0)
        return id;
    const char *const *const leading = naming->take->traits & KIND_OF_HOLDERS ? locks : allocators;
    if (leading == allocators &&
        is_one_of(naming->profile, location.lines[location.n_lines - 1], leading))
        return 0;
    size_t first = 0;
    while (first < location.n_lines && is_one_of(naming->profile, location.lines[first], leading))
        first++;
    if (first == 0 || first == location.n_lines)
        return first == 0 ? id : 0;
    struct wick_line lines[WICK_PROFILE_MAX_INLINE_DEPTH];
    location.n_lines -= first;
    location.lines = memcpy(lines, location.lines + first, location.n_lines * sizeof *lines);
    return wick_profile_add_location(naming->profile, &location);
}

struct labels {
    struct wick_label items[WICK_PROFILE_MAX_LABELS];
    size_t count;
    char lock[LOCK_NAME_BYTES];
};

static void add_label(const struct naming *naming, struct labels *labels, struct wick_label label)
{
    if (labels->count < WICK_PROFILE_MAX_LABELS &&
        !(naming->options->drops_fleeting_labels &&
          (label_is_fleeting(label.key) || label_is_address(&label))))
        labels->items[labels->count++] = label;
}

static void add_name(const struct naming *naming, struct labels *labels, const char *name,
                     bool is_process)
{
    const struct naming_options *const options = naming->options;
    add_label(naming, labels,
              (struct wick_label){
                  .key = is_process ? "process" : "thread",
                  .text = options->bound_name ? options->bound_name(name, is_process) : name});
}

static void add_tags(struct naming *naming, struct labels *labels, struct interned set)
{
    const struct take *take = naming->take;
    struct tag tags[MAX_TAGS];
    const size_t count = set.size / sizeof *tags;
    memcpy(tags, set.bytes, count * sizeof *tags);
    for (size_t i = 0; i < count; i++) {
        struct wick_label label = {.key = interner_text(&take->texts, tags[i].key)};
        if (tags[i].binary != 0)
            label.text = lock_name(naming->namer, take, tags + i, count - i, labels->lock);
        else if (tags[i].text != NAME_NONE)
            label.text = interner_text(&take->texts, tags[i].text);
        else
            label.number = tags[i].number;
        add_label(naming, labels, label);
        if (tags[i].binary != 0)
            return;
    }
}

static bool has_key(const struct labels *labels, const char *key)
{
    for (size_t i = 0; i < labels->count; i++)
        if (strcmp(labels->items[i].key, key) == 0)
            return true;
    return false;
}

static void list_labels(struct naming *naming, const struct stack_row *row, struct labels *labels)
{
    const struct interner *texts = &naming->take->texts;
    labels->count = 0;
    if (row->pid != STACK_TABLE_MANY_PIDS)
        add_label(naming, labels, (struct wick_label){.key = "pid", .number = row->pid});
    if (row->tid != 0)
        add_label(naming, labels,
                  row->tid > 0 ? (struct wick_label){.key = "tid", .number = row->tid}
                               : (struct wick_label){.key = "tid", .text = LABELS_OVERFLOW});
    if (row->process != NAME_NONE)
        add_name(naming, labels, interner_text(texts, row->process), true);
    if (row->thread != NAME_NONE)
        add_name(naming, labels, interner_text(texts, row->thread), false);
    add_tags(naming, labels, texts->entries.items[row->tags]);
    const struct interned own = texts->entries.items[row->own];
    for (struct label_pair pair = {0}; labels_next(own.bytes, own.size, &pair);)
        add_label(naming, labels, (struct wick_label){.key = pair.key, .text = pair.value});

    for (size_t i = 0; i < naming->options->n_labels; i++)
        if (!has_key(labels, naming->options->labels[i].key))
            add_label(naming, labels, naming->options->labels[i]);
    /* The key is not reserved. A scraper's totals must not move from one title to the next. */
    if (row->title != NAME_NONE && !has_key(labels, "title") &&
        !naming->options->drops_fleeting_labels)
        add_label(naming, labels,
                  (struct wick_label){.key = "title", .text = interner_text(texts, row->title)});
}

static void add_row(struct naming *naming, const struct stack_row *row)
{
    const struct take *take = naming->take;
    wick_id stack[2 * PROCESS_MAX_FRAMES];
    size_t depth = 0;
    uint32_t interpreted = take->keeps_dispatch_frames ? 0 : row->leaf;
    while (interpreted != 0 &&
           naming->roles[naming->frame_of_node[interpreted - 1]] != ROLE_INTERPRETED)
        interpreted = take->nodes.items[interpreted - 1].parent;
    /* What has no name at the leaf of an allocation is the allocator's. */
    struct dispatch_filter filter = {take->traits & KIND_OF_ALLOCATIONS};
    for (uint32_t node = row->leaf; node != 0 && depth < ARRAY_COUNT(stack);
         node = take->nodes.items[node - 1].parent) {
        if (interpreted != 0 &&
            dispatch_filter_hides(&filter, naming->roles[naming->frame_of_node[node - 1]]))
            continue;

        const wick_id location = naming->locations[naming->frame_of_node[node - 1]];
        stack[depth] = depth > 0 ? location : trim_leaf(naming, location);
        depth += stack[depth] != 0;
    }

    int64_t values[NAMING_MAX_TAKES * SAMPLE_VALUES] = {0};
    memcpy(values + naming->first_value, row->values, take->header->types.count * sizeof *values);
    struct labels labels;
    list_labels(naming, row, &labels);
    const size_t sample = build_add_sample(
        naming->profile, &(struct wick_sample){stack, depth, values, naming->profile->types.count,
                                               labels.items, labels.count});
    if (naming->options->samples)
        naming->options->samples[row - take->rows.items] = (uint32_t)sample;
}

/* `frames` has room for every node. Returns how many there are, or SIZE_MAX if memory ran out. */
static size_t list_frames(const struct naming *naming, struct distinct_frame *frames)
{
    const struct take *take = naming->take;
    struct hash_index index = {0};
    uint32_t count = 0;
    size_t i = 0;
    for (; i < take->nodes.count; i++) {
        const struct frame frame = stack_node_frame(&take->nodes.items[i]);
        const uint64_t hash = hash_pair(frame.address, (uint64_t)frame.owner << 2 | frame.type);
        struct hash_search search = hash_index_search(&index, hash);
        frames[count] = (struct distinct_frame){frame, count, 0};
        uint32_t found = count;
        for (uint32_t at; found == count && hash_index_next(&index, &search, &at);)
            if (compare_frames(&frames[at].frame, &frame) == 0)
                found = at;
        if (found == count && !hash_index_add(&index, hash, count++))
            break;
        frames[found].n_nodes++;
        naming->frame_of_node[i] = found;
    }
    hash_index_free(&index);
    return i == take->nodes.count ? count : SIZE_MAX;
}

/* Returns false if memory ran out. */
static bool add_samples(struct naming *naming)
{
    const size_t room = naming->take->nodes.count + 1;
    struct distinct_frame *const frames = calloc(room, sizeof *frames);
    naming->frame_of_node = calloc(room, sizeof *naming->frame_of_node);
    naming->locations = calloc(room, sizeof *naming->locations);
    naming->roles = calloc(room, sizeof *naming->roles);
    const size_t count = frames && naming->frame_of_node && naming->locations && naming->roles
                             ? list_frames(naming, frames)
                             : SIZE_MAX;
    if (count != SIZE_MAX) {
        qsort(frames, count, sizeof *frames, compare_frames);
        add_main_mapping(naming, frames, count);
        for (size_t i = 0; i < count; i++) {
            const struct frame frame = frames[i].frame;
            naming->locations[frames[i].number] = locate(naming, frame);
            naming->roles[frames[i].number] =
                role_of(naming, frame, naming->locations[frames[i].number]);

            if (frame.type == FRAME_NATIVE &&
                (i + 1 == count || frames[i + 1].frame.type != FRAME_NATIVE ||
                 frames[i + 1].frame.owner != frame.owner)) {
                const struct binary_view *const binary = &naming->take->binaries.items[frame.owner];
                symbolize_note_gap(naming->profile, binary->path, namer_gap(naming->namer, binary));
                explain_interpreter(naming, binary);
            }
        }
        vec_for_each (row, &naming->take->rows)
            add_row(naming, row);
    }
    free(frames);
    free(naming->frame_of_node);
    free(naming->locations);
    free(naming->roles);

    return count != SIZE_MAX;
}

static void explain_allocators(struct namer *namer, const struct take *take,
                               struct wick_profile *profile)
{
    vec_for_each (binary, &take->suspects) {
        const char *allocator = binary->path ? namer_unseen_allocator(namer, binary) : NULL;
        if (allocator)
            caveat_add(profile,
                       "%s has %s linked into the executable, where wick cannot see it, so its "
                       "blocks are missing. " BUILT_IN_ALLOCATOR_FIX,
                       basename(binary->path), allocator);
    }
}

struct wick_profile *naming_make_profile(struct namer *namer, struct take *const *takes,
                                         size_t n_takes, const struct naming_options *options)
{
    for (size_t i = 0; i < n_takes; i++)
        if (!takes[i] || takes[i]->lacks_memory)
            return NULL;
    struct wick_profile *const profile = wick_profile_new();
    for (int i = 0; i < PROFILE_N_NUMBERS; i++)
        wick_profile_set_number(profile, i, takes[0]->header->numbers[i]);
    for (int i = 0; i < PROFILE_N_TEXTS; i++)
        wick_profile_set_text(profile, i, takes[0]->header->texts[i]);
    for (size_t i = 0; i < n_takes; i++) {
        vec_for_each (type, &takes[i]->header->types)
            wick_profile_add_sample_type(profile, type->type, type->unit);
        vec_for_each (comment, &takes[i]->header->comments)
            wick_profile_add_comment(profile, *comment);
    }

    bool has_memory = profile_is_sound(profile);
    namer_begin(namer);
    explain_allocators(namer, takes[0], profile);
    for (size_t i = 0, first_value = 0; has_memory && i < n_takes; i++) {
        has_memory = add_samples(&(struct naming){.namer = namer,
                                                  .options = options,
                                                  .take = takes[i],
                                                  .profile = profile,
                                                  .first_value = first_value});
        first_value += takes[i]->header->types.count;
    }
    if (has_memory)
        return profile;
    wick_profile_free(profile);
    return NULL;
}
