"""The block and mutex profiles, judged by what the programs measured of themselves.

The programs give bounds that hold however busy the machine is: see programs/locks_truth.h.
"""
import math
import os
import re
import socket
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import pytest

import servers
from binutils import is_thread_root
from pprof import go_pprof_top, only_profile
from support import PROGRAMS, WICK, run, top, wick

MS = 1_000_000
DEFAULT_THRESHOLD_NS = MS
Truth = namedtuple("Truth", "count least most")


def under(profile, function):
    return [sample for sample in profile.samples
            if function in (name.rpartition("::")[2] for name in sample.names)]


def total(samples, sample_type="delay"):
    return sum(sample.values[sample_type] for sample in samples)


class Waits:
    """One run. `truth` maps the name of each form, which begins with its primitive, to a Truth."""

    def __init__(self, folder, *command, flags=()):
        output = wick("run", "-o", folder, *flags, "--", *command).stdout
        self.truth = {name: Truth(*map(int, numbers))
                      for name, *numbers in map(str.split, output.splitlines())}
        assert self.truth
        self.block, self.mutex = only_profile(folder, "block"), only_profile(folder, "mutex")

    def locks(self):
        return {name: truth for name, truth in self.truth.items()
                if name.startswith(("mutex", "rwlock"))}

    def assert_waiters_are_right(self):
        wrong = {}
        for name, truth in self.truth.items():
            samples = under(self.block, f"wait_{name}")
            count, delay = total(samples, "contentions"), total(samples)
            labels = {sample.labels["wait"] for sample in samples}
            if (count != truth.count or not truth.least <= delay <= truth.most
                    or labels != {name.partition("_")[0]}):
                wrong[name] = (count, delay, labels, truth)
        assert not wrong

    def assert_holders_are_right(self):
        wrong = {}
        for name, truth in self.locks().items():
            delay = total(under(self.mutex, f"release_{name}"))
            if not truth.least <= delay <= truth.most:
                wrong[name] = (delay, truth)
        assert self.locks()
        assert not wrong


@pytest.fixture(scope="module")
def forms(build, tmp_path_factory):
    """forms(mode, *flags) runs locks_forms.c once."""
    runs = {}

    def measure(mode, *flags):
        if (mode, flags) not in runs:
            runs[mode, flags] = Waits(tmp_path_factory.mktemp(mode), build("locks_forms.c"), mode,
                                      flags=flags)
        return runs[mode, flags]
    return measure


each_mode = pytest.mark.parametrize("mode", ["released", "timeouts", "crowd", "processes"])
each_threshold = pytest.mark.parametrize("flags", [(), ("--block-threshold", 0)],
                                         ids=["default", "all"])


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("frames", ["-fomit-frame-pointer", "-fno-omit-frame-pointer"])
def test_truth(build, tmp_path, compiler, frames):
    program = build("truth.c", frames, compiler=compiler)
    lines = wick("run", "-o", tmp_path, "--", program, "locks").stdout.splitlines()
    assert len(lines) == 3
    for kind, sample_type, function, value in map(str.split, lines):
        found = only_profile(tmp_path, kind).cumulative(sample_type, function)
        assert found == pytest.approx(int(value), rel=0.05), (kind, function)


@each_threshold
@each_mode
def test_waiters_have_every_wait(forms, mode, flags):
    forms(mode, *flags).assert_waiters_are_right()


@each_threshold
@each_mode
def test_holders_are_charged_with_what_others_waited(forms, mode, flags):
    forms(mode, *flags).assert_holders_are_right()


def test_a_hog_is_in_the_mutex_profile_and_its_victims_in_the_block_profile(forms):
    """Victims that get the lock hold up the rest for a moment, and may be charged with that."""
    waits = forms("crowd", "--block-threshold", 0)
    truth = waits.truth["mutex_plain"]
    assert not under(waits.block, "release_mutex_plain")
    assert total(under(waits.mutex, "release_mutex_plain")) >= truth.least
    assert total(under(waits.mutex, "wait_mutex_plain")) <= truth.most - truth.least


def test_waits_that_no_unlock_follows(build, tmp_path):
    Waits(tmp_path, build("locks_kept.c")).assert_waiters_are_right()


