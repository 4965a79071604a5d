"""A short seeded run of every reader's libFuzzer target. tests/fuzz/run does the long ones."""
import os

from support import BUILD, ROOT, run

READERS = ["pprof", "gperftools-cpu", "gperftools-heap", "jemalloc", "contention", "go-count",
           "go-traceback", "perf-script", "folded", "any"]
RUNS = 2000


def test_every_reader_survives_fuzzing():
    variables = {"FUZZ_BUILD": str(BUILD / "fuzz"),
                 "FUZZ_FLAGS": f"-seed=1 -runs={RUNS} -max_len=1024"}
    result = run(ROOT / "tests" / "fuzz" / "run", 60, env={**os.environ, **variables}, timeout=600)
    assert [line.split(" in ")[0] for line in result.stdout.splitlines()] == [
        f"{reader}: Done {RUNS} runs" for reader in READERS]
