#include "collect/sources/resident/look.h"

#include "base/text.h"
#include "collect/sources/probe/sites.h"
#include "proc/maps.h"
#include "proc/thread.h"
#include "sys/residency.h"
#include "unwind/unwind.h"

#include <errno.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    BUDGET_WINDOWS = 1024,     /* For all of the probe's ranges. */
    AREA_BUDGET_WINDOWS = 128, /* For each file or stack. */
    SMALL_STATIC_BYTES = 64 * 1024,
    MAX_ANCESTORS = 4,
};

#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_IS_OF_FILE (UINT64_C(1) << 61) /* Or of shared memory. */
#define PAGE_IS_EXCLUSIVE (UINT64_C(1) << 56)

/* A line of the process's maps. */
struct area {
    uint64_t start, end;
    enum resident_part part; /* PART_HEAP for anonymous memory. */
    uint32_t name;
    bool is_file_data; /* It may be followed by the file's static data. */
    bool is_break;
};

/* A holding too large to examine whole, with the part of its estimate that is in files. */
struct estimate {
    size_t holding;
    double file_bytes;
};

typedef VEC(struct site_range) ranges;

struct survey {
    struct process *process;
    VEC(struct area) areas;
    ranges ranges; /* By address. */
    holdings *holdings;
    int pagemap;
    uint64_t wanted_bits;
    uint64_t n_counted, n_of_files;
    VEC(struct estimate) estimates;
    double exact_file_bytes;
};

static uint64_t count_present(void *context, uint64_t address, uint64_t n_pages)
{
    struct survey *const survey = context;
    uint64_t entries[RESIDENCY_WINDOW_PAGES], count = 0;
    const ssize_t size = pread(survey->pagemap, entries, n_pages * sizeof *entries,
                               (off_t)(address / page_bytes() * sizeof *entries));
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *entries; i++) {
        const bool counts = (entries[i] & survey->wanted_bits) == survey->wanted_bits;
        count += counts;
        survey->n_of_files += counts && (entries[i] & PAGE_IS_OF_FILE);
    }
    survey->n_counted += count;
    return count;
}

static enum resident_part part_of(const char *path)
{
    static const struct {
        const char *prefix;
        enum resident_part part;
    } parts[] = {
        {"[heap]", PART_HEAP},
        {"[anon:", PART_HEAP},
        {"[vvar", PART_HEAP},
        {"[stack]", PART_STACKS},
        {SETTINGS_ARENA_PATH_PREFIX, PART_WICK},
        {"/dev/zero", PART_SHARED},
        {"/dev/shm/", PART_SHARED},
        {"/SYSV", PART_SHARED},
        {"/memfd:", PART_SHARED},
        {"[anon_shmem:", PART_SHARED},
    };
    for (size_t i = 0; i < ARRAY_COUNT(parts); i++)
        if (text_starts_with(path, parts[i].prefix))
            return parts[i].part;
    return !*path                                           ? PART_HEAP
           : text_starts_with(basename(path), "libwick.so") ? PART_WICK
                                                            : PART_FILES;
}

static bool add_area(const struct mapping *mapping, void *context)
{
    struct survey *const survey = context;
    struct process *const process = survey->process;
    struct area area = {mapping->start, mapping->end, part_of(mapping->path),
                        .is_break = strcmp(mapping->path, "[heap]") == 0};
    area.is_file_data = mapping->offset != 0 && (area.part == PART_FILES || area.part == PART_WICK);
    area.name = area.part == PART_STACKS ? process->name
                : area.part == PART_HEAP
                    ? NAME_NONE
                    : collector_name(process->collector, mapping->path, ARENA_PATH_BYTES);
    return vec_push(&survey->areas, area);
}

/* For bsearch, in areas and in ranges: both begin with their bounds. */
static int compare_with_bounds(const void *address, const void *element)
{
    const uint64_t at = *(const uint64_t *)address, *bounds = element;
    return at < bounds[0] ? -1 : at >= bounds[1];
}

