"""`wick push`, and what all uploads share: options, secrets, TLS and proxies."""
import base64
import datetime
import ipaddress
import os
import time

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from handmade import write_profile
from receiver_pyroscope import PyroscopeReceiver
from receivers import CLOSE, RESET, Receiver, Reply
from support import wick

SECRET = "s3cr3t/Zq8+vT41xw"


@pytest.fixture(autouse=True)
def no_proxy_of_the_machine(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


def recent(path, total=5, age_s=10, measure=("cpu", "nanoseconds")):
    return write_profile(path, {"main;work": total}, measure=measure,
                         start_s=int(time.time()) - age_s)


def push(receiver, *words, variables=None, **options):
    return wick("push", "--pyroscope", receiver.url, *words, env=os.environ | (variables or {}),
                **options)


def test_a_directory_goes_oldest_first_with_kinds_and_labels(tmp_path):
    recent(tmp_path / "a.pprof", 3, age_s=10)
    recent(tmp_path / "mutex.pprof", 2, age_s=20, measure=("delay", "nanoseconds"))
    recent(tmp_path / "z.pprof", 1, age_s=30, measure=("inuse_space", "bytes"))
    recent(tmp_path / "empty.pprof", 0)
    with PyroscopeReceiver() as receiver:
        result = push(receiver, tmp_path, variables={"WICK_LABELS": "zone=a, tier = web,zone=b\r"})
    assert [(one.kind, one.total) for one in receiver.arrived()] == [
        ("memory", 1), ("mutex", 2), ("process_cpu", 3)]
    assert receiver.stored[-1].labels.items() >= {
        "service_name": "app", "zone": "b", "tier": "web"}.items()
    assert "3 of 3 profiles arrived" in result.stdout and "it is empty" in result.stderr


def test_now_dates_an_old_profile(tmp_path):
    old = recent(tmp_path / "cpu.pprof", age_s=7200)
    with PyroscopeReceiver() as receiver:
        push(receiver, old, status=1)
        push(receiver, "--now", old)
    assert len(receiver.arrived()) == 1


def test_passing_faults_are_retried_and_refusals_are_not(tmp_path):
    files = [recent(tmp_path / f"{n}.pprof", n, age_s=10 - n) for n in (1, 2, 3)]
    with PyroscopeReceiver() as receiver:
        receiver.fail(RESET, Reply(503), None, Reply(400, "too\n\x1b[2Jlarge"), CLOSE)
        result = push(receiver, *files, tmp_path / "absent.pprof", status=1)
    assert [one.total for one in receiver.arrived()] == [1, 3]
    assert "2.pprof: refused by pyroscope: status 400: too \\x1b[2Jlarge" in result.stderr
    assert "absent.pprof: cannot open it" in result.stderr
    assert "2 of 3 profiles arrived" in result.stdout


def test_parts_that_arrived_are_not_sent_again(tmp_path):
    stacks = {f"a{n // 130};b{n % 130}": 1 for n in range(16100)}
    profile = write_profile(tmp_path / "cpu.pprof", stacks, measure=("cpu", "nanoseconds"))
    with Receiver() as receiver:
        receiver.fail(None, Reply(503))
        push(receiver, profile)
    first, failed, again = (request.body for request in receiver.requests)
    assert first != failed == again


def test_a_long_retry_after_ends_it(tmp_path):
    with Receiver() as receiver:
        receiver.outage = Reply(429, headers={"Retry-After": 600})
        result = push(receiver, recent(tmp_path / "1.pprof"), recent(tmp_path / "2.pprof"),
                      status=1)
    assert len(receiver.requests) == 1 and "1 not tried" in result.stdout


def test_no_redirect_is_followed(tmp_path):
    with Receiver() as receiver, Receiver() as elsewhere:
        receiver.fail(Reply(307, headers={"Location": elsewhere.url}))
        result = push(receiver, recent(tmp_path / "cpu.pprof"), status=1)
    assert "redirect" in result.stderr and not elsewhere.requests


@pytest.mark.parametrize("way, given, header, sent", [
    ("token", SECRET, "Authorization", f"Bearer {SECRET}"),
    *(("basic", pair, "Authorization", "Basic " + base64.b64encode(pair.encode()).decode())
      for pair in (f"{user}:{SECRET}" for user in ("a", "ab", "abc"))),
    ("headers", f"X-One: 1\r\n\nX-Key: {SECRET}", "X-Key", SECRET)])
def test_secrets_are_sent_and_never_repeated(tmp_path, way, given, header, sent):
    (tmp_path / "secret").write_text(given + "\n")
    profile = recent(tmp_path / "cpu.pprof")
    with Receiver() as receiver:
        receiver.outage = Reply(401, f"bad {sent}, or {SECRET[:11]}")
        results = [push(receiver, profile, f"--pyroscope-{way}-file", tmp_path / "secret",
                        status=1),
                   push(receiver, profile, variables={f"WICK_PYROSCOPE_{way.upper()}": given},
                        status=1)]
    assert [request.headers[header] for request in receiver.requests] == [sent, sent]
    for result in results:
        assert "status 401: bad" in result.stderr
        assert SECRET[:8] not in result.stderr and sent[-12:] not in result.stderr


@pytest.mark.parametrize("start, end", [("", "\r"), ("\ufeff", "\r\n")])
def test_headers_are_read_as_any_editor_saves_them(tmp_path, start, end):
    (tmp_path / "headers").write_bytes(f"{start}X-One: first{end}X-Two: second{end}".encode())
    with Receiver() as receiver:
        push(receiver, recent(tmp_path / "cpu.pprof"), "--pyroscope-headers-file",
             tmp_path / "headers")
    [request] = receiver.requests
    assert (request.headers["X-One"], request.headers["X-Two"]) == ("first", "second")


@pytest.mark.parametrize("words, variables, complaint", [
    (["--otlp", f"http://me:{SECRET}@127.0.0.1"], {}, "no user, password or query"),
    (["--otlp", "127.0.0.1:4318"], {}, "takes a URL"),
    *((["--otlp", url], {}, "takes a URL") for url in (
        "http://127.0.0.1:99999", "http://127.0.0.1:0", "http:///localhost", "ftp://127.0.0.1",
        "http://[::1", "http://127.0.0.1/a b")),
    (["--proxy", f"http://me:{SECRET}@127.0.0.1"], {}, "WICK_PROXY"),
    (["--pyroscope-tenant", "a\r\nX-Other: 1"], {}, "one line"),
    (["--otlp-token-file", "token"], {}, "needs --otlp"),
    (["--label", "alone"], {}, "KEY=VALUE"),
    ([f"--label=key{i}=v" for i in range(25)], {}, "at most 24 keys"),
    (["--ca-file", "absent.pem"], {}, "cannot read absent.pem"),
    (["--spool-size", "1"], {}, "64KiB or more"),
    (["--spool", "/dev/null/spool"], {}, "cannot keep uploads"),
    ([], {"WICK_PYROSCOPE_TOKEN": f"{SECRET}\nX-Other: 1"}, "one line"),
    ([], {"WICK_PYROSCOPE_HEADERS": SECRET}, "line 1 of the headers"),
    ([], {"WICK_PYROSCOPE_HEADERS": "Content-Length: 1"}, "sets Content-Length itself"),
    ([], {"WICK_PYROSCOPE_BASIC": SECRET}, "USER:PASSWORD")])
def test_bad_options_fail_before_the_command_starts(tmp_path, words, variables, complaint):
    with Receiver() as receiver:
        result = wick("run", "--pyroscope", receiver.url, *words, "--", "echo", "started",
                      cwd=tmp_path, env=os.environ | variables, status=None)
    assert result.returncode != 0 and not result.stdout and not receiver.requests
    assert complaint in result.stderr and SECRET not in result.stderr


def certify(folder, name, address=None, issuer=None):
    """Gives the paths of a certificate and its key. With no issuer, it is an authority."""
    key = ec.generate_private_key(ec.SECP256R1())
    now, day = datetime.datetime.now(datetime.timezone.utc), datetime.timedelta(1)
    subject, signer = (x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])
                       for text in (name, issuer[0].stem if issuer else name))
    extension = (x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address(address))])
                 if issuer else x509.BasicConstraints(True, None))
    signing = serialization.load_pem_private_key(issuer[1].read_bytes(), None) if issuer else key
    certificate = x509.CertificateBuilder(
        signer, subject, key.public_key(), x509.random_serial_number(), now - day, now + day
    ).add_extension(extension, False).sign(signing, hashes.SHA256())
    paths = folder / f"{name}.pem", folder / f"{name}.key"
    paths[0].write_bytes(certificate.public_bytes(serialization.Encoding.PEM))
    paths[1].write_bytes(key.private_bytes(serialization.Encoding.PEM,
                                           serialization.PrivateFormat.PKCS8,
                                           serialization.NoEncryption()))
    return paths


