"""`resident` and `highwater`, against the kernel's sizes and the amounts of memory_resident.c."""
import contextlib
import re
import subprocess
from pathlib import Path

import pytest

from memory_support import MIB
from pprof import Profile, only_profile
from run_support import PATIENCE_S
from support import WICK, wick
from test_memory_built_in import WRAP

BY_STACK = {"in_heap": 20, "in_untouched_heap": 0, "in_mapping": 10, "in_reservation": 0,
            "in_huge_reservation": 7, "in_shared": 11, "in_memfd": 12, "in_system_v": 13,
            "in_dev_zero": 14, "in_break": 15}
BY_PART = {"[static data]": 16, "[thread stacks]": 6}
# Where the kernel gives huge pages unasked, both ends of what is touched are rounded.
THP = Path("/sys/kernel/mm/transparent_hugepage/enabled")
SLACK_MIB = 4.2 if THP.exists() and "[always]" in THP.read_text() else 0.2


@pytest.fixture
def program(build):
    return build("memory_resident.c")


@contextlib.contextmanager
def waiting(folder, *command):
    """Gives the pid that the scene prints."""
    with subprocess.Popen([*map(str, command), "wait"], cwd=folder, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield int(process.stdout.readline())
        process.communicate(timeout=PATIENCE_S)


def under_wick(folder, *command, flags=()):
    return waiting(folder, WICK, "run", "-o", "out", *flags, "--", *command)


def capture(folder, pid, kind):
    wick("capture", pid, kind, "-o", folder / f"{kind}.pb.gz")
    return Profile(folder / f"{kind}.pb.gz")


def assert_adds_up(profile, pid, key="VmRSS"):
    kib = int(re.search(rf"{key}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    assert profile.total("inuse_space") == pytest.approx(kib * 1024, rel=0.02)


def assert_holds(profile, amounts, slack=SLACK_MIB):
    assert {name: profile.cumulative("inuse_space", name) / MIB for name in amounts} == {
        name: pytest.approx(mib, abs=slack) for name, mib in amounts.items()}


def test_every_owner_is_named_and_the_sum_is_the_kernels(program, tmp_path):
    with under_wick(tmp_path, program, "everything") as pid:
        for kind in ["resident", "highwater"]:
            profile = capture(tmp_path, pid, kind)
            assert_adds_up(profile, pid)
            assert_holds(profile, {**BY_STACK, **BY_PART, str(tmp_path / "data"): 8})
            assert_holds(profile, {"[allocator]": 0, "[not examined]": 0}, SLACK_MIB + 1.5)
            assert profile.total("inuse_space", lambda sample: sample.labels.get("thread") == "deep"
                                 ) == pytest.approx(6 * MIB, abs=SLACK_MIB * MIB)
    assert_holds(only_profile(tmp_path / "out", "resident"), {**BY_STACK, **BY_PART})


def test_a_process_with_no_probe_has_its_files_and_stacks(program, tmp_path):
    with waiting(tmp_path, program, "everything") as pid:
        profile = capture(tmp_path, pid, "resident")
        assert_adds_up(profile, pid)
    assert_holds(profile, {**BY_PART, str(tmp_path / "data"): 8, "/memfd:scene": 12,
                           "[shared memory]": 11 + 12 + 13 + 14})
    assert_holds(profile, {"[anonymous]": 20 + 10 + 7 + 15}, 3 * SLACK_MIB)


@pytest.mark.parametrize("flags", [(), ("-l:libjemalloc_pic.a", *WRAP, "-lm")],
                         ids=["glibc", "linked-in"])
def test_what_the_allocator_holds_beyond_the_heap(build, tmp_path, flags):
    with under_wick(tmp_path, build("memory_resident.c", *flags), "fragments",
                    flags=["--heap-interval", "16KiB"]) as pid:
        profile = capture(tmp_path, pid, "resident")
        assert_adds_up(profile, pid)
    assert_holds(profile, {"[heap]": 0.875}, 0.75)
    assert profile.cumulative("inuse_space", "[allocator]") > 0.8 * profile.total("inuse_space")


def test_pages_that_were_only_read_count_as_nothing(program, tmp_path):
    with under_wick(tmp_path, program, "zeros") as pid:
        assert_holds(capture(tmp_path, pid, "resident"), {"only_read": 0, "in_heap": 20})


def test_a_fork_has_the_stack_of_the_shared_memory_that_it_inherits(program, tmp_path):
    with under_wick(tmp_path, program, "fork") as pid:
        profile = capture(tmp_path, pid, "resident")
        assert_adds_up(profile, pid)
    assert_holds(profile, {"in_shared": 20})


@pytest.mark.parametrize("scene", ["munmap", "madvise", "decommit", "free"])
def test_a_spike_that_is_gone_at_the_exit_keeps_its_stack(program, tmp_path, scene):
    result = wick("run", "-o", tmp_path, "--", program, scene)
    highwater = only_profile(tmp_path, "highwater")
    assert_holds(highwater, {"in_heap_spike" if scene == "free" else "in_spike": 100}, 3.2)
    assert highwater.total("inuse_space") == pytest.approx(103 * MIB, abs=3 * MIB)
    assert only_profile(tmp_path, "resident").total("inuse_space") < 8 * MIB
    assert re.search(r"the resident size peaked at 10\dMiB, 9\d\.\d% of it in", result.stderr)


def test_a_running_process_remembers_its_spike(program, tmp_path):
    with under_wick(tmp_path, program, "munmap") as pid:
        profile = capture(tmp_path, pid, "highwater")
        assert_adds_up(profile, pid, "VmHWM")
    assert_holds(profile, {"in_spike": 100}, 3.2)


def test_a_small_program_does_not_get_the_size_of_the_one_before(program, tmp_path):
    """The kernel's rusage carries it over an exec."""
    script = f"import os; held = b'x' * (200 << 20); os.execl('{program}', 'next', 'munmap')"
    wick("run", "-o", tmp_path, "--", "/usr/bin/python3", "-c", script)
    size = only_profile(tmp_path, "highwater").total(
        "inuse_space", lambda sample: sample.labels["process"] == "memory_resident")
    assert size == pytest.approx(103 * MIB, abs=3 * MIB)


def test_a_trigger_takes_it(program, tmp_path):
    """It is asked for, since one by a level would fire while the program is still growing."""
    with under_wick(tmp_path, program, "everything", flags=["--disabled"]) as pid:
        wick("ctl", pid, "trigger", "--for", "20ms", "--wait")
        assert_holds(Profile(min(tmp_path.glob("out/resident-*.pb.gz"))), BY_STACK)
