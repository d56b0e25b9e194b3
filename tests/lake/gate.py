"""Stands between servers and their storage, to fail or hold any step of a write. The server has no part in it.

For a folder it is a preloaded library (gate.c), and for S3 a proxy on loopback.
"""

import http.client
import re
import socketserver
import subprocess
import threading
import time
from contextlib import ExitStack, closing
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from tests.support.raw import wait_until
from tools.weir_server import WeirServer

CALM_S = 0.05
# The file whose appearance is a commit. Hudi's is the claim: whoever finds one finishes its commit.
COMMIT_FILE = re.compile(r"/(snapshot-\d+|v\d+\.metadata\.json|\d+\.manifest|claims-\d+/\d+)$")


class Verdict(Enum):
    PASS = auto()
    FAIL = auto()  # After a step, the server is told that what has happened has failed.
    HOLD = auto()  # This step, and every other of its server, until `Gate.release`.


class Step(NamedTuple):
    server: WeirServer
    when: str  # `before` or `after`
    action: str
    path: str

    @property
    def commits(self):
        return self.action in ("link", "rename", "put") and bool(COMMIT_FILE.search(self.path))

    @property
    def kind(self):
        """The same for this step of any commit, in any bucket."""
        shape = re.sub(r"[-_.]*[0-9a-f]*\d[0-9a-ftvw_-]*", "#", "/".join(self.path.split("/")[-2:]))
        return f"{self.when} {self.action} {re.sub('#+', '#', shape)}"


def compile_library(folder):
    library = folder / "gate.so"
    source = Path(__file__).with_name("gate.c")
    subprocess.run(["clang", "-shared", "-fPIC", "-Wall", "-Werror", "-o", library, source, "-ldl"], check=True)
    return library


class Gate(ExitStack):
    """`rule` gives the verdict on each step that changes something under `place`. It is never called twice at once."""

    def __init__(self, place, library):
        super().__init__()
        self.place = place
        self.library = library
        self.rule = lambda step: Verdict.PASS
        self.held = None
        self._changed = threading.Condition()
        self._released_with = Verdict.PASS
        self._last_step_at = 0.0

    def attach(self, server):
        """Before the server starts."""
        if self.place.server:
            listener = ThreadingHTTPServer(("127.0.0.1", 0), _Proxy)
            server.settings["s3.endpoint"] = f"http://127.0.0.1:{listener.server_port}"
        else:
            listener = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _LibraryPeer)
            where = [f"GATE_FOLDER={self.place.root}", f"GATE_PORT={listener.server_address[1]}"]
            server.launcher = ["env", f"LD_PRELOAD={self.library}", *where]
        listener.socket.listen(128)
        listener.daemon_threads = True
        listener.store = self.place.server
        listener.passes = lambda *step: self._passes(Step(server, *step))
        listener.handle_error = lambda *_: None  # A server that is killed hangs up anywhere.
        threading.Thread(target=listener.serve_forever, args=(0.02,), daemon=True).start()
        self.enter_context(listener)
        self.callback(listener.shutdown)

    def once(self, matches, verdict):
        """For the next step that matches. Returns a list, which then holds that step."""
        met = []

        def rule(step):
            if met or not matches(step):
                return Verdict.PASS
            met.append(step)
            return verdict

        self.rule = rule
        return met

    def release(self, verdict):
        """Returns at once: the steps that are held go on in their own time."""
        with self._changed:
            self.held, self._released_with = None, verdict
            self._changed.notify_all()

    def open(self):
        self.rule = lambda step: Verdict.PASS
        self.release(Verdict.PASS)

    def await_calm(self, moments=1):
        """Until no step has come for a moment. A round has then most likely ended, which no check relies on."""
        began, calm_s = time.monotonic(), moments * CALM_S
        return wait_until(lambda: time.monotonic() > max(began, self._last_step_at) + calm_s, "the writes to end")

    def _passes(self, step):
        with self._changed:
            self._last_step_at = time.monotonic()
            if not (self.held and self.held.server is step.server):
                if (verdict := self.rule(step)) != Verdict.HOLD:
                    return verdict == Verdict.PASS
                self.held = step
            held = self.held
            self._changed.wait_for(lambda: self.held is not held)
            return self._released_with == Verdict.PASS


class _LibraryPeer(socketserver.StreamRequestHandler):
    def handle(self):
        when, action, path = self.rfile.readline().decode().removesuffix("\n").split(" ", 2)
        self.wfile.write(b"y" if self.server.passes(when, action, path) else b"n")


class _Proxy(BaseHTTPRequestHandler):
    """It changes nothing of a request, whose signature therefore holds."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.read_body()
        action = {"PUT": "put", "POST": "post", "DELETE": "remove"}.get(self.command)
        step = (action, unquote(self.path.partition("?")[0]))
        if action and not self.server.passes("before", *step):
            return self.fail()
        with closing(http.client.HTTPConnection(self.server.store.endpoint)) as store:
            store.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
            for name, value in self.headers.items():
                store.putheader(name, value)
            store.endheaders(body)
            answer = store.getresponse()
            content = answer.read()
        if action and answer.status < 300 and not self.server.passes("after", *step):
            return self.fail()
        headers = {name.lower(): value for name, value in answer.getheaders()}
        if headers.pop("transfer-encoding", None):
            headers["content-length"] = len(content)
        self.answer(answer.status, headers, content)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def read_body(self):
        """With its chunks' framing, if it has any."""
        if self.headers.get("transfer-encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        body = b""
        while size := int((line := self.rfile.readline()).split(b";")[0], 16):
            body += line + self.rfile.read(size + 2)
        while line.strip():
            body += line
            line = self.rfile.readline()
        return body + line

    def fail(self):
        content = b"<Error><Code>InternalError</Code><Message>The gate has failed this step.</Message></Error>"
        self.answer(500, {"content-length": len(content)}, content)

    def answer(self, status, headers, content):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
