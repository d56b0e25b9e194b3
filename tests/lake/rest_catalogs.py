"""Iceberg's own REST catalog server, and a front for it that signs clients in and fails on demand."""

import http.client
import json
import os
import select
import ssl
import subprocess
import threading
import uuid
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tools import maven

TIMEOUT_S = 120
JARS = [
    "org.apache.iceberg:iceberg-core:1.10.1",
    "org.apache.iceberg:iceberg-core:1.10.1:tests",
    "org.eclipse.jetty:jetty-servlet:11.0.26",
    "org.xerial:sqlite-jdbc:3.50.3.0",
    "org.apache.hadoop:hadoop-client-api:3.3.6",
    "org.apache.hadoop:hadoop-client-runtime:3.3.6",
]


def call(url, method="GET", body=None):
    """The status, and the JSON if there is any."""
    place = urlsplit(url)
    with closing(http.client.HTTPConnection(place.netloc, timeout=TIMEOUT_S)) as connection:
        text = None if body is None else json.dumps(body)
        connection.request(method, url.partition(place.netloc)[2], text, {"Content-Type": "application/json"})
        response = connection.getresponse()
        return response.status, json.loads(response.read() or "null")


@contextmanager
def java_catalog(folder):
    """Yields its URL."""
    classpath = os.pathsep.join(map(str, maven.jars_with_dependencies(JARS)))
    options = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx256m", f"-Djava.io.tmpdir={folder}"]
    command = ["java", *options, "-cp", classpath, Path(__file__).with_name("IcebergRestServer.java"), folder]
    with (
        open(folder / "log", "wb") as log,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, text=True) as process,
    ):
        try:
            url = process.stdout.readline() if select.select([process.stdout], [], [], TIMEOUT_S)[0] else ""
            assert url.startswith("http://"), (folder / "log").read_text()
            yield url.strip()
        finally:
            process.kill()


def make_certificate(folder):
    """For 127.0.0.1, signed by itself. Returns its file and its key's."""
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    kind = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-days", "2"]
    names = ["-subj", "/CN=catalog", "-addext", "subjectAltName=IP:127.0.0.1"]
    command = ["openssl", "req", "-x509", *kind, *names, "-out", certificate, "-keyout", key]
    subprocess.run(command, check=True, capture_output=True, timeout=TIMEOUT_S)
    return certificate, key


def refusal(status, message):
    return status, {"error": {"message": message, "type": "Refusal", "code": status}}


class Front(ThreadingHTTPServer):
    """Wants a token, a header and a warehouse's name, and gives out a prefix, as a hosted catalog does.

    Each of `faults` takes one commit of a snapshot. It is given a function that passes the commit on, and returns the
    answer, or None to hang up.
    """

    CLIENT_ID, CLIENT_SECRET = "weir", "hush:a&b c"

    def __init__(self, catalog_url, certificate=None):
        super().__init__(("127.0.0.1", 0), FrontRequest)
        if certificate:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*certificate)
            self.socket = context.wrap_socket(self.socket, server_side=True)
        self.catalog_url = catalog_url
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}/api"
        self.tokens = {"hush-token"}
        self.grants = 0
        self.faults = []

    def settings(self, **sign_in):
        own = {"type": "rest", "uri": self.url, "warehouse": "main lake", "header.X-Realm": "hush-realm"}
        return {f"datalake.iceberg.{name}": value for name, value in (own | sign_in).items()}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.05]).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def answer(self, method, path, headers, text):
        if headers["X-Realm"] != "hush-realm":
            return refusal(400, "no realm")
        if path == "/api/v1/oauth/tokens":
            return self._grant(dict(parse_qsl(text)))
        if headers.get("Authorization", "").removeprefix("Bearer ") not in self.tokens:
            return refusal(401, "the token is not known")
        if path.startswith("/api/v1/config?") and parse_qsl(urlsplit(path).query) == [("warehouse", "main lake")]:
            return 200, {"defaults": {"prefix": "unused"}, "overrides": {"prefix": "lakes/7"}}
        if not path.startswith("/api/v1/lakes/7/"):
            return refusal(400, f"there is no {path}")

        def forward():
            return call(self.catalog_url + path.replace("/api/v1/lakes/7", "/v1"), method, json.loads(text or "null"))

        return self.faults.pop(0)(forward) if self.faults and '"add-snapshot"' in text else forward()

    def _grant(self, form):
        client = {"client_id": self.CLIENT_ID, "client_secret": self.CLIENT_SECRET}
        if form != {"grant_type": "client_credentials", "scope": "catalog", **client}:
            return 401, {"error": "invalid_client"}
        self.grants += 1
        self.tokens.add(token := f"hush-{uuid.uuid4()}")
        return 200, {"access_token": token, "token_type": "bearer", "expires_in": 3600}


class FrontRequest(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        text = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        answer = self.server.answer(self.command, self.path, self.headers, text)
        if answer is None:
            self.close_connection = True
            return
        body = b"" if answer[1] is None else json.dumps(answer[1]).encode()
        self.send_response(answer[0])
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST

    def log_message(self, *_):
        pass
