"""`wick run` as a user meets it: streams, process trees, options, and what it says."""
import os
import random
import re
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import pytest

from pprof import only_profile
from run_support import MS, NOBODY, Running, assert_burned, install, record
from support import WICK, needs_root, run, top, wick

CLOCK_MONOTONIC_COARSE = 6
TICK_NS = round(time.clock_getres(CLOCK_MONOTONIC_COARSE) * 1e9)


def with_variables(**variables):
    return {**os.environ, **{name: str(value) for name, value in variables.items()}}


def assert_total(profile, clock_ms):
    """The timer is out by a period, the kernel by a few ticks; and 5% is the promise."""
    slack = profile.period + 4 * TICK_NS + 0.05 * clock_ms * MS
    assert profile.total("cpu") == pytest.approx(clock_ms * MS, abs=slack)
    assert profile.total("cpu") == profile.total("samples") * profile.period


@pytest.mark.parametrize("status", [0, 1, 2, 42, 127, 255])
def test_exit_status(tmp_path, status):
    assert record(tmp_path, "sh", "-c", f"exit {status}", status=None)[0].returncode == status


def test_streams_pass_byte_for_byte(tmp_path):
    data = random.Random(1).randbytes(1 << 20)
    (tmp_path / "data").write_bytes(data[::-1])
    result, _ = record(tmp_path, "sh", "-c", "cat; cat data >&2", flags=["--quiet"], input=data,
                       text=False, cwd=tmp_path)
    assert (result.stdout, result.stderr) == (data, data[::-1])


def test_arguments_pass_untouched(tmp_path):
    words = ["--hz", "", "a b", "--", "-o", "$HOME"]
    result = wick("run", "-o", tmp_path, "printf", "%s|", *words)
    assert result.stdout.split("|")[:-1] == words


@pytest.mark.parametrize("redirection", ["", "<&-", ">&-", "2>&-", "<&- >&- 2>&-", "7</dev/null"])
def test_command_has_the_descriptors_it_would_have_alone(tmp_path, redirection):
    def descriptors(*prefix):
        script = 'for n in $(seq 0 30); do [ -e /proc/$$/fd/$n ] && s="$s $n"; done; echo $s >open'
        run("sh", "-c", f'exec "$@" {redirection}', "sh", *prefix, "sh", "-c", script, cwd=tmp_path)
        return (tmp_path / "open").read_text()

    assert descriptors(WICK, "run", "-o", tmp_path, "--") == descriptors()
    only_profile(tmp_path)


def test_reader_sees_the_end_when_the_command_closes_stdout(tmp_path):
    script = "echo pids $$ ${WICK_AGENT%%:*}; exec >&-; read line"
    with Running(tmp_path, "sh", "-c", script) as running:
        assert run("cat", stdin=running.wick.stdout, timeout=30).stdout == ""
        assert running.wick.poll() is None
        running.wick.stdin.write(b"\n")
        running.finish()


def test_status_survives_a_summary_that_nobody_reads(steps, tmp_path):
    with Running(tmp_path, steps, "pids", "read", "first") as running:
        running.wick.stderr.close()
        running.proceed()
        assert running.wick.wait(30) == 0


def test_one_profile_for_threads_fork_and_exec(steps, tmp_path):
    _, profile = record(tmp_path, steps, "first", "thread=worker", "fork", "exec", steps, "second",
                        "exec", "env", "-i", steps, "third")
    assert_burned(profile, "first", "in_thread", "in_child", "second", "third")
    pids = {name: {sample.labels["pid"] for sample in profile.samples if name in sample.names}
            for name in ("first", "in_child", "third")}
    assert pids["first"] == pids["third"] != pids["in_child"]


def test_emptied_environment_stays_empty(tmp_path):
    assert record(tmp_path, "env", "-i", "A=1", "env")[0].stdout == "A=1\n"


