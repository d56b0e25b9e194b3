"""Bad frames and requests get an error or a closed connection, never silence."""

import random
import socket
import struct
from contextlib import ExitStack, suppress

import pytest
from fluss import ErrorCode

from tests.support.raw import error_of, named, only_bucket, rejected
from tests.support.refusals import nothing_stored
from tools.wire import Api, ApiError, Connection, encode, frame, varint

HELLO = {1: "test", 2: "1"}
MAX_REQUEST_BYTES = 100 << 20


@pytest.fixture
def connection(raw):
    with Connection(raw.tablet_address) as connection:
        yield connection


def assert_closed_after_errors_only(connection):
    with pytest.raises(ConnectionError):
        while True:
            assert connection.receive().failed


def assert_still_serves(connection):
    assert connection.call(Api.API_VERSIONS, HELLO).messages(1)


@pytest.mark.parametrize("length", [-(2**31), -1, 0, 7, MAX_REQUEST_BYTES + 1, 2**31 - 1])
def test_an_impossible_frame_length_is_explained_and_the_connection_closed(connection, length):
    connection.socket.sendall(struct.pack(">i", length) + bytes(8))
    with rejected(ErrorCode.UNKNOWN_SERVER_ERROR, ErrorCode.CORRUPT_MESSAGE, ErrorCode.RECORD_TOO_LARGE_EXCEPTION):
        connection.receive().message()
    assert_closed_after_errors_only(connection)


@pytest.mark.parametrize("greeting", [b"GET / HTTP/1.1\r\nHost: weir\r\n\r\n", b"\x16\x03\x01\x02\x00" + bytes(60)])
def test_another_protocol_is_turned_away(connection, greeting):
    connection.socket.sendall(greeting)
    assert_closed_after_errors_only(connection)


def test_noise_is_never_answered_with_success(raw):
    for seed in range(20):
        with Connection(raw.tablet_address) as connection:
            with suppress(OSError):
                connection.socket.sendall(random.Random(seed).randbytes(1000))
                connection.socket.shutdown(socket.SHUT_WR)
            assert_closed_after_errors_only(connection)


def test_a_write_that_is_cut_off_anywhere_stores_nothing(raw, keyed):
    table = raw.create(keyed=keyed)
    whole = frame(table.write_api, encode(table.write_request({0: table.batch(named(range(3)))})))
    with nothing_stored(table):
        for size in range(len(whole)):
            with Connection(raw.tablet_address) as connection:
                connection.socket.sendall(whole[:size])
                connection.socket.shutdown(socket.SHUT_WR)
                assert_closed_after_errors_only(connection)


def test_clients_that_announce_large_frames_and_stall_hold_up_nobody(raw):
    with ExitStack() as stack:
        for _ in range(50):
            stalled = stack.enter_context(Connection(raw.tablet_address))
            stalled.socket.sendall(struct.pack(">ihhi", MAX_REQUEST_BYTES - 4, Api.PRODUCE_LOG, 0, 1))
        table, rows = raw.create(), [(0, "x" * 1_000_000)]
        table.write(rows)
        assert table.rows() == rows


def test_a_client_that_never_reads_its_answers_holds_up_nobody(raw, connection):
    table, rows = raw.create(), [(0, "x" * 1_000_000)]
    table.write(rows)
    for _ in range(200):
        connection.send(Api.FETCH_LOG, table.fetch_request(0))
    table.write(rows)
    assert table.rows() == rows * 2


def test_a_client_may_leave_while_its_fetch_waits(raw):
    table = raw.create()
    with Connection(raw.tablet_address) as leaving:
        leaving.send(Api.FETCH_LOG, table.fetch_request(0, wait_ms=60_000))
        assert_still_serves(leaving)
    table.write(named([0]))
    assert table.rows() == named([0])


def test_a_request_may_arrive_a_byte_at_a_time(raw, connection):
    table = raw.create()
    for byte in frame(Api.PRODUCE_LOG, encode(table.write_request({0: table.batch(named([0]))}))):
        connection.socket.sendall(bytes([byte]))
    assert only_bucket(connection.receive().message()).number(5) == 0
    assert table.rows() == named([0])


@pytest.mark.parametrize("api", [-1, 0, 999, 1999, 32767])
def test_an_unknown_api_is_named_in_an_error_and_the_connection_stays(connection, api):
    with rejected(ErrorCode.UNSUPPORTED_VERSION, saying=str(api)):
        connection.call(api, b"")
    assert_still_serves(connection)


def test_every_api_refuses_the_versions_that_it_does_not_advertise(connection):
    for api in connection.call(Api.API_VERSIONS, HELLO).messages(1):
        for version in (api.number(2) - 1, api.number(3) + 1):
            with rejected(ErrorCode.UNSUPPORTED_VERSION, saying="version"):
                connection.call(api.number(1), b"", version)


MALFORMED_BODIES = {
    "a tag with no value": b"\x08",
    "an endless number": b"\x08" + b"\xff" * 20,
    "a field longer than the frame": b"\x22\x7fab",
    "a field of negative length": b"\x22" + varint(-1),
    "an unknown wire type": b"\x0f\x00",
    "groups nested without end": b"\x7b" * 100_000,
}


@pytest.mark.parametrize("body", MALFORMED_BODIES.values(), ids=MALFORMED_BODIES)
def test_every_api_refuses_a_body_that_is_not_protobuf_and_the_connection_stays(connection, body):
    apis = {api.number(1) for api in connection.call(Api.API_VERSIONS, HELLO).messages(1)} - {Api.AUTHENTICATE}
    # The handshake has no need of its body.
    assert {api for api in apis if error_of(connection.call, api, body) is None} <= {Api.API_VERSIONS}
    assert_still_serves(connection)


@pytest.mark.parametrize("body", MALFORMED_BODIES.values(), ids=MALFORMED_BODIES)
def test_a_sign_in_that_is_not_protobuf_ends_its_connection(address, body):
    with Connection(address) as connection:
        assert error_of(connection.call, Api.AUTHENTICATE, body)
        with pytest.raises(ConnectionError):
            connection.receive()


@pytest.mark.parametrize("api", [Api.CREATE_TABLE, Api.PRODUCE_LOG, Api.PUT_KV, Api.FETCH_LOG, Api.LOOKUP])
def test_a_request_without_its_required_fields_is_refused(connection, api):
    with pytest.raises(ApiError):
        connection.call(api, b"")
    assert_still_serves(connection)


def test_fields_of_a_newer_client_are_skipped(raw, keyed):
    table = raw.create(keyed=keyed)
    only_bucket(table.call(table.write_api, {90: 1, **table.write_request({0: table.batch(named([0]))}), 91: "new"}))
    assert table.rows() == named([0])
