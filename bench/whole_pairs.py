"""Compares two runs of the same work on a noisy machine, and says how sure the result is.

Both run at once, each on a core of its own, and they swap cores ten times a second. So a slow
spell, of the machine or of one core, falls on both.
"""
import contextlib
import math
import os
import statistics
import sys
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import TypeVar

from .report import Estimate

SWAP_SECONDS = 0.1
# Student's t for 95%, from 1 degree of freedom. Beyond the table, its last entry errs wide.
STUDENT = (12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23, 2.20, 2.18, 2.16, 2.14)

Result = TypeVar("Result")


def move(tid: int, core: int) -> None:
    """Pins a thread and all that it has started. What this misses, the next call finds."""
    with contextlib.suppress(OSError):
        os.sched_setaffinity(tid, {core})
        for child in Path(f"/proc/{tid}/task/{tid}/children").read_text().split():
            with contextlib.suppress(OSError):
                for thread in os.listdir(f"/proc/{child}/task"):
                    move(int(thread), core)


def side_by_side(jobs: Sequence[Callable[[], Result]]) -> list[Result]:
    cores = sorted(os.sched_getaffinity(0))[:len(jobs)]
    if len(cores) < len(jobs) or not Path("/proc/thread-self/children").exists():
        sys.exit("bench: paired runs need two cores, and a kernel with CONFIG_PROC_CHILDREN")
    tids = [0] * len(jobs)

    def run(lane: int) -> Result:
        tids[lane] = threading.get_native_id()
        move(tids[lane], cores[lane])
        return jobs[lane]()

    with ThreadPoolExecutor(len(jobs)) as pool:
        runs = [pool.submit(run, lane) for lane in range(len(jobs))]
        while wait(runs, SWAP_SECONDS).not_done:
            cores.reverse()
            for tid, core in zip(tids, cores):
                move(tid, core)
        return [each.result() for each in runs]


def estimate(ratios: list[float]) -> Estimate:
    """Their geometric mean, as a percentage over 1."""
    logs = [math.log(ratio) for ratio in ratios]
    student = STUDENT[min(len(logs) - 1, len(STUDENT)) - 1]
    mean, margin = statistics.fmean(logs), student * statistics.stdev(logs) / math.sqrt(len(logs))
    return Estimate(*(100 * math.expm1(log) for log in (mean, mean - margin, mean + margin)))
