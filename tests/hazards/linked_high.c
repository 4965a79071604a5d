/* Has a library that is loaded below the address that it was linked for, as gVisor's vDSO is. */
// Link with: -Wl,-rpath,$ORIGIN -lhigh
#include "hazard.h"

int high_answer(void);

int main(void)
{
    MUST(high_answer() == 42);
    join(start(compute_briefly, NULL));
    compute(0.1);
    return pass();
}
