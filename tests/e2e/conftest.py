"""Fixtures for the end-to-end tests. WICK_BUILD names the build folder (default: build)."""
import os
import signal
import tempfile
import uuid
from pathlib import Path

import pytest

from run_support import NOBODY, install
from support import Compiler, needs_root


def pytest_configure():
    """`nohup` and `&` have these ignored, which programs would inherit. A handler, they do not."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("name.c", *flags) compiles tests/programs/name.c once and gives its path."""
    return Compiler(tmp_path_factory.mktemp("programs"))


@pytest.fixture
def steps(build):
    return build("run_steps.c")


@pytest.fixture(params=["self", pytest.param("nobody", marks=needs_root)])
def home(request):
    """A folder, and the options that run a copy of wick in it as its owner."""
    with tempfile.TemporaryDirectory() as name:
        options = {"program": install(Path(name))}
        if request.param == "nobody":
            os.chown(name, NOBODY, NOBODY)
            options.update(user=NOBODY, group=NOBODY, extra_groups=[])
        yield Path(name), options


@pytest.fixture(autouse=True)
def own_spool(monkeypatch, tmp_path_factory):
    """Keeps uploads out of the user's spool, and of other tests'."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / uuid.uuid4().hex))
