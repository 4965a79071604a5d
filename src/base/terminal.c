#include "base/terminal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

enum { USUAL_WIDTH = 80 };

struct terminal terminal_of(FILE *stream)
{
    struct winsize window;
    if (ioctl(fileno(stream), TIOCGWINSZ, &window) != 0)
        return (struct terminal){0};

    const char *const no_colour = getenv("NO_COLOR");
    const char *const kind = getenv("TERM");
    return (struct terminal){
        .width = window.ws_col ? window.ws_col : USUAL_WIDTH,
        .has_colour = !(no_colour && *no_colour) && !(kind && strcmp(kind, "dumb") == 0),
    };
}

const char *terminal_style(struct terminal terminal, enum style style)
{
    static const char *const codes[] = {
        [STYLE_PLAIN] = "\033[0m", [STYLE_BOLD] = "\033[1m",    [STYLE_DIM] = "\033[2m",
        [STYLE_RED] = "\033[31m",  [STYLE_YELLOW] = "\033[33m", [STYLE_GREEN] = "\033[32m",
    };
    return terminal.has_colour ? codes[style] : "";
}
