"""A short seeded run of every reader's libFuzzer target. tests/fuzz/run does the long ones."""
import os
import re

from support import BUILD, ROOT, run

READERS = ["pprof", "gperftools-cpu", "gperftools-heap", "jemalloc", "java-heap",
           "java-contention", "contention", "go-count", "go-traceback", "perf-script", "folded",
           "speedscope", "any"]
HOST_READERS = ["unwind", "elf", "arena", "messages", "control", "spool", "perf-map"]


def fuzz(readers, runs, max_bytes):
    variables = {"FUZZ_BUILD": str(BUILD / "fuzz"),
                 "FUZZ_FLAGS": f"-seed=1 -runs={runs} -max_len={max_bytes}"}
    result = run(ROOT / "tests" / "fuzz" / "run", 60, *readers, env={**os.environ, **variables},
                 timeout=600)
    done = re.findall(r"^(\S+): Done (\d+) runs", result.stdout, re.MULTILINE)
    assert [reader for reader, _ in done] == readers
    assert all(int(count) >= runs for _, count in done)  # Inputs grown earlier count too.


def test_every_reader_survives_fuzzing():
    fuzz(READERS, runs=2000, max_bytes=1024)
    fuzz(HOST_READERS, runs=300, max_bytes=8192)
