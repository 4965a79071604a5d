"""`wick threads`: against gdb, against programs whose state is known, and without harming them."""
import contextlib
import json
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support import PROGRAMS, WICK, needs_root, run, wick

YAMA = Path("/proc/sys/kernel/yama/ptrace_scope")
YAMA_SCOPE = int(YAMA.read_text()) if YAMA.exists() else 0
pytestmark = pytest.mark.skipif(YAMA_SCOPE > (2 if os.geteuid() == 0 else 1),
                                reason="Yama forbids tracing")
needs_any_process = pytest.mark.skipif(YAMA_SCOPE > 0 and os.geteuid() != 0,
                                       reason="Yama forbids tracing a program that does not ask")

IS_AARCH64 = os.uname().machine == "aarch64"
PAUSE = "ppoll" if IS_AARCH64 else "pause"

PYTHON_THREADS = """
import queue, select, sys, threading, time
for target in queue.Queue().get, lambda: time.sleep(1000), lambda: select.select([], [], []):
    threading.Thread(target=target, daemon=True).start()
time.sleep(0.1)
print("ready", flush=True)
sys.stdin.read()
"""

GDB_STACKS = """
import json
gdb.execute("set backtrace past-main on")
gdb.execute("set backtrace past-entry on")
stacks = {}
for thread in gdb.selected_inferior().threads():
    thread.switch()
    frame, stack = gdb.newest_frame(), []
    while frame:
        if frame.type() == gdb.NORMAL_FRAME:
            stack.append(frame.pc() - bool(stack))
        frame = frame.older()
    stacks[thread.ptid[1]] = stack
print("STACKS", json.dumps(stacks))
"""


