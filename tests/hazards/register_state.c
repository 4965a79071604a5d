/* Keeps values where only the kernel's signal frame preserves them: the floating-point modes, and
 * the x87 stack, AVX-512 registers, the direction flag and the red zone, or else SVE registers. On
 * x86-64 inexact results trap, so foreign arithmetic under these modes would be fatal. */
// Link with: -lm
#include "hazard.h"
#include <fenv.h>
#include <sys/auxv.h>

#ifdef __x86_64__
#define WAIT "mov $2000000, %%ecx\n1: dec %%ecx\njnz 1b\n"

static void hold_x87(void)
{
    const long double in = 1.0L / 3;
    long double out;
    __asm__ volatile("fldt %1\n" WAIT "fstpt %0" : "=m"(out) : "m"(in) : "rcx", "cc", "st");
    CHECK(out == in, "the x87 stack changed");
}

/* Steps over the compiler's own red zone first. */
static void hold_red_zone_and_direction(void)
{
    uint64_t value = 0x1122334455667788, flags;
    __asm__ volatile("sub $128, %%rsp\nmov %0, -128(%%rsp)\nstd\n" WAIT
                     "mov -128(%%rsp), %0\npushf\npop %1\ncld\nadd $128, %%rsp"
                     : "+r"(value), "=r"(flags)
                     :
                     : "rcx", "cc", "memory");
    CHECK(value == 0x1122334455667788, "the red zone changed");
    CHECK(flags & 0x400, "the direction flag changed");
}

__attribute__((target("avx512f"))) static void hold_avx512(void)
{
    static const char in[64] = "sixty-four bytes that fill the widest register from end to end.";
    char low[64], high[64];
    unsigned mask = 0xa5c3;
    __asm__ volatile("vmovdqu64 %3, %%zmm0\nvmovdqu64 %3, %%zmm16\nkmovw %2, %%k1\n" WAIT
                     "vmovdqu64 %%zmm0, %0\nvmovdqu64 %%zmm16, %1\nkmovw %%k1, %2"
                     : "=m"(low), "=m"(high), "+r"(mask)
                     : "m"(in)
                     : "rcx", "cc", "xmm0", "xmm16", "k1");
    CHECK(!memcmp(in, low, 64) && !memcmp(in, high, 64) && mask == 0xa5c3,
          "an AVX-512 register changed");
}

static void *hold_all(void *unused)
{
    for (int i = 0; i < 40; i++) {
        hold_x87();
        hold_red_zone_and_direction();
        if (__builtin_cpu_supports("avx512f"))
            hold_avx512();
        allocate_some();
    }
    MUST(fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == 0);
    return unused;
}

static void hold_in_two_threads(void)
{
    MUST(feclearexcept(FE_ALL_EXCEPT) == 0 && fesetround(FE_UPWARD) == 0);
    MUST(feenableexcept(FE_ALL_EXCEPT) != -1);
    unsigned modes = __builtin_ia32_stmxcsr();
    join(start(hold_all, NULL));
    hold_all(NULL);
    CHECK(__builtin_ia32_stmxcsr() == modes, "MXCSR changed");
    MUST(fesetenv(FE_DFL_ENV) == 0);
}
#else
__attribute__((target("+sve"))) static void hold_sve(void)
{
    uint64_t rounds = 1000000, n_same, n_lanes;
    __asm__ volatile("index z7.b, 1, 3\nptrue p3.b\n1: subs %0, %0, 1\nb.ne 1b\n"
                     "index z6.b, 1, 3\ncmpeq p2.b, p3/z, z6.b, z7.b\ncntp %1, p3, p2.b\ncntb %2"
                     : "+r"(rounds), "=r"(n_same), "=r"(n_lanes)
                     :
                     : "cc", "v6", "v7", "p2", "p3");
    CHECK(n_same == n_lanes, "an SVE register changed");
}

static void *hold_all(void *unused)
{
    for (int i = 0; i < 40; i++) {
        if (getauxval(AT_HWCAP) & HWCAP_SVE)
            hold_sve();
        spin(1000000);
        allocate_some();
    }
    MUST(fegetround() == FE_UPWARD && fetestexcept(FE_ALL_EXCEPT) == 0);
    return unused;
}

static void hold_in_two_threads(void)
{
    MUST(feclearexcept(FE_ALL_EXCEPT) == 0 && fesetround(FE_UPWARD) == 0);
    join(start(hold_all, NULL));
    hold_all(NULL);
    MUST(fesetenv(FE_DFL_ENV) == 0);
}
#endif

int main(void)
{
    hold_in_two_threads();
    return pass();
}
