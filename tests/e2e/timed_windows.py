"""Writes windows with their times files as docs/time.md says, sharing no code with wick."""
import gzip
import json
import sys
import time
from collections import namedtuple
from pathlib import Path

from handmade import message, varint, write_samples

MS = 1_000_000
RUN, PID, TICK_NS = 0x1234, 100, 1000
TYPES = {"cpu": ("samples", "cpu"), "wall": ("samples", "wall"), "spans": ("count", "time"),
         "block": ("contentions", "delay")}

# Times are in ms from the window's start. An instant has no length, and stands for 10 ms.
Event = namedtuple("Event", "tid start length stack labels", defaults=[()])


def zigzag(number):
    return 2 * number if number >= 0 else -2 * number - 1


def packed(numbers):
    return b"".join(map(varint, numbers))


def values_of(kind, event):
    return (max(1, round(event.length / 10)) if kind == "wall" else 1,
            round((event.length or 10) * MS))


def track_of(kind, events, rows, kept_since):
    threads, ends, columns, last_amount = {}, {}, [[] for _ in range(6)], 0
    kept = [event for event in events if not kept_since or event.start >= kept_since]
    for event in kept:
        start, length = (round(ms * MS / TICK_NS) for ms in (event.start, event.length))
        count, amount = values_of(kind, event)
        numbers = (threads.setdefault(event.tid, len(threads)), rows[event.stack, event.labels] + 1,
                   zigzag(start - ends.get(event.tid, 0)), length, count,
                   0 if length else zigzag(amount - last_amount))
        for column, number in zip(columns, numbers):
            column.append(number)
        ends[event.tid], last_amount = start + length, last_amount if length else amount
    pairs = [number for tid in threads for number in (PID, zigzag(tid - PID))]
    return message((1, kind.encode()), (2, len(rows)), (3, TICK_NS),
                   (4, kept_since * MS // TICK_NS),
                   (5, len(events) - len(kept)),
                   (6, packed(zigzag(min(row, 1)) for row in rows.values())),
                   (7, message(*enumerate(map(packed, [pairs, *columns]), 1))))


def write_window(folder, start_ms, duration_ms, kinds, kept_since=0, version=1):
    """`kinds` maps each to its events. Gives the path of the times file."""
    stamp = time.strftime("%Y%m%dT%H%M%S",
                          time.gmtime(start_ms // 1000)) + f".{start_ms % 1000:03}Z"
    number, tracks = start_ms // 1000, []
    for kind, events in kinds.items():
        sums = {}
        for event in events:
            old = sums.get((event.stack, event.labels), (0, 0))
            count, amount = values_of(kind, event)
            sums[event.stack, event.labels] = (old[0] + count, old[1] + amount)
        samples = [(stack.split(";")[::-1], values, dict(label.split("=") for label in labels))
                   for (stack, labels), values in sums.items()]
        write_samples(folder / f"{kind}-{stamp}.pb", samples,
                      list(zip(TYPES[kind], ["count", "nanoseconds"])),
                      period=10 * MS if kind in ("cpu", "wall") else 0, time_ns=start_ms * MS,
                      duration_ns=duration_ms * MS, comment=f"Run: {RUN:016x} {number}")
        tracks.append((4, track_of(kind, events, {key: row for row, key in enumerate(sums)},
                                   kept_since)))
    path = folder / f"times-{stamp}.gz"
    path.write_bytes(gzip.compress(message((1, version), (2, RUN), (3, number), *tracks)))
    return path


def server_window(burst=None, sleep=None, workers=0):
    """10 s of a thread that works for 10 ms in each 100, beside two that sleep. It may stall for
    200 ms at a multiple of 100."""
    kinds = {"cpu": [], "wall": [], "spans": []}

    def work(tid, name, start, stack):
        kinds["cpu"].append(Event(tid, start + 9.9, 0, stack, (f"thread={name}",)))
        kinds["wall"].append(Event(tid, start, 10, stack, (f"thread={name}", "state=running")))

    def rest(tid, name, start, length, stack):
        kinds["wall"].append(Event(tid, start, length, stack, (f"thread={name}", "state=sleeping")))

    for start in range(0, 10_000, 100):
        if start == burst:
            for step in range(0, 200, 10):
                work(101, "server", start + step, "main;serve;burst")
        elif start == sleep:
            rest(101, "server", start, 200, "main;serve;retry;nanosleep")
            kinds["block"] = [Event(101, start, 200, "main;serve;retry",
                                    ("thread=server", "wait=mutex"))]
        elif start - 100 not in (burst, sleep):
            work(101, "server", start, "main;serve;parse")
            rest(101, "server", start + 10, 90, "main;serve;poll")
        if start - 100 not in (burst, sleep):
            length = 200 if start in (burst, sleep) else 10
            kinds["spans"].append(Event(101, start, length, "main;serve;request",
                                        ("thread=server", f"at={length}")))
        for number in range(workers):
            work(110 + number, f"worker-{number}", start, "work;hash")
            rest(110 + number, f"worker-{number}", start + 10, 90, "work;take")
    for tid in (102, 103):
        rest(tid, "spare", 0, 10_000, "idle;wait")
    return kinds


if __name__ == "__main__":  # For the viewer's tests: FOLDER START_MS OPTIONS_IN_JSON
    write_window(Path(sys.argv[1]), int(sys.argv[2]), 10_000,
                 server_window(**json.loads(sys.argv[3])))
