/* A library's constructor sets a handler, forks and starts threads, all before main and before a
 * preloaded library has had its own constructor run. */
// Link with: -learly -Wl,-rpath,$ORIGIN
#include "hazard.h"

int early_finish(void);

int main(void)
{
    work(0.3);
    MUST(raise(SIGURG) == 0);
    int received = early_finish();
    CHECK(received == 1, "the constructor's handler got %d signals, not 1", received);
    return pass();
}
