"""A quick part of tests/suites/run: CPython's own tests end the same with and without wick."""
import re
from pathlib import Path

import pytest

from support import ROOT, run

# Classes that neither sleep for long nor depend on speed.
CASES = ["PosixTests", "WakeupFDTests", "RaiseSignalTest", "ExecTests", "ForkTests",
         "FDInheritanceTests", "Callbacks", "SampleCallbacksTestCase", "LoaderTest",
         "test_pthread_sigmask", "test_sigpending", "test_sigwaitinfo", "test_various_ops",
         "test_main_thread_after_fork_*", "test_foreign_thread", "test_empty_env",
         "test_close_fds", "test_restore_signals", "test_preexec", "test_error_conditions"]


@pytest.mark.skipif(not list(Path("/usr/lib").glob("python3*/test/test_os.py")),
                    reason="CPython's test suite is not installed")
def test_cpython_agrees():
    suites = ["threading", "signal", "subprocess", "os", "select", "ctypes"]
    result = run(ROOT / "tests" / "suites" / "run", *suites,
                 *(f"--match={case}" for case in CASES), status=None)
    assert result.returncode == 0, result.stdout + result.stderr
    assert sorted(re.findall(r"^(\w+): .* 0 differ", result.stdout, re.M)) == sorted(suites)