@needs_root
@pytest.mark.parametrize("mode", [0o755, 0o700], ids=["public", "private"])
def test_follows_setuid_then_exec(steps, tmp_path, mode):
    with tempfile.TemporaryDirectory() as home, tempfile.TemporaryDirectory() as public:
        os.chmod(home, mode)
        os.chmod(public, 0o755)
        program, steps = install(Path(home)), shutil.copy(steps, public)
        # Makes wick's cached copy of a private library this test's own, to remove.
        with open(Path(home, "lib", "libwick.so"), "ab") as library:
            library.write(home.encode())
        result = run(program, "run", "-q", "-o", tmp_path, "--", steps, "first", "setuid", "fork",
                     "exec", steps, "second", "exec", "printenv", "LD_PRELOAD")
    if result.stdout.startswith("/var/cache/wick/"):
        shutil.rmtree(Path(result.stdout.strip()).parent)
    assert result.stderr == ""
    assert_burned(only_profile(tmp_path), "first", "in_child", "second")


@pytest.mark.parametrize("ending", ["daemon ends", "agent is told"])
def test_daemon(steps, tmp_path, ending):
    with Running(tmp_path, steps, "first", "daemon", "pids", "read", "second", "clock",
                 "read") as running:
        said = running.finish()
        assert "1 process is still running" in said and f"kill {running.agent.pid}\n" in said
        running.proceed()
        running.line()
        assert not list(tmp_path.iterdir())
        if ending == "daemon ends":
            running.proceed()
        else:
            running.agent.send(signal.SIGTERM)
        assert_burned(running.profile(), "first", "second")
        if ending == "agent is told":
            running.proceed()


def test_thread_and_process_names_are_labels(steps, tmp_path):
    _, profile = record(tmp_path, steps, "first", "thread=io worker", "name=renamed", "second")
    labels = {name: {(sample.labels["process"], sample.labels["thread"])
                     for sample in profile.samples if name in sample.names}
              for name in ("first", "in_thread", "second")}
    assert labels == {"first": {("run_steps", "run_steps")},
                      "in_thread": {("run_steps", "io worker")},
                      "second": {("renamed", "renamed")}}


def test_systemd_variables_name_the_command(tmp_path):
    result = run("sh", "-c", 'LISTEN_PID=$$ WATCHDOG_PID=1 exec "$@"', "sh", WICK, "run", "-o",
                 tmp_path, "--", "sh", "-c", "echo $$ $LISTEN_PID $WATCHDOG_PID")
    own, listen, watchdog = result.stdout.split()
    assert (listen, watchdog) == (own, "1")


