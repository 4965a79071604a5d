"""When `wall` first looks at a process, and which windows tell of a denial."""
import os
import shutil
import tempfile
from pathlib import Path

from pprof import Profile, only_profile
from run_support import NOBODY, install
from support import run, wick


def test_process_too_young_for_one_look_does_not_wait_for_the_next(tmp_path):
    """It is seen 1.25 s in. The next look at every process would come between 1.5 and 2.5 s."""
    wick("run", "-o", tmp_path, "--wall-hz", "1", "--", "sleep", "1.7")
    assert only_profile(tmp_path, "wall").total("wall") > 1e9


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
