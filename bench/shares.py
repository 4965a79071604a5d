"""Where wick's CPU time goes in each whole program, by perf's samples of two runs.

It sees tenths of a point, which taking parts away cannot. But it sees only time in wick's code and
in the kernel on its behalf, and not what the program loses to colder caches. It needs root.
"""
import functools
import os
import re
import signal
import subprocess
import time
from collections import Counter

from tests.e2e.servers import wait_until

from . import whole_programs
from .harness import LIBRARIES, Bench, output_of
from .report import Figure
from .whole import EVERY
from .whole_pairs import side_by_side
from .whole_trial import Program, Trial

HZ = 4001  # A prime, or it would keep step with the tick, at which wick's signals come.
PROGRAM, CPU_SAMPLES, REST = "the program", "CPU samples", "start, end and the rest"
# By the source file of the probe's innermost function; the first that matches counts. So the
# stacks of samples are apart from the rest of their work.
PROBE_PARTS = {
    "allocation hooks": r"memory/(malloc|allocators)\.c",
    "heap samples": r"memory/|ledger\.c",
    "lock hooks and waits": r"wait/|pthread\.h",
    "Python's frames": r"interprete",
    "native stacks": r"unwind/|stack/",
    CPU_SAMPLES: r"cpu/|signal/handler|arena/|label/|thread/slots",
    REST: r"",
}
THREAD_PARTS = {"wick-agent": "the agent's loop", "wick-naming": "naming", "wick-disk": "writing",
                "wick": "wick run"}


def probe_parts() -> dict[str, str]:
    """By function."""
    symbols = output_of(["nm", "--line-numbers", "libwick.so"], LIBRARIES)
    return {name: next(part for part, files in PROBE_PARTS.items() if re.search(files, path))
            for name, path in re.findall(r" [tT] ([^@\s]+)\S*\t(\S+)", symbols)}


def part_of(thread: str, frames: list[str], by_function: dict[str, str]) -> str:
    """Each frame is an address, a function and a file."""
    in_user_mode = next((frame for frame in frames if "[kernel" not in frame), "")
    if thread in THREAD_PARTS:
        return THREAD_PARTS[thread]
    if "libwick" in in_user_mode:
        return by_function.get(in_user_mode.split()[1], REST)
    return CPU_SAMPLES if re.search("do_signal|posix_cpu_timer", "".join(frames)) else PROGRAM


def shares(trial: Trial, title: str, program: Program, threads: str, *flags: str) -> list[Figure]:
    """`threads` matches the names of the program's own."""
    folder = trial.scratch()
    # It follows what this process starts from now on.
    with subprocess.Popen(["perf", "record", "-q", "-g", "-e", "cpu-clock", "-F", str(HZ),
                           "-o", "perf.data", "-p", str(os.getpid())], cwd=folder) as perf:
        try:
            wait_until((folder / "perf.data").exists, "perf to start")
            time.sleep(1)  # It opens its events after the file.
            side_by_side([functools.partial(trial.run, program, trial.wick(*flags))] * 2)
        finally:
            perf.send_signal(signal.SIGINT)
    by_function = probe_parts()
    counts: Counter[str] = Counter()
    for sample in output_of(["perf", "script", "-F", "comm,ip,sym,dso"], folder).split("\n\n"):
        thread, *frames = [line.strip() for line in sample.strip().splitlines()] or [""]
        if thread in THREAD_PARTS or re.fullmatch(threads, thread):
            counts[part_of(thread, frames, by_function)] += 1
    return [Figure(f"{title}: {part}", {"wick": 100 * counts[part] / counts[PROGRAM]})
            for part in [*PROBE_PARTS, *THREAD_PARTS.values()]]


def measure(bench: Bench) -> list[Figure]:
    if os.geteuid() != 0:
        print("shares: left out, since perf shows the kernel only to root")
        return []
    trial = Trial(bench)
    postgres = whole_programs.Postgres(trial.scratch())
    return [*shares(trial, "redis", whole_programs.redis, "redis-server", *EVERY),
            *shares(trial, "PostgreSQL", postgres, "postgres", *EVERY),
            *shares(trial, "Django", whole_programs.django, "python3", *EVERY),
            *shares(trial, "build", whole_programs.build, "make|cc1?|as|ar")]
