"""truth.c measures its own functions with the kernel's clocks. The profile must agree.

A long thread's 1.5 s are out by a period or two, at most 1.6% at the default rate.

Each of the 3,000 threads of 1 ms is sampled, or not, with a chance p of 1 ms over the period, so
their total has a relative deviation of sqrt((1 - p) / (3000 p)). At 250 Hz that is 3.2%, and 20% is
six deviations. At the default rate it is up to 6.1%, and the same six deviations are 37%.
"""
import pytest

from pprof import only_profile
from support import wick


@pytest.mark.parametrize("rate, short_tolerance", [
    pytest.param([], 0.37, id="default"),
    pytest.param(["--hz", 250], 0.20, id="250"),
    pytest.param(["--hz", 1000], 0.20, id="1000")])
def test_cpu_time_of_every_function(build, tmp_path, rate, short_tolerance):
    output = wick("run", "-o", tmp_path, *rate, "--quiet", "--", build("truth.c"), "cpu").stdout
    truth = {function: int(ns) for _, _, function, ns in map(str.split, output.splitlines())}
    assert set(truth) == {"long_thread", "short_thread", "inside_libc", "inside_kernel"}

    profile = only_profile(tmp_path)
    shares = {name: profile.cumulative("cpu", name) / ns for name, ns in truth.items()}
    assert shares.pop("short_thread") == pytest.approx(1, abs=short_tolerance)
    assert shares == pytest.approx(dict.fromkeys(shares, 1), abs=0.05)
    # glibc does block every signal while it makes a thread.
    assert all("pthread_create" in " ".join(sample.names) for sample in profile.samples
               if "[signal blocked]" in sample.names)

    true_period = profile.total("cpu") / profile.total("samples")
    assert profile.period == pytest.approx(true_period, rel=0.01)


@pytest.mark.parametrize("way, blamed", [
    ("handler", "guilty"), ("alternate", "guilty"),
    ("crash", "[signal blocked]"), ("raw", "[signal blocked]")])
def test_time_with_every_signal_blocked(build, tmp_path, way, blamed):
    wick("run", "-o", tmp_path, "--", build("cpu_blocked.c"), way)
    profile = only_profile(tmp_path)
    shares = {name: profile.total("cpu", lambda sample: name == next(
                  (each for each in sample.names if each in (blamed, "innocent")), None))
              / profile.total("cpu") for name in (blamed, "innocent")}
    assert shares == pytest.approx(dict.fromkeys(shares, 0.5), abs=0.15)
