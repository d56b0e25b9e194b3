"""The Lance worker: what Weir's server asks of pylance. It is built into the server, which starts it (see worker.h).

It never writes to a warehouse. Lance rebases an append over whatever was committed meanwhile, and does not sync local
files, so each change is made to a stage: a local dataset that holds only the manifest that the change starts from. The
server copies the new files from there, and the manifest last, if nobody has taken its version.
"""

import contextlib
import fcntl
import json
import os
import shutil
import signal
import socket
import struct
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

OLDEST_PYLANCE = 15
LIFELINE = 3  # A pipe that the server holds open and never writes to.
HEADER = struct.Struct("<II")  # The sizes of a message's JSON and of its Arrow IPC stream.

FILE_BYTES = 256 << 20  # Of a data file, and so the most that one compaction rewrites.
FILE_ROWS = 16 << 20
BATCH_BYTES = 2 << 20
FEWEST_TO_MERGE = 8
MOST_TO_MERGE = 4096

Json = dict[str, Any]


def send(peer: socket.socket, message: Json, rows: bytes | memoryview = b"") -> None:
    text = json.dumps(message).encode()
    peer.sendall(HEADER.pack(len(text), len(rows)) + text)
    if rows:
        peer.sendall(rows)


def die_with_the_server() -> None:
    """The kernel does it, so that it happens even if this process is stopped or stuck."""
    os.closerange(LIFELINE + 1, min(os.sysconf("SC_OPEN_MAX"), 1 << 20))
    fcntl.fcntl(LIFELINE, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(LIFELINE, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(LIFELINE, fcntl.F_SETFL, os.O_ASYNC)


die_with_the_server()
control = socket.socket(fileno=0)
os.environ.setdefault("LANCE_LOG", "error")
try:
    # Lance needs it, and in a conda Python it must load its own libstdc++ before pyarrow loads the system's.
    import sqlite3  # noqa: F401

    import lance
    import pyarrow as pa
    import pyarrow.compute as pc
    from lance.file import LanceFileWriter
    from lance.fragment import DataFile, FragmentMetadata

    if int(lance.__version__.split(".")[0]) < OLDEST_PYLANCE:
        raise ImportError(f"it has pylance {lance.__version__}")
except Exception as failure:
    send(control, {"error": str(failure)})
    sys.exit(1)


def lake_type(kind: pa.DataType) -> pa.DataType:
    """As Fluss's own tiering job spells it, so that either can append."""
    if pa.types.is_timestamp(kind):
        return pa.timestamp(kind.unit)
    if pa.types.is_list(kind):
        return pa.list_(pa.field("element", lake_type(kind.value_type), kind.value_field.nullable))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(lake_type(field.type)) for field in kind])
    return kind


def lake_field(field: pa.Field, vectors: dict[str, int]) -> pa.Field:
    if field.name in vectors:
        return pa.field(field.name, pa.list_(field.type.value_type, vectors[field.name]))
    return field.with_type(lake_type(field.type))


def convert(column: pa.Array, kind: pa.DataType) -> pa.Array:
    """Avoids a cast where it can: that refuses the nulls that a null struct leaves in its NOT NULL fields."""
    if lake_type(column.type) != lake_type(kind):
        return column.cast(kind)
    relabelled = (kind.__arrow_c_schema__(), column.__arrow_c_array__()[1])
    return pa.array(SimpleNamespace(__arrow_c_array__=lambda requested_schema=None: relabelled))


def has_struct(kind: pa.DataType) -> bool:
    return pa.types.is_struct(kind) or any(has_struct(kind.field(i).type) for i in range(kind.num_fields))


def file_version(schema: pa.Schema) -> str:
    """2.0 is the newest that Fluss's job can append to, but it has no null struct."""
    return "2.1" if any(has_struct(field.type) for field in schema) else "2.0"


def manifest_names(version: int) -> list[str]:
    """As Lance names it now, and as it used to."""
    return [f"_versions/{2**64 - 1 - version:020}.manifest", f"_versions/{version}.manifest"]


def bytes_of(fragment: FragmentMetadata) -> int:
    return sum(file.file_size_bytes or 0 for file in fragment.files)


