"""--cloud-profiler. Every run names a loopback endpoint, and a key whose token_uri is loopback."""
import json
import os

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec

from handmade import write_profile
from pprof import only_profile
from receiver_cloud_profiler import PROJECT, CloudProfilerReceiver, api_error, pem, private_key
from receivers import RESET, Reply
from support import CORPUS, needs_corpus, top, wick


@pytest.fixture
def receiver():
    with CloudProfilerReceiver() as receiver:
        yield receiver


@pytest.fixture
def push(receiver, tmp_path):
    options = receiver.options(tmp_path)

    def push(*flags, count=1, **keywords):
        files = [write_profile(tmp_path / f"cpu-{n}.pb.gz", {"main;work": n + 1}, start_s=100 + n)
                 for n in range(count)]
        return wick("push", *options, *flags, *files, **keywords)
    return push


def steps(receiver):
    return ["token" if request.path == "/token" else getattr(request.outcome, "status", "reset")
            for request in receiver.requests]


def test_a_run_sends_each_kind_under_its_type(receiver, tmp_path):
    work = "x = [bytes(1 << 20) for _ in range(30)]; sum(range(5 * 10**6))"
    wick("run", "-o", tmp_path / "out", *receiver.options(tmp_path), "--service", "shop", "--",
         "/usr/bin/python3", "-c", work)
    sent = {message["profileType"]: message for message in receiver.messages}
    for name, kind, measure in [("CPU", "cpu", "cpu/nanoseconds"),
                                ("WALL", "wall", "wall/nanoseconds"),
                                ("PEAK_HEAP", "peak", "inuse_space/bytes"),
                                ("HEAP_ALLOC", "allocs", "alloc_space/bytes")]:
        stored = only_profile(tmp_path / "out", kind).total(measure.split("/")[0])
        assert sent[name]["totals"][measure] == stored > 0
        assert ("duration" in sent[name]) == (kind != "peak")
        assert sent[name]["deployment"] == {"projectId": PROJECT, "target": "shop", "labels": {}}
    assert steps(receiver).count("token") == 1


def test_a_failed_upload_is_retried_and_a_revoked_token_renewed(receiver, push):
    receiver.fail(Reply(503), None, None, api_error(401, "UNAUTHENTICATED", "revoked"), None, RESET)
    push(count=2)
    assert steps(receiver) == ["token", "token", 200, 401, "token", "reset", 200]
    assert [arrival.total for arrival in receiver.arrived()] == [10**6, 2 * 10**6]


def test_a_token_near_its_end_is_not_used_again(receiver, push):
    receiver.tokens["Bearer brief"] = float("inf")
    receiver.fail(Reply(200, json.dumps({"access_token": "brief", "expires_in": 0})))
    push(count=3)
    assert steps(receiver) == ["token", 200, "token", 200, 200]


def test_a_rotated_key_is_picked_up(receiver, push, tmp_path):
    def rotate_after_one(request, create=receiver.create):
        reply = create(request)
        if receiver.key_id == "first":
            receiver.key_id, receiver.tokens = "second", {}
            receiver.options(tmp_path)
        return reply
    receiver.create = rotate_after_one
    push(count=2)
    assert steps(receiver) == ["token", 200, 401, "token", 200]


def test_retry_delay_is_waited_for(receiver, push):
    receiver.fail(None, api_error(409, "ABORTED", "throttled", {"retryDelay": "0.4s"}))
    push()
    assert steps(receiver) == ["token", 409, 200]
    assert receiver.requests[2].at - receiver.requests[1].at >= 0.4


@pytest.mark.parametrize("faults, reason", [
    ([None, api_error(403, "PERMISSION_DENIED", "API is off")], "PERMISSION_DENIED: API is off"),
    ([None, api_error(401, "UNAUTHENTICATED", "no")] * 2, "status 401: UNAUTHENTICATED: no"),
    ([Reply(400, '{"error": "invalid_grant", "error_description": "Invalid JWT"}')],
     "asking for a token: status 400: invalid_grant: Invalid JWT"),
])
def test_a_refusal_is_final_and_has_the_servers_reason(receiver, push, faults, reason):
    receiver.fail(*faults)
    assert reason in push(status=1).stderr
    assert len(receiver.requests) == len(faults)


def test_an_echoed_token_is_not_printed(receiver, push):
    receiver.create = lambda request: api_error(403, "DENIED", request.headers["Authorization"])
    stderr = push(status=1).stderr
    assert "DENIED" in stderr and next(iter(receiver.tokens)).split()[1] not in stderr


def test_a_token_cannot_add_a_header(receiver, push):
    receiver.fail(Reply(200, json.dumps({"access_token": "a\r\nX-Extra: 1"})))
    push()
    assert steps(receiver) == ["token", "token", 200]


