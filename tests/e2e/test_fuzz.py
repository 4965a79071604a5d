"""A short seeded run of every reader's libFuzzer target. tests/fuzz/run does the long ones."""
import os

from support import BUILD, ROOT, run

READERS = ["pprof", "gperftools-cpu", "gperftools-heap", "jemalloc", "contention", "go-count",
           "go-traceback", "perf-script", "folded", "any"]
HOST_READERS = ["unwind", "elf", "arena", "messages", "control", "spool"]


def fuzz(readers, runs, max_bytes):
    variables = {"FUZZ_BUILD": str(BUILD / "fuzz"),
                 "FUZZ_FLAGS": f"-seed=1 -runs={runs} -max_len={max_bytes}"}
    result = run(ROOT / "tests" / "fuzz" / "run", 60, *readers, env={**os.environ, **variables},
                 timeout=600)
    assert [line.split(" in ")[0] for line in result.stdout.splitlines()] == [
        f"{reader}: Done {runs} runs" for reader in readers]


def test_every_reader_survives_fuzzing():
    fuzz(READERS, runs=2000, max_bytes=1024)
    fuzz(HOST_READERS, runs=300, max_bytes=8192)
