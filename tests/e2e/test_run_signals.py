"""Signals, the terminal and job control behave as without wick, and deaths cost no profile."""
import contextlib
import fcntl
import os
import resource
import shlex
import signal
import subprocess
import termios
from signal import SIGCONT, SIGHUP, SIGINT, SIGKILL, SIGQUIT, SIGRTMIN, SIGTERM, SIGUSR1

import pytest

from pprof import only_profile
from run_support import (PATIENCE_S, Process, Running, assert_burned, is_stopped, read_until,
                         record, wait_until)
from support import WICK, run

# Sent through wick after the signal under test, so any second copy of that would come before it.
MARKER = SIGRTMIN + 5


def as_from_a_shell():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for number in (SIGHUP, SIGINT, SIGQUIT, signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU):
        signal.signal(number, signal.SIG_DFL)


def take_terminal():
    as_from_a_shell()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)


class Terminal(contextlib.ExitStack):
    """A command that leads a session on a new pseudo-terminal."""

    def __init__(self, *command):
        super().__init__()
        self.fd, far_end = os.openpty()
        self.callback(os.close, self.fd)
        self.leader = self.enter_context(subprocess.Popen(
            [str(word) for word in command], stdin=far_end, stdout=far_end, stderr=far_end,
            start_new_session=True, preexec_fn=take_terminal,
            env={"PATH": os.environ["PATH"], "PS1": "prompt> ", "TERM": "dumb", "HISTFILE": ""}))
        self.callback(self.leader.kill)
        os.close(far_end)

    def type(self, keys):
        os.write(self.fd, keys.encode())

    def expect(self, text):
        return read_until(self.fd, text)

    def hold(self, pid):
        return self.enter_context(contextlib.closing(Process(pid)))

    def hold_command(self):
        """Waits for the step `pids`."""
        self.expect("\npids " if "bash" in self.leader.args else "pids ")
        return [self.hold(int(pid)) for pid in self.expect("\n").split()][0]


@pytest.mark.parametrize("step, number", [
    ("crash", signal.SIGSEGV),
    *[(f"raise={number:d}", number)
      for number in (signal.SIGABRT, SIGKILL, SIGTERM, SIGINT, signal.SIGPIPE)]])
def test_death_by_signal_leaves_a_profile(steps, tmp_path, step, number):
    result, profile = record(tmp_path, steps, "first", step, status=-number,
                             preexec_fn=as_from_a_shell)
    assert f"ended by signal {number:d}" in result.stderr
    assert_burned(profile, "first")


def test_sigkill_to_the_whole_group_leaves_a_profile(steps, tmp_path):
    with Running(tmp_path, steps, "first", "pids", "read") as running:
        os.killpg(running.wick.pid, SIGKILL)
        running.finish(-SIGKILL)
        assert_burned(running.profile(), "first")


def test_ignored_and_blocked_signals_are_inherited(tmp_path):
    def prepare():
        signal.signal(SIGHUP, signal.SIG_IGN)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        signal.pthread_sigmask(signal.SIG_BLOCK, [SIGUSR1])

    command = ["grep", "-E", "^Sig(Blk|Ign)", "/proc/self/status"]
    result, _ = record(tmp_path, *command, preexec_fn=prepare)
    assert result.stdout == run(*command, preexec_fn=prepare).stdout


@pytest.mark.parametrize("number", [SIGTERM, SIGINT, SIGHUP, SIGUSR1])
@pytest.mark.parametrize("targets", [["wick"], ["group"], ["group", "wick", "group"]], ids="-".join)
def test_signal_arrives_once(steps, tmp_path, number, targets):
    with Running(tmp_path, steps, f"catch={number:d}", f"catch={MARKER}", "pids",
                 "read") as running, contextlib.closing(Process(running.wick.pid)) as wick:
        for target in targets:
            if target == "group":
                wick.stop()  # Or the kernel might merge a second copy with the first.
            (os.killpg if target == "group" else os.kill)(wick.pid, number)
            assert running.line() == f"signal {number:02d}"
            wick.send(SIGCONT)
            wick.send(MARKER)
            assert running.line() == f"signal {MARKER}"
        running.proceed()
        running.finish()


