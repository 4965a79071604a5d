/* listing.c: a function's source lines, with their cost. */
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "profile/model.h"
#include "report/function/report.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* Finds and reads a source file that a profile names. */
enum { SOURCE_MAX_BYTES = 64 * 1024 * 1024 };

/* A zeroed one has no lines. */
struct source_file {
    char path[PATH_MAX];
    int64_t modified_ns;
    byte_vec text;
    VEC(const char *) lines;
};

static void source_file_free(struct source_file *file)
{
    vec_free(&file->text);
    vec_free(&file->lines);
}

static bool split_lines(struct source_file *file)
{
    static const char byte_order_mark[] = "\xef\xbb\xbf";
    if (memchr(file->text.items, '\0', file->text.count) || !vec_push(&file->text, '\0'))
        return false;
    char *line = (char *)file->text.items;
    if (strncmp(line, byte_order_mark, sizeof byte_order_mark - 1) == 0)
        line += sizeof byte_order_mark - 1;

    while (*line) {
        if (!vec_push(&file->lines, line))
            return false;
        char *const end = strchrnul(line, '\n');
        if (end > line && end[-1] == '\r')
            end[-1] = '\0';
        line = *end ? end + 1 : end;
        *end = '\0';
    }
    return true;
}

static bool try_path(struct source_file *file, const char *folder, const char *name)
{
    struct stat status;
    snprintf(file->path, sizeof file->path, "%s%s%s", folder, *folder ? "/" : "", name);
    /* Files under /proc are regular, but claim to be empty. */
    if (stat(file->path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return false;
    const int fd = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return false;
    const bool whole = file_read_all(fd, SOURCE_MAX_BYTES, &file->text) && file->text.count > 0 &&
                       split_lines(file);
    close(fd);
    file->modified_ns = timespec_ns(status.st_mtim);
    if (!whole)
        source_file_free(file);
    return whole;
}

/* Tries the name under each folder, dropping its leading folders one by one; then the name itself.
 * Only a regular text file counts. */
static bool source_file_read(struct source_file *file, const char *name, const char *const *folders,
                             size_t n_folders)
{
    for (const char *tail = name; tail; tail = strchr(tail, '/')) {
        tail += strspn(tail, "/");
        for (size_t i = 0; i < n_folders; i++)
            if (try_path(file, folders[i], tail))
                return true;
    }
    return try_path(file, "", name);
}

/* Counts from 1. NULL if there is no such line. */
static const char *source_file_line(const struct source_file *file, int64_t number)
{
    return number >= 1 && (uint64_t)number <= file->lines.count ? file->lines.items[number - 1]
                                                                : NULL;
}

enum {
    CONTEXT_LINES = 3,
    MAX_QUIET_LINES = 12, /* A longer stretch with no cost is cut down to the context. */
    TAB_COLUMNS = 4,
    MAX_LINE_BYTES = 512,
    CELLS_COLUMNS = 28, /* What the costs and the line number take, at most. */
};

struct page {
    const struct function_report *report;
    struct table *table;
    struct source_file source;
    int64_t printed; /* The last line so far. */
};

/* Expands tabs, and cuts the end off rather than let the table shorten it as a name. */
static void fit_line(const char *text, size_t width, char out[MAX_LINE_BYTES])
{
    size_t used = 0;
    for (; *text && used + TAB_COLUMNS < MAX_LINE_BYTES; text++) {
        do
            out[used++] = (char)(*text == '\t' ? ' ' : *text);
        while (*text == '\t' && used % TAB_COLUMNS != 0);
    }
    out[used] = '\0';
    if (width > 2 * CELLS_COLUMNS)
        out[text_head(out, width - CELLS_COLUMNS)] = '\0';
}

static void print_line(struct page *page, int64_t number, int64_t flat, int64_t cum)
{
    char text[MAX_LINE_BYTES];
    snprintf(text, sizeof text, "%" PRId64, number);
    function_report_cell(page->report, page->table, flat);
    function_report_cell(page->report, page->table, cum);
    table_cell(page->table, STYLE_DIM, number > 0 ? text : "?");
    fit_line(source_file_line(&page->source, number) ?: "", page->table->width, text);
    table_name(page->table, flat || cum ? STYLE_PLAIN : STYLE_DIM, "", text);
    page->printed = number;
}

static void print_quiet_lines(struct page *page, int64_t count)
{
    for (; count > 0 && source_file_line(&page->source, page->printed + 1); count--)
        print_line(page, page->printed + 1, 0, 0);
}

static void print_up_to(struct page *page, int64_t number)
{
    if (!source_file_line(&page->source, number))
        return;
    if (number - page->printed > MAX_QUIET_LINES) {
        print_quiet_lines(page, CONTEXT_LINES);
        for (int i = 0; i < 3; i++)
            table_cell(page->table, STYLE_DIM, "");
        table_name(page->table, STYLE_DIM, "", "...");
        page->printed = number - 1 - CONTEXT_LINES;
    }
    print_quiet_lines(page, number - page->printed - 1);
}

/* Where the function begins in this file, or else a little before its first costly line. */
static int64_t first_line(const struct function_report *report, const struct part *whole,
                          const struct part *line)
{
    vec_for_each (function, &report->common.profile->functions)
        if (function->start_line > 0 && function->start_line <= line->line &&
            strcmp(function->name, whole->name) == 0 && strcmp(function->filename, line->name) == 0)
            return function->start_line;
    return line->line > CONTEXT_LINES ? line->line - CONTEXT_LINES : 1;
}

static void open_page(struct page *page, const char *name)
{
    const struct function_report *report = page->report;
    const int64_t recorded_ns = report->common.profile->numbers[WICK_PROFILE_TIME_NS];

    table_line(page->table, STYLE_PLAIN, "%s", "");
    if (!source_file_read(&page->source, name, report->source_folders, report->n_source_folders))
        table_line(page->table, STYLE_YELLOW,
                   "%s is not here; --source DIR says where the sources are", name);
    else if (recorded_ns > 0 && page->source.modified_ns > recorded_ns)
        table_line(page->table, STYLE_YELLOW,
                   "%s is newer than the profile, so its lines may have moved", page->source.path);
    table_cell(page->table, STYLE_BOLD, "flat");
    table_cell(page->table, STYLE_BOLD, "cum");
    table_cell(page->table, STYLE_BOLD, "line");
    table_name(page->table, STYLE_BOLD, "", page->source.lines.count ? page->source.path : name);
}

static void print_file(const struct function_report *report, const struct part *whole,
                       const struct part *lines, size_t count, struct table *table)
{
    struct page page = {.report = report, .table = table};
    open_page(&page, lines->name);
    for (size_t i = 0; i < count; i++) {
        if (page.printed <= 0)
            page.printed = first_line(report, whole, &lines[i]) - 1;
        print_up_to(&page, lines[i].line);
        print_line(&page, lines[i].line, lines[i].flat, lines[i].cum);
    }
    if (source_file_line(&page.source, page.printed))
        print_quiet_lines(&page, CONTEXT_LINES);
    source_file_free(&page.source);
}

static void print(const struct function_report *report, const struct part *whole,
                  struct table *table)
{
    size_t count;
    const struct part *lines = breakdown_parts(&report->breakdown, whole, PART_LINE, &count);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && lines[end].name == lines[first].name)
            end++;
        if (*lines[first].name)
            print_file(report, whole, lines + first, end - first, table);
        else if (end == count)
            table_line(table, STYLE_YELLOW, "%s",
                       "The profile has no lines for it. Build with -g, or install the debug "
                       "symbols and run `wick symbolize`.");
    }
}

static bool describe(const struct function_report *report, const struct part *whole, json_t *object)
{
    size_t count;
    const struct part *lines = breakdown_parts(&report->breakdown, whole, PART_LINE, &count);
    struct source_file source = {0};
    json_t *const array = json_array();
    bool added = json_object_set_new(object, "lines", array) == 0;

    for (size_t i = 0; added && i < count; i++) {
        if (i == 0 || lines[i].name != lines[i - 1].name) {
            source_file_free(&source);
            source_file_read(&source, lines[i].name, report->source_folders,
                             report->n_source_folders);
        }
        const char *text = source_file_line(&source, lines[i].line);
        added =
            json_array_append_new(
                array, json_pack("{s:o, s:I, s:I, s:I, s:o}", "file",
                                 report_json_text(lines[i].name), "line", (json_int_t)lines[i].line,
                                 "flat", (json_int_t)lines[i].flat, "cum", (json_int_t)lines[i].cum,
                                 "source", text ? report_json_text(text) : json_null())) == 0;
    }
    source_file_free(&source);
    return added;
}

const struct function_section section_listing = {print, describe};
