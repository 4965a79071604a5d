#include "cli/progress.h"

#include "base/clock.h"
#include "base/terminal.h"

#include <string.h>
#include <sys/param.h>

enum { PATIENCE_MS = 300, REDRAW_MS = 80, BAR_WIDTH = 30 };

void progress_update(struct progress *progress, size_t n_done, size_t n_profiles)
{
    const int64_t now_ns = clock_ns(CLOCK_MONOTONIC);
    if (progress->next_draw_ns == 0)
        progress->next_draw_ns = now_ns + PATIENCE_MS * NS_PER_MS;
    if (now_ns < progress->next_draw_ns)
        return;
    progress->next_draw_ns = now_ns + REDRAW_MS * NS_PER_MS;
    const size_t width = terminal_of(stderr).width;
    if (width == 0)
        return;

    char bar[BAR_WIDTH + 1] = "", line[128];
    memset(bar, '#', BAR_WIDTH * n_done / n_profiles);
    snprintf(line, sizeof line, "merging [%-*s] %zu/%zu", BAR_WIDTH, bar, n_done, n_profiles);
    fprintf(stderr, "\r%.*s", (int)MIN(width - 1, sizeof line), line);
    progress->is_shown = true;
}

void progress_clear(struct progress *progress)
{
    enum { LONGEST_LINE = BAR_WIDTH + 32 };
    const size_t width = progress->is_shown ? terminal_of(stderr).width : 0;
    if (width > 0)
        fprintf(stderr, "\r%*s\r", (int)MIN(width - 1, LONGEST_LINE), "");
    progress->is_shown = false;
}
