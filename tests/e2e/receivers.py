"""What the stand-ins for profile services share: a loopback server that can be told to fail.

A subclass gives `receive`, which checks a request as the service would and returns a `Reply`:

    with PyroscopeReceiver() as receiver:
        receiver.fail(Reply(503, headers={"Retry-After": "1"}), RESET)
        wick("push", "--pyroscope", receiver.url, "cpu.pb.gz")
        receiver.wait_for(lambda: receiver.arrived())

An exception in `receive`, such as a failed assertion, gives the client a 400 and fails the test.
"""
import collections
import dataclasses
import gzip
import http.server
import socket
import ssl
import struct
import threading
import time
import traceback

# One profile that was accepted. `kind` is the service's name for it, and `total` is the sum of
# its last sample type.
Arrival = collections.namedtuple("Arrival", "kind time_ns total")

HANG = "hang"  # No reply until the client gives up or the receiver stops.
RESET = "reset"  # A TCP reset.
CLOSE = "close"  # An orderly close with no reply.


@dataclasses.dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Request:
    method: str
    path: str
    headers: object  # Indexed by name in any case; gives None for a header that is absent.
    body: bytes
    at: float  # By time.monotonic().
    outcome: object = None  # The Reply or the fault that it got.

    def content(self):
        """The body without its Content-Encoding."""
        encoding = self.headers["Content-Encoding"]
        assert encoding in (None, "gzip"), encoding
        return gzip.decompress(self.body) if encoding else self.body


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        size = int(self.headers["Content-Length"] or 0)
        body = self.rfile.read(size)
        if len(body) < size:  # The client died.
            self.close_connection = True
            return
        request = Request(self.command, self.path, self.headers, body, time.monotonic())
        outcome = self.server.receiver.decide(request)
        if isinstance(outcome, Reply):
            self.reply(outcome)
            return
        self.close_connection = True
        if outcome == HANG:
            self.rfile.read(1)
        elif outcome == RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER,
                                       struct.pack("ii", 1, 0))

    do_GET = do_HEAD = do_POST = do_PUT = serve

    def reply(self, reply):
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        self.send_response(reply.status)
        for name, value in reply.headers.items():
            self.send_header(name, str(value))
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(http.server.ThreadingHTTPServer):
    def __init__(self, receiver, context):
        super().__init__(("127.0.0.1", 0), Handler, bind_and_activate=False)
        self.socket.bind(self.server_address)
        self.receiver, self.context = receiver, context
        self.connections = set()

    def get_request(self):
        connection, address = self.socket.accept()
        if self.context:
            connection = self.context.wrap_socket(connection, server_side=True,
                                                  do_handshake_on_connect=False)
        self.connections.add(connection)
        return connection, address

    def shutdown_request(self, request):
        """Only closes, since a shutdown would come before a reset and hide it."""
        self.connections.discard(request)
        request.close()

    def handle_error(self, *_):
        """Clients may go away, and may turn down the certificate."""


class Receiver:
    """`tls` is the paths of a certificate and its key. With `listening=False`, connections are
    refused until `listen()`."""

    def __init__(self, tls=None, listening=True):
        self.requests = []  # All of them, even those that met a fault.
        self.arrivals = []  # For `receive` to add to.
        self.failures = []
        self.outage = None  # While set, the fault for every request that `fail` has none for.
        self._faults = collections.deque()
        self._changed = threading.Condition()
        self._listening = listening
        context = None
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
        self._server = Server(self, context)
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,),
                                        daemon=True)
        self.port = self._server.socket.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def __enter__(self):
        if self._listening:
            self.listen()
        return self

    def __exit__(self, *_):
        if self._thread.is_alive():
            self._server.shutdown()
        for connection in list(self._server.connections):
            try:
                connection.shutdown(socket.SHUT_RDWR)
            except OSError:
                pass
        self._server.server_close()
        self.check()

    def listen(self):
        self._server.server_activate()
        self._thread.start()

    def receive(self, request):
        """Checks and stores a request that met no fault. Calls never overlap."""
        return Reply()

    def arrived(self):
        """Each profile accepted so far, as an `Arrival`, in order."""
        with self._changed:
            return list(self.arrivals)

    def fail(self, *faults):
        """One for each of the next requests: a Reply, HANG, RESET, CLOSE, or None for no fault."""
        with self._changed:
            self._faults.extend(faults)

    def wait_for(self, condition, timeout=30):
        """Tries `condition` after each request, and returns its first true value."""
        with self._changed:
            result = self._changed.wait_for(lambda: self.failures or condition(), timeout)
        self.check()
        assert result, f"still waiting after {timeout} s and {len(self.requests)} requests"
        return result

    def check(self):
        assert not self.failures, f"the receiver refused a request:\n{self.failures[0]}"

    def decide(self, request):
        with self._changed:
            outcome = self._faults.popleft() if self._faults else self.outage
            if outcome is None:
                try:
                    outcome = self.receive(request)
                except Exception as error:
                    self.failures.append(traceback.format_exc())
                    outcome = Reply(400, repr(error))
            request.outcome = outcome
            self.requests.append(request)
            self._changed.notify_all()
        return outcome
