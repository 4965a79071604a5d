"""The unwinder and the probe, cross-compiled for aarch64 and run under qemu-user."""
import functools
import os
import shutil
from collections import Counter

import pytest

from pprof import only_profile
from support import PROGRAMS, ROOT, run, wick

GCC = "aarch64-linux-gnu-gcc"
QEMU = ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-cpu", "max,pauth-impdef=on"]
SAMPLES = 150

pytestmark = pytest.mark.skipif(not (shutil.which(GCC) and shutil.which(QEMU[0])),
                                reason="needs gcc-aarch64-linux-gnu and qemu-user")

# The callers that each function of aarch64_work.c can have.
CALLERS = {
    "leaf": {"shrink_wrapped", "tail_calling"},
    "leaf_with_frame": {"tail_calling", "variable"},
    "walk_here": {"shrink_wrapped"},
    "shrink_wrapped": {"variable"},
    "tail_calling": {"variable"},
    "variable": {"large"},
    "large": {"huge", "work"},
    "huge": {"work"},
    "work": {"sample", "main"},
}


@pytest.fixture(scope="module")
def cross(tmp_path_factory):
    """A build folder with the probe, whose own code signs its return addresses."""
    folder = tmp_path_factory.mktemp("aarch64")
    run("cmake", "-S", ROOT, "-B", folder, "-DWICK_PROBE_ONLY=ON", "-DWICK_WERROR=ON",
        f"-DCMAKE_TOOLCHAIN_FILE={ROOT}/cmake/aarch64-linux-gnu.cmake",
        "-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O2",
        f"-DCMAKE_C_FLAGS=-mbranch-protection=standard -I{ROOT}/src "
        f"-include {PROGRAMS}/aarch64_remap.h")
    run("cmake", "--build", folder, "--target", "wick_probe", "--parallel", os.cpu_count(),
        timeout=600)
    run(GCC, "-O2", "-D_GNU_SOURCE", f"-I{ROOT}/src", "-c", PROGRAMS / "aarch64_walks.c",
        "-o", folder / "walks.o")
    return folder


def namer(program):
    """Names a frame if it is in the program itself, which is module 1."""
    rows = map(str.split, run("aarch64-linux-gnu-nm", "-S", program).stdout.splitlines())
    symbols = [(int(row[0], 16) + (1 << 48), int(row[1], 16), row[3])
               for row in rows if len(row) == 4]
    return functools.cache(lambda frame: next(
        (name for start, size, name in symbols if start <= frame < start + size), "?"))


def walks(cross, folder, compiler, *arguments):
    """Gives (scene, reached the root, agrees with backtrace, names) for each walk."""
    run(*compiler.split(), "-fPIC", "-c", PROGRAMS / "aarch64_work.c", "-o", folder / "work.o")
    run(GCC, cross / "walks.o", folder / "work.o",
        cross / "src/unwind/libwick_unwind.a", "-o", folder / "walks")
    # backtrace can crash in glibc's lazy resolver, whose table is wrong.
    binding = ["-E", "LD_BIND_NOW=1"] if arguments else []
    output = run(*QEMU, *binding, folder / "walks", SAMPLES, *arguments,
                 # One instruction to a block, so that a signal can arrive at any of them.
                 env={**os.environ, "QEMU_SINGLESTEP": "1", "QEMU_ONE_INSN_PER_TB": "1"}).stdout
    name_of = namer(folder / "walks")
    found = [(scene, whole == "1", agrees == "1", [name_of(int(frame, 16)) for frame in frames])
             for scene, whole, agrees, *frames in map(str.split, output.splitlines())]
    assert Counter(walk[0] for walk in found) == {
        "main": SAMPLES, "thread": SAMPLES, "handler": SAMPLES, "call": 4}
    for scene, whole, _, names in found:
        for callee, caller in zip(names, names[1:]):
            assert caller in CALLERS.get(callee, {caller}), names
        assert not whole or ("main" in names) == (scene != "thread"), names
        assert not whole or ("in_handler" in names) == (scene == "handler"), names
        assert not whole or scene == "call" or "sample" in names, names
    return found


@pytest.mark.parametrize("flags", [
    "-O0", "-O2", "-Os -fomit-frame-pointer", "-O3 -fstack-clash-protection"])
