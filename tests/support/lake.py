"""Tables that are tiered to a lake: what a format's own reader finds there, and what pyfluss streams from the log."""

import asyncio
import tempfile
from pathlib import Path

import pyarrow as pa
import pytest
from fluss import OffsetSpec

from tests.support.archive import EAGER
from tests.support.commands import Commands
from tests.support.harness import DEADLINE_S, ID_NAME, Database, Table, open_connection
from tests.support.places import file_sizes
from tests.support.rows import assert_same_rows, normal, normal_rows, rows_of_arrow
from tools.lake_progress import lake_snapshot, wait_until_tiered
from tools.lake_readers import FORMATS, TablePlace, reader_python, table_folder

QUIET_DEADLINE_S = 90
FRESHNESS = "50ms"
KEYED_FORMATS = [format for format in FORMATS if format != "lance"]
# For the parameters `lake_format` and `key`.
EACH_KIND = [pytest.param(format, None, id=f"{format}-log") for format in FORMATS]
EACH_KIND += [pytest.param(format, ["id"], id=f"{format}-keyed") for format in KEYED_FORMATS]
# With these, whatever may be trimmed or dropped soon is.
EAGER_EXPIRY = EAGER | {"log.retention.check-interval": "50ms", "auto-partition.check.interval": "50ms"}
WAREHOUSE_SETTINGS = {
    "paimon": "datalake.paimon.warehouse",
    "iceberg": "datalake.iceberg.warehouse",
    "lance": "datalake.lance.warehouse",
    "hudi": "datalake.hudi.catalog.path",
}


def lance_settings():
    return {"weir.lake.lance.python": reader_python("lance")}


def path_of(table):
    return table.path.database_name, table.path.table_name


async def streamed_records(table):
    """Of every bucket of every partition, from the earliest offset."""
    partitions = await table.partitions() if table.info.is_partitioned() else [None]
    return [record for partition in partitions for record in await table.records(partition=partition)]


async def streamed_rows(table):
    """The rows of a log, or those that a changelog leaves, in normal form."""
    records = await streamed_records(table)
    if not table.info.has_primary_key():
        return normal_rows(record.row for record in records)
    positions = [table.info.get_column_names().index(name) for name in table.info.get_primary_keys()]
    rows = {}
    for record in records:
        key = normal([record.row[position] for position in positions])
        if record.kind in ("-U", "-D"):
            del rows[key]
        else:
            rows[key] = record.row
    return normal_rows(rows.values())


class LakeTable(Table):
    def scan(self, columns=None):
        """Rows from before a column was added have a null in it."""
        return super().scan(columns).with_fixed_schema(True)

    async def has_expired(self):
        return await self.offsets(OffsetSpec.earliest()) == await self.offsets()


class LoadedTable(LakeTable):
    """Writes through the `weir` commands, for the tables that pyfluss cannot write."""

    def __init__(self, table, commands):
        super().__init__(table.admin, table.raw)
        self.commands = commands

    async def append(self, *rows):
        await self.append_arrow(self.batch(rows))

    async def append_arrow(self, *batches):
        sink = pa.BufferOutputStream()
        with pa.ipc.new_stream(sink, batches[0].schema) as stream:
            for batch in batches:
                stream.write_batch(batch)
        self.commands().run("load", ".".join(path_of(self)), "-", stdin=sink.getvalue().to_pybytes())

    async def upsert(self, *rows, targets=None):
        schema = pa.schema(map(self.raw.arrow_schema.field, targets)) if targets else None
        await self.append_arrow(pa.RecordBatch.from_pylist(list(rows), schema) if targets else self.batch(rows))

    async def delete(self, *keys):
        for key in keys:
            self.commands().run("admin", "delete", ".".join(path_of(self)), *(f"{k}={v}" for k, v in key.items()))


