"""Live control: wick ps, ctl and capture, pid: inputs, wick/steer.h, and the socket itself."""
import contextlib
import gzip
import json
import os
import re
import signal
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

import pytest

from pprof import Profile
from run_support import (MS, NOBODY, PATIENCE_S, Running, assert_burned, install, read_until,
                         wait_until)
from support import BUILD, ROOT, WICK, needs_root, run, top, wick

MAGIC = 0x6b636977
STATUS, ENABLE, CAPTURE = 1, 2, 5
STARTED, DONE = 1, 2
HOUR = 3600_000 * MS


@pytest.fixture
def idle(tmp_path, steps):
    with Running(tmp_path / "out", steps, "pids", "read", flags=["--disabled"]) as running:
        yield running


def status(pid):
    return json.loads(wick("ctl", pid, "status", "--json").stdout)


def socket_name(agent):
    found = []
    wait_until(lambda: found.extend(re.findall(
        rf"@(wick-control-{agent.pid}-\S+)", Path("/proc/net/unix").read_text("latin1"))) or found)
    return found[0]


def connect(name):
    connection = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    connection.connect("\0" + name)
    connection.settimeout(PATIENCE_S)
    return connection


def request(command=STATUS, version=1, flags=0, pid=0, duration=0, kind=b"cpu"):
    return struct.pack("=4I2q256s", MAGIC, version, command, flags, pid, duration, kind)


def reply(connection):
    """The stage, and the error's message."""
    packet = connection.recv(4096)
    return struct.unpack_from("=I", packet, 4)[0], packet[20:].rstrip(b"\0").decode()


@contextlib.contextmanager
def waiting(*words):
    """Starts a command, and waits until it tells its terminal that the agent has begun."""
    ours, theirs = os.openpty()
    with subprocess.Popen([str(word) for word in (WICK, *words)], stdout=subprocess.PIPE,
                          stderr=theirs) as command:
        try:
            assert "ing for" in read_until(ours, "\n")
            yield command
        finally:
            command.kill()
            os.close(ours)
            os.close(theirs)


def test_status_by_any_pid_and_in_ps(idle):
    for pid in idle.command.pid, idle.wick.pid, idle.agent.pid:
        found = status(pid)
        assert (found["agent"], found["directory"]) == (idle.agent.pid, str(idle.folder))
        assert [(each["pid"], each["name"]) for each in found["processes"]] == [
            (idle.command.pid, "run_steps")]
    assert re.search(r"^state +disabled", wick("ctl", idle.command.pid, "status").stdout, re.M)
    assert idle.agent.pid in [each["agent"] for each in json.loads(wick("ps", "--json").stdout)]
    assert re.search(rf"{idle.command.pid} +{idle.agent.pid} .* disabled .* 1 +run_steps",
                     wick("ps").stdout)


def test_only_enabled_time_is_written(tmp_path, steps):
    with Running(tmp_path, steps, *"pids read first=50 read read second read read".split(),
                 flags=["--disabled"]) as running:
        running.proceed()
        running.proceed()
        wick("ctl", running.command.pid, "enable")
        assert status(running.command.pid)["enabled"]
        running.proceed()
        running.proceed()
        wick("ctl", running.command.pid, "disable")
        names = {row["name"] for row in top(tmp_path)["rows"]}
        assert "second" in names and "first" not in names


def test_trigger_runs_once_and_can_be_awaited(tmp_path, steps):
    with Running(tmp_path, steps, "pids", "first=60000", flags=["--disabled"]) as running:
        pid = running.command.pid
        printed = wick("ctl", pid, "trigger", "--for", "200ms", "--wait").stdout
        assert str(tmp_path) in printed
        assert top(tmp_path, *printed.split()[-4:])["type"] == "cpu"
        with waiting("ctl", pid, "trigger", "--for", "1h", "--wait") as waiter:
            assert "already running" in wick("ctl", pid, "trigger", status=1).stderr
            running.command.send(signal.SIGTERM)
            assert waiter.wait(PATIENCE_S) == 0
        assert len(list(tmp_path.glob("cpu-*"))) == 2


