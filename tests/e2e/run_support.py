"""Drives `wick run` over tests/programs/run_steps.c, step by step."""
import contextlib
import os
import select
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

from pprof import only_profile
from support import BUILD, WICK, run, wick

NOBODY = 65534
PATIENCE_S = 30
MS = 1_000_000
PART_MS = 150  # What a step of run_steps.c burns, unless told otherwise.


def record(folder, *command, flags=(), **options):
    """Profiles a command, and gives its result and its profile."""
    result = wick("run", "-o", folder, *flags, "--", *command, **options)
    return result, only_profile(folder)


def assert_burned(profile, *functions):
    """A step is out by a period at each end. Half of it tells a whole one from a stray sample."""
    seen = {name for sample in profile.samples for name in sample.names}
    for function in functions:
        assert profile.cumulative("cpu", function) >= PART_MS * MS / 2, (function, seen)


def unshare(*flags):
    """The words that run a command as root of new namespaces."""
    words = ["unshare", *["--map-root-user"] * (os.geteuid() != 0), *flags]
    trial = run(*words, "true", status=None)
    if trial.returncode != 0:
        pytest.skip(f"such namespaces are not permitted here: {trial.stderr}")
    return words


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.005)


def is_stopped(pid):
    return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] == "T"


def read_until(fd, ending):
    text = b""
    while not text.endswith(ending.encode()):
        assert select.select([fd], [], [], PATIENCE_S)[0], f"no {ending!r} after {text!r}"
        byte = os.read(fd, 1)
        assert byte, f"no {ending!r} before the end of {text!r}"
        text += byte
    return text.decode()


def install(folder):
    """Copies the built wick into `folder`, and gives the command's path."""
    for part, name in [("bin", "wick"), ("lib", "libwick.so")]:
        (folder / part).mkdir()
        (folder / part).chmod(0o755)
        shutil.copy(BUILD / part / name, folder / part)
    return folder / "bin" / "wick"


class Process:
    """Held by a pidfd, so that a reused pid is never signalled."""

    def __init__(self, pid):
        self.pid = pid
        self.fd = None  # If it has ended already.
        with contextlib.suppress(ProcessLookupError):
            self.fd = os.pidfd_open(pid)

    def send(self, number):
        if self.fd is None:
            raise ProcessLookupError(self.pid)
        signal.pidfd_send_signal(self.fd, number)

    def stop(self):
        self.send(signal.SIGSTOP)
        wait_until(lambda: is_stopped(self.pid))

    def wait(self):
        assert self.fd is None or select.select([self.fd], [], [], PATIENCE_S)[0], \
            f"{self.pid} is still running"

    def close(self):
        with contextlib.suppress(ProcessLookupError):
            self.send(signal.SIGKILL)
        self.wait()
        if self.fd is not None:
            os.close(self.fd)


class Running(contextlib.ExitStack):
    """`wick run` in a session of its own. The command's first output must be the step `pids`."""

    def __init__(self, folder, *command, flags=(), program=WICK, **options):
        super().__init__()
        self.folder = folder
        self.words = [str(word) for word in (program, "run", "-o", folder, *flags, "--", *command)]
        self.options = options

    def __enter__(self):
        with contextlib.ExitStack() as undo:
            self.wick = undo.enter_context(subprocess.Popen(
                self.words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                bufsize=0, start_new_session=True, **self.options))
            undo.callback(self.wick.kill)
            self.command, self.agent = (undo.enter_context(contextlib.closing(Process(int(pid))))
                                        for pid in self.line().split()[1:])
            undo.callback(self.wick.kill)  # First, so that it starts no other agent.
            self.push(undo.pop_all())
        return self

    def line(self):
        return read_until(self.wick.stdout.fileno(), "\n").strip()

    def proceed(self):
        """Lets the command past a step `read`."""
        self.wick.stdin.write(b"on\n")
        assert self.line() == "read on"

    def finish(self, status=0):
        """Waits for `wick run`, and gives what it printed."""
        assert self.wick.wait(PATIENCE_S) == status
        return self.wick.stderr.read().decode()

    def profile(self):
        self.agent.wait()
        return only_profile(self.folder)
