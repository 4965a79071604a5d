"""Python's frames among the native ones: in Debian's Python, and in each under BUILD/pythons."""
import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

import pytest

from pprof import only_profile
from run_support import MS, record, wait_until
from support import BUILD, PROGRAMS, run, wick
from test_attach import Attached, started

SCENES = PROGRAMS / "python_scenes.py"
PYTHONS = {"debian": Path("/usr/bin/python3"),
           **{path.name: path / "bin" / "python" for path in sorted(BUILD.glob("pythons/*"))}}
# Each spends 200 ms under these, root first. Native frames may lie between them.
STACKS = {
    "handle": [["<module>", "handle", "compress_page", "deflate"]],
    "names": [["names", "Größe.__init__", "Größe.測る", "spin"]],
    "generators": [["generators", "delegate", "produce", "spin"]],
    "coroutines": [["coroutines", "BaseEventLoop.run_forever", "outer", "inner", "spin"]],
    "deep": [["_start", "<module>", "deep", *["descend"] * 501, "spin"]],
    "too_deep": [["[truncated]", *["descend"] * 1000, "spin"]],
    "callback": [["callback", "ffi_call", "qsort_r", "compare", "spin"]],
    "native_thread": [["start_thread", "in_native_thread", "spin"]],
    "threads": [["start_thread", "Thread.run", "in_thread", "spin"]],
    "children": [["children", "in_fork", "spin"], ["spawn_main", "in_spawn", "spin"]],
}


@pytest.fixture(scope="module", params=PYTHONS)
def python(request):
    return PYTHONS[request.param]


def time_under(profile, stack, sample_type="cpu"):
    def has_stack(sample):
        names = reversed(sample.names)
        return all(name in names for name in stack)
    return profile.total(sample_type, has_stack)


def line_of(function):
    return next(number for number, text in enumerate(SCENES.read_text().splitlines(), 1)
                if f"(the line of {function})" in text)


@pytest.fixture(scope="module")
def everything(python, tmp_path_factory):
    """The process ends by SIGKILL, so no name can have been read from it afterwards."""
    folder = tmp_path_factory.mktemp("python")
    record(folder, python, SCENES, *STACKS, "made", "nap", "hoard", "crash", status=-9,
           flags=["--hz", 250])
    return folder


def assert_stacks(profile, scenes):
    found = {(scene, i): time_under(profile, stack) for scene in scenes
             for i, stack in enumerate(STACKS[scene])}
    assert {key: ns for key, ns in found.items() if ns < 100 * MS} == {}


def test_known_stacks(everything):
    profile = only_profile(everything)
    assert_stacks(profile, STACKS)
    assert time_under(profile, ["deep", *["descend"] * 502]) == 0
    in_spin = [sample for sample in profile.samples if "spin" in sample.names]
    assert [name for sample in in_spin for name in sample.names if "PyEval_Eval" in name] == []
    assert all(sample.names[sample.names.index("spin") + 1] == "produce"
               for sample in in_spin if "produce" in sample.names)


def test_code_that_is_reused_keeps_its_name(everything):
    made = [(int(name[5:]), sample.names) for sample in only_profile(everything).samples
            for name in sample.names if name.startswith("made_") and "spin" in sample.names]
    assert len({number for number, _ in made}) >= 20
    assert all(("odd" if number % 2 else "even") in names for number, names in made)


def test_other_kinds(everything):
    heap = only_profile(everything, "heap")
    assert heap.cumulative("inuse_space", "hoard") > 48 << 20
    assert any("PYTHONMALLOC" in comment for comment in heap.comments)
    wall = only_profile(everything, "wall")
    assert time_under(wall, ["<module>", "nap"], "wall") > 200 * MS
    assert only_profile(everything, "block").cumulative("delay", "native_thread") > 100 * MS


def test_source_lines(everything):
    for function in ("spin", "compress_page"):
        listing = wick("list", f"^{function}$", everything).stdout
        shares = {int(line): float(share) for share, line in
                  re.findall(r"([\d.]+)m?s +(\d+):? .*the line of", listing)}
        assert str(SCENES) in listing and list(shares) == [line_of(function)], listing


def test_threads_that_wait_for_the_gil(python, tmp_path):
    record(tmp_path, python, SCENES, "threads", env={**os.environ, "SCENE_SECONDS": "0.6"})
    wall = only_profile(tmp_path, "wall")
    waited = time_under(wall, ["in_thread", "[waiting for the GIL]"], "wall")
    has_gil = run(python, "-c", "import sys; print(getattr(sys, '_is_gil_enabled', lambda: 1)())")
    assert waited == 0 if has_gil.stdout == "False\n" else waited > 300 * MS


def test_from_outside(python, tmp_path):
    scenes = ["handle", "coroutines", "callback", "threads", "children"]
    with started(python, SCENES, "await_line", *scenes, "nap", "hoard",
                 env={**os.environ, "SCENE_SECONDS": "0.4"}) as target:
        target.stdout.readline()
        wait_until(lambda: "await_line" in wick("threads", target.pid).stdout)
        frames = json.loads(wick("threads", "--json", target.pid).stdout)["groups"][0]["frames"]
        assert [frame["function"] for frame in frames if frame["file"] == str(SCENES)] == [
            "await_line", "<module>"]
        with Attached(target.pid, tmp_path) as attached:
            target.communicate(b"on\n")
            attached.finish()
    assert_stacks(only_profile(tmp_path), scenes)
    assert only_profile(tmp_path, "wall").cumulative("wall", "nap") > 400 * MS


