"""What one client may take of a listener. Each is cut off alone, while others are served."""

import struct
from contextlib import ExitStack, closing

import pytest

from tests.security.guarded import Doors, sign_in
from tests.support.raw import RawClient, error_of, wait_until
from tools.wire import Api, ApiError, Connection, frame

SASL = {"security.protocol.map": "FLUSS:SASL", "security.sasl.plain.credentials": "ada:right"}


def last_word(connection):
    with pytest.raises(ApiError) as told:
        connection.receive().message()
    with pytest.raises(ConnectionError):
        connection.receive()
    return told.value.message


def is_served(address):
    with Connection(address) as connection:
        return error_of(connection.call, Api.LIST_DATABASES, {}) is None


@pytest.mark.parametrize("setting", ["weir.connections.max", "weir.connections.max-per-host"])
def test_one_connection_too_many_is_told_so_until_another_leaves(start_weir, setting):
    server = start_weir({setting: 3})
    with ExitStack() as held:
        for _ in range(3):
            held.enter_context(Connection(server.address)).call(Api.LIST_DATABASES, {})
        with Connection(server.address) as extra:
            extra.send(Api.LIST_DATABASES, {})
            assert f"limit of 3 connections ({setting})" in last_word(extra)
    wait_until(lambda: is_served(server.address), "a free place")


def test_a_full_listener_still_lets_the_node_reach_itself(start_weir):
    server = start_weir({"weir.connections.max": 1})
    with Connection(server.address) as connection:
        connection.call(Api.LIST_DATABASES, {})
        assert Doors(server).sql(None, "CREATE TABLE t (id INT)", "INSERT INTO t VALUES (7)", "FROM t") == [(7,)]


def test_frames_are_small_until_their_sender_has_signed_in(start_weir):
    server = start_weir(SASL | {"netty.server.max-request-size": "1mb"})
    with Connection(server.address) as stranger:
        stranger.socket.sendall(struct.pack(">i", 65 << 10))
        assert "65536" in last_word(stranger)
    with Connection(server.address) as user:
        sign_in(user, "ada", "right")
        assert user.call(Api.LIST_DATABASES, {99: bytes(500 << 10)}).text(1) == "fluss"
        user.socket.sendall(struct.pack(">i", 2 << 20))
        assert "1048576" in last_word(user)


def test_whoever_does_not_sign_in_is_sent_away(start_weir):
    server = start_weir(SASL | {"weir.connections.sign-in-timeout": "1s"})
    with Connection(server.address) as user:
        sign_in(user, "ada", "right")
        with Connection(server.address) as stranger:
            assert "did not sign in within 1000 ms" in last_word(stranger)
        assert user.call(Api.LIST_DATABASES, {}).text(1) == "fluss"


def test_a_half_sent_request_is_given_up(start_weir):
    server = start_weir({"weir.connections.request-timeout": "200ms"})
    with Connection(server.address) as idle, Connection(server.address) as halting:
        halting.socket.sendall(frame(Api.LIST_DATABASES, bytes(100))[:50])
        assert "did not send the rest of a request" in last_word(halting)
        assert idle.call(Api.LIST_DATABASES, {}).text(1) == "fluss"


def test_a_waiting_fetch_is_not_idle(start_weir):
    server = start_weir({"netty.connection.max-idle-time": "1s"})
    with closing(RawClient(server.address)) as client:
        request = client.create().fetch_request(0, wait_ms=2500)
    with Connection(server.address) as waiting:
        assert waiting.call(Api.FETCH_LOG, request).messages(1)
        with pytest.raises(ConnectionError):
            waiting.receive()


def test_a_reader_that_takes_nothing_is_cut_off(start_weir):
    server = start_weir({"weir.connections.response-timeout": "1s"})
    with closing(RawClient(server.address)) as client, Connection(server.address) as stalled:
        table = client.create()
        rows = [(1, "x" * (1 << 20))]
        table.write(rows)
        for _ in range(100):
            stalled.send(Api.FETCH_LOG, table.fetch_request(0))
        wait_until(lambda: "did not take its responses" in server.log(), "the reader to be cut off")
        assert table.rows() == rows
