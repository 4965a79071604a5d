"""What the agent uses beside a loaded redis, with every kind on and a window every ten seconds."""
from .agent import watch_redis
from .harness import Bench
from .report import Figure, Target

SECONDS = 60


def measure(bench: Bench) -> list[Figure]:
    agent, _ = watch_redis(bench, SECONDS, "--every", "10s")
    return [Figure("--every 10s: agent's % of a core", {"wick": agent.percent}, [Target(0.2)]),
            Figure("--every 10s: agent's MB resident at most", {"wick": agent.peak_mb},
                   [Target(20)])]