def test_sigterm_to_wick_ends_the_command(steps, tmp_path):
    with Running(tmp_path, steps, "first", "pids", "read") as running:
        running.wick.terminate()
        running.finish(-SIGTERM)
        assert_burned(only_profile(tmp_path), "first")


@pytest.mark.parametrize("continued", ["command", "wick"])
def test_command_stopped_directly(steps, tmp_path, continued):
    with Running(tmp_path, steps, "pids", "read", "first") as running:
        running.command.stop()
        wait_until(lambda: is_stopped(running.wick.pid))
        os.kill(getattr(running, continued).pid, SIGCONT)
        running.proceed()
        running.finish()
        assert_burned(running.profile(), "first")


def test_program_runs_on_without_the_agent(steps, tmp_path):
    with Running(tmp_path, steps, "pids", "read", "deep", "thread=worker", "fork", "exec", steps,
                 "read", flags=["--hz", 10000]) as running:
        running.agent.send(SIGKILL)
        running.agent.wait()
        running.proceed()
        running.proceed()
        assert "the agent was killed" in running.finish()


def test_program_and_profile_survive_wick_run(steps, tmp_path):
    with Running(tmp_path, steps, "first", "pids", "read", "second") as running:
        running.wick.kill()
        running.wick.wait()
        running.proceed()
        assert_burned(running.profile(), "first", "second")


@pytest.mark.parametrize("key, number", [("\x03", SIGINT), ("\x1c", SIGQUIT)], ids=["c", "quit"])
def test_control_key_arrives_once(steps, tmp_path, key, number):
    with Terminal(WICK, "run", "-o", tmp_path, "--", steps, f"catch={number:d}", f"catch={MARKER}",
                  "pids", "read") as terminal:
        terminal.hold_command()
        wick = terminal.hold(terminal.leader.pid)
        wick.stop()  # Or the kernel might merge a second copy with the first.
        terminal.type(key)
        terminal.expect(f"signal {number:02d}")
        wick.send(SIGCONT)
        wick.send(MARKER)
        assert terminal.expect(f"signal {MARKER}").count("signal") == 1
        terminal.type("typed\n")
        terminal.expect("read typed")
        assert terminal.leader.wait(PATIENCE_S) == 0


def test_control_c_ends_the_command_and_prints_the_summary(steps, tmp_path):
    with Terminal(WICK, "run", "-o", tmp_path, "--", steps, "first", "pids", "read") as terminal:
        terminal.hold_command()
        terminal.type("\x03")
        terminal.expect("next: wick top")
        assert terminal.leader.wait(PATIENCE_S) == -SIGINT
    assert_burned(only_profile(tmp_path), "first")


@pytest.mark.parametrize("wrapper", [[], ["timeout", "100"]], ids=["plain", "group leader"])
def test_control_z_and_fg(steps, tmp_path, wrapper):
    words = [WICK, "run", "-q", "-o", tmp_path, "--", *wrapper, steps, "read", "pids", "read",
             "first"]
    with Terminal("bash", "--norc", "--noediting", "-i") as terminal:
        terminal.expect("prompt> ")
        terminal.type(shlex.join(map(str, words)) + "\nbefore\n")
        command = terminal.hold_command()
        terminal.type("\x1a")
        assert "Stopped" in terminal.expect("prompt> ")
        wait_until(lambda: is_stopped(command.pid))
        terminal.type("fg\n")
        wait_until(lambda: not is_stopped(command.pid))
        terminal.type("after\n")
        terminal.expect("read after")
        terminal.expect("prompt> ")
        terminal.type("exit\n")
        assert terminal.leader.wait(PATIENCE_S) == 0
    assert_burned(only_profile(tmp_path), "first")
