"""Sampling from outside: `wick attach`, and what `wick run` cannot load the probe into."""
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import urllib.request
from pathlib import Path

import pytest

import servers
from pprof import Profile, only_profile
from run_support import (MS, NOBODY, PATIENCE_S, Process, Running, assert_burned, read_until,
                         record, unshare, wait_until)
from support import PROGRAMS, WICK, needs_root, run, top, wick

MIB = 1 << 20
# Holds a command back until wick has joined it.
GATE = ["sh", "-c", 'read -r _; exec "$@"', "sh"]


@contextlib.contextmanager
def started(*command, **options):
    options.pop("program", None)
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, bufsize=0, **options) as process:
        try:
            yield process
        finally:
            process.kill()


class Attached(contextlib.ExitStack):
    def __init__(self, pid, folder, *flags, program=WICK, before=(), **options):
        super().__init__()
        words = [*before, program, "attach", pid, "-o", folder, *flags]
        self.wick = self.enter_context(started(*words, stderr=subprocess.PIPE, **options))
        self.said = read_until(self.wick.stderr.fileno(), "and its children")

    def finish(self):
        assert self.wick.wait(PATIENCE_S) == 0, self.wick.stderr.read()
        return self.said + self.wick.stderr.read().decode()

    def interrupt(self):
        self.wick.send_signal(signal.SIGINT)
        return self.finish()


def attach_to_the_end(folder, *command, flags=(), before=(), **options):
    """Joins a command that waits for a line. Gives its output, and wick's."""
    with started(*command, **options) as target, \
            Attached(target.pid, folder, *flags, before=before, **options) as attached:
        output = target.communicate(b"on\n", timeout=120)[0].decode()
        assert target.returncode == 0
        return output, attached.finish()


def assert_whole(profile, *roots):
    """Of the samples that have a stack of the program's."""
    def has_stack(sample):
        return sample.names[-1] not in ("[lost]", "[kernel]")
    total = profile.total("cpu", has_stack)
    broken = [sample.names for sample in profile.samples
              if has_stack(sample) and not set(roots) & set(sample.names)]
    whole = profile.total("cpu", lambda sample: set(roots) & set(sample.names))
    assert total > 0 and whole >= 0.99 * total - profile.period, broken


def test_cpu_time_of_every_function(build, home):
    folder, options = home
    program = shutil.copy(build("truth.c"), folder)
    output, said = attach_to_the_end(folder / "out", *GATE, program, "cpu",
                                     flags=["--hz", 1000], **options)
    truth = {function: int(ns) for _, _, function, ns in map(str.split, output.splitlines())}
    profile = only_profile(folder / "out")
    sees_kernel = options.get("user", os.geteuid()) == 0
    for function in ["long_thread", "inside_libc", *["inside_kernel"] * sees_kernel]:
        # Threads that share a CPU share its periods, so 1,500 samples deviate by up to 2.6%.
        # Each function also reads its clock, in the kernel.
        assert profile.cumulative("cpu", function) == pytest.approx(
            truth[function], rel=0.12 if sees_kernel else 0.2)
    in_kernel = profile.total("cpu", lambda s: {"inside_kernel", "[kernel]"} & set(s.names))
    assert in_kernel > 0.85 * truth["inside_kernel"]
    assert profile.total("cpu") == pytest.approx(sum(truth.values()), rel=0.15)
    assert_whole(profile, "_start", "start_thread", "clone3", "__clone3")
    assert re.search(r"counted \S+s user, \S+s system and \S+ page faults", said)


def test_sleepers(build, home):
    folder, options = home
    program = shutil.copy(build("truth.c"), folder)
    output, _ = attach_to_the_end(folder / "out", *GATE, program, "wall", **options)
    profile = only_profile(folder / "out", "wall")
    for _, _, function, ns in map(str.split, output.splitlines()):
        assert profile.cumulative("wall", function) == pytest.approx(int(ns), rel=0.25)


def test_threads_and_children_present_and_future(steps, tmp_path):
    script = f"exec 3<&0; {steps} read first <&3 & wait; {steps} thread=late fork second"
    with started("sh", "-c", script) as target:
        wait_until(lambda: servers.children_of(target.pid))
        with Attached(target.pid, tmp_path) as attached:
            target.communicate(b"on\n")
            attached.finish()
    profile = only_profile(tmp_path)
    assert_burned(profile, "first", "in_thread", "in_child", "second")
    assert {s.labels["thread"] for s in profile.samples if "in_thread" in s.names} == {"late"}
    assert profile.total("cpu") == pytest.approx(600 * MS, rel=0.2)


@pytest.mark.parametrize("way", ["attach", "run"])
def test_faults_show_who_touched_memory(build, home, way):
    folder, options = home
    program, out = shutil.copy(build("attach_faults.c"), folder), folder / "out"
    if way == "attach":
        said = attach_to_the_end(out, program, **options)[1]
    else:
        said = run(options.pop("program"), "run", "-o", out, "--profiles", "cpu,faults", program,
                   **options).stderr
    assert "of it for touch_much" in said
    profile = only_profile(out, "faults")
    for function, size in [("touch_much", 300), ("touch_little", 100), ("touch_nothing", 0)]:
        assert profile.cumulative("space", function) == pytest.approx(size * MIB, abs=5 * MIB)
        assert profile.cumulative("faults", function) == pytest.approx(size * 256, abs=1280)


