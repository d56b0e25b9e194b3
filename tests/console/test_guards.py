"""Other sites' requests, and the limits of the HTTP port. test_pages.py has a browser send the former."""

import socket
from contextlib import ExitStack

import pyarrow as pa
import pytest

from tests.console.client import JSON, Api
from tests.support.harness import DEADLINE_S
from tests.support.raw import wait_until

INDEX = b"GET /api/v1 HTTP/1.1\r\nHost: localhost\r\n\r\n"


def connect(server):
    return socket.create_connection(("127.0.0.1", server.http_port), timeout=DEADLINE_S)


def rest_of(connection):
    """All that comes until the server closes it."""
    return b"".join(iter(lambda: connection.recv(65536), b""))


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "http://other.test"},
        {"Origin": "null"},
        {"Origin": "http://localhost:1", "Host": "localhost:2"},
        {"Sec-Fetch-Site": "same-site"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"},
        {"Origin": "http://rebound.test:9180", "Host": "rebound.test:9180"},
        {"Origin": "http://127.0.0.1.rebound.test", "Host": "127.0.0.1.rebound.test"},
        {"Origin": "http://rebound.test.", "Host": "rebound.test."},
    ],
    ids=str,
)
def test_a_write_from_another_site_is_refused(api, create, headers):
    table = create("(id INT)")
    api.post(f"{table}/rows", {"id": 1}, JSON | headers, status=403)
    api.post("/sql", {"sql": f"DROP TABLE {table.split('/')[-1]}"}, JSON | headers, status=403)
    assert api.get(f"{table}/buckets")["rows"] == 0


@pytest.mark.parametrize("kind", ["text/plain", "application/x-www-form-urlencoded", "text/plain; application/json"])
def test_a_body_that_a_form_could_send_is_refused(api, kind):
    assert "application/json" in api.post("/sql", {"sql": "SELECT 1"}, {"Content-Type": kind}, status=415)


def test_no_other_origin_is_given_leave(api):
    answer = api.send("OPTIONS", "/api/v1/sql", headers={"Origin": "http://other.test"})
    assert answer.status >= 400 and not any(name.lower().startswith("access-control") for name in answer.headers)


def test_the_server_answers_to_its_own_names_and_to_those_it_is_given(start_weir):
    api = Api(start_weir({"weir.http.allowed-hosts": "weir.example.test, *.nodes.test"}))
    for host in ("localhost:1", "[::1]:1", "[::1]", "weir", "WEIR.example.test", "a.nodes.test:1"):
        api.get("/tables", {"Host": host})
        api.post("/sql", {"sql": "SHOW TABLES"}, JSON | {"Host": host, "Origin": f"http://{host}"})
    for host in ("example.test", "anodes.test", "a.weir.example.test"):
        assert "weir.http.allowed-hosts" in api.get("/tables", {"Host": host}, status=403)
        assert api.send("GET", "/", headers={"Host": host}).status == 403
        # No browser writes without an Origin, and the other routes serve tools that know a node by any name.
        api.post("/sql", {"sql": "SHOW TABLES"}, JSON | {"Host": host})
        assert api.send("GET", "/iceberg/v1/config", headers={"Host": host}).status == 200
    link = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert api.send("GET", "/", headers=link).status == 200


def test_only_the_consoles_own_files_are_served(api):
    page = api.send("GET", "/")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert page.headers["X-Content-Type-Options"] == "nosniff"
    for target in ("/assets", "/assets/../index.html", "/assets/..%2Findex.html", "/assets/missing.js"):
        assert api.send("GET", target).status == 404


def test_a_body_over_the_limit_is_refused_however_it_comes(start_weir):
    api = Api(start_weir({"weir.http.max-request-size": "4kb"}))
    fits = b'{"sql": "SHOW TABLES"}'.ljust(4096)
    zstd = {"Content-Encoding": "zstd"}
    api.post("/sql", fits)
    api.post("/sql", pa.compress(fits, "zstd", asbytes=True), JSON | zstd)
    over = fits + b" "
    for body, headers in ((over, {}), (iter([fits, b" "]), {}), (pa.compress(over, "zstd", asbytes=True), zstd)):
        answer = api.send("POST", "/api/v1/sql", body, JSON | headers)
        assert answer.status == 413 and "weir.http.max-request-size" in answer.text
    answer = api.send("POST", "/api/v1/sql", fits, JSON | {"Content-Encoding": "gzip"})
    assert answer.status == 415 and "zstd" in answer.text


def test_unfinished_bodies_take_bounded_memory(start_weir):
    api = Api(start_weir({"weir.http.max-request-size": "4kb", "weir.http.transfer-timeout": "5min"}))

    def status():
        return api.send("POST", "/api/v1/sql", b"{}".ljust(4096), JSON).status

    with ExitStack() as held:

        def hold_one_more():
            connection = held.enter_context(connect(api.server))
            connection.sendall(b"POST /api/v1/sql HTTP/1.1\r\nContent-Length: 4096\r\n\r\n" + b" " * 4095)
            return status() == 503

        assert any(hold_one_more() for _ in range(20))
    wait_until(lambda: status() == 400, "their memory to be given back")


@pytest.mark.parametrize(
    "start", [b"GET / HTTP/1.1\r\nA: ", b"POST /api/v1/sql HTTP/1.1\r\nContent-Length: 9999\r\n\r\n"]
)
def test_a_request_that_trickles_in_is_ended(start_weir, start):
    with connect(start_weir({"weir.http.transfer-timeout": "300ms"})) as connection:
        connection.sendall(start)
        connection.settimeout(0.05)

        def answer():
            connection.sendall(b"a")
            try:
                return connection.recv(65536)
            except TimeoutError:
                return None

        assert next(filter(None, (answer() for _ in range(20 * DEADLINE_S)))).startswith(b"HTTP/1.1 408")


def test_an_idle_connection_or_a_slow_reader_gives_its_place_to_one_that_waits(start_weir):
    settings = {"max-connections": 1, "idle-timeout": "1s", "transfer-timeout": "1s"}
    api = Api(start_weir({f"weir.http.{name}": value for name, value in settings.items()}))
    with connect(api.server) as idle:
        api.get("")
        idle.setblocking(False)
        assert idle.recv(1) == b""
    with connect(api.server) as slow:
        body = b"""{"sql": "SELECT repeat('x', 30000000)"}"""
        slow.sendall(b"POST /api/v1/sql HTTP/1.1\r\nContent-Type: application/json\r\n")
        slow.sendall(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        api.get("")
        taken = rest_of(slow)
        assert taken.startswith(b"HTTP/1.1 200") and len(taken) < 30000000


def test_requests_sent_together_are_each_answered_until_one_fails(server):
    with connect(server) as connection:
        connection.sendall(INDEX * 2 + b"nonsense\r\n" + INDEX)
        answers = rest_of(connection).split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"200", b"200", b"400"]


def test_the_server_stops_while_a_tail_waits(start_weir):
    api = Api(start_weir())
    api.sql("CREATE TABLE t (id INT)")
    with connect(api.server) as connection:
        head = b"POST /api/v1/tables/fluss/t/tail HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: 18\r\n"
        connection.sendall(head + b'\r\n{"wait_ms": 60000}')
        api.get("")
        api.server.stop()
        assert b"cursor" not in rest_of(connection)