@contextlib.contextmanager
def started(*command, says_ready=True, **options):
    with subprocess.Popen([str(word) for word in command], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert not says_ready or process.stdout.readline() == "ready\n"
            yield process
        finally:
            process.kill()


def children(pid):
    found = []
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{pid}\n".encode() in status.read_bytes():
                found.append(int(status.parent.name))
    return found


def dump_when(pid, is_ready, *options):
    deadline = time.monotonic() + 20
    while not is_ready(dump := json.loads(wick("threads", "--json", *options, pid).stdout)):
        assert time.monotonic() < deadline, dump
    return dump


def threads_of(dump):
    return [group | thread for group in dump["groups"] for thread in group["threads"]]


def by_name(dump):
    return {thread["name"]: thread for thread in threads_of(dump)}


def functions(thread):
    return [frame["function"] for frame in thread["frames"]]


def all_asleep(count):
    return lambda dump: sum(thread["state"] == "sleeping" for thread in threads_of(dump)) >= count


def n_waiting(dump):
    return sum(thread["wait"] is not None for thread in threads_of(dump))


def addresses(pid, thread):
    """The run-time address of each physical frame."""
    bases = {}
    for line in Path(f"/proc/{pid}/maps").read_text().splitlines():
        bases.setdefault(line.split()[-1], int(line.split("-")[0], 16))
    for frame in thread["frames"]:
        if not frame["inlined"] and frame["binary"]:  # A Python function has none.
            with open(frame["binary"], "rb") as file:
                is_fixed = file.read(17)[16] == 2  # ET_EXEC
            yield int(frame["address"], 16) + (0 if is_fixed else bases[frame["binary"]])


def check_against_gdb(pid, n_threads, folder):
    """A thread may wake between the two readings, but a wrong stack would never agree."""
    script = folder / "stacks.py"
    script.write_text(GDB_STACKS)
    for _ in range(5):
        threads = threads_of(dump_when(pid, all_asleep(n_threads), "--dispatch-frames"))
        ours = {str(thread["tid"]): list(addresses(pid, thread)) for thread in threads}
        output = run("gdb", "-nx", "-batch", "-iex", "set auto-load off", "-p", pid,
                     "-x", script).stdout
        theirs = json.loads(re.search(r"^STACKS (.*)", output, re.MULTILINE)[1])
        for tid, stack in theirs.items():
            if IS_AARCH64 and ours.get(tid, [0])[0] == stack[0] + 4:
                stack[0] += 4  # gdb sees a call that has been set to start again.
        if ours == theirs:
            break
    assert ours == theirs
    assert not any(thread["truncated"] for thread in threads)
    return threads


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


@needs_any_process
@needs("gdb", "memcached")
def test_memcached_agrees_with_gdb(tmp_path):
    with started("memcached", "-u", "root", "-t", "4", "-s", tmp_path / "socket",
                 says_ready=False) as process:
        check_against_gdb(process.pid, 7, tmp_path)


@needs_any_process
@needs("gdb")
def test_python_agrees_with_gdb(tmp_path):
    with started("/usr/bin/python3", "-c", PYTHON_THREADS) as process:
        check_against_gdb(process.pid, 4, tmp_path)


@needs_any_process
@needs("gdb", "rustc")
def test_rust_agrees_with_gdb(tmp_path):
    run("rustc", "-O", PROGRAMS / "threads_rust.rs", "-o", tmp_path / "app")
    with started(tmp_path / "app") as process:
        threads = check_against_gdb(process.pid, 5, tmp_path)
    locking = [thread for thread in threads if "lock_contended" in " ".join(functions(thread))]
    assert [(thread["syscall"], thread["wait"]) for thread in locking] == [("futex", None)] * 2


def check_deadlock(pid):
    dump = dump_when(pid, lambda dump: n_waiting(dump) == 4 and dump["deadlocks"])
    pay, audit, search, supervise = map(by_name(dump).get, ["pay", "audit", "search", "supervise"])
    assert [sorted(cycle) for cycle in dump["deadlocks"]] == [sorted([pay["tid"], audit["tid"]])]
    assert [(thread["wait"]["kind"], thread["wait"]["variable"], thread["wait"]["owner"])
            for thread in (pay, audit, search, supervise)] == [
        ("mutex", "ledger_lock", audit["tid"]), ("mutex", "account+0x28", pay["tid"]),
        ("rwlock", "index_lock", pay["tid"]), ("join", None, search["tid"])]
    return dump


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("flag", ["-fomit-frame-pointer", "-fno-omit-frame-pointer", "-static"])
def test_deadlock(build, compiler, flag):
    if not shutil.which(compiler):
        pytest.skip(f"needs {compiler}")
    with started(build("threads_scenes.c", flag, compiler=compiler), "deadlock") as process:
        dump = check_deadlock(process.pid)
        text = wick("threads", process.pid).stdout
    assert not any(thread["truncated"] for thread in threads_of(dump))
    pay, audit = by_name(dump)["pay"], by_name(dump)["audit"]
    take, caller = pay["frames"][functions(pay).index("take"):][:2]
    assert "/* blocks */" in Path(take["file"]).read_text().splitlines()[take["line"] - 1]
    assert caller["function"] == "pay"
    assert text.splitlines()[2] == "Deadlock:"
    assert (f'  {pay["tid"]} "pay" waits for mutex ledger_lock, held by {audit["tid"]} "audit"'
            in text.splitlines()[3:5])


@pytest.mark.parametrize("variant", ["robust", "recursive"])
def test_other_kinds_of_mutex(build, variant):
    with started(build("threads_scenes.c"), "deadlock", variant) as process:
        check_deadlock(process.pid)


@pytest.mark.skipif(IS_AARCH64, reason="there a hooked rwlock's wait is not recognized")
@needs_any_process
def test_under_wick_run(build, tmp_path):
    with started(WICK, "run", "--quiet", "--", build("threads_scenes.c"), "deadlock",
                 cwd=tmp_path) as process:
        family = [process.pid, *children(process.pid)]
        dump = check_deadlock(next(
            pid for pid in family if Path(f"/proc/{pid}/comm").read_text() == "threads_scenes\n"))
        process.communicate()
    assert not any("libwick" in frame["binary"]
                   for thread in threads_of(dump) for frame in thread["frames"])


@needs_root
def test_owners_in_another_pid_namespace(build):
    unshare = ["unshare", "--pid", "--mount-proc", "--kill-child"]
    if run(*unshare, "true", status=None).returncode != 0:
        pytest.skip("cannot make a pid namespace")
    with started(*unshare, build("threads_scenes.c"), "deadlock") as process:
        check_deadlock(*children(process.pid))


def test_a_cycle_with_a_timeout_is_no_deadlock(build):
    with started(build("threads_scenes.c"), "deadlock", "timed") as process:
        dump = dump_when(process.pid, lambda dump: n_waiting(dump) == 4)
    assert by_name(dump)["audit"]["wait"]["timed"] and dump["deadlocks"] == []


def test_sleepers_are_grouped_timed_and_never_woken(build):
    def schedules():
        return [path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/schedstat")]

    began = time.monotonic_ns()
    with started(build("threads_scenes.c"), "idle", 50) as process:
        first = dump_when(process.pid, all_asleep(51))["groups"][0]
        before = schedules()
        group = dump_when(process.pid, all_asleep(51))["groups"][0]
        elapsed = time.monotonic_ns() - began
        text = wick("threads", process.pid).stdout
        assert schedules() == before
    assert (len(group["threads"]), group["syscall"]) == (50, PAUSE)
    assert f"50 threads sleeping in {PAUSE}" in text and '"idle\\x1b[1m) R"' in text
    for then, now in zip(first["threads"], group["threads"]):
        if Path("/proc/self/sched").exists():
            assert 0 < then["state_ns"] < now["state_ns"] < elapsed
        else:
            assert now["state_ns"] is None


def test_a_running_thread(build):
    with started(build("threads_scenes.c"), "spin") as process:
        thread = by_name(dump_when(
            process.pid, lambda dump: "spin_inner" in functions(by_name(dump)["spin"])))["spin"]
    assert functions(thread)[:2] == ["spin_inner", "spin"]
    assert (thread["state"], thread["syscall"], thread["truncated"]) == ("running", None, False)


def test_a_stopped_process_stays_stopped(build):
    with started(build("threads_scenes.c"), "spin") as process:
        process.send_signal(signal.SIGSTOP)
        os.waitpid(process.pid, os.WUNTRACED)
        for _ in range(2):
            dump = dump_when(process.pid, bool)
            assert [thread["state"] for thread in threads_of(dump)] == ["stopped"] * 2


@pytest.mark.skipif(IS_AARCH64, reason="there the frame record completes it")
def test_a_stack_that_cannot_be_completed_is_marked(build):
    with started(build("threads_scenes.c"), "alloca") as process:
        thread = by_name(dump_when(process.pid, all_asleep(2)))["alloca"]
        assert "[truncated]" in wick("threads", process.pid).stdout
    assert thread["truncated"] and functions(thread)[-1] == "idle_on_alloca"


def test_a_deleted_program_whose_main_thread_has_exited(build, tmp_path):
    program = shutil.copy(build("threads_scenes.c"), tmp_path)
    with started(program, "orphan") as process:
        os.unlink(program)
        threads = by_name(dump_when(process.pid, lambda dump: all_asleep(1)(dump) and "exited" in [
            thread["state"] for thread in threads_of(dump)]))
    assert "idle" in functions(threads["idle"]) and not threads["idle"]["truncated"]


def test_dumps_cut_no_wait_short_and_lose_no_signal(build):
    with started(build("threads_scenes.c"), "fragile") as process:
        for _ in range(60):
            wick("threads", process.pid)
        faults, rounds, sent, received = map(int, process.communicate()[0].split())
    assert faults == 0 and rounds > 0 and sent == received > 0


@contextlib.contextmanager
def unprivileged(program):
    """A path and options that run the program as nobody, if we are root."""
    with open(program, "rb") as file:
        user = 65534 if os.geteuid() == 0 else None
        yield f"/proc/self/fd/{file.fileno()}", {"user": user, "pass_fds": [file.fileno()]}


def denial(pid):
    with unprivileged(WICK) as (program, options):
        return run(program, "threads", pid, status=1, **options).stderr


def test_denial_of_a_process_that_is_not_dumpable(build):
    with unprivileged(build("threads_scenes.c")) as (program, options), \
            started(program, "private", **options) as process:
        assert "PR_SET_DUMPABLE" in denial(process.pid)


@needs_root
def test_denial_of_another_users_process(build):
    with started(build("threads_scenes.c")) as process:
        error = denial(process.pid)
    assert "belongs to another user" in error and "sudo" in error


def test_bad_operands():
    assert "no process 2147483647" in wick("threads", 2**31 - 1, status=1).stderr
    for word in "", "0", "12x", "99999999999999999999":
        assert "not a process id" in wick("threads", word, status=2).stderr
    assert "name one process" in wick("threads", status=2).stderr
