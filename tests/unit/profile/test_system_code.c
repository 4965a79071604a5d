#include "profile/filter/system_code.h"
#include "unit.h"

/* A module, a source and a function. */
typedef const char *const code[3];

static code of_the_system[] = {
    {"/usr/lib/x86_64-linux-gnu/libc.so.6", "", "malloc"},
    {"/lib64/libz.so.1.2.13", "", "inflate"},
    {"/opt/conda/lib/libstdc++.so.6.0.33", "", ""},
    {"/opt/sysroot/lib/libc-2.28.so", "", ""},
    {"/lib/ld-musl-x86_64.so.1", "", ""},
    {"/home/a/.rustup/lib/libstd-0123abcd.so", "", ""},
    {"[vdso]", "", ""},
    {"[kernel]", "", "do_syscall_64"},
    {"/app", "/usr/bin/../lib/gcc/x86_64-linux-gnu/12/../../../../include/c++/12/bits/stl_tree.h",
     "f"},
    {"/app", "/home/a/src/../../../usr//include/./boost/any.hpp", "boost::any::swap"},
    {"/app", "/rustc/0123/library/core/src/mem/mod.rs", "swap<app::Order>"},
    {"/app", "/home/a/.cargo/registry/src/index/serde-1.0/src/de.rs", "serde::de::next"},
    {"/app", "",
     "std::vector<shop::Order, std::allocator<shop::Order> >::push_back(shop::Order const&)"},
    {"/app", "", "shop::Order* std::__copy_move<true>::__copy_m<shop::Order*>(shop::Order*)"},
    {"/app", "", "void std::sort<shop::Order*>(shop::Order*, shop::Order*)"},
    {"/app", "", "decltype (f({parm#1})) std::invoke<shop::F>(shop::F&&)"},
    {"/app", "", "bool std::operator< <shop::Id>(std::pair<shop::Id, int> const&)"},
    {"/app", "", "std::function<void ()>::operator()() const"},
    {"/app", "", "operator new(unsigned long)"},
    {"/app", "", "memcpy@plt"},
    {"/app", "", "core::ptr::drop_in_place<app::Order>"},
    {"/app", "", "<alloc::vec::Vec<app::Order> as core::ops::drop::Drop>::drop"},
    {"/app", "", "<&mut T as core::fmt::Debug>::fmt"},
    {"/app", "", "<[app::Order] as core::cmp::PartialEq>::eq"},
    {"/app", "", "<alloc::raw_vec::RawVec<app::Order>>::grow_one"},
    {"", "/usr/lib/python3.11/json/encoder.py", "JSONEncoder.encode"},
    {"", "/opt/python/lib64/python3.13t/re/__init__.py", "compile"},
    {"", "/srv/app/.venv/lib/python3.12/site-packages/flask/app.py", "Flask.wsgi_app"},
    {"", "/usr/lib/python3/dist-packages/yaml/reader.py", "<module>"},
    {"", "<frozen importlib._bootstrap>", "_find_and_load"},
    {"/usr/bin/python3.11", "", "PyObject_Free"},
    {"/opt/python/lib/libpython3.13t.so.1.0", "", "PyObject_Free"},
    {"/usr/lib/python3.11/lib-dynload/_json.cpython-311-x86_64-linux-gnu.so", "", ""},
    {"/srv/site-packages/numpy.libs/libopenblas.so", "", "dgemm"},
    {"/usr/bin/node", "", "uv_run"},
    {"", "", "JS:~readFileSync node:fs:453:22"},
    {"", "", "JS:*next /srv/app/node_modules/express/lib/router.js:1:9"},
};

static code of_the_program[] = {
    {"/usr/lib/postgresql/15/bin/postgres", "", "ExecScan"},
    {"/usr/lib/postgresql/15/lib/plpgsql.so", "", "exec_stmt"},
    {"/usr/bin/redis-server", "", "dictFind"},
    {"/home/a/build/libcache.so", "", "get"},
    {"/app", "/usr/include/../../home/a/src/main.c", "main"},
    {"/app", "include/parse.h", "parse"},
    {"/app", "", "parse(std::basic_string_view<char, std::char_traits<char> >)"},
    {"/app", "", "std::vector<int, std::allocator<int> > shop::load<int>(std::istream&)"},
    {"/app", "", "shop::Cache<std::string>::get(std::string const&) const"},
    {"/app", "", "shop::Id::operator std::string() const"},
    {"/app", "", "(anonymous namespace)::hash(std::string const&)"},
    {"/app", "", "main::{lambda(std::string const&)#1}::operator()(std::string const&) const"},
    {"/app", "", "core::Engine::run()"},
    {"/app", "engine.cpp", "core::Engine::run"},
    {"/app", "", "<app::Order as core::fmt::Display>::fmt"},
    {"/app", "", "<alloc::string::String as app::Encode>::encode"},
    {"/app", "", "app::run<alloc::string::String>"},
    {"", "app.py", "<module>"},
    {"", "/srv/python3.11/app.py", "_start"},
    {"", "<string>", "<module>"},
    {"/srv/app/_speedups.cpython-311-x86_64-linux-gnu.so", "", "scan"},
    {"/usr/bin/python-launcher", "", "main"},
    {"", "", "JS:*fib /srv/app/main.js:1:13"},
    {"", "", "[lost]"},
    {"", "", ""},
};

static void code_is_told_by_module_source_and_scope(void **state)
{
    (void)state;
    for (code *each = of_the_system; each < of_the_system + ARRAY_COUNT(of_the_system); each++)
        if (!code_is_system((*each)[0], (*each)[1], (*each)[2]))
            fail_msg("not the system's: %s %s %s", (*each)[0], (*each)[1], (*each)[2]);
    for (code *each = of_the_program; each < of_the_program + ARRAY_COUNT(of_the_program); each++)
        if (code_is_system((*each)[0], (*each)[1], (*each)[2]))
            fail_msg("not the program's: %s %s %s", (*each)[0], (*each)[1], (*each)[2]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(code_is_told_by_module_source_and_scope)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
