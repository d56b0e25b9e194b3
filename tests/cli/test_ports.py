"""Which ports `weir serve` takes for HTTP and for Flight SQL."""

import socket
from contextlib import ExitStack

import pytest

from tools.ports import free_port
from tools.weir_server import ServerError, WeirServer


def test_a_port_that_is_asked_for_and_taken_stops_the_start(start_weir, tmp_path):
    second = WeirServer(tmp_path / "second")
    second.http_port = start_weir().http_port
    with pytest.raises(ServerError, match=rf"--http-port.*127\.0\.0\.1:{second.http_port}.*in use"):
        second.start()


def test_two_servers_never_share_a_flight_port(start_weir, tmp_path):
    taken = start_weir().flight_address
    second = WeirServer(tmp_path / "second")
    second.flight_port = int(taken.split(":")[1])
    with pytest.raises(ServerError, match=f"--flight-port.*{taken}"):
        second.start()


def test_nodes_that_are_given_only_a_port_for_fluss_do_not_clash(tmp_path):
    servers = [WeirServer(tmp_path / str(number)) for number in range(3)]
    with ExitStack() as running:
        for server, port in zip(servers, (free_port(), free_port(), 0), strict=True):
            server.port, server.http_port, server.flight_port = port, None, None
            running.enter_context(server)
        assert len({server.http_address for server in servers}) == 3
        assert len({server.flight_address for server in servers}) == 3


def test_a_server_stops_while_a_client_is_in_the_middle_of_a_request(start_weir):
    server = start_weir()
    with socket.create_connection((server.host, server.http_port), timeout=30) as client:
        client.sendall(b"GET /iceberg/v1/config HTTP/1.1\r\nHost: weir\r\n\r\n")
        assert client.recv(12) == b"HTTP/1.1 200"
        client.sendall(b"GET /iceberg")
        server.restart()
    assert server.http_address == f"127.0.0.1:{server.http_port}"
