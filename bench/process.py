"""The time added to each process that a profiled process starts, and the agent's for it."""
import statistics

from .harness import PEERS, Bench, output_of, over_bare
from .report import Figure, Target, relative_to
from .whole_trial import read_usage

LIMIT_US = 200
SPAWNED = 160  # by one run of spawn.c
RUNS = 10


def agent_us(bench: Bench, runs: int) -> float:
    folder = bench.scratch()
    output_of([str(bench.compile("whole_meter")), "seconds", *bench.contenders["wick"], "sh", "-c",
               f"{bench.compile('spawn')};" * runs], folder)
    return 1e6 * read_usage(folder / "seconds").orphans


def measure(bench: Bench) -> list[Figure]:
    whole = bench.in_turns("spawn", rounds=15)["spawn"]
    added = over_bare(whole)
    # The difference leaves out what the agent spends once.
    agent = statistics.median((agent_us(bench, 2 * RUNS) - agent_us(bench, RUNS)) / (RUNS * SPAWNED)
                              for _ in range(3))
    return [Figure("process: us to fork, exec and wait", whole),
            Figure("process: us added", added,
                   [Target(LIMIT_US), *relative_to(added, dict.fromkeys(PEERS, 1 / 8))]),
            Figure("process: us of the agent's", {"wick": agent}, [Target(LIMIT_US)])]
