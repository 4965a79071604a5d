"""libwick as a program links it: its symbols, headers, examples and manual."""
import os
import re
import subprocess
import urllib.request
from collections import Counter

import pytest

from pprof import Profile
from support import BUILD, ROOT, WICK, run, top, wick

LIBRARY = BUILD / "lib" / "libwick.so"
LINK = (f"-I{ROOT / 'include'}", f"-L{LIBRARY.parent}", "-lwick", "-lwick-profile",
        f"-Wl,-rpath,{LIBRARY.parent}", "-Wall", "-Wextra", "-pedantic", "-Werror")
HEADERS = [header for header in sorted((ROOT / "include" / "wick").glob("*.h"))
           if not header.name.startswith("profile")]
SNIPPETS = [pytest.param(language, source, id=f"{page.stem}-{number}")
            for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
            if page.name != "library.md"
            for number, (language, source) in enumerate(
                re.findall(r"```(c|cpp)\n(.*?)```", page.read_text(), re.DOTALL))]


def sums_by(path, key, sample_type):
    sums = Counter()
    for sample in Profile(path).samples:
        sums[sample.labels.get(key)] += sample.values[sample_type]
    return sums


def span_counts(folder):
    rows = top("--kind", "spans", "--type", "count", folder)["rows"]
    return {row["name"]: row["flat"] for row in rows if row["flat"]}


def test_the_exports_are_exactly_the_versioned_api_and_the_hooks():
    listed = set((ROOT / "tests" / "e2e" / "exports.txt").read_text().split())
    symbols = run("nm", "-D", "--defined-only", LIBRARY).stdout
    assert set(re.findall(r" [^A] (\S+)", symbols)) == listed
    declared = {name for header in HEADERS for name in
                re.findall(r"^(?!typedef|.*static inline)\w.*\b(wick_\w+)(?:\(| __attribute__)",
                           header.read_text(), re.MULTILINE)}
    assert {name.split("@@WICK_")[0] for name in listed if "@@WICK_" in name} == declared
    assert not [name for name in listed if name.startswith("wick_") and "@" not in name]


def test_the_library_needs_only_libc():
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", LIBRARY).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++", "-std=c++11"),
                                      ("clang", "-xc++", "-std=c++20")])
def test_each_header_stands_alone(compiler):
    for name in [header.name for header in HEADERS] + ["wick.hpp"] * ("-xc++" in compiler):
        run(*compiler, "-fsyntax-only", f"-I{ROOT / 'include'}", "-pedantic", "-Wall", "-Wextra",
            "-Werror", "-", input=f"#include <wick/{name}>\nint unit_is_not_empty;\n")


@pytest.mark.parametrize("language, source", SNIPPETS)
def test_the_manuals_programs_run_alone_and_under_wick(language, source, build, tmp_path):
    path = tmp_path / f"snippet.{language}"
    path.write_text(source)
    program = build(path, "-std=c99" if language == "c" else "-std=c++11", *LINK)
    run(program, cwd=tmp_path)
    wick("run", "--", program, cwd=tmp_path)


def test_the_example_server_splits_by_route_and_counts_its_spans(build, tmp_path):
    program = build(ROOT / "examples" / "server.c", *LINK)
    with subprocess.Popen([WICK, "run", "-q", "--hz", "250", "-o", tmp_path, "--", program],
                          stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().strip()
        client = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            assert {client.open(f"{address}/primes").read() for _ in range(12)} == {b"25997\n"}
            for _ in range(10):
                client.open(f"{address}/sort").read()
            client.open(f"{address}/quit").read()
            assert server.wait(30) == 0
        finally:
            server.terminate()

    assert span_counts(tmp_path) == {"request": 23, "read": 23, "sort": 10}
    routes = {row["name"] for row in top("--by", "route", tmp_path)["rows"]}
    assert {"/primes", "/sort"} <= routes
    [cpu] = tmp_path.glob("cpu-*")
    for sample in Profile(cpu).samples:
        if any("count_primes" in place.names for place in sample.locations):
            assert (sample.labels["route"], sample.labels["pool"]) == ("/primes", "http")


def test_the_example_that_reads_its_own_profile(build, tmp_path):
    lines = run(build(ROOT / "examples" / "own_profile.c", *LINK), cwd=tmp_path).stdout.splitlines()
    assert sorted(lines) == ["alice holds 48 MiB from fill_cache",
                             "bob holds 16 MiB from fill_cache", "the cache holds 64 MiB"]


def test_the_guards_undo_what_they_did_even_when_an_exception_passes(build, tmp_path):
    heap, seats, output = tmp_path / "heap", tmp_path / "seats", tmp_path / "output"
    run(build("api_guards.cpp", "-O0", *LINK), heap, seats,
        env={**os.environ, "WICK_OUTPUT": str(output)})
    units = {tenant: size >> 24 for tenant, size in sums_by(heap, "tenant", "inuse_space").items()}
    assert units == {"inner": 1, "outer": 2 + 4, None: 8}
    assert top(seats)["total"] == 3
    assert span_counts(output) == {"thrown": 1, "ended early": 1}
    assert "ended twice" not in wick("info", "--kind", "spans", output).stdout