class Lake:
    """One format, one database, and one server or cluster. `place` is where the warehouse is, if not the default.

    Wherever a method takes a table, the name of one in this database will do.
    """

    def __init__(self, reader, server, db, place=None):
        self.format = reader.format
        self.reader = reader
        self.server = server
        self.db = db
        self.place = place

    @property
    def holds_keys(self):
        return self.format in KEYED_FORMATS

    @property
    def options(self):
        """Those of a table that is tiered, without their `table.` prefix."""
        return {"datalake.enabled": "true", "datalake.format": self.format, "datalake.freshness": FRESHNESS}

    @property
    def warehouse(self):
        if self.place:
            return f"{self.place.uri}/{self.format}"
        return str(self.server.data_dir / "lake" / self.format)

    @property
    def catalog_url(self):
        node = self.server.serving()[0] if hasattr(self.server, "nodes") else self.server
        return f"http://{node.listeners['http']}/iceberg" if "http" in node.listeners else None

    def commands(self):
        return Commands(self.server.address, None, self.db.name)

    async def create(self, columns=ID_NAME, key=None, *, options=None, **settings):
        """As `Database.create`, with tiering on unless `options` say otherwise."""
        return self._writable(await self.db.create(columns, key, options=self.options | (options or {}), **settings))

    async def open(self, name="t"):
        return self._writable(await Table.open(self.db.connection, self.db.path(name)))

    def loaded(self, table):
        return LoadedTable(table, self.commands)

    async def reconnect(self):
        """After a restart or a failover, so as not to wait for pyfluss to find out. Open the tables again."""
        await self.close()
        self.db = Database(await open_connection(self.server.address), self.db.name)

    async def close(self):
        await asyncio.wait_for(self.db.connection.close(), DEADLINE_S)

    def path(self, table):
        return (self.db.name, table) if isinstance(table, str) else path_of(table)

    def admin(self, command, table, *arguments, status=0):
        """Runs `weir admin COMMAND DB.TABLE ARGUMENTS`."""
        return self.commands().run("admin", command, ".".join(self.path(table)), *arguments, status=status)

    def alter(self, table, options):
        self.admin("alter-table", table, *(f"--option={name}={value}" for name, value in options.items()))

    def snapshot(self, table):
        """The id and the offsets that are registered, or None."""
        return lake_snapshot(self.server.address, self.path(table))

    def await_quiet(self, *tables):
        for table in tables:
            wait_until_tiered(self.server.address, self.path(table), QUIET_DEADLINE_S)

    def folder(self, table):
        """A path, or a URI if there is a `place`."""
        return table_folder(self.format, self.warehouse, *self.path(table))

    def files(self, table):
        """The size of each file in its folder, by its path from there."""
        if self.place:
            return self.place.sizes(self.folder(table))
        return file_sizes(self.folder(table))

    def where(self, table, catalog=True):
        if self.place and self.place.uri.startswith("abfs:") and self.format != "iceberg":
            # pypaimon knows no Azure, and the other two cannot be pointed at Azurite by an abfs: URI.
            return TablePlace(self._copy_of(table), *self.path(table))
        url = self.catalog_url if catalog and self.format == "iceberg" else None
        return TablePlace(self.folder(table), *self.path(table), self.place.access if self.place else {}, url)

    def arrow(self, table, catalog=True):
        """What the format's reader returns now. Without `catalog`, pyiceberg reads the table's folder."""
        return self.reader.read(self.where(table, catalog))

    def rows(self, table, columns=None, catalog=True):
        """The same in normal form, and by default without the columns that the format adds."""
        return rows_of_arrow(self.arrow(table, catalog), columns)

    def inspect(self, table, function, *arguments):
        """See `LakeReader.run`."""
        return self.reader.run(self.where(table), function, *arguments)

    async def check(self, table):
        """Waits until tiering is quiet, requires the lake to have exactly the rows of the log, and returns them."""
        self.await_quiet(table)
        expected = await streamed_rows(table)
        assert_same_rows(self.rows(table, table.info.get_column_names()), expected)
        return expected

    def _copy_of(self, table):
        warehouse = tempfile.mkdtemp(dir=self.server.data_dir.parent)
        folder = table_folder(self.format, warehouse, *self.path(table))
        for name in self.files(table):
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_bytes(self.place.read(self.place.path_of(f"{self.folder(table)}/{name}")))
        return folder

    def _writable(self, table):
        """pyfluss writes only Arrow logs, and does not know how Hudi hashes a key."""
        hudi_key = self.format == "hudi" and table.info.get_bucket_keys()
        other_log = table.info.get_properties().get("table.log.format", "ARROW") != "ARROW"
        return self.loaded(table) if hudi_key or other_log else LakeTable(table.admin, table.raw)
