"""Names, lines and inlined frames, against llvm-symbolizer and binutils."""
import contextlib
import ctypes
import http.server
import json
import os
import platform
import random
import re
import shutil
import struct
import sys
import threading
from collections import namedtuple
from pathlib import Path

import pytest

from receivers import Receiver
from support import BUILD, PROGRAMS, ROOT, WICK, run

Frame = namedtuple("Frame", "name system_name file line start_line")
Symbol = namedtuple("Symbol", "start size name")
Facts = namedtuple("Facts", "build_id has_symtab has_dwarf")

CLONE_SUFFIX = re.compile(r"(\.(cold|part|isra|constprop|lto_priv|llvm)(\.\d+)?)+$")
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="reads x86-64 code")


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


class Driver:
    def __init__(self, program):
        self.program = program

    def output(self, file, addresses, path=None, **variables):
        env = {name: value for name, value in os.environ.items()
               if "DEBUG" not in name and "proxy" not in name.lower()}
        env.update({name: str(value) for name, value in variables.items()})
        return run(self.program, file, path or file, env=env, timeout=30,
                   input="".join(f"{address:x}\n" for address in addresses))

    def __call__(self, file, addresses, **options):
        """The frames at each address, innermost first."""
        frames = {address: [] for address in addresses}
        for line in self.output(file, frames, **options).stdout.splitlines()[1:]:
            address, *texts, number, start = line.split("\t")
            frames[int(address, 16)].append(Frame(*texts, int(number), int(start)))
        return frames

    def names(self, file, addresses, **options):
        frames = self(file, addresses, **options)
        return [frames[address][-1].name for address in addresses]

    def facts(self, file, **options):
        build_id, symtab, dwarf = self.output(file, [], **options).stdout.split("\t")
        return Facts(build_id, int(symtab) == 1, int(dwarf) == 1)


@pytest.fixture(scope="module")
def symbolize(build):
    return Driver(build("symbols_driver.c", f"-I{ROOT}/src", f"-I{ROOT}/include",
                        BUILD / "src/symbols/libwick_symbols.a", BUILD / "src/base/libwick_base.a",
                        BUILD / "src/unwind/libwick_unwind.a",
                        "-ldw", "-lelf", "-llzma", "-ldeflate", "-liberty"))


def functions(file, *flags):
    rows = [line.split() for line in run("nm", "-S", *flags, file).stdout.splitlines()]
    return [Symbol(int(row[0], 16), int(row[1], 16), row[3].split("@")[0])
            for row in rows if len(row) == 4 and row[2] in "tTWi"]


def address_of(file, name, *flags):
    listing = run("nm", "--without-symbol-versions", *flags, file).stdout
    return int(re.search(rf"^(\w+) \w {name}$", listing, re.M)[1], 16)


