#include "base/text.h"
#include "base/utf8.h"
#include "base/vec.h"
#include "report/print/shorten.h"
#include "unit.h"

static void names_lose_what_tells_least_first(void **state)
{
    (void)state;
    static const char cpp[] =
        "db::index::Tree<std::pair<int, long>>::insert(char const*, int) const";
    static const struct {
        const char *name;
        size_t width;
        const char *shortened;
    } cases[] = {
        {cpp, 69, cpp},
        {cpp, 68, "db::index::Tree<std::pair<...>>::insert(char const*, int) const"},
        {cpp, 60, "db::index::Tree<std::pair<...>>::insert(...) const"},
        {cpp, 45, "db::index::Tree<...>::insert(...) const"},
        {cpp, 35, "...::Tree<...>::insert(...) const"},
        {cpp, 25, "...::insert(...) const"},
        {"(anonymous namespace)::Sum::operator()(int, int)", 44,
         "(anonymous namespace)::Sum::operator()(...)"},
        {"io::operator<<(std::ostream&, Row<long> const&)", 20, "io::operator<<(...)"},
        {"Ptr<Widget>::operator->()", 22, "Ptr<...>::operator->()"},
        {"core::fmt::write::h0123456789abcdef", 30, "core::fmt::write"},
        {"<alloc::Vec<String> as Drop>::drop", 32, "<alloc::Vec<...> as Drop>::drop"},
        {"example.com/app/store.(*Table).Scan", 25, ".../store.(*Table).Scan"},
        {"<alloc::Global as core::Allocator>::grow", 30, "<alloc::G...::Allocator>::grow"},
        {"abcdefghijklmnopqrstuvwxyz", 12, "abc...uvwxyz"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(cases); i++) {
        char *const shortened = shorten_name(cases[i].name, cases[i].width);
        assert_string_equal(shortened, cases[i].shortened);
        free(shortened);
    }
}

static void any_name_fits(void **state)
{
    (void)state;
    static const char *const pieces[] = {"<",  ">",        "(",    ")", "[",  "]", "::",   "/",
                                         "->", "operator", "name", "a", "漢", "é", "\033", "\xff"};
    for (uint64_t trial = 0, seed = 1; trial < 20000; trial++) {
        char name[512] = "";
        char *end = name;
        for (uint64_t n = random_below(&seed, 60); n > 0; n--)
            end = stpcpy(end, pieces[random_below(&seed, ARRAY_COUNT(pieces))]);
        const size_t width = 8 + random_below(&seed, 60);
        char *const shortened = shorten_name(name, width);
        assert_true(text_width(shortened) <= width && utf8_is_valid(shortened));
        assert_null(strchr(shortened, '\033'));
        free(shortened);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_lose_what_tells_least_first),
        cmocka_unit_test(any_name_fits),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