@pytest.mark.parametrize("hz, ms", [(1, 2100), (100, 500), (250, 500), (10000, 500)])
def test_rate(steps, tmp_path, hz, ms):
    result, profile = record(tmp_path, steps, f"first={ms}", "clock", flags=["--hz", hz])
    refused = "needs a perf clock" in result.stderr
    assert profile.period == (TICK_NS if refused else 10**9 // hz)
    assert_total(profile, int(result.stdout))


def test_rate_where_perf_is_refused(build, steps, tmp_path):
    result = run(build("run_without_perf.c"), WICK, "run", "-o", tmp_path, "--hz", 5000, "--",
                 steps, "first=400", "clock")
    assert f"Sampled at {1e9 / TICK_NS:.0f} Hz, the kernel's tick, and not 5000 Hz" in result.stderr
    assert "perf_event_paranoid" in result.stderr
    profile = only_profile(tmp_path)
    assert profile.period == TICK_NS
    assert_total(profile, int(result.stdout))


def test_samples_that_a_stopped_agent_missed_are_counted(steps, tmp_path):
    with Running(tmp_path, steps, "pids", "read", "deep=1500", "clock", "read",
                 flags=["--hz", 10000]) as running:
        if "perf_event" not in Path(f"/proc/{running.command.pid}/maps").read_text():
            pytest.skip("no perf clock here")
        running.agent.stop()
        running.proceed()
        clock_ms = int(running.line())
        running.agent.send(signal.SIGCONT)
        running.proceed()
        assert "under [lost]" in running.finish()
        profile = running.profile()
    assert profile.cumulative("cpu", "[lost]") > 0 and profile.cumulative("cpu", "descend") > 0
    assert_total(profile, clock_ms)


@pytest.mark.parametrize("flags, variables, sentence", [
    *[(["--hz", value], {}, f"--hz must be a whole number from 1 to 10000, not '{value}'")
      for value in ("0", "-5", "10001", "fast", "99.5", "", "9" * 30)],
    ([], {"WICK_HZ": "0"}, "WICK_HZ must be a whole number from 1 to 10000, not '0'"),
    (["--profiles", "cpu,gpu"], {}, "'gpu' is no kind of profile; the kinds are: cpu"),
    (["--profiles", "cpu gpu"], {}, "'cpu gpu' is no kind of profile"),
    (["--profiles", ""], {}, "'' is no kind of profile"),
    ([], {"WICK_PROFILES": "gpu"}, "'gpu' is no kind of profile"),
    (["--quite"], {}, "did you mean '--quiet'?")])
def test_bad_usage_runs_nothing(tmp_path, flags, variables, sentence):
    result = wick("run", *flags, "--", "touch", "ran", status=2, cwd=tmp_path,
                  env=with_variables(**variables))
    assert sentence in result.stderr
    assert not list(tmp_path.iterdir())


def test_no_command(tmp_path):
    assert "name the command to run" in wick("run", "--", status=2, cwd=tmp_path).stderr


def test_variables_are_options(tmp_path):
    environment = with_variables(WICK_OUTPUT=tmp_path / "a", WICK_HZ=50, WICK_QUIET=1,
                                 WICK_PROFILES="cpu")
    assert wick("run", "true", env=environment).stderr == ""
    assert only_profile(tmp_path / "a").period == 20 * MS
    _, profile = record(tmp_path / "b", "true", flags=["--hz", 25], env=environment)
    assert profile.period == 40 * MS


def test_chosen_kinds_only(tmp_path):
    record(tmp_path, "true", flags=["--profiles", "cpu"])
    [path] = tmp_path.glob("*.pb.gz")  # Beside a times file, if a sample has landed.
    assert re.fullmatch(r"cpu-\d{8}T\d{6}\.\d{3}Z\.pb\.gz", path.name)


@pytest.mark.parametrize("flags, variables, kept", [
    ([], {}, False), (["--own-frames"], {}, True), ([], {"WICK_OWN_FRAMES": 1}, True),
    ([], {"WICK_OWN_FRAMES": 0}, False)])
def test_own_frames(steps, tmp_path, flags, variables, kept):
    _, profile = record(tmp_path, steps, "hooks", flags=["--hz", 250, *flags],
                        env=with_variables(**variables))
    assert_burned(profile, "in_hooks")
    assert kept == any("libwick" in location.mapping.file for sample in profile.samples
                       for location in sample.locations if location.mapping)


def test_summary_and_default_folder(steps, tmp_path):
    result = wick("run", "--", steps, "first=400", cwd=tmp_path)
    lines = result.stderr.splitlines()
    assert result.stdout == "" and len(lines) <= 12
    assert re.search(r"of CPU in .*, from \d+ samples at 100 Hz$", lines[0])
    hottest = top(cwd=tmp_path)["rows"][0]["name"]
    assert hottest in result.stderr and lines[-1].endswith("next: wick top")
    written = tmp_path / re.search(r"wrote ([^,\n]*)", result.stderr)[1]
    assert written.samefile(only_profile(tmp_path / "wick-profiles").path)


@pytest.mark.parametrize("folder", ["plain", "two words", "it's $HOME", "#1", "-dash"])
def test_suggested_command_can_be_pasted(steps, tmp_path, folder):
    result = wick("run", f"--output={folder}", "--", steps, "first=60", cwd=tmp_path)
    suggestion = re.search(r"next: (.*)", result.stderr)[1]
    pasted = run("sh", "-c", suggestion, cwd=tmp_path, env={"PATH": WICK.parent},
                 executable="/bin/sh")
    assert "first" in pasted.stdout


def test_too_short(tmp_path):
    # At 1 Hz, a run of a millisecond is sampled once in a thousand times.
    said = [record(tmp_path / name, "true", flags=["--hz", 1])[0].stderr for name in "abc"]
    assert any("no samples" in text and "--hz 10000" in text for text in said)


@pytest.mark.parametrize("command, status, sentence", [
    ("no-such-command", 127, "no-such-command: no such command on PATH; check its spelling"),
    ("./missing", 127, "./missing: no such command (No such file or directory); check its path"),
    ("orphan", 127, "to run the file here, write ./orphan"),
    ("./text", 126, "./text is not executable; allow it with chmod +x"),
    ("/", 126, "/ is not a program"),
    ("./orphan", 126, "install the interpreter or loader that it names")])
def test_command_cannot_run(tmp_path, command, status, sentence):
    (tmp_path / "text").write_text("words\n")
    (tmp_path / "orphan").write_text("#!/no/such/interpreter\n")
    (tmp_path / "orphan").chmod(0o755)
    assert sentence in wick("run", "--", command, status=status, cwd=tmp_path).stderr
    assert not list(tmp_path.glob("wick-profiles/*"))


@pytest.mark.parametrize("folder", ["file", "file/below", "locked", "locked/below"])
def test_unwritable_output_is_found_first(folder):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o755)
        (home / "file").touch()
        (home / "locked").mkdir(0o555)
        result = run(install(home), "run", "-o", folder, "--", "echo", "ran", status=1, cwd=home,
                     user=NOBODY if os.geteuid() == 0 else None)
    assert result.stdout == ""
    assert re.search(f"cannot write profiles to '{folder}': .+; .+", result.stderr)


