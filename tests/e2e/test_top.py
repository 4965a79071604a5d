"""`wick top`, the command line around it, and libwick-profile, against other tools' answers."""
import gzip
import json
import os
import re
import resource

import pytest

from support import BUILD, CORPUS, ROOT, WICK, needs_corpus, run, top, wick
from terminal import on_terminal

LIBRARY = BUILD / "lib" / "libwick-profile.so"
LINK = (f"-I{ROOT / 'include'}", LIBRARY, f"-Wl,-rpath,{LIBRARY.parent}",
        "-Wall", "-Wextra", "-pedantic", "-Werror")
CORPUS_FILES = sorted(path.name for path in (CORPUS / "pprof").glob("*"))
LONG_NAME = "store::Table<std::map<std::string, std::vector<long>>>::scan(char const*, unsigned)"


@pytest.fixture
def writer(build):
    return build("profile_writer.c", "-std=c99", *LINK)


@pytest.fixture
def write(writer, tmp_path):
    """write(path, leaf) writes a profile of 30 ms in `leaf`, under the test's folder."""
    def write_profile(name="cpu.pb.gz", leaf="leaf"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(run(writer, "gzip", leaf, text=False).stdout)
        return path
    return write_profile


def costs(report):
    return {row["name"]: row["flat"] // 1_000_000 for row in report["rows"] if row["flat"]}


def go_raw(path):
    return run("go", "tool", "pprof", "-symbolize=none", "-raw", path,
               env={**os.environ, "TZ": "UTC"}).stdout


@needs_corpus
@pytest.mark.parametrize("name", CORPUS_FILES)
def test_corpus_gives_its_expected_answers(name, writer):
    path = CORPUS / "pprof" / name
    expected = json.loads((CORPUS / "expected" / f"{name}.json").read_text())
    report = top(path)
    assert report["type"] == expected["default_sample_type"]
    if expected["oracle_accepts"]:
        assert report["rows"][:20] == expected["top"]
        assert len(report["rows"]) == expected["top_row_count"]
        assert report["total"] == expected["report_total"]
    if other := expected.get("top_other"):
        assert top("--type", other["sample_type"], path)["rows"][:20] == other["top"]
    if not expected.get("features", {}).get("negative_samples"):
        for declared in expected["sample_types"]:
            counted = top("--type", declared["type"], path)
            assert (counted["unit"], counted["total"]) == (declared["unit"], declared["total"])

    rewritten = run(writer, "gzip", input=path.read_bytes(), text=False).stdout
    assert top("-", input=rewritten, text=False) == report


@needs_corpus
@pytest.mark.parametrize("name", ["go126-cpu-dropframes.pb.gz", "go126-heap.pb.gz",
                                  "go126-cpu-diff.pb.gz", "cpp-unsymbolized-cpu.pb.gz"])
def test_go_sees_no_change_in_a_file_written_again(name, writer, tmp_path):
    original, copy = CORPUS / "pprof" / name, tmp_path / name
    copy.write_bytes(run(writer, "gzip", input=original.read_bytes(), text=False).stdout)
    assert go_raw(copy) == go_raw(original)


@needs_corpus
def test_functions_without_ids_are_known_by_position():
    report = top("--type", "cpu", CORPUS / "pprof" / "dotnet-function-id-zero.pb")
    assert report["rows"][0]["name"] == "WebApplication1.Controllers!CpuController.fib"


def test_go_reads_what_the_library_writes(write):
    raw = " ".join(go_raw(write()).split())
    for part in ["Comment: a caveat", "PeriodType: cpu nanoseconds", "Period: 10000000",
                 "Time: 2023-11-14 22:13:20", "Duration: 2s", "cpu/nanoseconds[dflt] samples/count",
                 "30000000 3: 1 2", "thread:[worker]", "size:[64 bytes]", "shard:[0 shard]",
                 "1: 0x1234 M=1 [F] leaf leaf.cc:11", "s=10(_Z4leafv) outer outer.cc:22",
                 "0x1000/0x9000/0x200 /opt/app abc123 [FN][FL][LN][IN]"]:
        assert part in raw


def test_protoc_reads_what_the_library_writes(writer):
    plain = run(writer, "plain", os.fsdecode(b"bad\xff"), text=False).stdout
    decoded = run("protoc", "--decode_raw", input=plain, text=False).stdout.decode()
    strings = re.findall(r'^6(?:: "(.*)"| \{)$', decoded, re.MULTILINE)
    texts = {int(field): strings[int(index)]
             for field, index in re.findall(r"^(7|8|14|15): (\d+)$", decoded, re.MULTILINE)}
    assert texts == {7: "drop.*", 8: "dropper", 14: "cpu", 15: "https://example.com/doc"}
    assert r"bad\357\277\275" in strings
    assert "4 { 1: 1 2: 11 3: 5 }" in " ".join(decoded.split())


def test_the_library_serves_cpp_and_exports_only_its_header(build):
    program = build("profile_writer.c", "-std=c++11", *LINK, compiler="g++")
    written = run(program, "gzip", "leaf", text=False).stdout
    assert costs(top("-", input=written, text=False)) == {"leaf": 30}

    header = "".join(path.read_text() for path in (ROOT / "include" / "wick").glob("profile*.h"))
    declared = set(re.findall(r"^(?!typedef)\w.*?\b(wick_\w+)\(", header, re.MULTILINE))
    symbols = run("nm", "-D", "--defined-only", LIBRARY).stdout
    assert set(re.findall(r" [^A] (\S+)", symbols)) == {
        f"{name}@@WICK_PROFILE_0.1" for name in declared}
    assert "[libwick-profile.so.0]" in run("readelf", "-d", LIBRARY).stdout


def test_json_has_the_documented_shape(write):
    assert json.loads(wick("top", "--json", "-n", "2", "--type", "samples", write()).stdout) == {
        "type": "samples", "unit": "count", "total": 3,
        "rows": [{"name": "leaf", "flat": 3, "cum": 3, "error": pytest.approx(3 ** 0.5)},
                 {"name": "main", "flat": 0, "cum": 3, "error": 0}]}


def test_inputs_add_up_and_a_directory_gives_one_kind(write, tmp_path):
    first = write("out/cpu-20261225T075901.123Z.pb.gz", "a")
    write("out/cpu-20261225T075911.123Z.pb.gz", "b")
    write("out/wall-20261225T075901.123Z.pb.gz", "c")
    (tmp_path / "out" / ".wick-1-0.tmp").write_text("half a profile")
    assert costs(top(tmp_path / "out", first)) == {"a": 60, "b": 30}
    assert costs(top("--kind", "wall", tmp_path / "out")) == {"c": 30}
    assert "one of: cpu, wall" in wick("top", "--kind", "heap", tmp_path / "out", status=1).stderr


def test_no_input_means_the_newest_run(write, tmp_path):
    assert "wick run -- COMMAND" in wick("top", cwd=tmp_path, status=1).stderr
    write("wick-profiles/20261225T075901.123Z-z/cpu-20261225T075901.123Z.pb.gz", "old")
    write("wick-profiles/20261225T080000.000Z-a/cpu-20261225T080000.000Z.pb.gz", "new")
    write("wick-profiles/saved/cpu-20261225T090000.000Z.pb.gz", "other")
    assert costs(top(cwd=tmp_path)) == costs(top(tmp_path / "wick-profiles")) == {"new": 30}

    (tmp_path / "wick-profiles" / "20261225T090000.000Z-busy").mkdir()
    assert "-busy holds no profiles" in wick("top", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("damage, message", [
    (lambda data: b"", "the input is empty"),
    (lambda data: b"hello, world\n", "not a profile in a format that wick reads"),
    (lambda data: data[:100], "the gzip data from byte 0 to 100 is cut short or corrupt"),
    (lambda data: data + b"junk", "other data follows the gzip"),
    (lambda data: data + data, "several profiles, joined end to end"),
    (lambda data: gzip.compress(gzip.decompress(data)[:3]),
     "once inflated: at byte 0: a field of 4 bytes is cut short at 1"),
])
def test_bad_input_is_named_with_its_cause(write, damage, message):
    path = write()
    path.write_bytes(damage(path.read_bytes()))
    result = wick("top", write("good.pb.gz"), path, status=1)
    assert result.stderr.startswith(f"wick: {path}: ") and message in result.stderr
    assert result.stdout == ""


def test_other_failures_say_why(write, tmp_path):
    assert "gone: cannot open it: No such file" in wick("top", tmp_path / "gone", status=1).stderr
    assert "the profile has cpu, samples" in wick("top", "--type", "x", write(), status=1).stderr
    full = run("sh", "-c", '"$0" top "$1" >/dev/full', WICK, write(), status=1)
    assert "cannot write to standard output" in full.stderr


def test_oversized_input_is_refused_in_bounded_memory(tmp_path):
    def limit_memory():
        resource.setrlimit(resource.RLIMIT_AS, (256 << 20, 256 << 20))

    bomb, huge = tmp_path / "bomb.gz", tmp_path / "huge.pb"
    bomb.write_bytes(gzip.compress(bytes(16 << 20)) * 64)
    large_bomb = tmp_path / "large-bomb.gz"
    large_bomb.write_bytes(gzip.compress(bytes(160 << 20), 1) + bytes(8 << 20))
    with huge.open("wb") as sparse:
        sparse.truncate(2 << 30)
    for path, limit in (bomb, "128MiB"), (large_bomb, "128MiB"), (huge, "1.00GiB"):
        assert f"limit of {limit}" in wick("top", path, status=1, preexec_fn=limit_memory).stderr


def test_only_a_terminal_gets_colour_and_short_names(write):
    path = write(leaf=LONG_NAME)
    piped = wick("top", path).stdout
    assert LONG_NAME in piped and "\x1b" not in piped and "note: a caveat" in piped
    assert "\x1b[31m" in on_terminal("top", path, columns=70)

    plain = on_terminal("top", path, columns=70, NO_COLOR="1")
    assert "\x1b" not in plain and "store::Table<...>::scan(...)" in plain
    assert max(map(len, plain.splitlines())) <= 70


def test_control_characters_are_never_printed_raw(write):
    name = "a\x1b]0;title\x07\r\x7f\x9bz"
    path = write(leaf=name)
    table = wick("top", path).stdout
    assert r"a\x1b]0;title\x07\x0d\x7f\u009bz" in table
    assert top(path)["rows"][0]["name"] == name
    for shown in (wick("top", "--json", path).stdout, wick("top", name, status=1).stderr):
        assert shown.removesuffix("\n").isprintable()


def test_help_and_version():
    assert re.fullmatch(r"wick \d+\.\d+\.\d+\n", wick("--version").stdout)
    overview = wick("--help").stdout
    assert overview == wick("help").stdout == wick(status=2).stderr
    for command in re.findall(r"^  (\w+)  ", overview, re.MULTILINE):
        assert wick("help", command).stdout == wick(command, "--help").stdout
    page = wick("top", "-h").stdout
    assert "-n, --rows N" in page and "Examples:" in page
    assert max(map(len, page.splitlines())) <= 80


@pytest.mark.parametrize("words, message", [
    ("tpo", "did you mean 'top'?"),
    ("help tpo", "did you mean 'top'?"),
    ("./server", "wick run -- ./server"),
    ("--verison", "did you mean '--version'?"),
    ("top --jsno", "did you mean '--json'?"),
    ("top -json", "did you mean '--json'?"),
    ("top -n", "--rows needs a value"),
    ("top -n -1", "--rows must be a whole number of 0 or more, not '-1'"),
    ("top -n 3x", "not '3x'"),
])
def test_bad_usage_exits_2_with_advice(words, message):
    result = wick(*words.split(), status=2)
    assert message in result.stderr and "--help" in result.stderr and result.stdout == ""
