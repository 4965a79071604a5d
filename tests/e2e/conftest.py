"""Fixtures for the end-to-end tests. WICK_BUILD names the build folder (default: build)."""
import pytest

from support import Compiler


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """build("name.c", *flags) compiles tests/programs/name.c once and gives its path."""
    return Compiler(tmp_path_factory.mktemp("programs"))
