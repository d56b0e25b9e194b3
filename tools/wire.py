"""Fluss frames and protobuf on a plain socket. It checks nothing that it sends, and shares no code with the server."""

import itertools
import socket
import ssl
import struct
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import NamedTuple, Self

TIMEOUT_S = 30

type Value = int | str | bytes | Fields | Sequence[Value] | None
type Fields = Mapping[int, Value]


class Api(IntEnum):
    API_VERSIONS = 1000
    CREATE_DATABASE = 1001
    DROP_DATABASE = 1002
    LIST_DATABASES = 1003
    CREATE_TABLE = 1005
    DROP_TABLE = 1006
    GET_TABLE_INFO = 1007
    LIST_TABLES = 1008
    LIST_PARTITION_INFOS = 1009
    GET_TABLE_SCHEMA = 1011
    GET_METADATA = 1012
    PRODUCE_LOG = 1014
    FETCH_LOG = 1015
    PUT_KV = 1016
    LOOKUP = 1017
    LIST_OFFSETS = 1021
    GET_LATEST_KV_SNAPSHOTS = 1023
    GET_KV_SNAPSHOT_METADATA = 1024
    GET_FILESYSTEM_SECURITY_TOKEN = 1025
    INIT_WRITER = 1026
    COMMIT_LAKE_SNAPSHOT = 1030
    GET_LAKE_SNAPSHOT = 1032
    LIMIT_SCAN = 1033
    PREFIX_LOOKUP = 1034
    AUTHENTICATE = 1038
    TIERING_HEARTBEAT = 1042
    ALTER_TABLE = 1044
    PREPARE_LAKE_SNAPSHOT = 1052
    REGISTER_PRODUCER_OFFSETS = 1053
    GET_PRODUCER_OFFSETS = 1054
    ACQUIRE_KV_SNAPSHOT_LEASE = 1056
    RELEASE_KV_SNAPSHOT_LEASE = 1057
    GET_TABLE_STATS = 1059
    SCAN_KV = 1061
    GET_CLUSTER_HEALTH = 1062
    LIST_REMOTE_LOG_MANIFESTS = 1063
    LIST_KV_SNAPSHOTS = 1064


def varint(number: int) -> bytes:
    number &= (1 << 64) - 1
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*encoded, number])


def read_varint(data: bytes, position: int) -> tuple[int, int]:
    """The unsigned number at `position`, and the position after it."""
    number = shift = 0
    while data[position] & 0x80:
        number |= (data[position] & 0x7F) << shift
        position, shift = position + 1, shift + 7
    return number | data[position] << shift, position + 1


def encode(fields: Fields) -> bytes:
    """Protobuf from field numbers: a mapping is a message, a list a repeated field, and None is left out."""
    return b"".join(_encode_field(number, value) for number, value in fields.items())


def _encode_field(number: int, value: Value) -> bytes:
    if value is None:
        return b""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if isinstance(value, bytes):
        return varint(number << 3 | 2) + varint(len(value)) + value
    if isinstance(value, str):
        return _encode_field(number, value.encode())
    if isinstance(value, Mapping):
        return _encode_field(number, encode(value))
    return b"".join(_encode_field(number, one) for one in value)


class Message:
    """A decoded protobuf message. An absent field reads as None, or as an empty list."""

    def __init__(self, data: bytes) -> None:
        self._numbers: dict[int, int] = {}
        self._blobs: dict[int, list[bytes]] = {}
        position = 0
        while position < len(data):
            tag, position = read_varint(data, position)
            field, wire_type = divmod(tag, 8)
            if wire_type == 0:
                value, position = read_varint(data, position)
                self._numbers[field] = value - (value >> 63 << 64)
                continue
            size, position = read_varint(data, position) if wire_type == 2 else ({1: 8, 5: 4}[wire_type], position)
            self._blobs.setdefault(field, []).append(data[position : position + size])
            position += size

    def number(self, field: int) -> int | None:
        return self._numbers.get(field)

    def blob(self, field: int) -> bytes | None:
        return self._blobs[field][-1] if field in self._blobs else None

    def blobs(self, field: int) -> list[bytes]:
        return self._blobs.get(field, [])

    def text(self, field: int) -> str:
        return (self.blob(field) or b"").decode(errors="replace")

    def packed(self, field: int) -> list[int]:
        data, numbers, position = self.blob(field) or b"", [], 0
        while position < len(data):
            number, position = read_varint(data, position)
            numbers.append(number)
        return numbers

    def messages(self, field: int) -> list["Message"]:
        return [Message(blob) for blob in self._blobs.get(field, [])]


class ApiError(Exception):
    """The server's refusal of a request, or of one bucket in it."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(f"error {code}: {message}")
        self.code = code
        self.message = message


def raise_error_in(message: Message, code_field: int) -> None:
    """In every response, an error's text is the field after its code."""
    if (code := message.number(code_field)) is not None:
        raise ApiError(code, message.text(code_field + 1))


class Response(NamedTuple):
    request_id: int | None  # None for a failure of the whole connection.
    failed: bool
    body: bytes

    def message(self) -> Message:
        """Raises `ApiError` for an error frame."""
        message = Message(self.body)
        if self.failed:
            raise ApiError(message.number(1) or 0, message.text(2))
        return message


def frame(api: int, body: bytes, request_id: int = 0, version: int = 0) -> bytes:
    return struct.pack(">ihhi", 8 + len(body), api, version, request_id) + body


class Connection:
    def __init__(self, address: str, timeout_s: float = TIMEOUT_S, tls: ssl.SSLContext | None = None) -> None:
        host, port = address.rsplit(":", 1)
        self.socket = socket.create_connection((host, int(port)), timeout_s)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname=host)
        self._input = self.socket.makefile("rb")
        self._request_ids = itertools.count(1)

    def send(self, api: int, request: Fields | bytes, version: int = 0) -> int:
        """Returns the request's id."""
        request_id = next(self._request_ids)
        self.socket.sendall(frame(api, request if isinstance(request, bytes) else encode(request), request_id, version))
        return request_id

    def receive(self) -> Response:
        """Raises `ConnectionError` if the server has closed the connection."""
        (size,) = struct.unpack(">i", self._read(4))
        data = self._read(size)
        if data[0] == 2:
            return Response(None, True, data[1:])
        return Response(int.from_bytes(data[1:5], signed=True), data[0] != 0, data[5:])

    def call(self, api: int, request: Fields | bytes, version: int = 0) -> Message:
        request_id = self.send(api, request, version)
        response = self.receive()
        if response.request_id not in (request_id, None):
            raise RuntimeError(f"request {request_id} was answered as request {response.request_id}")
        return response.message()

    def close(self) -> None:
        self._input.close()
        self.socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _read(self, size: int) -> bytes:
        data = self._input.read(size)
        if len(data) < size:
            raise ConnectionError("the server closed the connection")
        return data