def test_stacks_are_whole_and_as_backtrace_has_them(cross, tmp_path, flags):
    found = walks(cross, tmp_path, f"{GCC} {flags}", "backtrace")
    assert [names for _, whole, _, names in found if not whole] == []
    # backtrace gives up in a PLT stub, which has no table and no name.
    assert [names for _, _, agrees, names in found if not agrees and names[0] != "?"] == []


@pytest.mark.parametrize("flags", ["-mbranch-protection=standard",
                                   "-march=armv8.3-a -mbranch-protection=pac-ret+leaf+b-key"])
def test_signed_return_addresses(cross, tmp_path, flags):
    found = walks(cross, tmp_path, f"{GCC} -O2 {flags}")
    assert [names for _, whole, _, names in found if not whole] == []


@pytest.mark.skipif(not shutil.which("clang"), reason="needs clang")
@pytest.mark.parametrize("flags", ["-O0", "-O2 -mbranch-protection=standard",
                                   "-O2 -fomit-frame-pointer"])
def test_tables_that_leave_out_prologues_and_epilogues(cross, tmp_path, flags):
    found = walks(cross, tmp_path, f"clang --target=aarch64-linux-gnu -nostdlibinc "
                                   f"-I/usr/aarch64-linux-gnu/include {flags}")
    assert [names for _, whole, _, names in found if not whole] == []


@pytest.mark.parametrize("flags", ["-O0", "-O2 -mbranch-protection=standard",
                                   "-O2 -fomit-frame-pointer"])
def test_code_without_tables_is_never_misread(cross, tmp_path, flags):
    found = walks(cross, tmp_path,
                  f"{GCC} -fno-asynchronous-unwind-tables -fno-unwind-tables {flags}")
    assert any(whole and "variable" in names[1:] for _, whole, _, names in found)


@pytest.fixture
def emulate(build, cross, tmp_path):
    """Runs an aarch64 program with the aarch64 probe, under this machine's agent."""
    def profile(program, *flags):
        return wick("run", "-o", tmp_path / "out", "--quiet", *flags, "--",
                    build("aarch64_launch.c", "-static"), *QEMU,
                    "-E", f"LD_PRELOAD={cross}/lib/libwick.so.0", program, cwd=tmp_path)
    return profile


def test_the_probe_records_each_kind(cross, emulate, tmp_path):
    host = tmp_path / "host"
    run(GCC, "-O2", "-D_GNU_SOURCE", "-mbranch-protection=standard", f"-I{ROOT}/include",
        PROGRAMS / "aarch64_host.c", f"-L{cross}/lib", "-lwick", "-o", host)
    assert emulate(host).stdout == "ok\n"
    name_of = namer(host)

    def samples(kind, *callers):
        """Those whose frames in the host are these, the outermost last."""
        def own_frames(sample):
            return tuple(name_of(place.address - place.mapping.start + (1 << 48))
                         for place in sample.locations
                         if place.mapping and place.mapping.file == str(host))
        found = [sample for sample in only_profile(tmp_path / "out", kind).samples
                 if own_frames(sample) == callers]
        assert not any("[truncated]" in sample.names for sample in found)
        return found

    in_main = samples("cpu", "crunch", "main", "_start")
    in_thread = samples("cpu", "crunch", "contend")
    assert {sample.labels.get("tenant") for sample in in_main} == {None}
    assert {sample.labels.get("tenant") for sample in in_thread} == {"arm"}
    assert ["request" in sample.names for sample in samples("spans", "contend")] == [True]
    block, = samples("heap", "allocate", "main", "_start")
    assert block.values["inuse_space"] == 64 << 20
    # Not their lengths: the agent has measured the rate of another processor's counter.
    assert samples("block", "contend")
    assert samples("mutex", "main", "_start")


@pytest.mark.parametrize("name", ["alloc_float_state", "coroutines", "errno_kept",
                                  "onstack_without_stack", "trap_longjmp"])
def test_hazard(emulate, tmp_path, name):
    run(GCC, "-O2", ROOT / "tests/hazards" / f"{name}.c", "-lm", "-o", tmp_path / name)
    assert emulate(tmp_path / name).stdout == "ok\n"
    assert only_profile(tmp_path / "out").total("cpu") > 0