def test_only_locks_have_holders(forms):
    waits = forms("released", "--block-threshold", 0)
    assert waits.mutex.total("delay") == sum(
        total(under(waits.mutex, f"{role}_{name}"))
        for name in waits.locks() for role in ("release", "wait"))


def test_stacks_run_from_the_caller_of_the_lock_function_to_the_root(forms):
    waits = forms("released")
    for profile, role, names in [(waits.block, "wait", waits.truth),
                                 (waits.mutex, "release", waits.locks())]:
        for name in names:
            samples = under(profile, f"{role}_{name}")
            leaves = {sample.locations[0].names[-1] for sample in samples}
            assert leaves in ({f"{role}_{name}"}, {"futex"})
            assert all(is_thread_root(sample.locations[-1]) for sample in samples), name


@pytest.mark.parametrize("name, lock", [
    ("mutex_global", "table_lock"), ("rwlock_global", "index_lock"), ("mutex_c11", "c11_mutex"),
    ("mutex_plain", "0x[0-9a-f]+|allocated in .*"), ("rwlock_read", "0x[0-9a-f]+|allocated in .*")])
def test_a_label_names_a_global_lock(forms, name, lock):
    waits = forms("released")
    for samples in under(waits.block, f"wait_{name}"), under(waits.mutex, f"release_{name}"):
        assert samples and all(re.fullmatch(lock, sample.labels["lock"]) for sample in samples)


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_a_heap_lock_is_named_by_its_allocation_or_else_its_address(build, tmp_path, level):
    def names(folder, interval):
        address = wick("run", "-o", folder, "--block-threshold", "0", "--heap-interval", interval,
                       "--", build("locks_heap.cpp", level)).stdout.strip()
        rows = top("--kind", "block", "--label", "wait=mutex", "--by", "lock", folder)["rows"]
        return {re.sub(r":\d+$", "", row["name"]) for row in rows}, address

    found, _ = names(tmp_path / "exact", 1)
    assert {name for name in found if not name.startswith("0x")} == {
        "allocated in make_cache() at locks_heap.cpp",
        "allocated in make_small() at locks_heap.cpp", "[overflow]"}
    assert len(found) == 3 + 128
    found, address = names(tmp_path / "none", "1GiB")
    assert address in found


def test_go_pprof_reads_both(forms):
    waits = forms("released")
    for profile, function in (waits.block, "wait_cond_plain"), (waits.mutex, "release_mutex_plain"):
        assert go_pprof_top(profile.path)[function] == profile.cumulative("delay", function) > 0


def test_rust_mutex(tmp_path):
    run("rustc", "-O", "-g", PROGRAMS / "locks_rust.rs", "-o", tmp_path / "locks_rust")
    waits = Waits(tmp_path, tmp_path / "locks_rust")
    waits.assert_waiters_are_right()
    assert total(under(waits.mutex, "hold")) >= waits.truth["futex_rust"].least


@pytest.mark.parametrize("flags", [[], ["-fno-plt", "-fno-omit-frame-pointer"]], ids=["plt", "got"])
def test_a_holder_that_ends_in_a_tail_call_is_blamed(build, tmp_path, flags):
    wick("run", "-o", tmp_path, "--", build("locks_holders.cpp", *flags))
    stacks = {tuple(sample.names[:sample.names.index("main")])
              for sample in only_profile(tmp_path, "mutex").samples
              if "main" in sample.names}
    forms = ["plain", "guard", "tried", "nested", "rwlock", "wrapped"]
    assert stacks == {(f"hold_{form}",) for form in forms} | {("hold_chained", "chain")}


def test_cpp_atomic_wait(build, tmp_path):
    Waits(tmp_path, build("locks_atomic.cpp", "-std=c++20")).assert_waiters_are_right()


