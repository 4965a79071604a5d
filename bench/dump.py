"""The time to print the stacks of 1,000 sleeping threads, beside gdb's."""
import shutil
import statistics
import subprocess
import time

from .harness import SOURCES, WICK, Bench, output_of
from .report import Figure, relative_to

THREADS = 1000


def milliseconds(bench: Bench, command: list[str], evidence: str) -> float:
    times = []
    for _ in range(3):
        start = time.perf_counter()
        output = output_of(command, bench.folder)
        times.append((time.perf_counter() - start) * 1e3)
        if output.count(evidence) < THREADS:
            raise SystemExit(f"bench: {command[0]} did not show {THREADS} threads")
    return statistics.median(times)


def measure(bench: Bench) -> list[Figure]:
    program = bench.folder / "threads_scenes"
    output_of(["cc", "-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-o", str(program),
               str(SOURCES.parent / "tests" / "programs" / "threads_scenes.c")], bench.folder)
    with subprocess.Popen([str(program), "idle", str(THREADS)], stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        pid = str(process.pid)
        times = {"wick": milliseconds(bench, [str(WICK), "threads", pid], '"idle')}
        if shutil.which("gdb"):
            times["gdb"] = milliseconds(
                bench, ["gdb", "-nx", "-batch", "-p", pid, "-ex", "thread apply all bt"], " idle (")
    return [Figure("dump: ms for 1,000 sleeping threads", times, relative_to(times, {"gdb": 0.2}))]
