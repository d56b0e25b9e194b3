"""What a lake asks of its warehouse, in real stores. The checks are the unit tests that otherwise run in memory."""

import http.client
import json
import os
import subprocess
import threading
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.support.places import BUCKET
from tools.project import build, build_folder

BUILD_SECONDS = 1800

pytestmark = pytest.mark.timeout(BUILD_SECONDS)
each_store = pytest.mark.parametrize("place", ["s3", "azure"], indirect=True)


def run_checks(place, pattern, endpoint=None):
    build("release", "lake_test")
    access = {name: (endpoint or value) if "endpoint" in name else value for name, value in place.access.items()}
    variables = {
        "WEIR_TEST_WAREHOUSE": place.uri,
        "WEIR_TEST_LOST_WAREHOUSE": place.uri.replace(f"://{BUCKET}", "://never-made"),
        "WEIR_TEST_STORE_SETTINGS": json.dumps(access),
    }
    command = [build_folder("release") / "lake_test", f"--gtest_filter=AnyWarehouse.{pattern}"]
    return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=120)


@contextmanager
def proxy(place, status_for):
    """Yields an endpoint that passes each request on, and answers with `status_for(path, the store's status)`."""

    class Request(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_PUT(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            with closing(http.client.HTTPConnection(place.server.endpoint, timeout=60)) as store:
                store.request(self.command, self.path, body or None, dict(self.headers))
                response = store.getresponse()
                answer = response.read()
            status = status_for(self.path, response.status) if self.command == "PUT" else response.status
            self.send_response_only(status)
            headers, answer = (dict(response.getheaders()), answer) if status == response.status else ({}, b"")
            headers = {"content-length": len(answer)} | {name.lower(): value for name, value in headers.items()}
            for name in headers.keys() - {"transfer-encoding", "connection"}:
                self.send_header(name, headers[name])
            self.end_headers()
            self.wfile.write(answer)

        do_GET = do_HEAD = do_DELETE = do_PUT

    with ThreadingHTTPServer(("127.0.0.1", 0), Request) as server:
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@each_store
def test_a_store_keeps_the_promises_that_commits_rest_on(place):
    run = run_checks(place, "*")
    assert run.returncode == 0, run.stdout + run.stderr
    assert place.files.get_file_info(place.root).type.name == "Directory"


@each_store
def test_a_writer_that_has_won_knows_it_though_the_answer_was_lost_and_the_request_repeated(place):
    lost = []

    def lose_the_winners_answer(path, status):
        if path.endswith("/v1") and status < 300:
            lost.append(path)
            return 503
        return status

    with proxy(place, lose_the_winners_answer) as endpoint:
        run = run_checks(place, "OfManyWhoPutIfAbsentOneWins", endpoint)
    assert run.returncode == 0 and len(lost) == 1, run.stdout + run.stderr


def test_a_store_that_ignores_the_condition_is_refused_before_anything_is_committed(s3):
    written = []

    def accept_all(path, status):
        written.append(path)
        return 200 if status == 412 else status

    with proxy(s3, accept_all) as endpoint:
        run = run_checks(s3, "OfManyWhoPutIfAbsentOneWins", endpoint)
    assert "the store ignores If-None-Match" in run.stdout
    assert written and not [path for path in written if path.endswith("/v1")]