def test_short_waits_are_sampled_without_bias(build, tmp_path):
    """A wait of d is kept with probability d / T, and then stands for T / d waits and for T.

    So n waits that total D give variances of at most n T / d and D T. Tolerances are six
    deviations, and below that 5% for the program's timing of wick's own work.
    """
    waits = Waits(tmp_path, build("locks_short.c"))
    for name, truth in waits.truth.items():
        samples = under(waits.block, f"wait_{name}")
        shortest = truth.least / truth.count
        assert total(samples, "contentions") == pytest.approx(
            truth.count, abs=6 * math.sqrt(truth.count * DEFAULT_THRESHOLD_NS / shortest))
        error = 6 * math.sqrt(truth.most * DEFAULT_THRESHOLD_NS)
        assert 0.95 * truth.most - error <= total(samples) <= truth.most + error


@pytest.mark.parametrize("kind, other, function", [("block", "mutex", "wait_mutex_plain"),
                                                   ("mutex", "block", "release_mutex_plain")])
def test_each_kind_works_alone(build, tmp_path, kind, other, function):
    wick("run", "-o", tmp_path, "--profiles", kind, "--", build("locks_forms.c"), "crowd")
    assert only_profile(tmp_path, kind).cumulative("delay", function) >= 3 * 4 * 5 * MS
    assert not list(tmp_path.rglob(f"{other}-*"))


@pytest.mark.parametrize("value", ["", "soon", "-1ms", "5", "1ms2", "1KiB", "9" * 30 + "s"])
def test_a_bad_threshold_is_refused(tmp_path, value):
    result = wick("run", "-o", tmp_path, f"--block-threshold={value}", "--", "echo", "ran",
                  status=2)
    assert "--block-threshold" in result.stderr and not result.stdout


def test_a_bad_threshold_in_the_environment_is_refused(tmp_path):
    result = wick("run", "-o", tmp_path, "--", "true", status=2,
                  env={**os.environ, "WICK_BLOCK_THRESHOLD": "soon"})
    assert "WICK_BLOCK_THRESHOLD" in result.stderr and "'soon'" in result.stderr


def use_hot_keys(port):
    """Quiet commands, so that a worker is busy for as long as its client can write."""
    batch = b"".join(b"set k%d 0 0 1 noreply\r\n1\r\nincr k%d 1 noreply\r\n"
                     b"touch k%d 0 noreply\r\nmg k%d q\r\n" % ((key % 2,) * 4)
                     for key in range(500))
    with socket.create_connection(("127.0.0.1", port), servers.PATIENCE_SECONDS) as connection:
        with connection.makefile("rb") as replies:
            for _ in range(40):
                connection.sendall(batch + b"mn\r\n")
                while (reply := replies.readline()) != b"MN\r\n":
                    assert reply == b"HD\r\n"


def test_memcached_contends_at_distinct_call_sites(tmp_path):
    port = servers.free_port()
    command = [WICK, "run", "-o", tmp_path, "--block-threshold", 0, "--quiet", "--", "memcached",
               "-l", "127.0.0.1", "-p", port, "-U", 0, "-t", 4, "-P", tmp_path / "server.pid",
               *(["-u", "root"] if os.geteuid() == 0 else [])]
    with servers.serving(command, tmp_path, port), ThreadPoolExecutor(8) as clients:
        list(clients.map(use_hot_keys, [port] * 8))

    for kind in "block", "mutex":
        samples = [sample for sample in only_profile(tmp_path, kind).samples
                   if sample.labels.get("wait", "mutex") == "mutex"
                   and sample.locations[0].mapping.file.endswith("/memcached")]
        assert total(samples) > 0
        assert all(is_thread_root(sample.locations[-1]) for sample in samples)
        assert len({tuple(sample.names[:3]) for sample in samples}) >= 3, kind


def test_last_reader_is_blamed_and_unversioned_references_work(build, tmp_path):
    library = build("locks_corners.c", "-shared", "-fPIC", "-nostdlib")
    wick("run", "-o", tmp_path, "--", build("locks_corners.c"), library, timeout=20)
    profile = only_profile(tmp_path, "mutex")
    assert profile.cumulative("delay", "slow_reader") > 200e6
    assert profile.cumulative("delay", "quick_reader") == 0


def test_a_waiter_that_was_killed_waits_no_more(build, tmp_path):
    wick("run", "-o", tmp_path, "--", build("locks_killed.c"))
    waited = only_profile(tmp_path, "block").total("delay")
    assert only_profile(tmp_path, "mutex").total("delay") == pytest.approx(waited, abs=20 * MS)