def test_captures_overlap_and_end_early(tmp_path, steps):
    one, tree, last = (tmp_path / name for name in ("one", "tree", "last"))
    with Running(tmp_path / "out", steps, *"pids read first fork read read second".split(),
                 flags=["--disabled"]) as running:
        words = "capture", running.command.pid, "cpu", "--for", "1h", "-o"
        with waiting(*words, one) as by_interrupt, waiting(*words, last) as by_exit, \
                waiting(*words, tree, "--tree") as by_termination:
            running.proceed()
            running.proceed()
            by_interrupt.send_signal(signal.SIGINT)
            by_termination.terminate()
            assert by_interrupt.wait(PATIENCE_S) == by_termination.wait(PATIENCE_S) == 0
            running.proceed()
            assert by_exit.wait(PATIENCE_S) == 0
    assert_burned(Profile(one), "first")
    assert Profile(one).cumulative("cpu", "in_child") == 0
    assert_burned(Profile(tree), "first", "in_child")
    assert_burned(Profile(last), "first", "second")


def test_capture_of_a_child_ends_with_it(tmp_path, steps):
    with Running(tmp_path / "out", "sh", "-c", f"{steps} pids read first; read x") as running:
        with waiting("capture", running.command.pid, "cpu", "--for", "1h", "-o",
                     tmp_path / "child") as capture:
            running.proceed()
            assert capture.wait(PATIENCE_S) == 0
        assert [each["name"] for each in status(running.wick.pid)["processes"]] == ["sh"]
    assert_burned(Profile(tmp_path / "child"), "first")


def test_process_as_input(idle, tmp_path):
    source = f"pid:{idle.command.pid}"
    assert top(source + "?seconds=0.05")["type"] == "cpu"
    assert top(source + "?for=300ms&kind=wall&tree=1")["total"] > 0
    assert top("--kind", "threads", source)["total"] == 1
    assert top("--type", "inuse_space", source)["type"] == "inuse_space"
    piped = wick("capture", idle.command.pid, "threads", "-o", "-", text=False).stdout
    assert b"echo_line" in gzip.decompress(piped)
    (tmp_path / source).write_text("main;from_file 3\n")
    assert top(source, cwd=tmp_path)["rows"][0]["name"] == "from_file"


def test_mistakes_are_explained(idle, tmp_path):
    pid = idle.command.pid
    for words, code, message in [
        (f"ctl {os.getpid()} status", 1, "not being profiled; start it with `wick run"),
        ("ctl 2147483647 status", 1, "no process"),
        ("ctl 12x status", 2, "not a process id"),
        (f"ctl {pid} start", 2, "no action"),
        (f"ctl {pid} enable --wait", 2, "only for trigger"),
        (f"capture {pid} cpu", 2, "-o"),
        (f"capture {pid} cpu --for 25h -o x", 2, "up to 24h"),
        (f"capture {pid} haep -o x", 1, "did you mean 'heap'"),
        (f"capture {pid} heap --for 1s -o x", 1, "snapshot"),
        (f"capture {pid} cpu --for 1h -o missing/x", 1, "cannot write"),
        (f"top pid:{pid}?secs=1", 1, "no setting"),
        (f"top pid:{pid}?seconds=1m", 1, "takes a number"),
        (f"top pid:{pid}?seconds", 1, "takes a number"),
        ("top pid:", 1, "not a process id"),
    ]:
        assert message in wick(*words.split(), status=code, cwd=tmp_path).stderr, words
    assert not (tmp_path / "x").exists()