def code_addresses(file, limit=2000):
    """A seeded sample, in which no function counts for more than about 400 bytes."""
    every = sorted({symbol.start + offset for symbol in functions(file)
                    for offset in range(0, symbol.size, 1 + symbol.size // 400)})
    assert every
    return random.Random(1).sample(every, min(limit, len(every)))


def fde_bounds(file):
    listing = run("readelf", "--debug-dump=frames,no-follow-links", file).stdout
    return [(int(start, 16), int(end, 16))
            for start, end in re.findall(r"FDE .* pc=(\w+)\.\.(\w+)", listing)]


def build_id_of(file):
    return re.search(r"Build ID: (\w+)", run("readelf", "-n", file).stdout)[1]


def strip(file, folder, *flags):
    """Returns a stripped copy in `folder`, and its debug file, which is somewhere else."""
    stripped, debug = folder / "bin" / "app", folder / "elsewhere" / "app.debug"
    stripped.parent.mkdir()
    debug.parent.mkdir()
    run("objcopy", "--only-keep-debug", "--compress-debug-sections", file, debug)
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={debug}", *flags, file, stripped)
    return stripped, debug


def place(source, target):
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def without_sections(file, target):
    image = bytearray(Path(file).read_bytes())
    struct.pack_into("Q", image, 0x28, 0)  # e_shoff alone: the counts still promise sections.
    target.write_bytes(image)
    return target


def assert_agrees_with_llvm(symbolize, file):
    """Every frame has the same name, file and lines. Returns all the frames."""
    need("llvm-symbolizer")
    addresses = code_addresses(file)
    ours = symbolize(file, addresses)
    symbols = functions(file)
    theirs = run("llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={file}",
                 input="".join(f"{address:#x}\n" for address in addresses)).stdout.splitlines()
    for address, line in zip(addresses, theirs, strict=True):
        frames, expected = ours[address], json.loads(line)["Symbol"]
        where = f"{address:#x}: {frames} != {expected}"
        assert frames[-1].system_name in {symbol.name for symbol in symbols
                                          if 0 <= address - symbol.start < symbol.size}, where
        assert ([frame.system_name for frame in frames[:-1]]
                == [frame["FunctionName"] for frame in expected[:-1]]), where
        for frame, other in zip(frames, expected):
            assert frame.line == other["Line"], where
            assert other["StartLine"] in (0, frame.start_line), where
            if frame.line:
                assert os.path.normpath(frame.file) == os.path.normpath(other["FileName"]), where
    assert sum(len(frames) > 2 for frames in ours.values()) > 20
    return [frame for frames in ours.values() for frame in frames]


@pytest.mark.parametrize("command", [
    "gcc", "gcc -gdwarf-4 -no-pie", "gcc -gz=zlib", "gcc -gz=zlib-gnu", "gcc -flto",
    "clang", "clang -gdwarf-4", "clang -gline-tables-only", "clang -gsplit-dwarf",
])
def test_c_agrees_with_llvm(symbolize, tmp_path, command):
    need(command.split()[0])
    run(*command.split()[:1], "-O2", "-g", *command.split()[1:], PROGRAMS / "symbols_sample.c",
        "-o", "app", cwd=tmp_path)
    frames = assert_agrees_with_llvm(symbolize, tmp_path / "app")
    assert {"innermost", "middle"} <= {frame.name for frame in frames}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_cxx_agrees_with_llvm_and_cxxfilt(symbolize, build, compiler):
    need(compiler)
    frames = assert_agrees_with_llvm(symbolize, build("symbols_sample.cpp", compiler=compiler))
    mangled = {CLONE_SUFFIX.sub("", frame.system_name): frame.name
               for frame in frames if frame.system_name.startswith("_Z")}
    expected = run("c++filt", "--no-verbose", "--no-recurse-limit", *mangled).stdout.splitlines()
    assert list(mangled.values()) == expected
    names = {frame.name for frame in frames}
    assert {"shop::checkout(shop::Basket&, int)", "shop::Basket::add(long)"} <= names
    assert any(name.startswith("shop::(anonymous namespace)::Till::ring") for name in names)


@pytest.mark.parametrize("flags", [[], ["-Csymbol-mangling-version=v0"]])
def test_rust_agrees_with_llvm(symbolize, tmp_path, flags):
    need("rustc")
    run("rustc", "-O", "-g", *flags, PROGRAMS / "symbols_sample.rs", "-o", tmp_path / "app")
    frames = assert_agrees_with_llvm(symbolize, tmp_path / "app")
    assert not [frame for frame in frames if re.search(r"^_[ZR]|::h[0-9a-f]{16}", frame.name)]

    checkout = next(symbol for symbol in functions(tmp_path / "app") if "checkout" in symbol.name)
    stacks = symbolize(tmp_path / "app", range(checkout.start, checkout.start + checkout.size))
    assert {stack[-1].name for stack in stacks.values()} == {"symbols_sample::shop::checkout"}
    assert any(re.fullmatch(r"<?symbols_sample::shop::Till>?::ring", frame.name)
               for stack in stacks.values() for frame in stack)


def build_in_units(folder, compiler, *flags):
    """A unit in one piece counts its ranges from its start, and a later one has its own part of
    each table."""
    folder.mkdir()
    (folder / "first.c").write_text("""
        static inline int inner(int x) { return x > 3 ? x * x : x / 7; }
        static inline int outer(volatile int *p) { int s = 0; while (*p) s += inner(*p); return s; }
        int first(volatile int *p) { return outer(p) + outer(p + 1); }""")
    (folder / "second.c").write_text((folder / "first.c").read_text().replace("first", "second"))
    run(compiler, "-O2", "-g", f"-fdebug-prefix-map={folder}=.", *flags, "-c", "first.c",
        PROGRAMS / "symbols_sample.c", "second.c", cwd=folder)
    run(compiler, "first.o", "symbols_sample.o", "second.o", "-o", "app", cwd=folder)
    return folder / "app"


def debug_info_check(program):
    report = run(WICK, "doctor", program, status=None).stdout
    return re.search(r"^ *(\S+) +debug-info +(.*)", report, re.M).groups()


@pytest.mark.parametrize("compiler, flags, packer", [
    ("gcc", ["-gdwarf-4"], "dwp"), ("gcc", ["-gdwarf-5"], None),
    ("gcc", ["-gdwarf-5", "-fdebug-types-section", "-gz"], None),
    ("clang", ["-gdwarf-4"], "llvm-dwp"), ("clang", ["-gdwarf-5"], "llvm-dwp"),
    ("clang", ["-gsplit-dwarf=single", "-ffunction-sections"], "llvm-dwp")])
def test_split_dwarf_gives_the_same_frames(symbolize, tmp_path, compiler, flags, packer):
    need(compiler, packer or compiler)
    whole = build_in_units(tmp_path / "whole", compiler, *flags, "-gno-split-dwarf")
    split = build_in_units(tmp_path / "split", compiler, "-gsplit-dwarf", *flags)
    addresses = code_addresses(whole)
    expected = symbolize(whole, addresses)
    assert any(len(frames) > 2 for frames in expected.values())
    assert symbolize(split, addresses) == expected

    parts = [*split.parent.glob("*.dwo"), *split.parent.glob("*.o")]
    if packer:
        run(packer, "-e", "app", "-o", "app.dwp", cwd=split.parent)
    for part in parts:
        part.unlink()
        os.mkfifo(part)
    if packer:
        assert symbolize(split, addresses) == expected
        assert debug_info_check(split)[0] == "ok"
        place(f"{split}.dwp", tmp_path / "debug" / "app.dwp")
        os.truncate(f"{split}.dwp", 1000)
        assert symbolize(split, addresses, WICK_DEBUG_DIRS=tmp_path / "debug") == expected
    assert symbolize.names(split, addresses) == symbolize.names(whole, addresses)
    assert "is missing or from another build" in debug_info_check(split)[1]


def test_split_dwarf_is_found_where_it_was_written_unless_it_is_of_another_build(symbolize,
                                                                                 tmp_path):
    def compile_as(name, *flags):
        run("gcc", "-g", "-gsplit-dwarf", *flags, "-c", PROGRAMS / "symbols_sample.c", cwd=tmp_path)
        run("gcc", "symbols_sample.o", "-o", tmp_path / "bin" / name, cwd=tmp_path)
        return tmp_path / "bin" / name

    (tmp_path / "bin").mkdir()
    old, new = compile_as("old", "-O1"), compile_as("new", "-O2")
    assert [max(map(len, symbolize(file, code_addresses(file)).values())) > 1
            for file in (old, new)] == [False, True]


@pytest.mark.parametrize("content", [b"", b"\xff" * 64, bytes(64)], ids=["empty", "ones", "zeros"])
def test_units_are_found_without_their_aranges(symbolize, build, tmp_path, content):
    whole, changed = build("symbols_sample.c"), tmp_path / "symbols_sample"
    (tmp_path / "aranges").write_bytes(content)
    run("objcopy", f"--update-section=.debug_aranges={tmp_path}/aranges", whole, changed)
    addresses = code_addresses(whole)
    frames = symbolize(changed, addresses)
    assert max(map(len, frames.values())) > 1
    assert frames == symbolize(whole, addresses)


def test_zstd_sections_give_the_same_frames_and_damage_is_told(symbolize, build, tmp_path):
    plain, packed = build("symbols_sample.c"), tmp_path / "packed"
    if run("objcopy", "--compress-debug-sections=zstd", plain, packed, status=None).returncode:
        pytest.skip("objcopy has no zstd")
    addresses = code_addresses(plain)
    assert symbolize(packed, addresses) == symbolize(plain, addresses)
    packed.write_bytes(packed.read_bytes().replace(b"\x28\xb5\x2f\xfd", bytes(4)))
    assert "is damaged, so it has no lines" in debug_info_check(packed)[1]


def test_clones_and_aliases_get_the_expected_name(symbolize, build):
    file = build("symbols_sample.c")
    frames = [stack[-1] for stack in symbolize(file, code_addresses(file, limit=10**6)).values()]
    names = {frame.system_name: frame.name for frame in frames}
    assert names["cloned.constprop.0"] == "cloned"
    assert names["work"] == "work"
    assert names["__internal_work.cold"] == "work"


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_discarded_code_names_nothing(symbolize, build, linker):
    need(f"ld.{linker}")
    source = (PROGRAMS / "symbols_sample.c").read_text().splitlines()
    first = source.index("void discarded(long value)") + 1
    file = build("symbols_sample.c", "-ffunction-sections", "-Wl,--gc-sections",
                 f"-fuse-ld={linker}")
    stacks = symbolize(file, range(0x3000))
    for frame in (frame for stack in stacks.values() for frame in stack):
        assert frame.name != "discarded" and not first <= frame.line <= first + 3
    assert not any(stack[0].line for stack in stacks.values() if stack[-1].name == "_start")
    assert ["innermost", "middle", "cloned"] in [[frame.name for frame in stack]
                                                 for stack in stacks.values()]


@x86_only
def test_assembly_is_named_only_within_its_bounds(symbolize, build, tmp_path):
    file = build("symbols_sample.c", "-DASSEMBLY", "-rdynamic")
    start = address_of(file, "outer")
    addresses = range(start, start + 40)

    def nameless(offset):
        return f"app+{start + offset:#x}"

    padding = [nameless(offset) for offset in range(12, 16)]
    assert symbolize.names(file, addresses, path="app") == (
        ["outer"] * 4 + ["nested"] * 4 + ["outer"] * 4 + padding + ["unsized"] * 8
        + [nameless(24)] * 8 + ["bare"] * 8)
    # Once stripped, any number of functions could lie after "bare".
    assert symbolize.names(strip(file, tmp_path)[0], addresses) == (
        ["outer"] * 12 + padding + ["unsized"] * 8 + [nameless(24)] * 8 + ["bare"]
        + [nameless(offset) for offset in range(33, 40)])


@x86_only
@pytest.mark.parametrize("flags", ["-Wl,-z,lazy", "-Wl,-z,now", "-Wl,-z,ibtplt", "-fuse-ld=lld"])
def test_plt_stubs_agree_with_objdump(symbolize, build, tmp_path, flags):
    need("ld.lld" if "lld" in flags else "ld")
    file = build("symbols_sample.c", flags)
    stubs = {int(address, 16): name for address, name in
             re.findall(r"^(\w+) <(\w+@plt)>:", run("objdump", "-d", file).stdout, re.M)}
    assert "puts@plt" in stubs.values()
    for offset in (0, 7):
        assert symbolize.names(file, [at + offset for at in stubs]) == list(stubs.values())
    puts = [address + 11 for address, name in stubs.items() if name == "puts@plt"]
    assert symbolize.names(without_sections(file, tmp_path / "app"), puts) == ["puts@plt"]


@pytest.mark.parametrize("flags", [(), ("-static",)])
def test_stripped_functions_are_named_by_their_fde(symbolize, build, tmp_path, flags):
    file = build("symbols_sample.c", *flags)
    stripped, _ = strip(file, tmp_path)
    starts = {symbol.start for symbol in functions(file)}
    expected = {address: f"app+{start:#x}" for start, end in fde_bounds(file) if start in starts
                for address in (start, (start + end) // 2, end - 1)}
    assert len(expected) > 10
    assert symbolize.names(stripped, expected) == list(expected.values())
    assert symbolize.facts(stripped) == (build_id_of(file), False, False)


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_section_headers_are_not_needed(symbolize, build, tmp_path, style):
    file = build("symbols_sample.c", "-shared", "-fPIC", f"-Wl,--hash-style={style}")
    stripped, _ = strip(file, tmp_path)
    bare = without_sections(stripped, tmp_path / "app")
    addresses = code_addresses(file, limit=10**6)
    names = symbolize.names(bare, addresses)
    assert names == symbolize.names(stripped, addresses)
    assert {"main", "work", "discarded"} < set(names)
    assert symbolize.facts(bare).build_id == build_id_of(file)


def own_mapping(name):
    for line in Path("/proc/self/maps").read_text().splitlines():
        if line.endswith(name):
            return [int(bound, 16) for bound in line.split()[0].split("-")], line.split()[-1]
    pytest.skip(f"{name} is not mapped")


@x86_only
def test_vdso_functions_take_the_name_that_jumps_to_them(symbolize, tmp_path):
    (start, end), _ = own_mapping("[vdso]")
    file = tmp_path / "vdso"
    file.write_bytes(ctypes.string_at(start, end - start))
    expected = {address_of(file, "clock_gettime", "-D"): "clock_gettime"}
    jump = r"<(?:__vdso_)?(\w+)@@\S+>:\n(?:.*endbr64\n)?.*\tjmp +(\w+) "
    for name, target in re.findall(jump, run("objdump", "-d", file).stdout):
        expected[int(target, 16) + 1] = name
    bare = without_sections(file, tmp_path / "bare")
    assert symbolize.names(bare, expected, path="[vdso]") == list(expected.values())


def test_libc_functions_have_their_public_names(symbolize):
    _, libc = own_mapping("/libc.so.6")
    names = ["malloc", "free", "calloc", "read", "write", "open", "lseek", "fopen", "raise",
             "strtol", "printf", "pthread_mutex_lock", "clock_gettime", "qsort", "mmap", "_exit"]
    exported = {symbol.name: symbol.start for symbol in functions(libc, "-D")}
    assert symbolize.names(libc, [exported[name] + 1 for name in names]) == names


@pytest.fixture
def sample(symbolize, build):
    """A program, addresses in it, and their frames."""
    file = build("symbols_sample.c")
    addresses = code_addresses(file, limit=300)
    return file, addresses, symbolize(file, addresses)


@pytest.mark.parametrize("where", ["bin/app.debug", "bin/.debug/app.debug", "root/{bin}/app.debug",
                                   "root/app.debug", "root/.build-id/{head}/{tail}.debug"])
def test_debug_file_is_found_and_checked(symbolize, build, sample, tmp_path, where):
    file, addresses, expected = sample
    stripped, debug = strip(file, tmp_path)
    build_id = build_id_of(file)
    target = tmp_path / where.format(bin=stripped.parent, head=build_id[:2], tail=build_id[2:])
    options = {"WICK_DEBUG_DIRS": f"{tmp_path}/absent::{tmp_path}/root"}
    nameless = symbolize(stripped, addresses, **options)
    assert nameless != expected

    place(debug, target)
    assert symbolize(stripped, addresses, **options) == expected
    assert symbolize.facts(stripped, **options) == (build_id, True, True)
    place(build("symbols_sample.c", "-O1"), target)
    assert symbolize(stripped, addresses, **options) == nameless
    target.unlink()
    os.mkfifo(target)
    assert symbolize(stripped, addresses, **options) == nameless


def test_without_a_build_id_the_crc_decides(symbolize, sample, tmp_path):
    file, addresses, expected = sample
    stripped, debug = strip(file, tmp_path, "--remove-section=.note.gnu.build-id")
    place(debug, stripped.with_suffix(".debug"))
    assert symbolize(stripped, addresses) == expected
    stripped.with_suffix(".debug").write_bytes(debug.read_bytes() + b"\0")
    assert symbolize.facts(stripped) == ("", False, False)


def test_gnu_debugdata_gives_names(symbolize, sample, tmp_path):
    need("xz")
    file, addresses, _ = sample
    run("objcopy", "--only-keep-debug", file, tmp_path / "mini")
    run("strip", "--strip-debug", tmp_path / "mini")
    run("xz", tmp_path / "mini")
    stripped, _ = strip(file, tmp_path, f"--add-section=.gnu_debugdata={tmp_path}/mini.xz")
    assert symbolize.names(stripped, addresses) == symbolize.names(file, addresses)


def test_dwz_shared_file(symbolize, build, tmp_path):
    need("dwz")
    file = build("symbols_sample.cpp", compiler="g++")
    addresses = code_addresses(file, limit=500)
    for name in ("one", "two"):
        shutil.copy(file, tmp_path / name)
    run("dwz", "-m", "shared", "one", "two", cwd=tmp_path)
    assert symbolize(tmp_path / "one", addresses) == symbolize(file, addresses)

    (tmp_path / "shared").unlink()
    os.mkfifo(tmp_path / "shared")
    assert symbolize.names(tmp_path / "one", addresses) == symbolize.names(file, addresses)


@contextlib.contextmanager
def debuginfod(folder, body, stalls=False):
    """Answers every request with `body`, or by build id if that is a dict. If it stalls, the last
    byte never comes, and with no body not even the headers do. Gives variables and requests."""
    try:
        ctypes.CDLL("libdebuginfod.so.1")
    except OSError:
        pytest.skip("libdebuginfod is not installed")
    requests, done = [], threading.Event()

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            content = body.get(self.path.split("/")[2]) if isinstance(body, dict) else body
            if content:
                self.send_response(200)
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content[:-1] if stalls else content)
            if stalls:
                done.wait()
            elif not content:
                self.send_error(503)

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.server_port}",
                   "DEBUGINFOD_CACHE_PATH": folder}, requests
        finally:
            done.set()
            server.shutdown()


def test_debuginfod(symbolize, build, sample, tmp_path):
    file, addresses, expected = sample
    stripped, debug = strip(file, tmp_path)
    with debuginfod(tmp_path / "right", debug.read_bytes()) as (variables, requests):
        with Receiver() as proxy:  # It is not for this machine.
            assert symbolize(stripped, addresses, http_proxy=proxy.url, **variables) == expected
        assert symbolize(stripped, addresses, WICK_DEBUGINFOD_SECONDS=0, **variables) == expected
        assert requests == [f"/buildid/{build_id_of(file)}/debuginfo"]
        assert "libcurl" not in symbolize.output(stripped, [], LD_DEBUG="files", **variables).stderr
    assert "libcurl" not in symbolize.output(stripped, addresses, LD_DEBUG="files").stderr

    wrong = build("symbols_sample.c", "-O1").read_bytes()
    with debuginfod(tmp_path / "wrong", wrong) as (variables, requests):
        assert not symbolize.facts(stripped, **variables).has_dwarf
        assert requests


def cached(folder):
    return [path.name for path in folder.glob("*/debuginfo*")]


@pytest.mark.parametrize("answers", [False, True])
def test_stalled_debuginfod_is_given_up_and_not_cached(symbolize, sample, tmp_path, answers):
    """The library alone would wait 90 s, three times as long as the driver is allowed. The helper
    shares the driver's stderr, so it has ended too when `facts` returns."""
    stripped, debug = strip(sample[0], tmp_path)
    with debuginfod(tmp_path / "cache", answers and debug.read_bytes(), True) as (variables, asked):
        assert not symbolize.facts(stripped, WICK_DEBUGINFOD_SECONDS=1, **variables).has_dwarf
        assert len(asked) == 1 and not cached(tmp_path / "cache")
        assert symbolize.output(stripped, [], AGENT_WAITS_MS=0, WICK_DEBUGINFOD_SECONDS=3600,
                                **variables).stderr == "missing busy"
    with debuginfod(tmp_path / "cache", debug.read_bytes()) as (variables, _):
        assert symbolize.facts(stripped, **variables).has_dwarf


def test_the_agent_downloads_in_the_background(symbolize, build, tmp_path):
    """A debug file arrives, and then the file that dwz made it share."""
    need("dwz")
    for name in "one", "two":
        shutil.copy(build("symbols_sample.cpp", "-O2", "-g"), tmp_path / name)
    run("dwz", "-m", "shared", "one", "two", cwd=tmp_path)
    stripped, debug = strip(tmp_path / "one", tmp_path)
    files = {build_id_of(path): path.read_bytes() for path in (debug, tmp_path / "shared")}
    (tmp_path / "shared").unlink()
    for served, steps in [({}, "missing missing alone"),
                          (files, "missing arrived missing arrived whole alone")]:
        with debuginfod(tmp_path / f"cache{len(served)}", served) as (variables, requests):
            assert symbolize.output(stripped, [], AGENT_WAITS_MS=20000, DEBUGINFOD_RETRY_LIMIT=0,
                                    **variables).stderr == steps
            assert len(requests) == (len(served) or 1)


@pytest.mark.parametrize("variable, folder", [
    ("HOME", ".cache/debuginfod_client"), ("HOME", ".debuginfod_client_cache"),
    ("XDG_CACHE_HOME", "debuginfod_client")])
def test_the_cache_is_the_one_that_gdb_uses(sample, tmp_path, variable, folder):
    stripped, debug = strip(sample[0], tmp_path)
    if folder.startswith(".debuginfod"):
        (tmp_path / folder).mkdir()
    with debuginfod(None, debug.read_bytes()) as (variables, requests):
        env = {"DEBUGINFOD_URLS": variables["DEBUGINFOD_URLS"], "HOME": "/nonexistent",
               variable: str(tmp_path)}
        run(WICK, "doctor", stripped, env=env, status=None)
        assert cached(tmp_path / folder) == ["debuginfo"]
        run(sys.executable, "-c", f"""from ctypes import *
library = CDLL("libdebuginfod.so.1")
library.debuginfod_begin.restype = c_void_p
assert library.debuginfod_find_debuginfo(c_void_p(library.debuginfod_begin()),
                                         b"{build_id_of(debug)}", 0, None) >= 0""", env=env)
        assert len(requests) == 1
