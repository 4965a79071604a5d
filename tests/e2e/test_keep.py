"""--keep, and reading a directory whose snapshots are stored only when they change."""
import shutil
import time

import pytest

from support import wick

DAY = 86400


def plant(folder, kind, age_s, size=1):
    stamp = time.strftime("%Y%m%dT%H%M%S.000Z", time.gmtime(time.time() - age_s))
    path = folder / f"{kind}-{stamp}.pb.gz"
    path.write_bytes(bytes(size))
    return path


@pytest.mark.parametrize("flags, n_kept", [
    ((), 3), (("--every", "1s"), 2), (("--every", "1s", "--keep", "all"), 3),
    (("--keep", "1d"), 1), (("--keep", "1MiB"), 2), (("--keep", " 1 MiB , 1d"), 1)])
def test_the_oldest_go(tmp_path, flags, n_kept):
    files = [plant(tmp_path, "cpu", age, 400_000) for age in (60, 2 * DAY, 8 * DAY)]
    wick("run", "-o", tmp_path, "--profiles", "cpu", *flags, "--", "true")
    assert [path for path in files if path.exists()] == files[:n_kept]
    assert not (tmp_path / "wick.log").exists()


@pytest.mark.parametrize("text", ["7", "0d", "-1d", "1d,2d", "1d,", "1d,1G,1G", "soon", "1e99d"])
def test_a_bad_limit_is_refused(tmp_path, text):
    result = wick("run", "-o", tmp_path, f"--keep={text}", "--", "true", status=2)
    assert f"not '{text}'" in result.stderr


def test_a_period_gets_the_snapshot_that_was_current(tmp_path):
    wick("run", "-o", tmp_path / "run", "--profiles", "heap", "--", "true")
    plant(tmp_path, "heap", 9000)  # Neither of these two can be read.
    plant(tmp_path, "heap", 60)
    current = plant(tmp_path, "heap", 7200)
    shutil.copy(next((tmp_path / "run").glob("heap-*")), current)
    result = wick("top", "--since", "1h", "--until", "30m", tmp_path)
    assert f"{current}: stored before that period" in result.stderr
    assert "no profile starts" in wick("top", "--until", "3h", tmp_path, status=1).stderr