def test_bad_and_newer_requests(idle):
    name = socket_name(idle.agent)
    for packet, message in [
        (request() + bytes(100), ""), (request() + b"\1", "older"), (request(version=2), "older"),
        (request(command=99), "older"), (request(flags=4), "older"), (b"x", "malformed"),
        (request()[:-1], "malformed"), (request(kind=b"x" * 256), "malformed"),
        (request(pid=-1), "malformed"), (request(pid=1 << 32), "malformed"),
        (request(duration=-1), "duration"), (request() + bytes(100_000), "larger"),
        (request(pid=os.getpid()), "does not profile"),
    ]:
        with connect(name) as connection:
            connection.send(packet)
            stage, said = reply(connection)
            assert stage == DONE and message in said and bool(said) == bool(message), packet[:40]


def test_clients_are_bounded_and_leave_nothing(idle):
    def n_sockets():
        count = 0
        for path in Path(f"/proc/{idle.agent.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                count += os.readlink(path).startswith("socket:")
        return count

    name = socket_name(idle.agent)
    before = n_sockets()
    with contextlib.ExitStack() as stack:
        for _ in range(200):
            stack.enter_context(connect(name))
        assert status(idle.command.pid)["agent"] == idle.agent.pid
        for _ in range(64):
            connection = stack.enter_context(connect(name))
            connection.send(request(CAPTURE, duration=HOUR))
            assert reply(connection) == (STARTED, "")
        assert "64 clients" in wick("ctl", idle.command.pid, "status", status=1).stderr
    wait_until(lambda: n_sockets() <= before)
    assert status(idle.command.pid)["agent"] == idle.agent.pid


def test_abandoned_request_has_no_effect(idle):
    name = socket_name(idle.agent)
    idle.agent.stop()
    with connect(name) as connection:
        connection.send(request(ENABLE))
    idle.agent.send(signal.SIGCONT)
    assert not status(idle.command.pid)["enabled"]


def test_death_of_the_agent_is_reported(idle, tmp_path):
    with waiting("capture", idle.command.pid, "cpu", "--for=1h", "-o", tmp_path / "x") as capture:
        idle.wick.kill()  # Or it would start another.
        idle.wick.wait()
        idle.agent.send(signal.SIGKILL)
        assert capture.wait(PATIENCE_S) == 1
    assert "agent has ended" in wick("ctl", idle.command.pid, "status", status=1).stderr


def test_name_alone_does_not_make_an_agent(idle):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as impostor:
        impostor.bind("\0" + socket_name(idle.agent)[:-16] + "0" * 16)
        impostor.listen()
        impostor.settimeout(PATIENCE_S)
        assert status(idle.command.pid)["agent"] == idle.agent.pid
        with impostor.accept()[0] as connection:
            assert connection.recv(4096) == b""


@needs_root
def test_only_owner_and_root(idle):
    as_nobody = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o777)
        program = install(folder)
        for pid in idle.command.pid, idle.wick.pid, idle.agent.pid:
            assert "permission denied" in run(program, "capture", pid, "heap", "-o", "-", status=1,
                                              **as_nobody).stderr
        said = run("/usr/bin/python3", "-c", "import socket, sys\n"
                   "s = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
                   "s.connect('\\0' + sys.argv[1])\nprint(s.recv(4096))",
                   socket_name(idle.agent), **as_nobody).stdout
        assert "permission denied" in said
        with Running(folder / "out", "sh", "-c", "echo pids $$ ${WICK_AGENT%%:*}; read x",
                     program=program, **as_nobody) as theirs:
            run(program, "ctl", theirs.command.pid, "disable", **as_nobody)
            found = status(theirs.command.pid)
            assert (found["uid"], found["enabled"]) == (NOBODY, False)


def test_library_calls(build, tmp_path):
    program = build("control_steer.c", f"-I{ROOT}/include", f"-L{BUILD}/lib", "-lwick",
                    f"-Wl,-rpath,{BUILD}/lib")
    run(program, "alone")
    wick("run", "--disabled", "-o", tmp_path, "--", program)
    assert any(b"a slow request" in gzip.decompress(path.read_bytes())
               for path in tmp_path.glob("*.pb.gz"))
