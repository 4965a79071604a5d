#include "unit.h"

#include "base/vec.h"
#include "symbols/demangle.h"

#include <stdio.h>

static void assert_demangles(struct demangler *demangler, const char *symbol, const char *expected)
{
    char *const name = demangle(demangler, symbol);
    assert_string_equal(name, expected);
    free(name);
}

static void known_names(void **state)
{
    static const char *const cases[][2] = {
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"__GI__IO_file_xsputn", "_IO_file_xsputn"},
        {"parse.part.0.isra.12.cold", "parse"},
        {"parse.cold.1", "parse"},
        {"parse.__uniq.123.llvm.456", "parse"},
        {"parse._omp_fn.0", "parse._omp_fn.0"},
        {"main.main.func1.2", "main.main.func1.2"},
        {".cold", ".cold"},
        {"", ""},
        {"i", "i"},
        {"_Zebra", "_Zebra"},
        {"_Run", "_Run"},
        {"_ZNK4shop6Basket5totalEi.constprop.0", "shop::Basket::total(int) const"},
        {"_ZN4core3fmt5write17h0123456789abcdefE.llvm.77", "core::fmt::write"},
        {"_ZN3std2rt10lang_start28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
         "std::rt::lang_start::{{closure}}"},
        {"_RNvNtCs1234_7mycrate3foo3bar", "mycrate::foo::bar"},
    };
    struct demangler demangler = {0};

    (void)state;
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++)
        assert_demangles(&demangler, cases[i][0], cases[i][1]);
}

static char *repeat(char *at, const char *text, size_t times)
{
    while (times-- > 0)
        at = stpcpy(at, text);
    return at;
}

static void long_real_names_are_demangled(void **state)
{
    char symbol[2048];
    char expected[4096];

    (void)state;
    repeat(stpcpy(symbol, "_Z1f"), "6Basket", 250);
    repeat(repeat(stpcpy(expected, "f("), "Basket, ", 249), "Basket)", 1);
    assert_demangles(&(struct demangler){0}, symbol, expected);
}

static void deep_names_stay_mangled(void **state)
{
    static const char *const shapes[][3] = {
        {"_Z1f", "P", "i"}, {"_Z1f", "1aI", "i"}, {"_Z1fIiEv", "1aIRT_", "E"},
        {"_Z", "Z", "1f"},  {"_R", "Nv", "C1a"},  {"_RINvC1a1f", "R", "uE"},
    };
    static char symbol[1 << 20];

    (void)state;
    for (size_t i = 0; i < ARRAY_COUNT(shapes); i++) {
        const size_t sizes[] = {DEMANGLE_MAX_SYMBOL_BYTES - 16, sizeof symbol - 32};
        for (size_t j = 0; j < ARRAY_COUNT(sizes); j++) {
            char *const end =
                repeat(stpcpy(symbol, shapes[i][0]), shapes[i][1], sizes[j] / strlen(shapes[i][1]));
            repeat(end, shapes[i][2], 1);
            assert_demangles(&(struct demangler){0}, symbol, symbol);
        }
    }
}

/* Each parameter is a template of the one before, twice: 2^33 names in all. */
static void exponential_names_stay_mangled(void **state)
{
    static const char digits[] = "0123456789ABCDEFGHIJKLMNOPQRSTUVWX";
    char symbol[1024];
    char *at = stpcpy(symbol, "_Z1f1aIiE");

    (void)state;
    for (const char *digit = digits; *digit; digit++)
        at += sprintf(at, "S_IS%c_S%c_E", *digit, *digit);
    assert_demangles(&(struct demangler){0}, symbol, symbol);
}

/* 62^10 lifetimes, in a part of the symbol that is not printed. */
static void silent_loops_are_cut_short(void **state)
{
    const char *const symbol = "_RNvMINvC1a1fFGzzzzzzzzzz_EuEu1g";
    struct demangler demangler = {0};

    (void)state;
    for (unsigned i = 0; i < DEMANGLE_MAX_TIMEOUTS + 3; i++)
        assert_demangles(&demangler, symbol, symbol);
    /* A libiberty that refuses the count itself needs no timeout. */
    assert_true(demangler.timeouts == DEMANGLE_MAX_TIMEOUTS || demangler.timeouts == 0);
    assert_demangles(&(struct demangler){0}, "_Z1fv", "f()");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(known_names),
        cmocka_unit_test(long_real_names_are_demangled),
        cmocka_unit_test(deep_names_stay_mangled),
        cmocka_unit_test(exponential_names_stay_mangled),
        cmocka_unit_test(silent_loops_are_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
