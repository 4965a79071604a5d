"""The time added to each process that a profiled process starts."""
from .harness import PEERS, Bench, over_bare
from .report import Figure, relative_to


def measure(bench: Bench) -> list[Figure]:
    whole = bench.in_turns("spawn", rounds=5)["spawn"]
    added = over_bare(whole)
    return [Figure("process: us to fork, exec and wait", whole),
            Figure("process: us added", added, relative_to(added, dict.fromkeys(PEERS, 1 / 8)))]
