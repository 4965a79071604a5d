"""The units of docs/deploy.md, under a live systemd. They change the system, so these tests run
only in the guests of tests/machines/run."""
import os
import re
import shutil
from pathlib import Path

import pytest

from pprof import Profile
from run_support import MS, wait_until
from support import ROOT, run

pytestmark = pytest.mark.skipif("WICK_DISPOSABLE_MACHINE" not in os.environ,
                                reason="runs in tests/machines/run")

UNITS = Path("/run/systemd/system")
PROFILES = Path("/var/lib/server/profiles")
WITH_RUN, DROP_IN = re.findall(r"```ini\n(.*?)```", (ROOT / "docs/deploy.md").read_text(), re.S)
PRELOADED = ("[Service]\nType=notify\nExecStart=/usr/bin/server\nExecReload=kill -HUP $MAINPID\n"
             + DROP_IN)
each_way = pytest.mark.parametrize("unit", [WITH_RUN, PRELOADED], ids=["run", "preload"])


def show(name):
    return run("systemctl", "show", "--value", "-p", name, "server.service").stdout.strip()


def journal():
    run("journalctl", "--sync")
    return run("journalctl", "-o", "cat", f"_SYSTEMD_INVOCATION_ID={show('InvocationID')}").stdout


@pytest.fixture
def start(build):
    def start_unit(unit, *settings):
        (UNITS / "server.service").write_text(unit + "\n".join(settings) + "\n")
        run("systemctl", "daemon-reload")
        run("systemctl", "start", "server")

    shutil.copy(build("systemd_server.c"), "/usr/bin/server")
    yield start_unit
    run("systemctl", "stop", "server.*", status=None)
    run("systemctl", "reset-failed")
    run("rm", "-rf", "/usr/bin/server", PROFILES.parent, "/var/lib/private/server",
        *UNITS.glob("server.*"))


def stored(kind):
    return [Profile(path) for path in PROFILES.rglob(f"{kind}-*.pb.gz")]


def stop_and_check():
    run("systemctl", "stop", "server.service")
    assert show("Result") == "success"
    wait_until(lambda: stored("cpu"))
    assert sum(profile.cumulative("cpu", "work") for profile in stored("cpu")) == pytest.approx(
        500 * MS, rel=0.2)


@each_way
def test_start_reload_and_stop(start, unit):
    start(unit)
    run("systemctl", "reload", "server")
    wait_until(lambda: show("StatusText") == "reloaded")
    stop_and_check()


@pytest.mark.parametrize("unit, mode", [
    (WITH_RUN, "mixed"), (WITH_RUN, "process"), (PRELOADED, "process")],
    ids=["run-mixed", "run-process", "preload-process"])
def test_kill_mode(start, unit, mode):
    start(unit, f"KillMode={mode}")
    stop_and_check()


@each_way
def test_hardened(start, unit):
    start(unit, "DynamicUser=yes", "ProtectSystem=strict", "ProtectHome=yes", "PrivateNetwork=yes",
          "SystemCallFilter=@system-service", "RestrictAddressFamilies=AF_UNIX", "ProcSubset=pid",
          "CapabilityBoundingSet=", "MemoryDenyWriteExecute=yes")
    stop_and_check()


def test_a_narrow_filter_leaves_the_server_running_and_is_named(start):
    start(WITH_RUN, "SystemCallFilter=@system-service", "SystemCallFilter=~memfd_create")
    assert show("ActiveState") == "active"
    assert "memfd_create" in journal()


def test_socket_activation_and_the_watchdog(start):
    (UNITS / "server.socket").write_text("[Socket]\nListenStream=/run/server.socket\n")
    start(WITH_RUN, "WatchdogSec=30", "[Unit]", "Requires=server.socket", "After=server.socket")
    began = show("WatchdogTimestampMonotonic")
    wait_until(lambda: show("WatchdogTimestampMonotonic") != began)
    stop_and_check()


def test_the_heap_profile_outlives_a_server_that_runs_out_of_memory(start):
    start(WITH_RUN.replace("-- /usr/bin/server", "-- /usr/bin/server leak"),
          "MemoryMax=300M", "OOMPolicy=continue")
    run("systemctl", "reload", "server")
    wait_until(lambda: show("ActiveState") == "failed")
    assert max(profile.cumulative("inuse_space", "leak") for profile in stored("heap")) > 200 << 20
