"""Every way into every allocator is counted once, and at its caller."""
import pytest

from memory_support import (KIB, LIBRARIES, LINKED, PRELOADED, Allocator, Measured, on_each, stem,
                            tolerance, under)
from support import PROGRAMS, run, top

PLUGIN = ("-shared", "-fPIC")
each_language = pytest.mark.parametrize("source", ["memory_entries.c", "memory_new.cpp"],
                                        ids=["c", "c++"])


def assert_exact_at_callers(measured):
    measured.assert_exact()
    leaves = {stem(sample.names[0]) for sample in measured.profile("heap").samples
              if any(name.startswith("by_") for name in sample.names)}
    # libc's strdup calls malloc, and posix_aligned is the program's own.
    assert all(leaf.startswith("by_") or leaf.endswith(("strdup", "strndup", "posix_aligned"))
               for leaf in leaves), leaves


@on_each(PRELOADED + LINKED)
@each_language
def test_exact_at_an_interval_of_1(build, tmp_path, source, allocator):
    measured = Measured(tmp_path, build(source, *allocator.flags), interval=1, env=allocator.env)
    assert_exact_at_callers(measured)
    if source.endswith(".c"):
        assert ("has mallocx" in measured.result.stderr) == (allocator.name == "jemalloc")


@on_each(PRELOADED)
@each_language
@pytest.mark.parametrize("flags", [("-Wl,-z,now",), ("-fno-plt",), ("-no-pie",), PLUGIN],
                         ids=["now", "no-plt", "no-pie", "plugin"])
def test_exact_however_calls_are_bound(build, tmp_path, source, flags, allocator):
    host = [build("memory_host.c")] if flags == PLUGIN else []
    assert_exact_at_callers(
        Measured(tmp_path, *host, build(source, *flags), interval=1, env=allocator.env))


@pytest.mark.parametrize("library", LIBRARIES.values())
@each_language
def test_allocator_preloaded_by_a_launcher(build, tmp_path, source, library):
    launcher = ["sh", "-c", f'LD_PRELOAD="{library} $LD_PRELOAD" exec "$0"']
    assert_exact_at_callers(Measured(tmp_path, *launcher, build(source), interval=1))


@on_each(PRELOADED)
@each_language
def test_sampled_calls_are_not_counted_twice(build, tmp_path, source, allocator):
    """A call that is not sampled takes a shorter path, which an interval of 1 never sees."""
    interval = 16 * KIB
    measured = Measured(tmp_path, build(source), 6000, interval=interval, env=allocator.env)
    ways = {key: size for key, size in measured.truth.items() if key[1] == "alloc_space"}
    total = sum(ways.values())
    assert {key: measured.found[key] for key in ways} == {
        key: pytest.approx(size, rel=tolerance(size, interval, among=total))
        for key, size in ways.items()}
    for sample_type in ["alloc_space", "inuse_space"]:
        found, true = (sum(value for key, value in values.items() if key[1] == sample_type)
                       for values in (measured.found, measured.truth))
        assert found == pytest.approx(true, rel=tolerance(true, interval, among=total))


@pytest.fixture(scope="module")
def rust_program(tmp_path_factory):
    program = tmp_path_factory.mktemp("rust") / "memory_rust"
    run("rustc", "-O", "-g", PROGRAMS / "memory_rust.rs", "-o", program)
    return program


@on_each(PRELOADED)
def test_rust(rust_program, tmp_path, allocator):
    measured = Measured(tmp_path, rust_program, interval=1, env=allocator.env)
    measured.assert_exact()
    sizes = {key[2]: size for key, size in measured.truth.items() if key[1] == "inuse_space"}
    rows = top("--kind", "heap", "--skip-allocators", tmp_path)["rows"]
    assert {row["name"]: row["flat"] for row in rows if row["name"] in sizes} == sizes


def test_inlined_containers_are_skipped(build, tmp_path):
    measured = Measured(tmp_path, build("memory_containers.cpp"), interval=1)
    heap = measured.profile("heap")
    assert any("std::" in sample.names[0] for sample in heap.samples)
    rows = top("--kind", "heap", "--skip-allocators", tmp_path)["rows"]
    flat = {stem(row["name"]): row["flat"] for row in rows}
    for holder in ["in_vector", "in_string", "in_map", "in_hash_table", "in_shared_pointer"]:
        assert flat[holder] == under(heap, "inuse_space", holder) > 0


@on_each([*PRELOADED, Allocator("jemalloc", is_linked=True)])
def test_mapped_is_exact_and_has_no_allocator_in_it(build, tmp_path, allocator):
    measured = Measured(tmp_path, build("memory_mapped.c", *allocator.flags), env=allocator.env)
    measured.assert_exact()
    assert measured.profile("mapped").total("inuse_space") == sum(measured.truth.values())


@pytest.mark.parametrize("flags, is_hidden", [((), False), (("-l:libjemalloc_pic.a", "-lm"), True)])
def test_allocator_in_the_executable_is_reported(build, tmp_path, flags, is_hidden):
    measured = Measured(tmp_path, build("memory_lives.c", *flags), "holds")
    words = "linked into the executable"
    assert (words in measured.result.stderr) == is_hidden
    assert any(words in comment for comment in measured.profile("heap").comments) == is_hidden


@pytest.mark.parametrize("interval", [1, 16 * KIB])
def test_entry_points_that_call_one_another_count_once(build, tmp_path, interval):
    library = build("memory_nested.c", "-shared", "-fPIC", "-fno-builtin")
    measured = Measured(tmp_path, build("memory_nested.c", "-DHOST", library), 5000,
                        interval=interval)
    measured.assert_within(0 if interval == 1 else tolerance(2500 * 3000, interval))


@on_each(PRELOADED[:2])
@pytest.mark.parametrize("scope", ["deep", "namespace"])
def test_libraries_with_a_scope_of_their_own(build, tmp_path, scope, allocator):
    library = build("memory_scopes.c", "-DPLUGIN", "-shared", "-fPIC")
    Measured(tmp_path, build("memory_scopes.c"), scope, library, interval=1,
             env=allocator.env).assert_exact()