def due_for_merging(fragments: list[FragmentMetadata], indexed: set[int]) -> list[FragmentMetadata]:
    """The longest run of the last fragments in which none outweighs the rest, so a row's file doubles when it is moved.

    Only the last, because a new fragment goes to the end, and a scan is to keep the log's order.
    """
    count = total = largest = rows = 0
    for taken, fragment in enumerate(reversed(fragments[-MOST_TO_MERGE:]), 1):
        total += bytes_of(fragment)
        rows += fragment.physical_rows
        largest = max(largest, bytes_of(fragment))
        if fragment.id in indexed or len(fragment.files) != 1 or total > FILE_BYTES or rows > FILE_ROWS:
            break
        if taken >= FEWEST_TO_MERGE and 2 * largest <= total:
            count = taken
    return fragments[len(fragments) - count :]


def scan(dataset: lance.LanceDataset, fragments: list[FragmentMetadata]) -> Iterator[pa.RecordBatch]:
    """In order, with little read ahead."""
    if not fragments:
        return
    row_bytes = max(bytes_of(fragment) // max(fragment.physical_rows, 1) for fragment in fragments)
    yield from dataset.scanner(
        fragments=[dataset.get_fragment(fragment.id) for fragment in fragments],
        scan_in_order=True,
        batch_size=max(1, min(16384, BATCH_BYTES // (row_bytes + 1))),
        batch_readahead=2,
        fragment_readahead=4,
        io_buffer_size=16 * BATCH_BYTES,
    ).to_batches()


def fragments_of(dataset: lance.LanceDataset) -> list[FragmentMetadata]:
    return [fragment.metadata for fragment in dataset.get_fragments()]


class Stage:
    """The next version of a dataset, while it is made. `name` goes into the names of its files."""

    def __init__(self, folder: Path, base: lance.LanceDataset | None, name: str, buffer_bytes: int) -> None:
        self.folder = folder
        self.version = 1 if base is None else base.version + 1
        self.name = name
        self.buffer_bytes = buffer_bytes
        self.fragments: list[FragmentMetadata] = []
        self.writer: LanceFileWriter | None = None
        self.unclosed_bytes = self.unclosed_rows = 0
        self.finished: list[Path] = []
        if base is not None:
            files = base.new_file_session()
            manifest = next(name for name in manifest_names(base.version) if files.contains(name))
            (folder / "_versions").mkdir()
            files.download_file(manifest, str(folder / manifest))
            self.dataset = lance.dataset(folder)

    def write(self, rows: pa.RecordBatch) -> None:
        if self.writer is None:
            self.writer = LanceFileWriter(
                str(self.data_file()),
                rows.schema,
                version=file_version(rows.schema),
                data_cache_bytes=self.buffer_bytes,
            )
        self.writer.write_batch(rows)
        self.unclosed_bytes += rows.nbytes
        self.unclosed_rows += rows.num_rows

    def data_file(self) -> Path:
        return self.folder / "data" / f"{self.name}-{len(self.fragments)}.lance"

    def close_file(self) -> None:
        if self.writer is not None:
            self.writer.close()
            path = self.data_file()
            self.fragments.append(FragmentMetadata(0, [DataFile.create(self.dataset, path.name)], self.unclosed_rows))
            self.finished.append(path)
            self.writer = None
            self.unclosed_bytes = self.unclosed_rows = 0

    def forget_finished(self) -> None:
        """The server copies the files that a reply names before it asks again."""
        while self.finished:
            self.finished.pop().unlink()

    def commit(self, operation: Any, properties: dict[str, str]) -> None:
        transaction = lance.Transaction(self.dataset.version, operation, self.name, properties)
        lance.LanceDataset.commit(self.dataset, transaction)

    def describe(self, paths: Iterable[Path]) -> list[Json]:
        return [{"path": str(path.relative_to(self.folder)), "bytes": path.stat().st_size} for path in paths]

    def outcome(self) -> Json:
        """What the server is to publish."""
        manifest = next(name for name in manifest_names(self.version) if (self.folder / name).exists())
        return {"files": self.describe([*self.finished, *self.folder.glob("_transactions/*")]), "manifest": manifest}


class Conversation:
    """The calls of one connection, which are about one dataset. dataset.h says what each is for."""

    def __init__(self, stages: Path, cleanup: contextlib.ExitStack) -> None:
        self.stages = stages
        self.cleanup = cleanup
        self.received: pa.RecordBatchStreamReader  # The Arrow part of the request,
        self.to_send: pa.RecordBatch | None = None  # and of the reply.

    def ping(self) -> Json:
        return {}

    def load(self, uri: str, options: dict[str, str], version: int | None) -> Json:
        self.uri, self.options = uri, options
        self.dataset = lance.dataset(uri, version=version, storage_options=options)
        return {}

    def latest(self, owner_key: str) -> Json:
        dataset = lance.dataset(self.uri, storage_options=self.options)
        return {"version": dataset.version, "owner": dataset.schema_metadata.get(owner_key)}

    def survey(self, vectors: dict[str, int], owner_key: str) -> Json:
        schema = self.dataset.schema
        wanted = [lake_field(field, vectors) for field in self.received.schema]
        return {
            "owner": self.dataset.schema_metadata.get(owner_key),
            "has_rows": bool(self.dataset.get_fragments()),
            "has_same_layout": pa.schema(wanted).equals(schema),
            "lacks_columns": any(field.name not in schema.names for field in wanted),
            "lengths": {f.name: getattr(f.type, "list_size", 0) for f in schema},
        }

    def find_commit(self, having: dict[str, str]) -> Json:
        for version in sorted((ref["version"] for ref in self.dataset.version_refs()), reverse=True):
            if version <= self.dataset.version:
                transaction = self.dataset.read_transaction(version)
                properties = (transaction and transaction.transaction_properties) or {}
                if having.items() <= properties.items():
                    return {"version": version, "properties": properties}
        return {}

    def begin(self, name: str, buffer_bytes: int, is_new: bool) -> Json:
        folder = Path(self.cleanup.enter_context(tempfile.TemporaryDirectory(dir=self.stages)))
        self.stage = Stage(folder, None if is_new else self.dataset, name, buffer_bytes)
        return {"folder": folder.name}

    def create(self, vectors: dict[str, int], metadata: dict[str, str]) -> Json:
        schema = pa.schema([lake_field(field, vectors) for field in self.received.schema], metadata)
        lance.write_dataset(schema.empty_table(), self.stage.folder, data_storage_version=file_version(schema))
        return self.stage.outcome()

    def adopt(self, metadata: dict[str, str]) -> Json:
        updates = lance.LanceOperation.UpdateMap(metadata)
        self.stage.commit(lance.LanceOperation.UpdateConfig(schema_metadata_updates=updates), {})
        return self.stage.outcome()

    def add_columns(self, vectors: dict[str, int]) -> Json:
        known = self.dataset.schema.names
        self.stage.dataset.add_columns([lake_field(f, vectors) for f in self.received.schema if f.name not in known])
        return self.stage.outcome()

    def write(self) -> Json:
        self.stage.forget_finished()
        rows = self.received.read_next_batch()
        lake_schema = self.dataset.schema
        schema = pa.schema([lake_schema.field(name) for name in rows.schema.names])
        columns, misfits = [], []
        for field, column in zip(schema, rows.columns, strict=True):
            if pa.types.is_fixed_size_list(field.type):
                wrong = pc.not_equal(pc.list_value_length(column), field.type.list_size)
                if wrong.true_count:
                    first = pc.index(wrong, True).as_py()
                    misfits.append({"column": field.name, "count": wrong.true_count, "first_row": first})
                    column = pc.if_else(wrong, pa.scalar(None, column.type), column)
            columns.append(convert(column, field.type))
        self.stage.write(pa.record_batch(columns, schema=schema))
        if self.stage.unclosed_bytes >= FILE_BYTES or self.stage.unclosed_rows >= FILE_ROWS:
            self.stage.close_file()
        return {"files": self.stage.describe(self.stage.finished), "misfits": misfits}

    def append(self, properties: dict[str, str]) -> Json:
        self.stage.forget_finished()
        self.stage.close_file()
        self.stage.commit(lance.LanceOperation.Append(self.stage.fragments), properties)
        return self.stage.outcome()

    def compact(self, properties: dict[str, str]) -> Json:
        # An index, or a stable row id, points at a row's place.
        segments = [segment for index in self.dataset.describe_indices() for segment in index.segments]
        due = due_for_merging(fragments_of(self.dataset), {i for segment in segments for i in segment.fragment_ids})
        if not due or self.dataset.has_stable_row_ids:
            return {}
        for rows in scan(self.dataset, due):
            self.stage.write(rows)
        self.stage.close_file()
        group = lance.LanceOperation.RewriteGroup(due, self.stage.fragments)
        self.stage.commit(lance.LanceOperation.Rewrite([group], []), properties)
        return self.stage.outcome()

    def expire(self, below_version: int, made_by_millis: int) -> Json:
        tagged = {tag["version"] for tag in self.dataset.tags.list().values()}
        times = {each["version"]: int(each["timestamp"].timestamp() * 1000) for each in self.dataset.versions()}
        due = {v for v, time in times.items() if v < below_version and time <= made_by_millis and v not in tagged}
        if due:
            self.dataset.cleanup_old_versions(versions=sorted(due), error_if_tagged_old_versions=False)
        oldest = min(times.keys() - due - tagged, default=max(times))
        return {"version": oldest, "millis": times[oldest]}

    def find_unused(self, paths: list[str]) -> Json:
        unused = set(paths) - {f"data/{file.path}" for each in fragments_of(self.dataset) for file in each.files}
        if unused:
            for batch in self.dataset.tracked_files():
                unused.difference_update(batch["path"].to_pylist())
        return {"paths": sorted(unused)}

    def begin_scan(self) -> Json:
        self.columns = self.received.schema
        self.batches = (rows for rows in scan(self.dataset, fragments_of(self.dataset)) if rows.num_rows)
        self.cleanup.callback(self.batches.close)
        return {}

    def next_rows(self) -> Json:
        rows = next(self.batches, None)
        if rows is not None:
            columns = []
            for field in self.columns:
                known = field.name in rows.schema.names
                column = convert(rows[field.name], field.type) if known else pa.nulls(rows.num_rows, field.type)
                if column.null_count and not field.nullable:  # A vector that was of the wrong length.
                    column = pc.if_else(column.is_valid(), column, pa.scalar([], field.type))
                columns.append(column)
            self.to_send = pa.record_batch(columns, schema=self.columns)
        return {}


def encode(rows: pa.RecordBatch | None) -> bytes | memoryview:
    if rows is None:
        return b""
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, rows.schema) as writer:
        writer.write_batch(rows)
    return memoryview(sink.getvalue())


def converse(peer: socket.socket, stages: Path) -> None:
    """Answers requests until the server hangs up, which it may do at any moment."""
    with contextlib.suppress(OSError), peer, peer.makefile("rb") as requests, contextlib.ExitStack() as cleanup:
        conversation = Conversation(stages, cleanup)
        while len(header := requests.read(HEADER.size)) == HEADER.size:
            text, rows = (requests.read(size) for size in HEADER.unpack(header))
            conversation.to_send = None
            try:
                request = json.loads(text)
                if rows:
                    conversation.received = pa.ipc.open_stream(rows)
                reply = getattr(conversation, request.pop("call"))(**request)
            except BaseException as failure:  # A panic in Rust is no Exception.
                reply = {"error": str(failure) or repr(failure)}
            send(peer, reply, encode(conversation.to_send))


def main() -> None:
    stages = Path(sys.argv[1])
    shutil.rmtree(stages, ignore_errors=True)
    stages.mkdir()
    send(control, {})
    while True:
        knock, connections, _, _ = socket.recv_fds(control, 1, 1)
        if not knock:
            os._exit(0)
        for connection in connections:
            threading.Thread(target=converse, args=(socket.socket(fileno=connection), stages), daemon=True).start()


main()
