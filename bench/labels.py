"""What labels cost."""
from .harness import LINK_WICK, Bench
from .report import Figure, Target

ROUNDS = 5


def measure(bench: Bench) -> list[Figure]:
    bench.compile("labels", *LINK_WICK)
    contenders = {key: bench.contenders[key] for key in ("bare", "wick")}
    each = bench.in_turns("labels", rounds=ROUNDS, contenders=contenders)
    under_wick = {name: {"wick": values["wick"]} for name, values in each.items()}
    return [
        Figure("labels: ns a swap", under_wick["swap"],
               [Target(each["lock"]["bare"] / 2, " (half a lock and unlock)")]),
        Figure("labels: ns to set one of two", under_wick["set"]),
        Figure("labels: ns to save and free a set", under_wick["save_and_free"]),
    ]
