"""What the commands, and so the client library, do alike against Weir and against Apache Fluss 0.9.1."""

import json
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pytest

from tests.support.commands import next_line
from tests.support.harness import ID_NAME, Table, clock_passes, now_ms

# A type, a value as the commands spell it, and the same value as pyfluss gives it.
SCALARS = [
    ("BOOLEAN", "true", True),
    ("TINYINT", "-128", -128),
    ("SMALLINT", "32767", 32767),
    ("INT", "-1", -1),
    ("BIGINT", "9223372036854775807", 2**63 - 1),
    ("FLOAT", "1.5", 1.5),
    ("DOUBLE", "0.30000000000000004", 0.30000000000000004),
    ("CHAR(3)", "abc", "abc"),
    ("STRING", "Zoë=1", "Zoë=1"),
    ("DECIMAL(9, 2)", "-0.05", Decimal("-0.05")),
    ("DECIMAL(38, 1)", "1234567890123456789012345.5", Decimal("1234567890123456789012345.5")),
    ("DATE", "1969-12-31", date(1969, 12, 31)),
    ("TIME(3)", "13:05:00.250", time(13, 5, 0, 250_000)),
    ("TIMESTAMP(6)", "2024-03-09T13:05:00.000001", datetime(2024, 3, 9, 13, 5, 0, 1)),
    ("TIMESTAMP_LTZ(3)", "2024-03-09T13:05:00Z", datetime(2024, 3, 9, 13, 5, tzinfo=UTC)),
    ("BINARY(2)", "00ff", b"\0\xff"),
    ("BYTES", "7f", b"\x7f"),
]
NAMES = [f"c{number}" for number in range(len(SCALARS))]
COLUMNS = ", ".join(f"{name} {kind}" for name, (kind, _, _) in zip(NAMES, SCALARS, strict=True))
CSV = ",".join(NAMES) + "\n" + ",".join(text for _, text, _ in SCALARS) + "\n"
NULLS = "," * (len(SCALARS) - 1) + "\n"


@pytest.fixture(params=["shared_weir", "fluss_peer"])
def address(request):
    return request.getfixturevalue(request.param).address


async def opened(db):
    return await Table.open(db.connection, db.path())


@pytest.mark.parametrize("log_format", ["arrow", "indexed", "compacted"])
async def test_every_scalar_type_comes_back_from_every_log_format(weir, db, log_format):
    weir.create(COLUMNS, "--option", f"log.format={log_format}")
    weir.load(CSV + NULLS, "--all-rows")
    assert weir.run("tail", weir.table, "--format", "csv").stdout == CSV + NULLS
    assert weir.tail("--columns", "c8,c1") == [("Zoë=1", -128), (None, None)]
    if log_format == "arrow":
        assert await (await opened(db)).rows() == [tuple(value for _, _, value in SCALARS), (None,) * len(SCALARS)]


async def test_every_scalar_type_can_be_a_key(weir, db):
    weir.create(COLUMNS + ", note STRING", "--primary-key", ",".join(NAMES))
    await (await opened(db)).upsert((*(value for _, _, value in SCALARS), "found"))
    key = [f"{name}={text}" for name, (_, text, _) in zip(NAMES, SCALARS, strict=True)]
    assert weir.run("get", weir.table, *key, "--columns", ",".join(NAMES), "--format", "csv").stdout == CSV
    assert weir.get(*reversed(key), "--columns", "note") == [("found",)]


@pytest.mark.parametrize("layout", [[], ["--primary-key", "id"]])
def test_nested_values_come_back_as_json(weir, layout):
    weir.create("id INT, tags ARRAY<STRING>, counts MAP<INT, DOUBLE>, who ROW<name STRING, seen ARRAY<DATE>>", *layout)
    row = {"id": 1, "tags": ["a", None], "counts": {"7": Decimal("0.5")}, "who": {"name": "x", "seen": ["2024-03-09"]}}
    weir.load(json.dumps(row, default=float))
    assert weir.objects("tail", weir.table) == [({"_change_type": "+I"} if layout else {}) | row]
    if layout:
        assert weir.objects("get", weir.table, "id=1") == [row]


async def test_keys_go_to_the_buckets_where_pyfluss_looks(weir, db):
    weir.create("id INT, name STRING", "--primary-key", "id", "--buckets", 5)
    rows = [(number, f"n{number}") for number in range(100)]
    weir.load("id,name\n" + "".join(f"{number},{name}\n" for number, name in rows))
    table = await opened(db)
    assert await table.lookup_all([(number,) for number, _ in rows]) == rows
    assert all((await table.offsets()).values())
    assert weir.rows("admin", "count", weir.table) == [(100,)]
    assert len(weir.scan("--limit", 70)) == 70


