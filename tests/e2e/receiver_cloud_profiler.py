"""A strict stand-in for Cloud Profiler's offline API, and for the token server in front of it."""
import base64
import functools
import gzip
import json
import pathlib
import re
import secrets
import time
import urllib.parse

import jsonschema
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import padding, rsa

from pprof import Message
from receivers import Arrival, Receiver, Reply

SCHEMA = json.loads((pathlib.Path(__file__).parents[1] / "schemas/cloud_profiler.json").read_text())
PROJECT = "wick-tests"
EMAIL = f"profiler@{PROJECT}.invalid"
# A profile may lack one of its two.
SAMPLE_TYPES = {
    "CPU": ["samples/count", "cpu/nanoseconds"],
    "WALL": ["samples/count", "wall/nanoseconds"],
    "HEAP": ["inuse_objects/count", "inuse_space/bytes"],
    "PEAK_HEAP": ["inuse_objects/count", "inuse_space/bytes"],
    "HEAP_ALLOC": ["alloc_objects/count", "alloc_space/bytes"],
    "CONTENTION": ["contentions/count", "delay/nanoseconds"],
    "THREADS": ["threads/count"],
}


@functools.cache
def private_key(key_id):
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def pem(key, encryption=serialization.NoEncryption()):
    return key.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8,
                             encryption).decode()


def api_error(status, code, message, *details):
    return Reply(status, json.dumps({"error": {"code": status, "status": code, "message": message,
                                               "details": details}}, indent=2))


def unpadded_base64url(text):
    assert re.fullmatch(r"[-\w]+", text), text
    return base64.urlsafe_b64decode(text + "=" * (-len(text) % 4))


class CloudProfilerReceiver(Receiver):
    def __init__(self, **options):
        super().__init__(**options)
        self.key_id = "first"  # Of the only key that is accepted.
        self.token_life_s = 3600
        self.tokens = {}  # When each one expires.
        self.messages = []  # With "totals", by sample type, in place of "profileBytes".
        self._newest = {}

    def key(self):
        return {"type": "service_account", "project_id": PROJECT, "private_key_id": self.key_id,
                "private_key": pem(private_key(self.key_id)), "client_email": EMAIL,
                "token_uri": f"{self.url}/token"}

    def options(self, folder, project=PROJECT):
        """Writes folder/key.json, and gives the options that send both requests here."""
        path = folder / "key.json"
        path.write_text(json.dumps(self.key(), indent=2))
        return ["--cloud-profiler", project, "--cloud-profiler-key-file", path,
                "--cloud-profiler-endpoint", self.url]

    def receive(self, request):
        assert request.method == "POST"
        return self.grant(request) if request.path == "/token" else self.create(request)

    def grant(self, request):
        assert request.headers["Content-Type"] == "application/x-www-form-urlencoded"
        assert request.headers["Authorization"] is None
        form = dict(urllib.parse.parse_qsl(request.body.decode(), strict_parsing=True))
        assert form.pop("grant_type") == "urn:ietf:params:oauth:grant-type:jwt-bearer"
        assert list(form) == ["assertion"]
        signed, _, signature = form["assertion"].rpartition(".")
        private_key(self.key_id).public_key().verify(
            unpadded_base64url(signature), signed.encode(), padding.PKCS1v15(), hashes.SHA256())
        header, claims = (json.loads(unpadded_base64url(part)) for part in signed.split("."))
        assert header == {"alg": "RS256", "typ": "JWT", "kid": self.key_id}
        assert claims == {"iss": EMAIL, "aud": f"{self.url}/token", "iat": claims["iat"],
                          "exp": claims["iat"] + 3600,
                          "scope": "https://www.googleapis.com/auth/monitoring.write"}
        assert 0 <= time.time() - claims["iat"] < 300
        token = secrets.token_urlsafe(48)
        self.tokens[f"Bearer {token}"] = time.monotonic() + self.token_life_s
        return Reply(200, json.dumps({"access_token": token, "token_type": "Bearer",
                                      "expires_in": self.token_life_s}))

    def create(self, request):
        if self.tokens.get(request.headers["Authorization"], 0) < request.at:
            return api_error(401, "UNAUTHENTICATED", "invalid credentials")
        assert request.headers["Content-Type"] == "application/json"
        message = json.loads(request.body)
        jsonschema.Draft7Validator(SCHEMA).validate(message)
        deployment, kind = message["deployment"], message["profileType"]
        assert request.path == f"/v2/projects/{deployment['projectId']}/profiles:createOffline"
        labels = deployment.get("labels", {}) | message.get("labels", {})
        assert all(len(value.encode()) <= 512 for value in labels.values())
        assert sum(len((key + value).encode()) for key, value in labels.items()) <= 1024

        packed = base64.b64decode(message.pop("profileBytes"), validate=True)
        profile = Message(gzip.decompress(packed))
        text = [string.decode() for string in profile.fields[6]]
        types = [f"{text[each.number(1)]}/{text[each.number(2)]}" for each in profile.messages(1)]
        assert types and types == [name for name in SAMPLE_TYPES[kind] if name in types], types
        rows = [list(sample.numbers(2)) for sample in profile.messages(2)]
        assert all(len(row) == len(types) and max(row) < 2**63 for row in rows)
        totals = {name: sum(row[at] for row in rows) for at, name in enumerate(types)}
        if "duration" in message:
            assert round(float(message["duration"][:-1]) * 1e9) == profile.number(10)

        series, time_ns = json.dumps([deployment, kind], sort_keys=True), profile.number(9)
        assert time_ns >= self._newest.get(series, 0), "profiles must come oldest first"
        self._newest[series] = time_ns
        self.messages.append(message | {"totals": totals})
        self.arrivals.append(Arrival(kind, time_ns, totals[types[-1]]))
        return Reply(200, json.dumps(message | {"name": f"profiles/{len(self.messages)}"}))
