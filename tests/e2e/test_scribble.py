"""A process that lies in its arena can neither crash the agent nor borrow its privileges."""
import os
import re
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from pprof import Profile
from run_support import NOBODY, Running, wait_until
from support import BUILD, ROOT, needs_root, run, wick

SECRET = "secret_function"


@pytest.fixture
def forger(build):
    return build("scribble_forger.c", f"-I{ROOT}/src", f"{ROOT}/src/arena/ring_write.c",
                 f"{ROOT}/src/arena/settings.c")


@pytest.fixture
def library(build):
    return build("scribble_secret.c", "-shared", "-fPIC", "-Wl,--build-id")


@pytest.fixture
def public():
    """A folder that every user can reach."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


def place(library, path, mode):
    path.parent.mkdir(mode=0o700, exist_ok=True)
    shutil.copy(library, path)
    path.chmod(mode)
    return path


def forged_names(folder, forger, library, path, before=(), prepare=lambda pid: None,
                 is_hasty=False):
    """The names that a sample gets, which `nobody` claims to have taken in the file at `path`."""
    build_id = re.search(r"Build ID: (\w+)", run("readelf", "-n", library).stdout)[1]
    address = re.search(rf"(\w+) T {SECRET}", run("nm", library).stdout)[1]
    with Running(folder, *before, forger, NOBODY, build_id, address, path,
                 *["hasty"] * is_hasty) as running:
        prepare(running.command.pid)
        if is_hasty:
            running.agent.stop()
        running.wick.stdin.close()
        if is_hasty:
            wait_until(lambda: not os.path.exists(f"/proc/{running.command.pid}"))
            running.agent.send(signal.SIGCONT)
        running.finish()
        names = {name for sample in running.profile().samples for name in sample.names
                 if sample.labels.get("thread") == "forged"}
    assert names
    return names


@needs_root
@pytest.mark.parametrize("name, mode, is_shown", [
    ("open.so", 0o644, True), ("shut.so", 0o600, False), ("shut/open.so", 0o644, False)])
@pytest.mark.parametrize("route", ["path", "symlink", "proc root", "proc fd"])
def test_only_a_readable_file_gives_names(tmp_path, public, forger, library, name, mode, is_shown,
                                          route):
    path = place(library, public / name, mode)
    (public / "link").symlink_to(path)
    with path.open("rb") as held:
        claimed = {"path": path, "symlink": public / "link", "proc root": f"/proc/self/root{path}",
                   "proc fd": f"/proc/{os.getpid()}/fd/{held.fileno()}"}[route]
        assert (SECRET in forged_names(tmp_path, forger, library, claimed)) == is_shown


@needs_root
@pytest.mark.parametrize("mode, is_shown", [(0o644, True), (0o600, False)])
def test_giving_up_root_and_exiting_unseen_gains_nothing(tmp_path, public, forger, library, mode,
                                                         is_shown):
    path = place(library, public / "library.so", mode)
    assert (SECRET in forged_names(tmp_path, forger, library, path, is_hasty=True)) == is_shown


@needs_root
@pytest.mark.parametrize("claimed", ["shut.so", "missing.so"])
def test_a_file_that_another_process_loaded_is_not_lent(tmp_path, public, forger, library, claimed):
    path = place(library, public / "shut.so", 0o600)
    before = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {path}" sleep 0.2; exec "$@"', "sh"]
    assert SECRET not in forged_names(tmp_path, forger, library, public / claimed, before)


@needs_root
def test_a_file_mapped_before_giving_up_root_keeps_its_names(tmp_path, public, forger, library):
    path = place(library, public / "shut.so", 0o600)
    before = ["sh", "-c", f'LD_PRELOAD="$LD_PRELOAD {path}" exec "$@"', "sh"]
    assert SECRET in forged_names(tmp_path, forger, library, path, before)


@needs_root
@pytest.mark.parametrize("mode, is_shown", [(0o644, True), (0o600, False)])
def test_a_debug_link_leads_only_where_its_owner_can_go(tmp_path, public, forger, library, mode,
                                                        is_shown):
    (public / "own.debug").symlink_to(place(library, public / "target.so", mode))
    own = public / "own.so"
    run("objcopy", "--strip-all", f"--add-gnu-debuglink={public}/own.debug", library, own)
    own.write_bytes(own.read_bytes().replace(SECRET.encode(), b"x" * len(SECRET)))
    os.chown(own, NOBODY, NOBODY)
    assert (SECRET in forged_names(tmp_path, forger, library, own)) == is_shown


@needs_root
@pytest.mark.parametrize("make, is_shown", [(shutil.copy, True), (os.symlink, False),
                                            (os.link, False)])
def test_a_perf_map_is_never_a_link(tmp_path, public, forger, library, make, is_shown):
    (public / "map").write_text(f"0 100000 {SECRET}\n")
    made = []

    def make_map(pid):
        make(public / "map", f"/tmp/perf-{pid}.map")
        made.append(f"/tmp/perf-{pid}.map")

    try:
        names = forged_names(tmp_path, forger, library, "", prepare=make_map)
    finally:
        for path in made:
            os.unlink(path)
    assert (SECRET in names) == is_shown


def test_windows_go_on_after_noise(tmp_path, build, forger):
    """test_run.py has a process that overwrites its whole arena."""
    script = f'{forger} {os.geteuid()} "" 1 noise; exec "$0" first'
    wick("run", "-o", tmp_path, "--every", "1s", "--", "sh", "-c", script, build("run_steps.c"))
    profiles = [Profile(path) for path in tmp_path.glob("*.pb.gz")]
    assert any("first" in sample.names for profile in profiles for sample in profile.samples
               if profile.path.name.startswith("cpu-"))


def test_a_mistake_is_told_in_its_own_window_only(tmp_path, build, forger):
    mistaken = build("scribble_mistaken.c", f"-I{ROOT}/include", f"-L{BUILD}/lib", "-lwick",
                     f"-Wl,-rpath,{BUILD}/lib")
    script = f'{forger} {os.geteuid()} "" 1 ""; {mistaken}'
    told = {"cpu": "were malformed", "pool": "added again"}

    def files(kind):
        return list(tmp_path.glob(f"{kind}-*.pb.gz"))

    with Running(tmp_path, "sh", "-c", script, flags=["--every", "200ms"]) as running:
        perf_map = Path(f"/tmp/perf-{running.command.pid}.map")
        perf_map.write_text("malformed\n")
        running.callback(perf_map.unlink)
        running.wick.stdin.write(b"\n")
        wait_until(lambda: all(len(files(kind)) >= 3 for kind in told))
        running.wick.stdin.close()
        running.finish()
        running.agent.wait()
    for kind, text in told.items():
        assert sum(text in " ".join(Profile(path).comments) for path in files(kind)) == 1, kind