def test_a_changelog_shows_inserts_partial_updates_and_deletes(weir):
    weir.create("id INT, a STRING, b STRING", "--primary-key", "id")
    weir.load("id,a,b\n1,x,y\n")
    weir.load("b,id\nz,1\n")
    weir.run("admin", "delete", weir.table, "id=1")
    weir.run("admin", "delete", weir.table, "id=1")  # Takes an offset, and leaves no record.
    assert weir.tail() == [("+I", 1, "x", "y"), ("-U", 1, "x", "y"), ("+U", 1, "x", "z"), ("-D", 1, "x", "z")]
    assert weir.tail("--columns", "b") == [("+I", "y"), ("-U", "y"), ("+U", "z"), ("-D", "z")]
    assert weir.get("id=1") == []


def test_aggregates_merge_unless_overwritten(weir):
    functions = ["--aggregate", "n=sum", "--aggregate", "tags=listagg:delimiter=;"]
    weir.load("id,n,tags\n1,2,a\n1,3,b\n", "--create", "--primary-key", "id", *functions)
    assert weir.get("id=1") == [(1, 5, "a;b")]
    weir.load("id,n,tags\n1,7,c\n", "--overwrite")
    assert weir.get("id=1") == [(1, 7, "c")]
    assert "ignores deletes" in weir.fails("admin", "delete", weir.table, "id=1")
    weir.run("admin", "delete", weir.table, "id=1", "--overwrite")
    assert weir.get("id=1") == []


def test_new_keys_are_numbered_whether_loaded_or_looked_up(weir):
    weir.load("name\na\nb\n", "--create", "--primary-key", "name", "--auto-increment", "id")
    assert weir.get("name=b", "--insert-if-missing") == [("b", 2)]
    assert weir.get("name=c", "--insert-if-missing") == [("c", 3)]


def test_partitions_are_made_on_the_way_and_searched_by_prefix(weir):
    layout = ["--primary-key", "day,shop,item", "--partition-key", "day", "--bucket-key", "shop", "--buckets", 2]
    weir.load("day,shop,item\n2024-03-09,1,1\n2024-03-09,1,2\n2024-03-09,2,1\n2024-03-10,1,3\n", "--create", *layout)
    assert weir.rows("admin", "partitions", weir.table) == [("2024-03-09", 2), ("2024-03-10", 2)]
    assert weir.get("day=2024-03-09", "shop=1") == [("2024-03-09", 1, 1), ("2024-03-09", 1, 2)]
    assert weir.get("day=2024-03-11", "shop=1", "item=1") == []
    assert weir.tail("--partition", "2024-03-10") == [("+I", "2024-03-10", 1, 3)]
    assert "primary key (day, shop, item) or its prefix (day, shop)" in weir.fails("get", weir.table, "shop=1")


def test_following_picks_up_new_partitions_and_outlives_dropped_ones(weir):
    weir.load("part,n\nold,1\n", "--create", "--partition-key", "part")
    with weir.start("tail", weir.table, "--follow", "--format", "csv") as tail:
        assert [next_line(tail), next_line(tail)] == ["part,n", "old,1"]
        weir.run("admin", "drop-partition", weir.table, "part=old")
        weir.load("part,n\nnew,2\n")
        assert next_line(tail) == "new,2"


def test_rows_from_before_a_new_column_read_as_null(weir):
    weir.load("n\n1\n", "--create")
    weir.run("admin", "add-column", weir.table, "note STRING")
    weir.load("n,note\n2,x\n")
    assert weir.tail() == weir.scan("--limit", 5) == [(1, None), (2, "x")]
    assert weir.tail("--columns", "note") == [(None,), ("x",)]


async def test_a_tail_starts_where_it_is_told(weir, db):
    table = await db.create(ID_NAME)
    await table.append((1, "early"))
    await clock_passes(now_ms())
    between = datetime.fromtimestamp(now_ms() / 1000, UTC).isoformat()
    await table.append((2, "late"))
    assert weir.tail("--from", between) == weir.scan("--limit", 1) == [(2, "late")]
    assert weir.tail("--from", "1h") == [(1, "early"), (2, "late")]
    assert weir.tail("--from", "latest") == weir.tail("--from", "2999-01-01") == []


def test_batches_of_any_size_survive_the_limit_on_a_fetch(weir):
    weir.create("n INT, text STRING", "--option", "log.arrow.compression.type=none", "--buckets", 2)
    rows = [(n, "x" * size) for n, size in enumerate([700_000, 700_000, 10_000_000, 700_000, 700_000, 1])]
    weir.load("n,text\n" + "".join(f"{n},{text}\n" for n, text in rows))
    assert sorted(weir.tail()) == rows