def test_faults_are_off_unless_named(steps, tmp_path):
    with Running(tmp_path, steps, "pids", "first", "clock", "read") as running:
        running.line()
        held = [os.readlink(fd) for fd in Path(f"/proc/{running.agent.pid}/fd").iterdir()]
        running.proceed()
        running.finish()
    assert "anon_inode:[perf_event]" not in held and not list(tmp_path.glob("faults-*"))


READ_RANDOM = ["dd", "if=/dev/urandom", "of=/dev/null", "bs=1M", "count=200", "status=none"]


@needs_root
@pytest.mark.parametrize("way", ["attach", "run"])
def test_kernel_frames(tmp_path, way):
    if way == "attach":
        attach_to_the_end(tmp_path, *GATE, *READ_RANDOM, flags=["--kernel"])
    else:
        record(tmp_path, *READ_RANDOM, flags=["--kernel"])
    profile = only_profile(tmp_path)
    in_read = profile.total("cpu", lambda s: "vfs_read" in s.names and "read" in s.names and
                            s.names.index("vfs_read") < s.names.index("read"))
    assert in_read > 0.8 * profile.total("cpu")
    assert all(place.address < 1 << 56 for s in profile.samples for place in s.locations)


def test_kernel_frames_without_the_right(steps, home):
    folder, options = home
    if options.get("user", os.geteuid()) == 0 or int(
            Path("/proc/sys/kernel/perf_event_paranoid").read_text()) < 2:
        pytest.skip("this user has the right")
    result = run(options.pop("program"), "run", "--kernel", "-o", folder / "out", "true",
                 status=None, **options)
    assert "kernel.perf_event_paranoid=1" in result.stderr


def test_redis(tmp_path):
    with servers.redis([], tmp_path) as server, Attached(server.pid, tmp_path / "out") as attached:
        servers.load_redis(server)
        attached.interrupt()
        servers.load_redis(server)
    profile = only_profile(tmp_path / "out")
    assert profile.cumulative("cpu", "processCommand") > 0
    assert_whole(profile, "main", "start_thread")
    assert only_profile(tmp_path / "out", "threads").total("threads") > 1


def test_postgres(home):
    folder, options = home
    servers.create_database(folder, scale=1)
    with servers.postgres([], folder) as pid, Attached(pid, folder / "out", **options) as attached:
        servers.load_postgres(folder, 2, 3000)
        attached.interrupt()
    profile = only_profile(folder / "out")
    assert profile.cumulative("cpu", "PostgresMain") > 0
    assert_whole(profile, "main")


@pytest.fixture(scope="module")
def without_probe(build, tmp_path_factory):
    """{name: (a command that waits for a line, its busy function, the root of its stacks)}"""
    go = tmp_path_factory.mktemp("go") / "attach_go"
    run("go", "build", "-o", go, PROGRAMS / "attach_go.go", timeout=300)
    loop = "read -r _; i=0; while [ $i -lt 300000 ]; do i=$((i + 1)); done"
    return {
        "static": ([build("run_steps.c", "-static"), "read", "first=400"], "first", "main"),
        "musl": ([build("run_steps.c", compiler="musl-gcc"), "read", "first=400"], "first", "main"),
        "go": ([go], "main.spin", "runtime.main"),
        "busybox": ([shutil.which("busybox"), "sh", "-c", loop], None, None)}


@pytest.mark.parametrize("way", ["attach", "run", "nested"])
@pytest.mark.parametrize("name", ["static", "musl", "go", "busybox"])
def test_programs_that_take_no_probe(without_probe, home, name, way):
    folder, options = home
    (program, *arguments), function, root = without_probe[name]
    command, out = [shutil.copy(program, folder), *arguments], folder / "out"
    if way == "attach":
        attach_to_the_end(out, *command, **options)
    else:
        shell = ["sh", "-c", '"$@"; exit', "sh"] * (way == "nested")
        run(options.pop("program"), "run", "-o", out, "--", *shell, *command, input="on\n",
            **options)
    profile = only_profile(out)
    if function:
        assert profile.cumulative("cpu", function) > 0.8 * profile.total("cpu")
        assert_whole(profile, root, "vfork", "runtime.schedule", "runtime.sysmon")  # sh's and Go's.
    else:  # With no tables, nothing leads out of the shell's main function, which never returns.
        outermost = max((s for s in profile.samples if len(s.names) > 3),
                        key=lambda sample: sample.values["cpu"]).names[-2]
        assert_whole(profile, outermost)


def test_time_counts_once_as_the_probe_comes_and_goes(build, steps, tmp_path):
    static = build("run_steps.c", "-static")
    record(tmp_path, steps, "first=400", "exec", static, "second=400", "exec", steps, "third=400")
    profile = only_profile(tmp_path)
    for function in ("first", "second", "third"):
        assert profile.cumulative("cpu", function) == pytest.approx(400 * MS, rel=0.15)
    assert profile.total("cpu") == pytest.approx(1200 * MS, rel=0.1)


