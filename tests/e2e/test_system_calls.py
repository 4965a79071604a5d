"""Holds the lists by which seccomp filters are judged against a trace of a busy run."""
import re
import shutil
from collections import namedtuple

import pytest

from receiver_pyroscope import PyroscopeReceiver
from support import ROOT, WICK, run

Call = namedtuple("Call", "pid address name arguments")

# No filter under which a program can start threads and children forbids these.
ORDINARY = {"arch_prctl", "access", "brk", "clone", "clone3", "execve", "exit", "exit_group",
            "fstat", "lseek", "restart_syscall", "rseq", "set_robust_list", "set_tid_address",
            "write"}


@pytest.fixture(scope="module")
def trace(build, tmp_path_factory):
    """The calls of the probe, and those of wick's own processes."""
    folder = tmp_path_factory.mktemp("trace")
    steps = build("run_steps.c")
    library = build("run_library.c", "-shared", "-fPIC")
    script = (f"echo $$; grep 'r-xp.*libwick' /proc/$$/maps; {steps} first=50 thread=t fork=50 "
              f"load={library} call unload hooks=20 exec true; "
              f"{build('locks_forms.c')} crowd; {WICK} capture $$ heap -o - > /dev/null")
    with PyroscopeReceiver() as receiver:
        printed = run("strace", "-f", "-i", "-e", "raw=all", "-o", folder / "trace", "setarch",
                      "-R", WICK, "run", "-o", folder / "out", "--every", "300ms", "--keep", "1s",
                      "--hz", "2000", "--listen", "127.0.0.1:0", "--pyroscope", receiver.url,
                      "--spool", folder / "spool", "--", "sh", "-c", script).stdout.split()
    start, end = (int(number, 16) for number in printed[1].split("-"))
    text = (folder / "trace").read_text()
    calls = [Call(int(pid), int(address, 16), name,
                  [int(word, 16) & 0xffffffff for word in re.findall(r"\b(?:0x\w+|0)\b", rest)])
             for pid, address, name, rest
             in re.findall(r"^(\d+) +\[(\w+)\] (\w+)\(([^)<]*)", text, re.MULTILINE)]
    host = {int(printed[0])}
    for parent, child in re.findall(r"^(\d+) .*(?:clone3?|fork)\b.* = (0x\w+)$", text, re.M):
        if int(parent) in host:
            host.add(int(child, 16))
    started = [i for i, call in enumerate(calls) if call.name == "execve"][1]
    return ([call for call in calls if call.pid in host and start <= call.address < end],
            {call.name for call in calls[started:] if call.pid not in host})


@pytest.fixture(scope="module")
def probe_rows(build):
    printed = run(build("print_probe_calls.c", f"-I{ROOT}/src")).stdout
    return [line.split() for line in printed.splitlines()]


def agent_names():
    return set(re.findall(r"\b(?:NEEDED|MADE)\((\w+)",
                          (ROOT / "src/agent/sandbox.c").read_text())) - {"name"}


def test_the_probe_makes_only_listed_calls(trace, probe_rows):
    def is_listed(call):
        return any(name == call.name and all(word == "any" or int(word) == argument
                                             for word, argument in zip(fixed, call.arguments))
                   for name, *fixed in probe_rows)
    assert {"timer_create", "memfd_create", "sendmsg"} <= {call.name for call in trace[0]}
    assert {(call.name, *call.arguments[:4]) for call in trace[0] if not is_listed(call)} == set()


def test_the_agent_makes_only_listed_calls(trace, probe_rows):
    assert {"epoll_ctl", "fdatasync", "unlinkat"} <= trace[1]
    unlisted = trace[1] - agent_names() - {row[0] for row in probe_rows} - ORDINARY
    assert not unlisted, " ".join(sorted(unlisted))


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_a_hardened_service_may_make_them_all(trace):
    def expand(group):
        words = [line.strip() for line in
                 run("systemd-analyze", "syscall-filter", group).stdout.splitlines()[1:]]
        return set().union(*(expand(word) if word.startswith("@") else {word} for word in words))
    allowed = expand("@system-service") - expand("@privileged")
    # That one is for rates above the tick, which are given up where it is forbidden.
    assert (trace[1] | agent_names()) - allowed == {"perf_event_open"}
