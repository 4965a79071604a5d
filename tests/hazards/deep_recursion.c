/* Computes a million frames deep. Walking them all at every sample would leave it no time to
 * finish, and storing them all would overrun any buffer. */
#include "hazard.h"

enum { DEPTH = 1000000 };

static NOINLINE long descend(long levels)
{
    if (levels == 0) {
        for (int i = 0; i < 2000; i++)
            spin(100000);
        allocate_some();
        return 0;
    }
    return (long)keep((void *)descend(levels - 1)) + 1;
}

static void *dive(void *unused)
{
    MUST(descend(DEPTH) == DEPTH);
    return unused;
}

int main(void)
{
    join(start_with_stack(dive, 128 << 20));
    return pass();
}