@pytest.mark.parametrize("flags", [["--net"], ["--net", "--pid", "--fork", "--mount-proc"]])
def test_network_namespace(steps, tmp_path, flags):
    record(tmp_path, *unshare(*flags), steps, "first", "fork", "second")
    assert_burned(only_profile(tmp_path), "first", "in_child", "second")


def test_names_through_its_own_mounts(steps, tmp_path):
    (tmp_path / "inside").mkdir()
    script = f"mount -t tmpfs none inside && cp {steps} inside && exec inside/run_steps \"$@\""
    with started(*unshare("--mount", "--pid", "--kill-child"), "sh", "-c", script, "sh", "clock",
                 "read", "first", cwd=tmp_path) as target:
        target.stdout.readline()
        with Attached(servers.children_of(target.pid)[0], tmp_path / "out") as attached:
            target.communicate(b"on\n")
            attached.finish()
    assert_burned(only_profile(tmp_path / "out"), "first")


@pytest.mark.parametrize("stops", [False, True])
def test_without_perf_events(build, steps, tmp_path, stops):
    _, said = attach_to_the_end(tmp_path, steps, "read", "first=600",
                                flags=["--stop-threads"] * stops,
                                before=[build("run_without_perf.c")])
    profile = only_profile(tmp_path)
    assert "There are no perf events" in said and "--cap-add" in said
    assert profile.total("cpu") == pytest.approx(600 * MS, rel=0.25)
    assert (profile.cumulative("cpu", "first") > 300 * MS) == stops


def test_it_is_an_agent_like_any_other(steps, tmp_path):
    with started(steps, "first=60000") as target, \
            Attached(target.pid, tmp_path, "--every", "1s", "--listen", 0) as attached:
        status = json.loads(wick("ctl", target.pid, "status", "--json").stdout)
        assert [process["pid"] for process in status["processes"]] == [target.pid]
        assert status["agent"] in [row["agent"] for row in json.loads(wick("ps", "--json").stdout)]
        urllib.request.urlretrieve(f"http://{status['listen']}/debug/pprof/profile?seconds=1",
                                   tmp_path / "scraped")
        assert Profile(tmp_path / "scraped").cumulative("cpu", "first") > 0
        wait_until(lambda: len(list(tmp_path.glob("cpu-*"))) >= 2)
        assert "windows went to" in attached.interrupt()


def test_a_process_with_no_agent_as_an_input(steps, tmp_path):
    with started(steps, "first=60000") as target:
        assert top(f"pid:{target.pid}?for=500ms")["rows"][0]["name"] in ("first", "compute")
        wick("capture", target.pid, "threads", "-o", tmp_path / "threads")
        assert Profile(tmp_path / "threads").total("threads") == 1
        assert "wick run" in wick("top", "--kind", "heap", f"pid:{target.pid}", status=1).stderr


def test_the_target_outlives_a_killed_wick(steps, tmp_path):
    with started(steps, "read", "first", "clock") as target, \
            Attached(target.pid, tmp_path) as attached:
        status = json.loads(wick("ctl", target.pid, "status", "--json").stdout)
        with contextlib.closing(Process(status["agent"])):
            attached.wick.kill()
        assert int(target.communicate(b"on\n")[0].split()[-1]) >= 150 and target.returncode == 0


def test_for_ends_it(steps, tmp_path):
    with started(steps, "first=60000") as target:
        result = wick("attach", target.pid, "--for", "500ms", "-o", tmp_path)
        assert "next: wick top" in result.stderr and target.poll() is None
    assert only_profile(tmp_path).cumulative("cpu", "first") > 0


def test_refusals_name_the_cure(steps, tmp_path):
    with started(steps, "read") as target:
        for words, status, text in [
                (["attach", 2 ** 22 + 1], 1, "there is no process"),
                (["attach", "redis"], 2, "pgrep"),
                (["attach", target.pid, "--profiles", "heap"], 2, "wick run"),
                (["record", "-g", "ls"], 2, "wick attach"), (["report"], 2, "wick top"),
                (["diff", "a", "b"], 2, "--base"), (["annotate"], 2, "wick list")]:
            assert text in wick(*words, status=status, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@needs_root
def test_another_users_process(steps, home):
    folder, options = home
    folder.chmod(0o755)
    with started(steps, "read") as target:
        for command in ("attach", "doctor"):
            result = run(options["program"], command, target.pid, status=1, user=NOBODY)
            assert re.search(r"another\s+user;\s+run\s+wick", result.stdout + result.stderr)


@pytest.mark.parametrize("way", ["attach", "run"])
def test_code_between_a_programs_segments_is_not_the_programs(build, tmp_path, way):
    program = build("attach_gap.c", "-Wl,-z,max-page-size=0x200000", "-Wl,-z,separate-code")
    if way == "attach":
        attach_to_the_end(tmp_path, *GATE, program)
    else:
        record(tmp_path, program)
    profile = only_profile(tmp_path)
    assert profile.total("cpu", lambda s: s.names[0] == "[generated code]") > 100 * MS