@pytest.mark.parametrize("address, is_trusted, arrives", [
    ("127.0.0.1", True, True), ("127.0.0.1", False, False), ("127.0.0.2", True, False)])
def test_tls_is_verified(tmp_path, address, is_trusted, arrives):
    authority = certify(tmp_path, "authority")
    with Receiver(tls=certify(tmp_path, "server", address, authority)) as receiver:
        result = push(receiver, *["--ca-file", authority[0]] * is_trusted,
                      recent(tmp_path / "cpu.pprof"), status=0 if arrives else 1)
    assert len(receiver.requests) == arrives
    assert arrives or "certificate" in result.stderr


@pytest.mark.parametrize("variable", ["WICK_PROXY", "http_proxy"])
def test_a_proxy_is_used_and_its_password_kept(tmp_path, variable):
    with Receiver() as proxy:
        proxy.fail(Reply(407, "who is me:hunter2000?"))
        result = wick("push", "--pyroscope", "http://far.invalid", recent(tmp_path / "cpu.pb"),
                      env=os.environ | {variable: proxy.url.replace("//", "//me:hunter2000@")},
                      status=1)
    [request] = proxy.requests
    assert request.path.startswith("http://far.invalid/")
    assert request.headers["Proxy-Authorization"] == "Basic bWU6aHVudGVyMjAwMA=="
    assert "status 407" in result.stderr and "hunter" not in result.stderr


@pytest.mark.parametrize("host, variable, is_direct", [
    ("localhost", "http_proxy", True), ("127.0.0.1", "all_proxy", True),
    ("127.0.0.1", "WICK_PROXY", False)])
def test_only_a_proxy_given_to_wick_is_used_for_this_machine(tmp_path, host, variable, is_direct):
    with Receiver() as receiver, Receiver() as proxy:
        wick("push", "--pyroscope", f"http://{host}:{receiver.port}", recent(tmp_path / "cpu.pb"),
             env=os.environ | {variable: proxy.url, "no_proxy": "other.invalid"})
    assert (len(receiver.requests), len(proxy.requests)) == (is_direct, not is_direct)
