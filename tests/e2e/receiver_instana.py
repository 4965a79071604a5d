"""A strict stand-in for Instana's host agent."""
import functools
import json
import math
import pathlib

import jsonschema

from receivers import Arrival, Receiver, Reply

SCHEMA = json.loads((pathlib.Path(__file__).parents[1] / "schemas/instana.json").read_text())
PLUGIN = "/com.instana.plugin.golang"
MAX_BODY = 5 * 1024 * 1024


@functools.cache
def validator(name):
    return jsonschema.Draft7Validator(SCHEMA["definitions"][name])


def call_sites(profile):
    """Each call site in pre-order, with the names from its root down to it."""
    pending = [((), site) for site in reversed(profile["roots"])]
    while pending:
        callers, site = pending.pop()
        path = (*callers, site["method_name"])
        yield path, site
        pending += [(path, child) for child in reversed(site["children"])]


def total(profile, key="measurement"):
    return math.fsum(site[key] for _, site in call_sites(profile))


class InstanaReceiver(Receiver):
    """An arrival's time is the window's end, to the second. Times are in nanoseconds."""

    def __init__(self, **options):
        super().__init__(**options)
        self.announcements = []
        self.profiles = []
        self.pid = 4000000  # As if in another namespace. Each announcement gets a new one.
        self.stage = None

    def options(self, _folder=None):
        return ["--instana", self.url]

    def receive(self, request):
        call = request.method, request.path
        if call == ("GET", "/"):
            self.stage = "found"
            return Reply()
        if call == ("PUT", f"{PLUGIN}.discovery"):
            return self.announce(request)
        if call == ("HEAD", f"{PLUGIN}.{self.pid}"):
            assert self.stage in ("announced", "ready")
            self.stage = "ready"
            return Reply()
        assert call == ("POST", f"{PLUGIN}/profiles.{self.pid}"), call
        assert self.stage == "ready"
        assert request.headers["Content-Type"] == "application/json"
        assert request.headers["Content-Encoding"] is None and len(request.body) <= MAX_BODY
        profiles = json.loads(request.body.decode())
        assert isinstance(profiles, list) and profiles
        for profile in profiles:
            self.store(profile)
        return Reply(204)

    def announce(self, request):
        assert self.stage == "found"
        process = json.loads(request.body.decode())
        validator("announcement").validate(process)
        self.announcements.append(process)
        self.stage, self.pid = "announced", self.pid + 1
        return Reply(200, json.dumps({"pid": self.pid, "agentUuid": "00:00:00:ff:fe:00:00:01"}))

    def store(self, profile):
        validator("profile").validate(profile)
        assert profile["pid"] == str(self.pid)
        for _, site in call_sites(profile):
            validator("call_site").validate(site)
            keys = {(child["method_name"], child["file_name"], child["file_line"])
                    for child in site["children"]}
            assert len(keys) == len(site["children"]), "a call site is repeated"
        self.profiles.append(profile)
        scale = 10**6 if profile["unit"] == "millisecond" else 1
        self.arrivals.append(Arrival(profile["category"], profile["timestamp"] * 10**6,
                                     round(total(profile) * scale)))