def test_perf_trampolines_add_nothing(python, tmp_path):
    if run(python, "-X", "perf", "-c", "import sys; assert sys.is_stack_trampoline_active()",
           status=None).returncode != 0:
        pytest.skip("this Python has no trampolines")
    record(tmp_path, python, "-X", "perf", SCENES, "generators")
    profile = only_profile(tmp_path)
    for pid in {sample.labels["pid"] for sample in profile.samples}:
        Path(f"/tmp/perf-{pid}.map").unlink(missing_ok=True)
    assert time_under(profile, ["_start", *STACKS["generators"][0]]) > 100 * MS
    assert time_under(profile, ["generators"]) == profile.total("cpu", lambda sample: (
        "generators" in sample.names and not any(
            re.match(r"py::(generators|delegate|produce|<module>)|\[generated", name)
            for name in sample.names[1:])))


def test_dispatch_frames_when_asked_for(tmp_path):
    record(tmp_path, PYTHONS["debian"], SCENES, "generators", flags=["--dispatch-frames"])
    stack = ["Py_BytesMain", "PyEval_EvalCode", "generators", "spin"]
    assert time_under(only_profile(tmp_path), stack) > 100 * MS


SPIN = "import time\ndef spin():\n    while time.thread_time() < 0.8: sum(range(99999))\nspin()"
LIBRARY = f"libpython{sysconfig.get_python_version()}"
STATIC = ["-no-pie", f"-l:{LIBRARY}.a", "-lm", "-lz", "-lexpat"]
links_statically = pytest.mark.skipif(sys.version_info >= (3, 12),
                                      reason="Debian's later archives lack parts of hashlib")


@pytest.mark.parametrize("flags", [
    pytest.param([f"-l:{LIBRARY}.so"], id="shared"),
    pytest.param([f'-DLIBRARY="{LIBRARY}.so.1.0"'], id="opened"),
    pytest.param(STATIC, id="static", marks=links_statically),
    pytest.param([*STATIC, "-rdynamic", "-s"], id="stripped", marks=links_statically)])
def test_embedded(build, tmp_path, flags):
    record(tmp_path, build("python_embed.c", *flags), "-c", SPIN)
    own = ["run_scripts"] * ("-s" not in flags)
    assert time_under(only_profile(tmp_path), [*own, "<module>", "spin"]) > 400 * MS


def test_the_child_of_a_raw_fork_leaves_its_parent_alone(build, tmp_path):
    wick("run", "-o", tmp_path, "--heap-interval", 1, "--",
         build("python_raw_fork.c", f"-l:{LIBRARY}.so"))


RESTARTS = """
import ctypes, sys, time
wick = ctypes.CDLL(sys.argv[1])
for _ in range(3):
    assert wick.wick_start(None, None) == 0
    end = time.thread_time() + 0.05
    while time.thread_time() < end: sum(range(99999))
    assert wick.wick_stop(None) == 0
print(open("/proc/self/maps").read().count("memfd:wick"))
"""


def test_earlier_recordings_give_their_memory_back(tmp_path):
    result = run(PYTHONS["debian"], "-c", RESTARTS, BUILD / "lib" / "libwick.so.0", cwd=tmp_path)
    assert int(result.stdout) <= 1


@links_statically
def test_an_unknown_version_gets_a_note(build, tmp_path):
    """Stripped of every symbol, one before 3.13 does not say which it is."""
    result, profile = record(tmp_path, build("python_embed.c", *STATIC, "-s"), "-c", SPIN)
    assert "only its native frames" in result.stderr
    assert profile.total("cpu") > 400 * MS and profile.cumulative("cpu", "spin") == 0


def test_a_filter_that_forbids_reading(build, tmp_path):
    result, profile = record(tmp_path, build("doctor_filter.c"), "kill", "process_vm_writev",
                             PYTHONS["debian"], "-c", SPIN)
    assert "allow process_vm_writev" in result.stderr
    assert profile.cumulative("cpu", "PyEval_EvalCode") > 400 * MS


MIXED = """
import difflib, json, pprint, re, textwrap, time, zlib
text = open(difflib.__file__).read()
def compare(): difflib.SequenceMatcher(None, text[:3000], text[500:3500]).ratio()
def wrap(): textwrap.wrap(text[:30000])
def pack(): zlib.compress(text.encode())
def show(): pprint.pformat(json.loads(json.dumps(re.findall(r"\\w+", text[:20000]))))
while time.thread_time() < 8: compare(), wrap(), pack(), show()
"""


@pytest.mark.skipif(not shutil.which("py-spy"), reason="py-spy is not on PATH")
def test_shares_agree_with_py_spy(tmp_path):
    (tmp_path / "mixed.py").write_text(MIXED)
    command = [PYTHONS["debian"], tmp_path / "mixed.py"]
    run("py-spy", "record", "--format", "raw", "--function", "--rate", 200, "--output",
        tmp_path / "spied", "--", *command, status=None)
    spied = [line.rpartition(" ") for line in (tmp_path / "spied").read_text().splitlines()]
    n_spied = sum(int(count) for _, _, count in spied)
    _, profile = record(tmp_path, *command, flags=["--hz", 200])
    for function in ("compare", "wrap", "pack", "show"):
        theirs = sum(int(count) for stack, _, count in spied
                     if f";{function} (mixed.py" in stack) / n_spied
        ours = profile.cumulative("samples", function) / profile.total("samples")
        deviation = (theirs * (1 - theirs) * (1 / n_spied + 1 / profile.total("samples"))) ** 0.5
        print(f"{function}: {ours:.3f}, and by py-spy {theirs:.3f} ± {deviation:.3f}")
        assert theirs > 0 and ours == pytest.approx(theirs, abs=4 * deviation)
