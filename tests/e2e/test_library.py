"""libwick-profile as a program links it: its answers against Go's, its symbols and its manual."""
import gzip
import re
from collections import Counter

import pytest

from pprof import Message, Profile
from support import BUILD, CORPUS, ROOT, needs_corpus, run

LIBRARY = BUILD / "lib" / "libwick-profile.so"
LINK = (f"-I{ROOT / 'include'}", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}",
        "-Wall", "-Wextra", "-pedantic", "-Werror")
HEADERS = sorted((ROOT / "include" / "wick").glob("profile*.h"))
UNIT = ROOT / "tests" / "unit"
TIME, DURATION, PERIOD = 9, 10, 12


@pytest.fixture(scope="module")
def driver(build):
    return build("library_driver.c", f"-I{UNIT}", UNIT / "profile" / "program_run.c", *LINK)


@pytest.fixture(scope="module")
def runs(driver, tmp_path_factory):
    """A folder of files r0 to r3: runs of one program at four addresses. r2 counts in µs."""
    folder = tmp_path_factory.mktemp("runs")
    for seed in range(4):
        run(driver, f"-output={folder}/r{seed}", f"@{seed}")
    return folder


def contents(path):
    """The header's numbers, and the sum of each type for each stack and set of labels."""
    sums = Counter()
    for sample in Profile(path).samples:
        stack = tuple((place.address, place.names) for place in sample.locations)
        for kind, value in sample.values.items():
            sums[kind, stack, frozenset(sample.labels.items())] += value
    header = Message(gzip.decompress(path.read_bytes()))
    return ([header.number(field) for field in (TIME, DURATION, PERIOD)],
            {key: value % 2**64 for key, value in sums.items() if value % 2**64})


def assert_same_as_go(driver, words, folder, tmp_path):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    run(driver, f"-output={ours}", *words.split(), cwd=folder)
    run("go", "tool", "pprof", "-symbolize=none", "-proto", f"-output={theirs}", *words.split(),
        cwd=folder)
    header, sums = contents(theirs)
    assert sums, "the case leaves nothing to compare"
    assert contents(ours) == (header, sums)


@pytest.mark.parametrize("words", [
    "r0 r1 r3", "r2 r0 r1", "r0 r2", "-base=r1 r0", "-base=r2 r0 r1", "-base=r0 r2",
    "-diff_base=r1 r0 r3",
    "-normalize -base=r1 r0", "-normalize -diff_base=r3 r0 r1",
    "-focus=f1 r0", "-focus=^f1$ r0", r"-focus=b\.c r0", "-focus=libx r0", "-ignore=f[23] r0",
    "-ignore=libx r0", "-hide=f[0-4]$ r0", "-hide=libx r0", r"-hide=a\.c r0",
    "-focus=f5 -ignore=f7 -hide=f5|f0 r0 r1", "-tagfocus=thread=io r0", "-tagfocus=shard=2 r0",
    "-focus=f2 -tagfocus=thread=worker -diff_base=r1 r0"])
def test_generated_profiles_give_what_go_gives(words, driver, runs, tmp_path):
    assert_same_as_go(driver, words, runs, tmp_path)


@needs_corpus
@pytest.mark.parametrize("words", [
    "go126-cpu.pb.gz go126-cpu-after.pb.gz go-app-cpu.pb",
    "go-heap-before.pb go-heap-after.pb", "go126-block.pb.gz go126-mutex.pb.gz",
    "cpp-unsymbolized-cpu.pb.gz cpp-unsymbolized-cpu.pb.gz",
    "go126-cpu-dropframes.pb.gz go126-cpu.pb.gz",
    "-base=go-heap-before.pb go126-heap.pb.gz",
    "-diff_base=go126-cpu.pb.gz go126-cpu-after.pb.gz",
    "-normalize -base=go126-cpu.pb.gz go126-cpu-after.pb.gz",
    "-focus=malloc -ignore=gcAssist go-app-cpu.pb", r"-hide=^runtime\. go126-cpu.pb.gz",
    "-focus=runtime -hide=sort go126-cpu-dropframes.pb.gz",
    "-hide=core::|libc rust-partly-symbolized.pb.gz", "-ignore=Thread java-cpu.pb.gz"])
def test_corpus_profiles_give_what_go_gives(words, driver, tmp_path):
    assert_same_as_go(driver, words, CORPUS / "pprof", tmp_path)


def test_labels_need_every_key_and_any_of_its_values(driver, runs, tmp_path):
    run(driver, f"-output={tmp_path / 'out'}", "-tagfocus=shard=1", "-tagfocus=thread=io",
        "-tagfocus=shard=3", runs / "r0")
    wanted = [sample for sample in Profile(runs / "r0").samples
              if sample.labels.get("thread") == "io" and sample.labels.get("shard") in (1, 3)]
    assert wanted and Profile(tmp_path / "out").samples == wanted


def test_exactly_the_declared_functions_are_exported_with_a_version():
    declared = {name for header in HEADERS for name in
                re.findall(r"^(?!typedef)\w.*\b(wick_\w+)\(", header.read_text(), re.MULTILINE)}
    symbols = run("nm", "-D", "--defined-only", LIBRARY).stdout
    assert set(re.findall(r" [^A] (\S+)", symbols)) == {
        f"{name}@@WICK_PROFILE_0.1" for name in declared}


@pytest.mark.parametrize("compiler", [("gcc", "-xc", "-std=c99"), ("g++", "-xc++", "-std=c++11")])
def test_each_header_stands_alone(compiler):
    for header in HEADERS:
        run(*compiler, "-fsyntax-only", f"-I{ROOT / 'include'}", "-pedantic", "-Wall", "-Werror",
            "-", input=f"#include <wick/{header.name}>\n")


def test_the_manuals_programs_print_what_it_shows(build, tmp_path):
    """Each C block is a program, and the next block is its command and its output."""
    manual = (ROOT / "docs" / "library.md").read_text()
    examples = re.findall(r"```c\n(.*?)```\s+```console\n\$ \./(.*?)\n(.*?)```", manual, re.DOTALL)
    assert len(examples) == manual.count("```c\n") > 0
    for source, command, output in examples:
        name, *arguments = command.split()
        (tmp_path / f"{name}.c").write_text(source)
        assert run(build(tmp_path / f"{name}.c", *LINK), *arguments, cwd=tmp_path).stdout == output
