"""When `wall` first looks at a process, how often it does, and which windows tell of a denial."""
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from pprof import Profile, only_profile
from run_support import MS, NOBODY, install, wait_until
from support import WICK, run, top_with_errors, wick


def test_process_too_young_for_one_look_does_not_wait_for_the_next(tmp_path):
    """It is seen 1.25 s in. The next look at every process would come between 1.5 and 2.5 s."""
    wick("run", "-o", tmp_path, "--wall-hz", "1", "--", "sleep", "1.7")
    assert only_profile(tmp_path, "wall").total("wall") > 1e9


def is_rare(sample):
    return sample.labels.get("sample_weight") == 4


def record_steady(build, folder, stall_ms, may_stall, *flags):
    """Gives the windows, and the two numbers that the program printed."""
    with subprocess.Popen([WICK, "run", "-o", folder, "--quiet", "--every", "1s", *flags, "--",
                           build("wall_steady.c"), str(stall_ms)],
                          stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        wait_until(lambda: may_stall(sorted(folder.glob("wall-*"))))
        printed = process.communicate()[0].split()
    return [Profile(path) for path in sorted(folder.glob("wall-*"))], *map(int, printed)


def has_slowed(paths):
    return paths and any(map(is_rare, Profile(paths[-1]).samples))


@pytest.mark.parametrize("stall_ms", [150, 900])
def test_looks_are_rare_under_steady_load_until_a_stall(build, tmp_path, stall_ms):
    """Rare looks are 100 to 300 ms apart, so the short stall may fall between two."""
    windows, life_ns, was_busy = record_steady(build, tmp_path, stall_ms, has_slowed)
    assert sum(each.total("wall") for each in windows) == pytest.approx(life_ns, abs=400 * MS)
    stalled, unseen = (sum(each.cumulative("wall", name) for each in windows)
                       for name in ("stall", "[not caught asleep]"))
    assert (stall_ms - 350) * MS < stalled < (stall_ms + 150) * MS
    if was_busy or stall_ms > 600:  # Two looks show a stall too.
        assert stalled + unseen > 20 * MS
        assert not any(map(is_rare, windows[-1].samples))

    rare = max(tmp_path.glob("wall-*"), key=lambda path: Profile(path).total("wall", is_rare))
    row = top_with_errors("--label", "sample_weight=4", rare)["rows"][0]
    assert row["error"] == pytest.approx((row["flat"] * 4 * 50 * MS) ** 0.5, rel=0.01)


def test_a_chosen_rate_is_kept_under_steady_load(build, tmp_path):
    windows, *_ = record_steady(build, tmp_path, 0, lambda paths: len(paths) > 7, "--wall-hz", "20")
    assert not any(is_rare(sample) for each in windows for sample in each.samples)


def test_denial_is_explained_only_while_its_process_lives(build):
    with tempfile.TemporaryDirectory() as name:
        home = Path(name)
        home.chmod(0o777)
        run(install(home), "run", "-o", home / "out", "--every", "250ms", "--", "sh", "-c",
            '"$0" hide; sleep 0.75', shutil.copy(build("wall_states.c"), home), cwd=home,
            user=NOBODY if os.geteuid() == 0 else None)
        windows = [Profile(path) for path in sorted(home.glob("out/wall-*"))]
    denied = [window for window in windows if window.cumulative("wall", "[stack not readable]")]
    assert denied
    for window in denied:
        assert any("Processes: 1." in text for text in window.comments)
    assert windows[-1].comments == []
