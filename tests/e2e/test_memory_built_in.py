"""Allocators inside the executable: the public calls, libwick-wrap.a and the Rust crate.

Debian has no static mimalloc. Its cases run where the compiler finds one, as on LIBRARY_PATH."""
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from memory_support import KIB, Measured, stem, tolerance
from pprof import only_profile
from support import BUILD, PROGRAMS, ROOT, run, top, wick

LIBRARIES = BUILD / "lib"
LINK_WICK = (f"-I{ROOT / 'include'}", f"-L{LIBRARIES}", "-lwick", f"-Wl,-rpath,{LIBRARIES}")
WRAP = (re.search(r"^Libs: (\S+)", (BUILD / "packaging" / "wick-wrap.pc").read_text(), re.M)[1],
        f"-L{LIBRARIES}", "-lwick-wrap")
NOTE = "linked into the executable"
each_allocator = pytest.mark.parametrize("allocator", ["jemalloc", "mimalloc"])


def archive(allocator):
    name = {"jemalloc": "libjemalloc_pic.a", "mimalloc": "libmimalloc.a"}[allocator]
    path = Path(run("gcc", f"-print-file-name={name}").stdout.strip())
    if not path.is_absolute():
        pytest.skip(f"there is no {name}")
    return path


@pytest.fixture(scope="module")
def prefixed(tmp_path_factory):
    """Gives an allocator that leaves malloc to libc. Debian's jemalloc uses je_ for its insides."""
    def make(allocator):
        path = folder / f"lib{allocator}.a"
        names = ["malloc", "calloc", "realloc", "free", "aligned_alloc", "posix_memalign",
                 "memalign", "valloc", "mallocx", "rallocx", "dallocx", "sdallocx"]
        prefix = "je_" if allocator == "jemalloc" else "unused_"
        if not path.exists():
            run("objcopy", "-g", *(f"--redefine-sym={name}={prefix}{name}" for name in names),
                archive(allocator), path)
        return path
    folder = tmp_path_factory.mktemp("prefixed")
    return make


def doctor_says(program):
    checks = json.loads(wick("doctor", "--json", program, status=None).stdout)["program"]
    return next(check["status"] for check in checks if check["check"] == "allocator")


def assert_exact_with_no_note(measured):
    measured.assert_exact()
    assert NOTE not in measured.result.stderr


@pytest.mark.parametrize("interval, count", [(1, 3000), (16 * KIB, 20000)])
def test_reported_blocks_count_once_whatever_lies_below(build, tmp_path, interval, count):
    program = build("memory_pool.c", *LINK_WICK)
    run(program)
    measured = Measured(tmp_path, program, count, interval=interval)
    measured.assert_within(
        0 if interval == 1 else tolerance(count * 500, interval, among=count * 8000))


@each_allocator
@pytest.mark.parametrize("source", ["memory_entries.c", "memory_new.cpp", "memory_strings.cpp"])
def test_the_archive_is_exact_at_callers(build, tmp_path, source, allocator):
    # The program only tests for mallocx, which takes nothing from an archive.
    wish = ["-Wl,-u,__wrap_mallocx"] if allocator == "jemalloc" else []
    program = build(source, archive(allocator), *WRAP, *wish, "-lm")
    run(program)
    measured = Measured(tmp_path, program, interval=1)
    for key in [key for key in measured.truth if key[2] == "by_xallocx"]:  # It is not wrapped.
        del measured.truth[key], measured.found[key]
    assert_exact_with_no_note(measured)
    assert not [sample for sample in measured.profile("heap").samples
                if "wrap" in stem(sample.names[0])]


@pytest.mark.parametrize("before", [
    ("-fuse-ld=lld",), ("-fuse-ld=gold",), ("-no-pie", "-Wl,--gc-sections"), LINK_WICK, WRAP],
    ids=["lld", "gold", "no-pie", "libwick", "archive"])
def test_the_allocator_stays_however_it_is_linked(build, tmp_path, before):
    if "-fuse-ld=gold" in before and not shutil.which("ld.gold"):
        pytest.skip("later binutils have no gold")
    program = build("memory_strings.cpp", *before, archive("jemalloc"), *WRAP, "-lm")
    assert "jemalloc statistics" in run(program, env={"MALLOC_CONF": "stats_print:true"}).stderr
    assert_exact_with_no_note(Measured(tmp_path, program, interval=1))


def test_the_archive_over_libc_changes_nothing(build, tmp_path):
    assert_exact_with_no_note(Measured(tmp_path, build("memory_new.cpp", *WRAP), interval=1))


@each_allocator
def test_a_prefixed_allocator_is_named_until_it_is_wrapped(build, prefixed, tmp_path, allocator):
    prefix, library = f"-DPREFIX={allocator[:2]}_", prefixed(allocator)
    hidden = build("memory_prefixed.c", prefix, library, "-lm", "-s")
    measured = Measured(tmp_path / "hidden", hidden, interval=1)
    assert f"has {allocator} {NOTE}" in measured.result.stderr
    assert all(any("wick-wrap" in comment for comment in measured.profile(kind).comments)
               for kind in ["heap", "allocs", "peak"])

    wrapped = build("memory_prefixed.c", prefix, library, *WRAP, "-lm")
    assert_exact_with_no_note(Measured(tmp_path / "wrapped", wrapped, interval=1))
    assert (doctor_says(hidden), doctor_says(wrapped)) == ("limit", "ok")


@pytest.fixture(scope="module")
def rustc(tmp_path_factory):
    """Builds a program with the crate."""
    folder = tmp_path_factory.mktemp("rust")
    run("rustc", "-O", "-g", "--edition=2021", "-Dwarnings", "--crate-type=rlib",
        "--crate-name=wick", ROOT / "rust" / "src" / "lib.rs", "--out-dir", folder)

    def build(source, *flags):
        program = tmp_path_factory.mktemp("rust") / Path(source).stem
        run("rustc", "-O", "-g", "--edition=2021", f"--extern=wick={folder}/libwick.rlib",
            PROGRAMS / source, "-o", program, *flags)
        return program
    return build


@pytest.mark.parametrize("allocator", ["system", "jemalloc", "mimalloc"])
def test_the_crates_allocator_is_exact(rustc, prefixed, tmp_path, allocator):
    flags = [] if allocator == "system" else [
        "--cfg=linked_in", f"--cfg={allocator}", f"-L{prefixed(allocator).parent}",
        f"-lstatic={allocator}", "-lm"]
    program = rustc("memory_rust.rs", "--cfg=reports", *flags)
    assert "wick" not in run("readelf", "-d", program).stdout
    run(program)
    measured = Measured(tmp_path, program, interval=1)
    assert_exact_with_no_note(measured)
    sizes = {key[2]: size for key, size in measured.truth.items() if key[1] == "inuse_space"}
    rows = top("--kind", "heap", "--skip-allocators", tmp_path)["rows"]
    assert {row["name"]: row["flat"] for row in rows if row["name"] in sizes} == sizes


def test_the_crates_labels_and_spans(rustc, tmp_path):
    program = rustc("labels_rust.rs")
    run(program)
    wick("run", "-o", tmp_path, "--", program)
    counts = Counter()
    for sample in only_profile(tmp_path, "spans").samples:
        counts[sample.names[0], sample.labels.get("route")] += sample.values["count"]
    assert counts == {("route", "/a"): 3, ("long", "é" * 128): 1, ("none", None): 2}
