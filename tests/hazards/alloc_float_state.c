/* Allocates with floating-point traps on, an unusual rounding mode and some flags raised. A
 * profiler that computes with doubles inside malloc would trap, or change what the program sees. */
// Link with: -lm
#include "hazard.h"
#include <fenv.h>

static void allocate_with(int raised, int trapped, int rounding)
{
    MUST(feclearexcept(FE_ALL_EXCEPT) == 0 && feraiseexcept(raised) == 0);
    MUST(fesetround(rounding) == 0);
    if (feenableexcept(trapped) == -1)
        trapped = 0;
    for (int i = 0; i < 200; i++) {
        allocate_some();
        free(keep(realloc(keep(malloc(1)), 3 << 20)));
    }
    const int raised_now = fetestexcept(FE_ALL_EXCEPT), trapped_now = fegetexcept();
    const int rounding_now = fegetround();
    MUST(fesetenv(FE_DFL_ENV) == 0);
    CHECK(raised_now == raised, "the flags went from %#x to %#x", raised, raised_now);
    CHECK(trapped_now == trapped && rounding_now == rounding, "the traps or the rounding changed");
}

int main(void)
{
    for (double end = now() + 0.3; now() < end;) {
        allocate_with(0, 0, FE_TONEAREST);
        allocate_with(0, FE_ALL_EXCEPT, FE_UPWARD);
        allocate_with(FE_DIVBYZERO, FE_INEXACT | FE_UNDERFLOW, FE_TOWARDZERO);
    }
    return pass();
}
