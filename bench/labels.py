"""What labels cost. The column `bare` is the same calls with profiling off."""
from .harness import LINK_WICK, Bench
from .report import Figure, Target

ROUNDS = 5


def measure(bench: Bench) -> list[Figure]:
    bench.compile("labels", *LINK_WICK)
    contenders = {key: bench.contenders[key] for key in ("bare", "wick")}
    each = bench.in_turns("labels", rounds=ROUNDS, contenders=contenders)
    off = max(each["swap"]["bare"], each["set"]["bare"], each["clear"]["bare"],
              each["save_and_free"]["bare"] / 2)
    return [
        Figure("labels: ns a swap", each["swap"],
               [Target(each["lock"]["bare"] / 2, " (half a lock and unlock)")]),
        Figure("labels: ns to set one of two", each["set"]),
        Figure("labels: ns to save and free a set", each["save_and_free"]),
        Figure("labels: ns the dearest call, profiling off", {"wick": off},
               [Target(2 * each["empty"]["bare"], " (2 x an empty library call)")]),
    ]
