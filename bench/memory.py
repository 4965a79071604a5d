"""The resident memory added to a host and to each of its busy threads, and what it costs to know
who holds the host's own."""
from .harness import WICK, Bench, over_bare
from .report import Figure, Target


def measure(bench: Bench) -> list[Figure]:
    resident = bench.in_turns("resident", rounds=1)
    growth = bench.in_turns("growth", rounds=5, contenders={
        "floor": [str(WICK), "run", "--quiet", "--profiles", "heap,mapped", "--"],
        "wick": [str(WICK), "run", "--quiet", "--profiles", "resident", "--"]})
    return [Figure("memory: ms of marks in growing to 2 GiB", growth["calls"],
                   [Target(growth["calls"]["floor"] + growth["whole"]["floor"] / 50,
                           " (floor + 2% of the growing)")]),
            Figure("memory: ms of the longest mark", growth["longest"], [Target(2)]),
            Figure("memory: KB added to the host", over_bare(resident["host"]), [Target(2048)]),
            Figure("memory: KB added per thread", over_bare(resident["thread"]), [Target(64)])]
