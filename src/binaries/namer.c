#include "binaries/namer.h"

#include "base/clock.h"
#include "base/file.h"
#include "binaries/name_cache.h"
#include "proc/procfs.h"
#include "symbols/debug_files/debuginfod.h"

#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <unistd.h>

#define NEEDED_AGAIN_NS (60 * NS_PER_SECOND)
#define KEEP_NS (300 * NS_PER_SECOND)

enum { MAX_OPEN = 16, DESCRIPTOR_SHARE = 32, MAX_RESIDENT_KB = 32 * 1024, MAX_RECENT = 4096 };

/* A binary whose tables are open, or were lately. */
struct tables {
    uint32_t serial;
    struct symbolizer *symbolizer;
    int fd;
    bool is_from_memory;
    int64_t used_ns, keep_until_ns;
    struct build_id missing; /* The debug file that it had to do without. */
    char gap[SYMBOL_GAP_BYTES];
};

struct namer {
    struct name_cache cache;
    VEC(struct tables) recent;
    size_t n_open, max_open;
    bool has_regular_rounds;
};

bool binary_view_open(struct binary_view *view, struct binary *binary)
{
    *view = (struct binary_view){binary->serial,
                                 held_file_share(binary->file),
                                 strdup(binary_path(binary)),
                                 binary->identity,
                                 binary->bias,
                                 binary->start,
                                 binary->end,
                                 binary->is_executable,
                                 !binary->file && binary->audience == BINARY_UNKNOWN_USER,
                                 binary->interpreter.presence};
    return view->path != NULL;
}

void binary_view_close(struct binary_view *view)
{
    held_file_release(view->file);
    free(view->path);
}

struct namer *namer_new(int64_t interval_ns)
{
    struct namer *const namer = calloc(1, sizeof *namer);
    if (namer) {
        const size_t share = file_descriptor_share(DESCRIPTOR_SHARE);
        namer->max_open = share < MAX_OPEN ? share : MAX_OPEN;
        namer->has_regular_rounds = interval_ns > 0 && interval_ns <= NEEDED_AGAIN_NS;
    }
    return namer;
}

/* What the names lack is remembered, since they outlast the symbolizer. */
static void note_lacks(struct tables *tables)
{
    if (!tables->symbolizer)
        return;
    tables->missing = symbolizer_missing(tables->symbolizer);
    if (symbolizer_gap(tables->symbolizer))
        snprintf(tables->gap, sizeof tables->gap, "%s", symbolizer_gap(tables->symbolizer));
}

static void close_tables(struct namer *namer, struct tables *tables)
{
    if (!tables->symbolizer)
        return;
    note_lacks(tables);
    symbolizer_close(tables->symbolizer);
    close(tables->fd);
    tables->symbolizer = NULL;
    namer->n_open--;
}

void namer_free(struct namer *namer)
{
    if (!namer)
        return;
    vec_for_each (tables, &namer->recent)
        close_tables(namer, tables);
    vec_free(&namer->recent);
    name_cache_free(&namer->cache);
    free(namer);
}

/* A debug file that has been downloaded meanwhile outdates the names that were found without it. */
void namer_begin(struct namer *namer)
{
    vec_for_each (tables, &namer->recent) {
        note_lacks(tables);
        if (debuginfod_has_arrived(&tables->missing)) {
            close_tables(namer, tables);
            tables->missing = (struct build_id){0};
            *tables->gap = '\0';
            name_cache_free(&namer->cache);
        }
    }
    name_cache_trim(&namer->cache);
}

static void close_oldest(struct namer *namer)
{
    struct tables *oldest = NULL;
    vec_for_each (tables, &namer->recent)
        if (tables->symbolizer && (!oldest || tables->used_ns < oldest->used_ns))
            oldest = tables;
    if (oldest)
        close_tables(namer, oldest);
}

