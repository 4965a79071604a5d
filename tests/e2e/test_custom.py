"""Custom profiles: who holds a program's own resources."""
import math
import re
import signal
from collections import Counter

import pytest

from pprof import only_profile
from support import BUILD, ROOT, run, top, wick


@pytest.fixture
def program(build):
    return build("custom_stories.c", "-O0", f"-I{ROOT}/include", f"-L{BUILD}/lib", "-lwick",
                 f"-Wl,-rpath,{BUILD}/lib")


@pytest.fixture
def tell(program, tmp_path):
    def tell(story, kinds="custom", **options):
        return wick("run", "-o", tmp_path, "--profiles", kinds, "--", program, story, **options)
    return tell


def held(folder, kind, key=lambda sample: sample.names[0]):
    """The count and the amount, by the function that added them."""
    counts, amounts = Counter(), Counter()
    for sample in only_profile(folder, kind).samples:
        count, amount = sample.values.values()
        counts[key(sample)] += count
        amounts[key(sample)] += amount
    return {name: (counts[name], amounts[name]) for name in counts}


def kinds_in(folder):
    return {path.name.split("-")[0] for path in folder.glob("*.pb.gz")}


def test_each_profile_is_a_kind_of_its_own(program, tmp_path):
    summary = wick("run", "-o", tmp_path, "--", program, "exact").stderr
    assert held(tmp_path, "pool") == {"hold_small": (9, 900), "hold_large": (1, 5000)}
    assert held(tmp_path, "wrapped") == {"exact": (1, 100)}
    assert held(tmp_path, "bare") == {"_start": (1, 100)}
    assert held(tmp_path, "returned") == {}
    assert not kinds_in(tmp_path) & {"custom", "spans"}
    assert "pool: 5.76KiB held at the end, 84.7% of it by hold_large" in summary
    assert "wrapped, bare, returned" in summary and "next: wick top --kind pool" in summary
    assert "inuse_space" in wick("info", "--kind", "pool", tmp_path).stdout


def test_go_reads_it(tell, tmp_path):
    tell("exact")
    report = run("go", "tool", "pprof", "-top", "-symbolize=none", "-unit=B",
                 only_profile(tmp_path, "pool").path).stdout
    assert re.search(r"5000B .* hold_large", report)


def test_only_the_newest_of_one_kind_is_read(tell, tmp_path):
    tell("exact")
    tell("exact")
    assert top("--kind", "pool", tmp_path)["total"] == 5900
    assert "one of: bare, pool, returned, wrapped" in wick("top", tmp_path, status=1).stderr


def test_labels_are_those_of_the_add(tell, tmp_path):
    tell("labelled")
    assert held(tmp_path, "pool", lambda sample: sample.labels["tenant"]) == {
        "ann": (1, 100), "bob": (1, 100)}


def test_misuse_is_harmless_and_told(tell, program, tmp_path):
    run(program, "misuse")
    summary = tell("misuse").stderr
    assert kinds_in(tmp_path) == {"pool"}
    assert held(tmp_path, "pool") == {"hold_large": (1, 5000)}
    for told in [r"added again .*: 1\.", r"did not hold.*: 2\.", r"were negative.*: 3\.",
                 "'spaced' was refused: its options", "'unsized' was refused: its options",
                 "'p64' was refused: a process may have 64", r"'\.\./up' was refused: a name",
                 "'heap' was refused: a name", r"'\?\[2J' was refused"]:
        assert re.search(told, summary), summary


def test_threads_that_add_and_remove_at_random_are_exact(tell, tmp_path):
    result = tell("threads")
    count = int(result.stdout)
    assert held(tmp_path, "pool") == {"hold_small": (count, 100 * count)}
    assert "In pool" not in result.stderr


def test_sampling_is_unbiased(tell, tmp_path):
    assert "In pool" not in tell("sampled").stderr
    found = held(tmp_path, "pool")
    assert found.keys() == {"hold_small", "hold_large"}
    assert found["hold_large"] == (100, 500_000)
    count, chance = 400_000, 100 / 4096
    deviation = math.sqrt((1 - chance) / (count * chance))
    assert found["hold_small"] == pytest.approx((count, 100 * count), rel=5 * deviation)
    assert found["hold_small"][1] % 4096 == 0


def test_keys_beyond_the_limit_are_counted(tell, tmp_path):
    assert re.search(r"no room .*: 5\.", tell("full").stderr)
    count = 2**20 - 1
    assert held(tmp_path, "pool") == {"hold_small": (count, 100 * count), "hold_large": (1, 5000)}


def test_killed_processes_leave_what_each_added(tell, tmp_path):
    assert re.search(r"did not hold.*: 1\.", tell("killed", status=-signal.SIGKILL).stderr)
    assert held(tmp_path, "pool") == {"hold_small": (1, 100), "hold_large": (1, 5000)}
    assert held(tmp_path, "childs") == {"hold_large": (1, 5000)}


def test_different_units_are_not_added_up(tell, tmp_path):
    assert re.search(r"Processes that gave another.*: 1\.", tell("units").stderr)
    assert held(tmp_path, "pool") == {"hold_small": (1, 100)}


def test_a_capture_may_be_opened_before_the_first_add(tell, tmp_path):
    (tmp_path / "taken.pprof").write_bytes(tell("captured", text=False).stdout)
    report = top(tmp_path / "taken.pprof")
    assert (report["total"], report["unit"]) == (5900, "bytes")


def test_each_start_begins_with_nothing_held(program, tmp_path):
    run(program, "restarted", cwd=tmp_path)
    assert held(tmp_path / "first", "pool") == {"hold_small": (1, 100)}
    assert held(tmp_path / "second", "pool") == {"hold_large": (1, 5000)}


def test_kinds_that_are_unused_or_not_asked_for_leave_no_file(tell, tmp_path):
    summary = tell("exact", "spans").stderr
    assert "nothing was written" in summary and "killed" not in summary
    assert kinds_in(tmp_path) == set()


def test_the_summary_mentions_spans(tell, tmp_path):
    assert re.search(r"spans took .* in parse itself", tell("spans", "spans,custom").stderr)
    assert kinds_in(tmp_path) == {"spans"}