def test_names_are_mended_and_the_user_is_told(receiver, push):
    stderr = push("--service", "_My Shop (é)", "--label", "K8s.pod_name=Ünï 1", "--label",
                  "instance=web-1").stderr
    assert "sent as 'my-shop'" in stderr and "sent as 'k8s-pod-name'" in stderr
    assert receiver.messages[0]["deployment"]["target"] == "my-shop"
    assert receiver.messages[0]["labels"] == {"instance": "web-1", "k8s-pod-name": "Ünï 1"}


def test_hosts_share_a_deployment(receiver, push):
    for host in "ab":
        push("--label", f"host={host}", "--label", "version=1", "--label", "Zone=z")
    assert [(one["deployment"]["labels"], one["labels"]) for one in receiver.messages] == [
        ({"version": "1", "zone": "z"}, {"host": host}) for host in "ab"]


def test_a_spent_quota_is_not_asked_again_at_once(receiver, push):
    receiver.fail(None, api_error(429, "RESOURCE_EXHAUSTED", "Quota exceeded"))
    assert "Quota exceeded" in push(count=2, status=1).stderr
    assert steps(receiver) == ["token", 429]


@pytest.mark.parametrize("flags, cause", [
    (["--cloud-profiler", "My/Project"], "is not a project ID"),
    (["--service", "__"], "needs an ASCII letter or digit"),
    (["--label", "a.b=1", "--label", "a_b=2"], "both be sent as 'a-b'"),
    (["--label", "a=" + "é" * 257], "at most 512 bytes"),
    (["--label", "a=" + "x" * 512, "--label", "b=" + "x" * 511], "take 1025 bytes"),
])
def test_what_cannot_be_mended_is_refused_before_any_request(receiver, push, flags, cause):
    result = push(*flags, status=None)
    assert result.returncode != 0 and cause in result.stderr and not receiver.requests


def test_a_bad_key_file_is_explained_and_never_quoted(receiver, push, tmp_path):
    key, path = receiver.key(), tmp_path / "key.json"
    text, secret = json.dumps(key, indent=2), key["private_key"].splitlines()[3]

    def edited(**fields):
        return json.dumps({name: value for name, value in (key | fields).items() if value})

    locked = pem(private_key("first"), serialization.BestAvailableEncryption(b"word"))
    for content, cause in [
        (text[:-2], "the JSON is cut short"),
        (text.replace("\\n", "\n"), "line 5, column"),
        (text.encode("utf-16"), "UTF-16"),
        (text + " " * 65536, "larger than 64 KiB"),
        (edited(type="authorized_user"), '"type" is not "service_account"'),
        (edited(client_email=None), 'has no "client_email"'),
        (edited(private_key=[secret]), '"private_key" is not a string'),
        (edited(private_key=key["private_key"][:900]), "not a whole key in PEM form"),
        (edited(private_key=locked), "is encrypted"),
        (edited(private_key=pem(ec.generate_private_key(ec.SECP256R1()))), "not an RSA key"),
    ]:
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        stderr = push(status=1).stderr
        assert str(path) in stderr and cause in stderr and secret[:12] not in stderr
    stderr = push("--cloud-profiler-key-file", text, status=None).stderr
    assert "not its text" in stderr and secret[:12] not in stderr
    assert not receiver.requests


def test_the_key_may_come_from_the_usual_variable_and_from_windows(receiver, tmp_path):
    path = tmp_path / "key.json"
    path.write_text(json.dumps(receiver.key(), indent=2), encoding="utf-8-sig", newline="\r\n")
    wick("push", "--cloud-profiler", PROJECT, "--cloud-profiler-endpoint", receiver.url,
         write_profile(tmp_path / "cpu.pb.gz", {"main": 1}),
         env=os.environ | {"GOOGLE_APPLICATION_CREDENTIALS": str(path)})
    assert steps(receiver) == ["token", 200]


def test_a_difference_is_refused(receiver, tmp_path):
    path = write_profile(tmp_path / "cpu.pb.gz", {"main;a": 3, "main;b": -1})
    assert "negative values" in wick("push", *receiver.options(tmp_path), path, status=1).stderr


@needs_corpus
@pytest.mark.parametrize("name, kind, theirs, ours", [
    ("go126-heap.pb.gz", "HEAP", "inuse_space", "inuse_space/bytes"),
    ("go126-allocs.pb.gz", "HEAP_ALLOC", "alloc_space", "alloc_space/bytes"),
    ("go126-block.pb.gz", "CONTENTION", "delay", "delay/nanoseconds"),
    ("go126-goroutine.pb.gz", "THREADS", "goroutine", "threads/count"),
    ("node20-wall.pb.gz", "WALL", "wall", "wall/nanoseconds"),
    ("php-wordpress.pb", "CPU", "cpu-time", "cpu/nanoseconds"),
])
def test_foreign_profiles(receiver, tmp_path, name, kind, theirs, ours):
    path = CORPUS / "pprof" / name
    unclear = {"CONTENTION": ["--kind", "block"], "CPU": ["--kind", "cpu"]}
    wick("push", *receiver.options(tmp_path), *unclear.get(kind, []), path)
    [message] = receiver.messages
    assert message["profileType"] == kind
    assert message["totals"][ours] == top("--type", theirs, path)["total"]
