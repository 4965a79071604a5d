"""What is particular to the OTLP uploader. Its limits and totals are in test_pyroscope.py."""
import subprocess
import time

import pytest

from handmade import write_profile, write_samples
from receiver_otlp import PATH, OtlpReceiver, error_status, partial_success
from receivers import CLOSE, Reply
from support import WICK, wick


@pytest.fixture
def receiver():
    with OtlpReceiver() as started:
        yield started


@pytest.fixture
def profile(tmp_path):
    trace, span = "trace_id=" + "ab" * 16, "span_id=" + "0c" * 8
    stacks = {("main;linked", trace, span): 1, ("main;half", span): 2,
              ("main;named", "thread=io", "process=app", "http.route=/a"): 3}
    return write_profile(tmp_path / "cpu.pb.gz", stacks, start_s=int(time.time()), build_id="b1d2",
                         comment="a note")


@pytest.mark.parametrize("suffix", ["", "/", PATH])
def test_links_and_attributes(receiver, profile, suffix):
    wick("push", "--otlp", receiver.url + suffix, "--label", "host.name=h", profile)
    [stored], [dictionary] = receiver.stored, receiver.dictionaries
    assert stored.labels == {"service.name": "app", "host.name": "h"}
    assert {row.stack[0]: row.labels for row in stored.rows} == {
        "linked": {"trace_id": "ab" * 16, "span_id": "0c" * 8}, "half": {"span_id": "0c" * 8},
        "named": {"thread.name": "io", "process.executable.name": "app", "http.route": "/a"}}
    attributes = list(dictionary.attributes.seen.values())
    assert len(dictionary.links.entries) == 2 and "trace_id" not in dict(attributes)
    assert ("pprof.profile.comment", ["a note"]) in attributes
    assert dictionary.locations[1]["profile.frame.type"] == "native"
    assert dictionary.locations[1]["mapping"] == {
        "file": "/opt/app", "process.executable.build_id.gnu": "b1d2",
        "pprof.mapping.has_functions": True}


def test_each_type_goes_by_itself_and_a_retry_counts_nothing_twice(receiver, tmp_path):
    path = write_samples(tmp_path / "heap.pb", [(["a"], [0, 600, 0], {}), (["b"], [2, 201, 0], {})],
                         [("inuse_objects", "count"), ("inuse_space", "bytes"), ("no", "count")],
                         default="inuse_space")
    receiver.fail(None, Reply(429))
    wick("push", "--otlp", receiver.url, path)
    assert [(one.id.split(":")[1], [row.value for row in one.rows]) for one in receiver.stored] == [
        ("inuse_space", [600, 201]), ("inuse_objects", [2])]


@pytest.mark.parametrize("period, time_ns, id_", [
    (10, 30, "process_cpu:cpu:nanoseconds:cpu:nanoseconds"),
    (10, 31, "cpu:cpu:nanoseconds:cpu:nanoseconds"),
    (0, 30, "cpu:cpu:nanoseconds:cpu:nanoseconds")])
def test_cpu_time_is_stored_once_and_exactly(receiver, tmp_path, period, time_ns, id_):
    wick("push", "--otlp", receiver.url,
         write_samples(tmp_path / "cpu.pb", [(["f"], [3, time_ns], {})],
                       [("samples", "count"), ("cpu", "nanoseconds")], period=period))
    assert receiver.totals() == {id_: time_ns}


@pytest.mark.parametrize("kind", ["cpu", "heap"])
def test_room_is_left_for_the_servers_copies_of_mappings(receiver, tmp_path, kind):
    libraries = [f"in library {i}" for i in range(60)]
    samples = [([f"leaf{i}", *libraries], [1], {}) for i in range(1000)]
    wick("push", "--otlp", receiver.url,
         write_samples(tmp_path / f"{kind}.pb", samples, modules=libraries))
    assert sum(receiver.totals().values()) == 1000


def test_passing_failures_are_retried(receiver, profile):
    faults = [Reply(429), error_status(500, "outage"), Reply(502), Reply(503), Reply(504), CLOSE]
    receiver.fail(*faults)
    pushes = [subprocess.Popen([WICK, "push", "--otlp", receiver.url, profile],
                               stdout=subprocess.DEVNULL) for _ in faults]
    assert [push.wait(60) for push in pushes] == [0] * len(faults)
    assert [arrival.total for arrival in receiver.arrived()] == [6] * len(faults)


@pytest.mark.parametrize("reply, status, words", [
    (error_status(400, "bad index"), 1, "status 400: bad index"),
    (Reply(404, "plain words\n"), 1, "status 404: plain words"),
    (Reply(413, b"\x12\x7fcut"), 1, "status 413"),
    (partial_success(1, "too deep"), 1, "rejected: too deep"),
    (partial_success(0, "old schema"), 0, "old schema"),
    (Reply(200, b"\x0a\xff"), 0, "1 of 1")])
def test_other_replies_are_final(receiver, profile, reply, status, words):
    receiver.fail(reply)
    result = wick("push", "--otlp", receiver.url, profile, status=status)
    assert words in result.stderr + result.stdout and len(receiver.requests) == 1
