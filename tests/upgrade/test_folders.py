"""Every data folder that a release has left in folders/ opens, holds what was written, and takes more."""

import re
import shutil
import tarfile
from contextlib import closing, contextmanager

import pytest

from tests.support.archive import latest_snapshot, snapshots, tiered_end
from tests.support.commands import Commands
from tests.support.harness import DEADLINE_S, ID_NAME
from tests.support.raw import RawClient
from tests.upgrade import contents
from tools.lake_progress import wait_until_tiered
from tools.lake_readers import LakeReader, TablePlace, table_folder
from tools.project import ROOT
from tools.wire import Api

VERSIONS = sorted(
    (path.name.removesuffix(".tar.xz") for path in contents.FOLDERS.glob("*.tar.xz")),
    key=lambda version: list(map(int, version.split("."))),
)
SNAPSHOT_ROWS = [(0, "after the snapshot"), *contents.ROWS[1:]]


def unpack(version, folder):
    with tarfile.open(contents.FOLDERS / f"{version}.tar.xz") as tar:
        tar.extractall(folder, filter="data")
    return folder / "data"


class Opened:
    def __init__(self, server, client):
        self.server = server
        self.client = client
        self.weir = Commands(server.address, None, "kept")

    def table(self, name):
        return self.client.open("fluss", name, ID_NAME)

    def select(self, text):
        return self.weir.rows("sql", "-d", "kept", "-e", f"SELECT {text}")


@contextmanager
def serving(folder):
    with contents.MountedServer(folder) as server, closing(RawClient(server.address)) as client:
        yield Opened(server, client)


@pytest.fixture(params=VERSIONS)
def data(request, tmp_path):
    return unpack(request.param, tmp_path)


@pytest.fixture
def kept(data):
    with serving(data.parent) as opened:
        yield opened
    # Damage is mended with a warning, which would hide a file that is no longer understood.
    assert not re.search(r"\b(warning|error)\b", opened.server.log(), re.IGNORECASE), opened.server.log()


def test_the_catalogue(kept):
    admin = lambda *words: kept.weir.rows("admin", *words)  # noqa: E731
    assert admin("describe-database", "kept") == [("kept", "For ever", {"owner": "weir"})]
    assert "dropped" not in kept.weir.run("admin", "tables", "kept").stdout
    described = kept.weir.run("admin", "describe", "kept.parts").stdout
    assert all(text in described for text in ("Two schemas", "36500d", "note"))
    assert admin("partitions", "kept.parts") == [("new", 3), ("old", 2)]
    assert ("weir.rebalance.throttle", "7mb") in [row[:2] for row in admin("settings")]
    assert "completed" in kept.weir.run("admin", "rebalance-status").stdout.lower()


def test_every_type_in_every_format_and_rows_of_two_schemas(kept):
    for format in contents.ROW_FORMATS:
        assert kept.weir.run("tail", f"kept.typed_{format}", "--format=json").stdout == contents.TYPED_ROW
    for format in ("compacted", "indexed"):
        assert kept.weir.run("get", f"kept.keyed_{format}", "id=1", "--format=json").stdout == contents.TYPED_ROW
    expected = [(part, n, note) for part, note in (("new", "noted"), ("old", None)) for n in range(5)]
    assert kept.select("* FROM parts ORDER BY 1, 2") == expected
    assert [kept.weir.rows("get", "kept.parts", f"part={part}", f"id={n}")[0] for part, n, _ in expected] == expected


def test_logs_that_are_tiered_and_local(kept, data):
    tiered, wide = kept.table("tiered"), kept.table("wide")
    assert not (data / f"tables/{tiered.id}/0/{0:020}.log").exists() and tiered_end(tiered) > 2000
    assert tiered.rows() == contents.ROWS
    assert wide.rows(start=33) == contents.WIDE[33:] and wide.rows() == contents.WIDE
    assert tiered.write([(3000, "more")]) == 3000


def test_rows_their_snapshot_and_what_readers_have_registered(kept):
    table = kept.table("snapshots")
    assert kept.select("* FROM fluss.snapshots ORDER BY id") == SNAPSHOT_ROWS and table.row_count() == 3000
    snapshot, offset = latest_snapshot(table)
    assert snapshots(table)[snapshot] == offset >= 3000
    (offsets,) = kept.client.coordinator.call(Api.GET_PRODUCER_OFFSETS, {1: "kept"}).messages(3)
    assert (offsets.number(1), offsets.messages(2)[0].number(4)) == (table.id, 1234)


