"""Writes a run with a million CPU samples, and the wall time and spans that go with them.

PYTHONPATH=tests/e2e python3 bench/big_timeline.py FOLDER
"""
import random
import sys
from pathlib import Path

from timed_windows import Event, write_window

START_MS = 1_767_225_600_000
WINDOWS, WINDOW_MS, THREADS, SAMPLES = 10, 80_000, 16, 1_000_000
STACKS = [f"main;serve;route_{i % 20};step_{i % 97};leaf_{i}" for i in range(1000)]
WEIGHTS = [1 / rank for rank in range(1, len(STACKS) + 1)]


def window(chance: random.Random) -> dict[str, list[Event]]:
    kinds: dict[str, list[Event]] = {"cpu": [], "wall": [], "spans": []}
    for tid in range(101, 101 + THREADS):
        name, now = f"thread={'worker' if tid % 4 else 'poller'}", 0.0
        for i, stack in enumerate(chance.choices(STACKS, WEIGHTS, k=SAMPLES // WINDOWS // THREADS)):
            kinds["cpu"].append(Event(tid, now + 9.9, 0, stack, (name,)))
            kinds["wall"].append(Event(tid, now, 10, stack, (name, "state=running")))
            now += 10
            if i % 10 == 9:
                rest = chance.randrange(10, 42)
                kinds["spans"].append(Event(tid, now - 100, 100, "main;serve;request", (name,)))
                kinds["wall"].append(Event(tid, now, rest, "main;poll", (name, "state=sleeping")))
                now += rest
    return kinds


if __name__ == "__main__":
    for number in range(WINDOWS):
        write_window(Path(sys.argv[1]), START_MS + number * WINDOW_MS, WINDOW_MS,
                     window(random.Random(number)))
