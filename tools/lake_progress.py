"""How far a table's lake tiering has come, by the Fluss protocol alone. A path is a database and a table."""

import time
from typing import NamedTuple

from tools.wire import Api, ApiError, Connection, Fields, Message, varint

LAKE_SNAPSHOT_NOT_EXIST = 53
LATEST = 1

type TablePath = tuple[str, str]
type Offsets = dict[tuple[int | None, int], int]  # By partition id and bucket.


class LakeSnapshot(NamedTuple):
    id: int
    offsets: Offsets


def lake_snapshot(address: str, path: TablePath) -> LakeSnapshot | None:
    """The one that is registered."""
    with Connection(address) as connection:
        try:
            answer = connection.call(Api.GET_LAKE_SNAPSHOT, {1: _fields(path)})
        except ApiError as error:
            if error.code == LAKE_SNAPSHOT_NOT_EXIST:
                return None
            raise
    offsets = {(one.number(1), one.number(2) or 0): one.number(3) or 0 for one in answer.messages(3)}
    return LakeSnapshot(answer.number(2) or 0, offsets)


def log_ends(address: str, path: TablePath) -> Offsets:
    """Of every bucket, from its leader. Raises `ApiError` if one has none."""
    with Connection(address) as connection:
        metadata = connection.call(Api.GET_METADATA, {1: _fields(path)})
        (table,) = metadata.messages(3)
        buckets: dict[int | None, list[Message]] = {None: table.messages(5)}
        if not buckets[None]:
            partitions = connection.call(Api.LIST_PARTITION_INFOS, {1: _fields(path)}).messages(1)
            ids = [one.number(1) for one in partitions]
            metadata = connection.call(Api.GET_METADATA, {1: _fields(path), 3: b"".join(varint(id or 0) for id in ids)})
            buckets = {one.number(3): one.messages(4) for one in metadata.messages(4)}
    nodes = {node.number(1): f"{node.text(2)}:{node.number(3)}" for node in metadata.messages(2)}
    ends: Offsets = {}
    for partition, bucket in ((partition, bucket) for partition, some in buckets.items() for bucket in some):
        number = bucket.number(1) or 0
        with Connection(nodes.get(bucket.number(2), address)) as leader:
            request: Fields = {1: -1, 2: LATEST, 3: table.number(2), 4: partition, 5: varint(number)}
            (answer,) = leader.call(Api.LIST_OFFSETS, request).messages(1)
        if code := answer.number(2):
            raise ApiError(code, answer.text(3))
        ends[partition, number] = answer.number(4) or 0
    return ends


def untiered(address: str, path: TablePath) -> dict[tuple[int | None, int], tuple[int, int]]:
    """The lake's offset and the log's end, of each bucket where they differ."""
    snapshot = lake_snapshot(address, path)
    tiered = snapshot.offsets if snapshot else {}
    pairs = {bucket: (max(tiered.get(bucket, 0), 0), end) for bucket, end in log_ends(address, path).items()}
    return {bucket: pair for bucket, pair in pairs.items() if pair[0] != pair[1]}


def wait_until_tiered(address: str, path: TablePath, timeout_s: float) -> None:
    """Until the registered offsets are the log's ends. Raises `TimeoutError`, with what is behind."""
    deadline = time.monotonic() + timeout_s
    while True:
        try:
            behind: object = untiered(address, path)
        except ApiError as error:
            behind = error
        if not behind:
            return
        if time.monotonic() > deadline:
            raise TimeoutError(f"{'.'.join(path)} is not tiered after {timeout_s} s; (lake, log): {behind}")
        time.sleep(0.02)


def _fields(path: TablePath) -> Fields:
    return {1: path[0], 2: path[1]}