def test_rows_come_back_from_the_snapshot(data):
    for folder in list(data.glob("tables/*/*/kv")):
        shutil.rmtree(folder)
    with serving(data.parent) as kept:
        assert not (data / f"tables/{kept.table('snapshots').id}/0/{0:020}.log").exists()
        assert kept.select("* FROM fluss.snapshots ORDER BY id") == SNAPSHOT_ROWS


def test_merging_numbering_and_idempotence_go_on(kept):
    kept.weir.run(
        "sql", "-d", "kept", "-e", "INSERT INTO sums VALUES (1, 10); INSERT INTO numbered (name) VALUES ('c')"
    )
    assert kept.select("total FROM sums") == [(15,)]
    a, b, c = (number for (number,) in kept.select("id FROM numbered ORDER BY name"))
    assert (a, b) == (1, 2) and c > 2
    once = kept.table("once")
    (batch,) = once.fetch(0)
    assert once.write([(0, "once")], writer=batch.writer) == 0 and once.offset() == 1
    assert kept.client.new_writer_id() > batch.writer[0]


def test_users_and_their_rights(data):
    guarded = {"security.protocol.map": "FLUSS:SASL", "authorizer.enabled": "true"}
    with contents.MountedServer(data.parent, guarded) as server:
        weir = Commands(server.address, None, "kept")
        weir.environment |= {"WEIR_USER": "ada", "WEIR_PASSWORD": "kept"}
        assert weir.rows("get", "kept.sums", "id=1") == [(1, 5)]
        assert "no DESCRIBE permission" in weir.fails("get", "kept.numbered", "name=a")


def test_each_lake_is_read_and_takes_another_commit(kept, data):
    def rows_in(name):
        if name != "hudi_keyed":  # Only other engines read that.
            return kept.select(f"id, name FROM {name}$lake ORDER BY id, name")
        with LakeReader("hudi") as reader:
            rows = reader.read(TablePlace(table_folder("hudi", str(data / "lake/hudi"), "kept", name), "kept", name))
        return sorted((row["id"], row["name"]) for row in rows.to_pylist())

    for name in contents.LAKE_LOGS + contents.LAKE_KEYED:
        rows = contents.FEW if name in contents.LAKE_LOGS else contents.FEW_NOW
        assert rows_in(name) == rows, name
        kept.weir.run("load", f"kept.{name}", "-", stdin="id,name\n59,last\n")
        wait_until_tiered(kept.server.address, ("kept", name), DEADLINE_S)
        expected = [*(rows if name in contents.LAKE_LOGS else rows[:-1]), (59, "last")]
        assert rows_in(name) == sorted(expected), name


def test_an_import_s_ledger_is_understood(kept, start_weir):
    source = start_weir()
    Commands(source.address, None, "").run("load", "kept.imported", "-", "--create", stdin="n\n1\n2\n")
    said = kept.weir.run("admin", "import", "--from", source.address, "kept.imported", status=1).stderr
    assert "it was copied from another table of this name" in said
    assert kept.weir.rows("tail", "kept.imported") == [(1,), (2,)]


def test_the_newest_folder_has_every_kind_and_version_of_file_that_the_sources_name(tmp_path):
    """If not, a release stores something new: add it to make_folder.py, and keep one more folder."""
    sources = (
        path for path in (ROOT / "src").rglob("*.cc") if "simulation" not in path.parts and "_test" not in path.name
    )
    named = {one for path in sources for one in re.findall(r'StoredFormat \w+\{"([\w-]+)", (\d+)\}', path.read_text())}
    heads = {path.read_bytes()[:16] for path in unpack(VERSIONS[-1], tmp_path).rglob("*") if path.is_file()}
    found = {(head[:12].rstrip(b"\0").decode("latin-1"), str(int.from_bytes(head[12:], "little"))) for head in heads}
    # The first is a value within RocksDB's files. The second is written anew at each start of a cluster's node.
    assert named - found == {("weir-kv", "1"), ("weir-marker", "1")}
