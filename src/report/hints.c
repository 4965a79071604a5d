#include "report/hints.h"

#include "base/debug_package.h"
#include "profile/bookkeeping.h"
#include "profile/filter/system_code.h"
#include "profile/kinds.h"
#include "profile/runtimes.h"
#include "report/labels.h"
#include "report/wrappers.h"

#include <stdarg.h>
#include <sys/param.h>

/* A cause gets a hint if it has one part in so many of the total. */
enum { NOTABLE_PARTS = 10 };

__attribute__((format(printf, 2, 3))) static void add(struct hints *hints, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    if (hints->count < MAX_HINTS)
        vsnprintf(hints->texts[hints->count++], HINT_BYTES, format, args);
    va_end(args);
}

static bool is_led_by_wrapper(const struct top *top)
{
    const struct profile_kind *const kind = profile_kind_of_type(top->type);
    bool is_wrapper;
    return kind && kind->of_allocations && !top->is_by_cum &&
           wrappers_include(top->rows.items[0].name, &is_wrapper, NULL) == WICK_OK && is_wrapper;
}

/* By the first frame that has the name. */
static bool is_system(const struct wick_profile *profile, const char *name)
{
    for (size_t i = 0; i < profile->locations.count; i++) {
        const struct wick_location location = profile_location(profile, i);
        for (size_t line = 0; line < location.n_lines; line++)
            if (strcmp(profile->functions.items[location.lines[line].function - 1].name, name) == 0)
                return line_is_system(profile, &location, line);
    }
    return false;
}

static bool has_own_code(const struct wick_profile *profile)
{
    enum { LOOKED_LOCATIONS = 10000 };
    for (size_t i = 0; i < MIN(profile->locations.count, LOOKED_LOCATIONS); i++) {
        const struct wick_location location = profile_location(profile, i);
        if (location.n_lines > 0 && !line_is_system(profile, &location, location.n_lines - 1))
            return true;
    }
    return false;
}

static void explain_generated(struct hints *hints, const struct top *top,
                              const struct wick_profile *profile, size_t n_rows)
{
    const struct runtime *runtime = NULL;
    size_t at = 0;
    while (at < n_rows && strcmp(top->rows.items[at].name, "[generated code]") != 0)
        at++;
    if (at == n_rows || llabs(top->rows.items[at].flat) < top->total / NOTABLE_PARTS)
        return;
    vec_for_each (mapping, &profile->mappings)
        runtime = runtime ?: runtime_find(mapping->filename);
    if (runtime)
        add(hints, "[generated code] is what %s has compiled. %s", runtime->name, runtime->cure);
    else
        add(hints, "[generated code] gets names if its runtime writes /tmp/perf-PID.map");
}

/* For the binary with the most such rows. */
static void explain_addresses(struct hints *hints, const struct top *top,
                              const struct wick_profile *profile, size_t n_rows)
{
    enum { NOTABLE_ROWS = 3, LOOKED_ROWS = 100, LOOKED_MAPPINGS = 1000 };
    const char *worst = NULL;
    size_t most = 0;
    for (size_t m = 0; m < MIN(profile->mappings.count, LOOKED_MAPPINGS); m++) {
        const char *path = profile->mappings.items[m].filename;
        size_t count = 0;
        int64_t flat = 0;
        for (const struct top_row *row = top->rows.items;
             row < top->rows.items + MIN(n_rows, LOOKED_ROWS); row++) {
            const bool is_bare =
                top_cost(top, row) != 0 && function_is_address(row->name, basename(path));
            count += is_bare;
            flat += is_bare ? llabs(row->flat) : 0;
        }
        if (count > most && (count >= NOTABLE_ROWS || flat >= top->total / NOTABLE_PARTS)) {
            worst = path;
            most = count;
        }
    }
    if (worst)
        add(hints, "%.100s is stripped, so some rows are addresses. %s", basename(worst),
            debug_package_advise(worst).text);
}

void hints_find(struct hints *hints, const struct top *top, const struct report *report,
                size_t n_rows)
{
    const struct wick_profile *profile = report->profile;
    hints->count = 0;
    n_rows = MIN(n_rows, top->rows.count);
    if (n_rows == 0)
        return;
    if (top->label) {
        if (strcmp(top->label, "process") == 0 && labels_have_key(profile, "title"))
            add(hints, "--by title tells these processes apart by what they call themselves");
        return;
    }
    if (top->title)
        return;
    if (!report->skips_allocators && is_led_by_wrapper(top))
        add(hints, "the first row allocates for others; --skip-allocators shows for whom");
    else if (!report->is_own && !top->is_by_cum && is_system(profile, top->rows.items[0].name) &&
             has_own_code(profile))
        add(hints, "library code leads; `wick top --own` charges it to the program's functions "
                   "that call it");
    explain_generated(hints, top, profile, n_rows);
    explain_addresses(hints, top, profile, n_rows);
}
