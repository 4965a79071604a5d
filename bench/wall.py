"""What the agent uses while it watches 1,000 sleeping threads, with every kind at its default."""
import subprocess
import time

from tests.e2e import servers

from .harness import WICK, Bench
from .report import Figure, Target

THREADS = 1000
SETTLE_SECONDS = 1
SECONDS = 5


def agent_percent(bench: Bench, mode: str) -> float:
    command = [str(WICK), "run", "--quiet", "--", str(bench.compile("wall_crowd")), str(THREADS),
               mode]
    with subprocess.Popen(command, cwd=bench.scratch(), stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE, text=True) as run:
        assert run.stdout
        agent = int(run.stdout.readline().partition(":")[0])
        time.sleep(SETTLE_SECONDS)
        before_ns, start_ns = servers.cpu_ns(agent), time.monotonic_ns()
        time.sleep(SECONDS)
        return 100 * (servers.cpu_ns(agent) - before_ns) / (time.monotonic_ns() - start_ns)


def measure(bench: Bench) -> list[Figure]:
    return [Figure(f"agent, {name}: % of a core", {"wick": agent_percent(bench, mode)}, [Target(2)])
            for mode, name in [("idle", "1,000 asleep"), ("busy", "1,000 asleep, 1 busy")]]