#define FIND_AT(vec, address)                                                                  \
    ((vec)->count                                                                              \
         ? (__typeof__((vec)->items))bsearch(&(uint64_t){address}, (vec)->items, (vec)->count, \
                                             sizeof *(vec)->items, compare_with_bounds)        \
         : NULL)

static int compare_starts(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Lists the ranges of sites of one kind, by address. */
static void read_ranges(const struct process *process, enum site_kind kind, ranges *list)
{
    for (struct site_cursor cursor = sites_begin(process); sites_next(&cursor);) {
        const size_t count = cursor.n_frames * sizeof(uint64_t) / sizeof(struct site_range);
        for (size_t i = 0; cursor.site->kind == SITE_RANGES && i < count; i++) {
            struct site_range range;
            struct site_cursor owner;
            memcpy(&range, (const struct site_range *)cursor.site->frames + i, sizeof range);
            if (range.start < range.end && range.end >> UNWIND_ADDRESS_BITS == 0 &&
                sites_seek(process, range.site, &owner) && owner.site->kind == kind)
                (void)vec_push(list, range);
        }
    }
    if (list->count > 0)
        qsort(list->items, list->count, sizeof *list->items, compare_starts);
}

void look_add_sites(const struct process *process, unsigned moment, holdings *list)
{
    for (struct site_cursor cursor = sites_begin(process); sites_next(&cursor);) {
        const struct site *site = cursor.site;
        const uint8_t kind = site->kind;
        const uint64_t bytes =
            moment < SITE_MOMENTS ? site->resident_bytes[moment] : site->live.bytes;
        if (kind <= SITE_MAPPING && !site->backs_heap && bytes > 0 &&
            bytes >> UNWIND_ADDRESS_BITS == 0)
            (void)vec_push(list,
                           ((struct holding){.part = kind == SITE_HEAP ? PART_HEAP : PART_MAPPINGS,
                                             .site = sites_offset_of(process, &cursor),
                                             .bytes = (int64_t)bytes}));
    }
}

static int compare_sites(const void *left, const void *right)
{
    const struct holding *a = left, *b = right;
    return (a->site > b->site) - (a->site < b->site);
}

static bool is_anonymous(const struct survey *survey, uint64_t address)
{
    const struct area *area = FIND_AT(&survey->areas, address);
    return area && area->part == PART_HEAP;
}

/* Adds the sites, less their pages that are not resident, and less the mappings that have an area
 * of their own. Returns the sum for the mappings. */
static int64_t add_sites(struct survey *survey, const ranges *blocks)
{
    holdings *const list = survey->holdings;
    const ranges *const both[] = {&survey->ranges, blocks};
    look_add_sites(survey->process, SITE_MOMENTS, list);
    for (size_t i = 0; i < ARRAY_COUNT(both) && list->count > 0; i++) {
        struct residency residency = {.count = count_present, .context = survey};
        vec_for_each (range, both[i])
            residency_add(&residency, range->start, range->end);
        residency_plan(&residency, BUDGET_WINDOWS);
        vec_for_each (range, both[i]) {
            struct holding *const holding =
                bsearch(&(struct holding){.site = range->site}, list->items, list->count,
                        sizeof *holding, compare_sites);
            if (!holding)
                continue;
            const double missing = both[i] == blocks || is_anonymous(survey, range->start)
                                       ? residency_missing(&residency, range->start, range->end)
                                       : 1;
            holding->bytes -= (int64_t)MIN(missing * (double)range->bytes, (double)holding->bytes);
        }
    }
    int64_t sum = 0;
    vec_for_each (holding, list)
        sum += holding->part == PART_MAPPINGS ? MIN(holding->bytes, INT64_MAX - sum) : 0;
    return sum;
}

static void add_span(struct survey *survey, uint64_t start, uint64_t end, struct holding holding)
{
    struct residency residency = {.count = count_present, .context = survey};
    residency_add(&residency, start, end);
    residency_plan(&residency, AREA_BUDGET_WINDOWS);
    survey->n_counted = survey->n_of_files = 0;
    holding.bytes =
        (int64_t)((1 - residency_missing(&residency, start, end)) * (double)(end - start) + 0.5);
    const double file_bytes =
        (double)holding.bytes * (double)survey->n_of_files / (double)(survey->n_counted ?: 1);
    const bool is_estimate =
        end - start > (uint64_t)AREA_BUDGET_WINDOWS * RESIDENCY_WINDOW_PAGES * page_bytes() &&
        holding.part != PART_STACKS && holding.part != PART_STATIC;
    /* So that one in which no window met a page can still be given its share. */
    const struct estimate estimate = {survey->holdings->count, file_bytes + 1};
    holding.bytes += is_estimate;
    if (holding.bytes <= 0 || !vec_push(survey->holdings, holding))
        return;
    if (is_estimate)
        (void)vec_push(&survey->estimates, estimate);
    else
        survey->exact_file_bytes += file_bytes;
}

/* The kernel's total for files and shared memory is exact, so the estimates are fitted to it. */
static void fit_estimates(const struct survey *survey, const struct memory_sizes *sizes)
{
    const double left =
        MAX(0, (double)(sizes->resident_bytes - sizes->anonymous_bytes) - survey->exact_file_bytes);
    double sum = 0;
    vec_for_each (estimate, &survey->estimates)
        sum += estimate->file_bytes;
    vec_for_each (estimate, &survey->estimates)
        survey->holdings->items[estimate->holding].bytes +=
            (int64_t)(estimate->file_bytes * (left / sum - 1));
}

struct process *look_find_ancestor(const struct process *process, pid_t pid)
{
    vec_for_each (other, &process->collector->processes)
        if ((*other)->pid == pid && (*other)->probe && process->probe &&
            (*other)->probe->arena->started_ns <= process->probe->arena->started_ns)
            return *other;
    return NULL;
}

/* What a fork has inherited is in its ancestors' ranges. */
static bool find_inherited(const struct process *process, uint64_t address, struct holding *holding)
{
    for (int i = 0;
         i < MAX_ANCESTORS && process && process->probe && process->probe->arena->is_fork; i++) {
        ranges list = {0};
        process = look_find_ancestor(process, (pid_t)procfs_status_number(process->pid, "PPid"));
        if (process)
            read_ranges(process, SITE_MAPPING, &list);
        const struct site_range *range = FIND_AT(&list, address);
        if (range)
            *holding = (struct holding){PART_MAPPINGS, range->site, process->pid, NAME_NONE, 0};
        vec_free(&list);
        if (holding->ancestor)
            return true;
    }
    return false;
}

/* How much of the anonymous area after a file's data is the rest of that data. It may have merged
 * with a neighbour. */
static uint64_t static_bytes(const struct survey *survey, const struct area *file,
                             const struct area *next)
{
    if (next->end - next->start <= SMALL_STATIC_BYTES)
        return next->end - next->start;
    Elf64_Phdr segments[BINARY_MAX_SEGMENTS];
    const int fd = binary_file_open(survey->process->pid,
                                    pool_text(&survey->process->collector->names, file->name));
    if (fd < 0)
        return 0;
    uint64_t bytes = 0;
    for (size_t i = 0, count = binary_file_segments(fd, segments); i < count; i++)
        if (segments[i].p_type == PT_LOAD)
            bytes = page_round_up(segments[i].p_vaddr + segments[i].p_memsz) -
                    page_round_up(segments[i].p_vaddr + segments[i].p_filesz);
    close(fd);
    return MIN(bytes, next->end - next->start);
}

static void add_named_area(struct survey *survey, const struct area *area)
{
    struct holding holding = {.part = area->part, .name = area->name};
    const struct site_range *range = FIND_AT(&survey->ranges, area->start);
    struct site_cursor owner;
    if (range && sites_seek(survey->process, range->site, &owner) && owner.site->backs_heap)
        return;
    if (range)
        holding = (struct holding){.part = PART_MAPPINGS, .site = range->site};
    else if (area->part == PART_SHARED)
        find_inherited(survey->process, area->start, &holding);
    add_span(survey, area->start, area->end, holding);

    const struct area *next = FIND_AT(&survey->areas, area->end);
    if (area->is_file_data && next && next->part == PART_HEAP &&
        !FIND_AT(&survey->ranges, area->end))
        add_span(survey, next->start, next->start + static_bytes(survey, area, next),
                 (struct holding){.part = area->part == PART_WICK ? PART_WICK : PART_STATIC,
                                  .name = area->name});
}

/* glibc has a thread's descriptor at the top of its stack. Stacks with no guard between them may
 * be one area. */
static void add_thread_stacks(struct survey *survey)
{
    enum { DESCRIPTOR_REST_BYTES = 1024 };
    struct top {
        uint64_t address;
        pid_t tid;
    };
    const pid_t pid = survey->process->pid;
    tid_vec tids = {0};
    VEC(struct top) tops = {0};
    remote_list_threads(pid, &tids);
    vec_for_each (tid, &tids)
        if (*tid != pid)
            (void)vec_push(&tops, ((struct top){remote_thread_robust_list(*tid), *tid}));
    if (tops.count > 0)
        qsort(tops.items, tops.count, sizeof *tops.items, compare_starts);

    uint64_t last_end = 0;
    vec_for_each (top, &tops) {
        const struct area *area = FIND_AT(&survey->areas, top->address);
        char name[REMOTE_NAME_BYTES] = "";
        if (!area || area->part != PART_HEAP || area->is_break ||
            FIND_AT(&survey->ranges, top->address))
            continue;
        remote_thread_file(pid, top->tid, "comm", name, sizeof name);
        const uint64_t start = MAX(area->start, last_end);
        last_end = MIN(area->end, page_round_up(top->address + DESCRIPTOR_REST_BYTES));
        add_span(survey, start, last_end,
                 (struct holding){.part = PART_STACKS,
                                  .name = collector_name(survey->process->collector, name,
                                                         strcspn(name, "\n"))});
    }
    vec_free(&tops);
    vec_free(&tids);
}

/* A page that was only read is present, but is the kernel's page of zeros. It looks like one that
 * is shared with a fork, so those are left out only if they are too many to be resident. */
static void divide(struct survey *survey, const struct memory_sizes *sizes)
{
    ranges blocks = {0};
    read_ranges(survey->process, SITE_MAPPING, &survey->ranges);
    read_ranges(survey->process, SITE_HEAP, &blocks);
    survey->wanted_bits = PAGE_IS_PRESENT;
    if ((uint64_t)add_sites(survey, &blocks) >
        sizes->anonymous_bytes + sizes->anonymous_bytes / 8) {
        survey->holdings->count = 0;
        survey->wanted_bits |= PAGE_IS_EXCLUSIVE;
        add_sites(survey, &blocks);
        survey->wanted_bits = PAGE_IS_PRESENT;
    }
    vec_free(&blocks);

    vec_for_each (area, &survey->areas)
        if (area->part != PART_HEAP)
            add_named_area(survey, area);
    add_thread_stacks(survey);
    fit_estimates(survey, sizes);
}

bool look_take(struct process *process, const struct memory_sizes *sizes, struct look *look)
{
    struct survey survey = {.process = process,
                            .holdings = &look->holdings,
                            .pagemap = procfs_open(process->pid, "pagemap")};
    if (survey.pagemap < 0)
        return false;
    *look = (struct look){.resident_bytes = (int64_t)sizes->resident_bytes,
                          .shared_bytes = (int64_t)sizes->shared_bytes};
    const bool is_read = maps_visit(process->pid, add_area, &survey);
    if (is_read)
        divide(&survey, sizes);
    /* One that has exited or called exec meanwhile shows no pages. */
    const struct area *first = survey.areas.items;
    uint64_t entry;
    const bool is_whole = is_read && first && pread(survey.pagemap, &entry, sizeof entry, 0) > 0;
    close(survey.pagemap);
    vec_free(&survey.areas);
    vec_free(&survey.ranges);
    vec_free(&survey.estimates);
    if (!is_whole) {
        vec_free(&look->holdings);
        errno = ESRCH;
    }
    return is_whole;
}