NESTINGS = pytest.mark.parametrize("shell", [[], ["sh", "-c", '"$@"; exit', "sh"]],
                                   ids=["direct", "nested"])


@NESTINGS
def test_static_binary_still_runs(build, tmp_path, shell):
    static = build("run_without_perf.c", "-static")
    result, _ = record(tmp_path, *shell, static, "/bin/echo", "ran")
    assert result.stdout == "ran\n"
    assert result.stderr.count(f"{static} is statically linked") == 1
    assert "Link it dynamically" in result.stderr


@needs_root
@NESTINGS
def test_setuid_binary_still_runs(tmp_path, shell):
    program = shutil.copy("/usr/bin/id", tmp_path)
    os.chown(program, NOBODY, NOBODY)
    os.chmod(program, 0o4755)
    if run(program, "-u").stdout != f"{NOBODY}\n":
        pytest.skip("setuid has no effect here")
    result, _ = record(tmp_path, *shell, program, "-u")
    assert result.stdout == f"{NOBODY}\n"
    assert result.stderr.count(f"{program} is setuid") == 1
    assert "ld.so" not in result.stderr


@pytest.mark.parametrize("nested", [False, True], ids=["direct", "nested"])
@pytest.mark.parametrize("flags", ["address", "thread", "thread -static-libtsan"])
def test_sanitized_host(build, tmp_path, flags, nested):
    program = build("run_steps.c", *f"-fsanitize={flags}".split())
    command = [program, "first", "thread=worker", "fork"]
    if subprocess.run(command[:1], capture_output=True).returncode != 0:
        pytest.skip("this sanitizer does not work on this kernel")
    result, profile = record(tmp_path, *["env"] * nested, *command, flags=["--quiet"])
    assert result.stderr == ""
    assert_burned(profile, "first", "in_thread", "in_child")


@pytest.mark.parametrize("seed", range(4))
def test_scribbled_arena_spares_the_agent(steps, tmp_path, seed):
    start_ns = time.monotonic_ns()
    _, profile = record(tmp_path, steps, f"scribble={seed}", "exec", steps, "second",
                        flags=["--hz", 5000])
    assert_burned(profile, "second")
    possible_ns = (time.monotonic_ns() - start_ns) * os.cpu_count()
    assert profile.total("cpu") < 4 * possible_ns


def test_variables_from_a_file_with_windows_line_ends(tmp_path):
    """wick reads them without the carriage return, and the command gets them as they are."""
    variables = {"WICK_OUTPUT": f"{tmp_path}/out\r", "WICK_HZ": "250\r", "WICK_SERVICE": "\r",
                 "WICK_PROFILES": "cpu\r", "THEIRS": "x\r"}
    printed = wick("run", "--", "printenv", "THEIRS", env=os.environ | variables, text=False).stdout
    assert printed == b"x\r\n" and only_profile(tmp_path / "out").period == 4_000_000
