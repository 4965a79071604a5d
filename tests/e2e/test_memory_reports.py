"""Reports on memory: looking through allocator wrappers, and picking a kind from a run."""
import json

import pytest

from handmade import write_profile
from pprof import Profile
from support import top, wick

LIVE = ("inuse_space", "bytes")
HINT = "--skip-allocators"
WRAPPERS = [
    "zmalloc", "ztrymalloc_usable", "zrealloc_usable", "ztrycalloc_usable_internal", "xmalloc",
    "xreallocarray", "xstrdup", "__strdup", "strndup", "palloc", "palloc0", "repalloc", "ngx_alloc",
    "ngx_pcalloc", "ngx_palloc_large", "g_malloc0", "g_malloc0_n", "g_strdup", "CRYPTO_malloc",
    "CRYPTO_zalloc", "PyMem_RawMalloc", "_PyObject_Malloc", "sqlite3_malloc64", "luaM_realloc_",
    "operator new(unsigned long)", "operator new[](unsigned long, std::nothrow_t const&)",
    "(anonymous namespace)::xmalloc(unsigned long)",
    "std::__new_allocator<int>::allocate(unsigned long, void const*)",
    "__gnu_cxx::new_allocator<std::pair<int, int> >::allocate(unsigned long, void const*)",
    "std::allocator_traits<std::allocator<int> >::allocate(std::allocator<int>&, unsigned long)",
    "void std::vector<int, std::allocator<int> >::_M_realloc_insert<int>(int*, int&&)",
    "std::map<int, int>::operator[](int const&)",
    "std::__cxx11::basic_string<char>::_M_create(unsigned long&, unsigned long)",
    "void* std::__1::__libcpp_operator_new[abi:v15006]<unsigned long>(unsigned long)",
    "alloc::raw_vec::finish_grow", "alloc::vec::Vec<T,A>::push", "__rust_alloc", "__rdl_realloc",
    "__rustc::__rdl_alloc_zeroed", "<alloc::alloc::Global as core::alloc::Allocator>::allocate",
    "<T as alloc::string::ToString>::to_string",
    "std::sys::alloc::unix::<impl core::alloc::global::GlobalAlloc for std::alloc::System>::alloc"]
ORDINARY = [
    "allocate_buffers", "node_alloc", "prealloc", "reallocate_table", "malloc_batch", "dealloc",
    "strdup_all_keys", "Pool::allocate_all()", "myalloc::parse", "app+0x1a40", "std::sort<int*>()",
    "fill(std::vector<int, std::allocator<int> >&)", "std::vector<int> make_table<int>()",
    "Cache<std::allocator<int> >::insert(int)", "app::load<alloc::string::String>",
    "<app::Table as core::convert::From<alloc::string::String>>::from", "w" * 5000]


def flat(*arguments):
    return {row["name"]: row["flat"] for row in top(*arguments)["rows"] if row["flat"]}


def test_wrappers_are_known_by_name(tmp_path):
    stacks = {f"main;caller;{name}": 1 for name in WRAPPERS + ORDINARY}
    path = write_profile(tmp_path / "heap.pb.gz", stacks, measure=LIVE)
    assert flat(HINT, path) == {"caller": len(WRAPPERS), **dict.fromkeys(ORDINARY, 1)}


def test_only_the_leaf_end_is_trimmed_and_no_stack_is_emptied(tmp_path):
    path = write_profile(tmp_path / "heap.pb.gz", measure=LIVE, stacks={
        "main;load;xstrdup;xmalloc": 1, "main;xmalloc;on_failure": 2, "zcalloc;zmalloc": 4,
        "main;load;xstrdup;grow;xmalloc": 8})
    assert flat(HINT, path) == {"load": 1, "on_failure": 2, "zcalloc": 4, "grow": 8}
    assert {row["name"]: row["cum"] for row in top(HINT, path)["rows"]}["xmalloc"] == 2
    assert flat(HINT, "--hide", "^grow$", "--focus", "xstrdup", path) == {"load": 9}

    wick("merge", HINT, "-o", tmp_path / "trimmed.pb.gz", path)
    assert {tuple(sample.names) for sample in Profile(tmp_path / "trimmed.pb.gz").samples} == {
        ("load", "main"), ("on_failure", "xmalloc", "main"), ("zcalloc",),
        ("grow", "xstrdup", "load", "main")}


def test_a_comparison_is_trimmed_on_both_sides(tmp_path):
    old = write_profile(tmp_path / "old.pb.gz", {"main;load;xmalloc": 5}, measure=LIVE)
    new = write_profile(tmp_path / "new.pb.gz", {"main;load;zmalloc": 7}, measure=LIVE)
    assert flat(HINT, "--base", old, new) == {"load": 2}


@pytest.mark.parametrize("measure, stacks, options, is_hinted", [
    (LIVE, {"main;xmalloc": 2, "main;load": 1}, [], True),
    (("alloc_objects", "count"), {"main;xmalloc": 2}, [], True),
    (LIVE, {"main;xmalloc": 1, "main;load": 2}, [], False),
    (LIVE, {"xmalloc": 2}, [HINT], False),
    (LIVE, {"main;xmalloc": 2}, ["--json"], False),
    (("cpu", "milliseconds"), {"main;xmalloc": 2}, [], False)])
def test_hint_ends_a_table_led_by_a_wrapper(tmp_path, measure, stacks, options, is_hinted):
    path = write_profile(tmp_path / "some.pb.gz", stacks, measure=measure, comment="a note")
    assert (HINT in wick("top", *options, path).stdout.splitlines()[-1]) == is_hinted


def test_usage_prefers_the_heap_of_a_run_and_top_its_cpu(tmp_path):
    def usage(*options):
        return json.loads(wick("usage", "--json", *options, "load", tmp_path).stdout)["rows"][0]

    write_profile(tmp_path / "cpu-1.pb.gz", {"main;load": 1})
    write_profile(tmp_path / "allocs-1.pb.gz", {"main;load": 2}, measure=("alloc_space", "bytes"))
    write_profile(tmp_path / "peak-1.pb.gz", {"main;load": 3}, measure=LIVE)
    assert usage()["cum"] == 1
    write_profile(tmp_path / "heap-1.pb.gz", {"main;load;xmalloc": 4}, measure=LIVE)
    choices = [[], ["--type", "cpu"], ["--kind", "cpu"], ["--type", "alloc_space"],
               ["--kind", "peak"], ["--type", "inuse_space"]]
    assert [usage(*options)["cum"] for options in choices] == [4, 1, 1, 2, 3, 4]
    assert top(tmp_path)["type"] == "cpu"
