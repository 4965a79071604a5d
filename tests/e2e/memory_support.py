"""Runs the memory workloads, and judges profiles by the truth that they print.

Sampling is Poisson: B bytes at an interval of I give B / I samples, so the estimate's relative
variance is I / B at most. In a storm of n samples a second, each one that is kept stands for up to
n / 1024, and the variance grows by that factor. Tolerances are six deviations.
"""
import math
import os
from collections import Counter

import pytest

from pprof import only_profile
from support import wick

KIB, MIB = 1 << 10, 1 << 20
DEFAULT_INTERVAL = 448 * KIB
LIBRARIES = {"jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4",
             "mimalloc": "libmimalloc.so"}


class Allocator:
    def __init__(self, name, is_linked=False):
        self.name = name
        self.title = f"{name}-linked" if is_linked else name
        library = LIBRARIES.get(name)
        self.flags = ("-Wl,--no-as-needed", f"-l:{library}") if is_linked else ()
        self.env = {**os.environ, **({"LD_PRELOAD": library} if library and not is_linked else {})}


PRELOADED = [Allocator(name) for name in ["glibc", *LIBRARIES]]
LINKED = [Allocator(name, is_linked=True) for name in LIBRARIES]


def on_each(allocators):
    return pytest.mark.parametrize("allocator", allocators, ids=lambda allocator: allocator.title)


def tolerance(size, interval=DEFAULT_INTERVAL, *, among=0):
    """For an estimate of `size` bytes, where `among` bytes in all may have made one storm."""
    return 6 * math.sqrt(interval / size * max(1, among / interval / 1024))


class Measured:
    """One run. `truth` and `found` map (kind, sample type, function) to a value."""

    def __init__(self, folder, *command, interval=None, flags=(), **options):
        if interval:
            flags = ["--heap-interval", interval, *flags]
        self.result = wick("run", "-o", folder, *flags, "--", *command, **options)
        assert "cannot be preloaded" not in self.result.stderr
        self.folder = folder
        truth = Counter()
        for kind, sample_type, function, value in map(str.split, self.result.stdout.splitlines()):
            truth[kind, sample_type, function] += int(value)
        self.truth = dict(truth)
        profiles = {kind: self.profile(kind) for kind in {kind for kind, _, _ in truth}}
        self.found = {(kind, sample_type, function): under(profiles[kind], sample_type, function)
                      for kind, sample_type, function in truth}

    def profile(self, kind):
        return only_profile(self.folder, kind)

    def assert_exact(self):
        assert self.truth and self.found == self.truth

    def assert_within(self, share):
        """`share` is a number, or a function of a key of `truth`. What is 0 must be exactly so."""
        assert self.truth and self.found == {
            key: value and pytest.approx(value, rel=share(key) if callable(share) else share)
            for key, value in self.truth.items()}


def stem(name):
    return name.partition("(")[0]


def under(profile, sample_type, function):
    return profile.total(sample_type, lambda sample: function in map(stem, sample.names))
