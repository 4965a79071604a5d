"""What the block and mutex profiles add to a free lock, and take from a heavily contended one."""
from .harness import Bench
from .report import Figure, Target, relative_to
from .whole_pairs import estimate

FREE_ROUNDS, CONTENDED_ROUNDS = 7, 61
THREADS = (2, 8)
MOST_LOST = 0.05


def measure(bench: Bench) -> list[Figure]:
    contenders = {key: bench.contenders[key] for key in ("bare", "wick")}
    each = bench.in_turns("cost", "mutex", rounds=FREE_ROUNDS, contenders=contenders)["mutex"]
    figures = [Figure("locks: ns a pair, uncontended", each, relative_to(each, {"bare": 1.1}))]
    for threads in THREADS:
        rounds = [bench.in_turns("contend", str(threads), rounds=1,
                                 contenders=contenders)["contend"] for _ in range(CONTENDED_ROUNDS)]
        found = {"wick": estimate([each["wick"] / each["bare"] for each in rounds])}
        limit = Target(100 * MOST_LOST / (1 - MOST_LOST), f" ({MOST_LOST:.0%} less throughput)")
        figures.append(Figure(f"locks: % longer a turn, {threads} contend",
                              {"wick": found["wick"].value}, [limit], found))
    return figures
