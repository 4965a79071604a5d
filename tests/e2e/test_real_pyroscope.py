"""Uploads to a real Pyroscope, and reads the totals back through its query API.

It runs only if WICK_TEST_PYROSCOPE holds the address of a server that takes test data without
credentials, such as http://localhost:4040. Each run adds a service named wick-test-*.
"""
import collections
import json
import os
import time
import urllib.request
import uuid

import pytest

from handmade import write_samples
from pprof import only_profile
from run_support import wait_until
from support import BUILD, ROOT, wick

SERVER = os.environ.get("WICK_TEST_PYROSCOPE", "").rstrip("/")
pytestmark = pytest.mark.skipif(not SERVER, reason="WICK_TEST_PYROSCOPE names no server")

IDS = {
    "cpu": "process_cpu:cpu:nanoseconds:cpu:nanoseconds",
    "wall": "wall:wall:nanoseconds:wall:nanoseconds",
    "heap": "memory:inuse_space:bytes:space:bytes",
    "allocs": "memory:alloc_space:bytes:space:bytes",
    "peak": "memory_peak:inuse_space:bytes:space:bytes",
    "mapped": "memory_mapped:inuse_space:bytes:space:bytes",
    "block": "block:delay:nanoseconds:contentions:count",
    "mutex": "mutex:delay:nanoseconds:contentions:count",
    "threads": "threads:threads:count:threads:count",
}


def flame_graph(kind, **labels):
    """The total, and each function's own amount."""
    selector = ",".join(f"{key}={json.dumps(value)}" for key, value in labels.items())
    now_ms = int(time.time() * 1000)
    query = {"profileTypeID": IDS[kind], "labelSelector": f"{{{selector}}}", "maxNodes": 10**6,
             "start": now_ms - 600_000, "end": now_ms + 60_000}
    request = urllib.request.Request(f"{SERVER}/querier.v1.QuerierService/SelectMergeStacktraces",
                                     json.dumps(query).encode(),
                                     {"Content-Type": "application/json"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        graph = json.load(reply).get("flamegraph", {})
    own = collections.Counter()
    for level in graph.get("levels", []):
        numbers = list(map(int, level["values"]))  # Offset, total, own amount and name.
        for amount, name in zip(numbers[2::4], numbers[3::4]):
            own[graph["names"][name]] += amount
    return int(graph.get("total", 0)), +own


def wait_for_total(kind, **labels):
    wait_until(lambda: flame_graph(kind, **labels)[0])
    return flame_graph(kind, **labels)


@pytest.fixture(scope="module")
def recorded(build, tmp_path_factory):
    folder, service = tmp_path_factory.mktemp("run"), f"wick-test-{uuid.uuid4().hex}"
    program = build("labels_scenes.c", f"-I{ROOT}/include", f"-L{BUILD}/lib",
                    f"-Wl,-rpath,{BUILD}/lib", "-lwick")
    wick("run", "-o", folder, "--profiles", ",".join(IDS), "--pyroscope", SERVER, "--service",
         service, "--label", "zone=north", "--spool", folder / ".spool", "--", program, "split")
    return folder, service


@pytest.mark.parametrize("kind", IDS)
def test_each_kind_comes_back_by_function(recorded, kind):
    folder, service = recorded
    profile, measure = only_profile(folder, kind), IDS[kind].split(":")[1]
    own = collections.Counter()
    for sample in profile.samples:
        own[sample.names[0]] += sample.values[measure]
    assert wait_for_total(kind, service_name=service, zone="north") == (own.total(), +own)
    assert flame_graph(kind, service_name=service, zone="south")[0] == 0


@pytest.mark.parametrize("kind", IDS)
def test_each_kind_comes_back_by_the_labels_of_samples(recorded, kind):
    folder, service = recorded
    profile, measure = only_profile(folder, kind), IDS[kind].split(":")[1]
    if wait_for_total("cpu", service_name=service) == flame_graph("cpu", service_name=service,
                                                                  process=""):
        pytest.skip("this server makes no series of the labels of samples")
    wait_for_total(kind, service_name=service)
    for route in "/a", "/b":
        assert flame_graph(kind, service_name=service, route=route)[0] == profile.total(
            measure, lambda sample: sample.labels.get("route") == route)


@pytest.mark.parametrize("kind, types", [
    ("cpu", [("cpu", "nanoseconds")]), ("heap", [("inuse_space", "bytes"), ("space", "bytes")])])
def test_a_profile_past_the_servers_limits_keeps_its_total(tmp_path, kind, types):
    """The last type is the period's too."""
    service = f"wick-test-{uuid.uuid4().hex}"
    samples = [([f"leaf{i % 150}", f"middle{i // 150}", "main"], [i + 1] * len(types), {})
               for i in range(20000)]
    wick("push", "--pyroscope", SERVER, "--service", service,
         write_samples(tmp_path / f"{kind}.pb", samples, types))
    wait_until(lambda: flame_graph(kind, service_name=service)[0] == 20000 * 20001 // 2)
