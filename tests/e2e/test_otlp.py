"""What is particular to the OTLP uploader. Its limits and totals are in test_pyroscope.py."""
import subprocess
import time

import pytest

from handmade import write_profile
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


def test_only_passing_failures_are_retried(receiver, profile):
    faults = [Reply(429), Reply(502), Reply(503), Reply(504), CLOSE]
    receiver.fail(*faults)
    pushes = [subprocess.Popen([WICK, "push", "--otlp", receiver.url, profile],
                               stdout=subprocess.DEVNULL) for _ in faults]
    assert [push.wait(60) for push in pushes] == [0] * len(faults)
    assert [arrival.total for arrival in receiver.arrived()] == [6] * len(faults)


@pytest.mark.parametrize("reply, status, words", [
    (error_status(400, "bad index"), 1, "status 400: bad index"),
    (error_status(500, "broken"), 1, "status 500: broken"),
    (Reply(408), 1, "status 408"),
    (Reply(501, "plain words\n"), 1, "status 501: plain words"),
    (Reply(413, b"\x12\x7fcut"), 1, "status 413"),
    (partial_success(1, "too deep"), 1, "1 of its sample types rejected: too deep"),
    (partial_success(0, "old schema"), 0, "old schema"),
    (Reply(200, b"\x0a\xff"), 0, "1 of 1")])
def test_other_replies_are_final(receiver, profile, reply, status, words):
    receiver.fail(reply)
    result = wick("push", "--otlp", receiver.url, profile, status=status)
    assert words in result.stderr + result.stdout and len(receiver.requests) == 1