/* Returns NULL, with errno set, if the binary cannot be read. */
static struct symbolizer *open_tables(struct namer *namer, const struct binary_view *binary)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    struct tables *tables = NULL;
    vec_for_each (known, &namer->recent)
        if (known->serial == binary->serial)
            tables = known;
    const bool is_needed_again = tables && now - tables->used_ns < NEEDED_AGAIN_NS;
    if (!tables && !vec_push(&namer->recent, (struct tables){.serial = binary->serial}))
        return NULL;
    tables = tables ?: &namer->recent.items[namer->recent.count - 1];
    tables->used_ns = now;
    if (tables->is_from_memory != binary->file->is_from_memory)
        close_tables(namer, tables);
    if (tables->symbolizer)
        return tables->symbolizer;

    if (namer->n_open >= namer->max_open)
        close_oldest(namer);
    tables->fd = held_file_open(binary->file);
    if (tables->fd < 0)
        return NULL;
    if (symbolizer_open_copy(tables->fd, binary->path, binary->file->owner, &binary->file->folders,
                             &tables->symbolizer, NULL) != WICK_OK) {
        close(tables->fd);
        tables->symbolizer = NULL;
        errno = ESTALE;
        return NULL;
    }
    namer->n_open++;
    tables->is_from_memory = binary->file->is_from_memory;
    tables->keep_until_ns = is_needed_again || namer->has_regular_rounds ? now + KEEP_NS : 0;
    return tables->symbolizer;
}

/* Names from an image of memory are not kept, since the file may yet turn up. */
static size_t find(struct namer *namer, const struct binary_view *binary, struct name_key key,
                   const struct symbol_frame **frames)
{
    static __thread struct symbol_frame answer = {"", "", "", 0, 0};
    size_t count = name_cache_find(&namer->cache, key, frames);
    errno = binary->is_withheld ? EACCES : ESTALE;
    struct symbolizer *const symbolizer =
        count == 0 && binary->file ? open_tables(namer, binary) : NULL;
    if (!symbolizer)
        return count;

    if (key.subject == NAME_OF_CODE) {
        count = symbolizer_lookup(symbolizer, key.address, frames);
    } else {
        answer.name =
            (key.subject == NAME_OF_VARIABLE ? symbolizer_variable(symbolizer, key.address)
                                             : symbolizer_unseen_allocator(symbolizer))
                ?: "";
        *frames = &answer;
        count = 1;
    }
    if (!binary->file->is_from_memory)
        name_cache_add(&namer->cache, key, *frames, count);
    return count;
}

size_t namer_look_up(struct namer *namer, const struct binary_view *binary, uint64_t address,
                     const struct symbol_frame **frames)
{
    return find(namer, binary, (struct name_key){address, binary->serial, NAME_OF_CODE}, frames);
}

static const char *find_name(struct namer *namer, const struct binary_view *binary,
                             enum name_subject subject, uint64_t address)
{
    const struct symbol_frame *frame = NULL;
    const size_t count =
        find(namer, binary, (struct name_key){address, binary->serial, subject}, &frame);
    return count > 0 && *frame->name ? frame->name : NULL;
}

const char *namer_variable(struct namer *namer, const struct binary_view *binary, uint64_t address)
{
    return find_name(namer, binary, NAME_OF_VARIABLE, address);
}

const char *namer_unseen_allocator(struct namer *namer, const struct binary_view *binary)
{
    return find_name(namer, binary, NAME_OF_ALLOCATOR, 0);
}

const char *namer_gap(struct namer *namer, const struct binary_view *binary)
{
    vec_for_each (tables, &namer->recent) {
        if (tables->serial == binary->serial) {
            note_lacks(tables);
            return *tables->gap ? tables->gap : NULL;
        }
    }
    return NULL;
}

bool namer_rest(struct namer *namer)
{
    const int64_t now = clock_ns(CLOCK_MONOTONIC);
    const size_t n_open = namer->n_open;
    const bool is_large = n_open > 0 && procfs_status_number(getpid(), "VmRSS") > MAX_RESIDENT_KB;
    size_t kept = 0;
    vec_for_each (tables, &namer->recent) {
        if (is_large || now >= tables->keep_until_ns)
            close_tables(namer, tables);
        if (tables->symbolizer || now - tables->used_ns < NEEDED_AGAIN_NS ||
            ((tables->missing.size > 0 || *tables->gap) && kept < MAX_RECENT))
            namer->recent.items[kept++] = *tables;
    }
    namer->recent.count = kept;
    if (namer->n_open < n_open)
        malloc_trim(0);
    return namer->n_open > 0;
}
