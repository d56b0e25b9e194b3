"""What `weir admin import` copies from Apache Fluss 0.9.1."""

import json

import pytest

from tests.moving_in.sides import by_bucket, csv_of, through_pyfluss
from tests.support.commands import Commands

VALUES = {
    "BOOLEAN": True,
    "TINYINT": -128,
    "SMALLINT": 32767,
    "BIGINT": 2**63 - 1,
    "FLOAT": 1.5,
    "DOUBLE": "-Infinity",
    "CHAR(3)": "abc",
    "STRING": "Zoë",
    "DECIMAL(38, 1)": "1234567890123456789012345.5",
    "DATE": "1969-12-31",
    "TIME(3)": "13:05:00.250",
    "TIMESTAMP(6)": "2024-03-09T13:05:00.000001",
    "TIMESTAMP_LTZ(3)": "2024-03-09T13:05:00Z",
    "BINARY(2)": "00ff",
    "BYTES": "7f",
    "ARRAY<STRING>": ["a", None],
    "MAP<INT, DOUBLE>": {"7": 0.5},
    "ROW<name STRING, seen ARRAY<DATE>>": {"name": "x", "seen": ["2024-03-09"]},
}


def definition(commands):
    """Without what the server assigns."""
    own = ("id", "created", "modified", "schema", "table.kv.value-layout-version", "table.kv.standby-replica.enabled")
    return [row for row in commands.rows("admin", "describe", commands.table) if row[1] not in own]


@pytest.mark.parametrize(
    "layout",
    [
        "--option=log.format=arrow --option=log.arrow.compression.type=lz4_frame --option=log.ttl=30d",
        "--option=log.format=indexed",
        "--option=log.format=compacted",
        "--primary-key=id",
        "--primary-key=id --option=kv.format=indexed --option=changelog.image=wal",
    ],
)
def test_every_type_and_the_whole_definition(sides, layout):
    columns = ", ".join(f"c{number} {kind}" for number, kind in enumerate(VALUES))
    sides.source.create(
        f"id INT NOT NULL COMMENT 'the key', {columns}", "--comment=Hi", "--property=a=b", *layout.split()
    )
    full = {"id": 1} | {f"c{number}": value for number, value in enumerate(VALUES.values())}
    sides.source.load(json.dumps(full) + '\n{"id": 2}\n')
    assert sides.copy() == {sides.table: 2}
    assert sides.target.tail() == sides.source.tail() and len(sides.target.tail()) == 2
    assert definition(sides.target) == definition(sides.source)
    database = sides.target.database
    assert sides.target.rows("admin", "describe-database", database) == [(database, "Café", {"owner": "me"})]


def test_a_log_keeps_its_partitions_its_buckets_and_their_order(sides):
    sides.source.create("region STRING, day STRING, n INT", "--partition-key=region,day", "--buckets=3")
    sides.source.run("admin", "create-partition", sides.table, "region=us", "day=empty")
    for first in range(0, 600, 100):
        sides.source.load(csv_of("region,day,n", (("eu", f"d{n % 2}", n) for n in range(first, first + 100))))
    assert sides.copy() == {sides.table: 600}
    assert sides.target.rows("admin", "partitions", sides.table) == [("eu$d0", 3), ("eu$d1", 3), ("us$empty", 3)]
    for partition in ("eu$d0", "eu$d1"):
        assert by_bucket(sides.target, "--partition", partition) == by_bucket(sides.source, "--partition", partition)


async def test_pyfluss_finds_each_key_in_the_bucket_where_it_put_it(sides):
    """Among them are keys that Java's hash, and so `weir load`, would put in another."""
    sides.source.create("id INT, name STRING", "--primary-key=id", "--buckets=5")
    sides.source.run("admin", "buckets", sides.table)
    async with through_pyfluss(sides.source) as table:
        await table.upsert(*((n, "old") for n in range(700, 900)))
        await table.upsert(*((n, "new") for n in range(700, 900, 2)))
        await table.delete(*({"id": n} for n in range(700, 900, 5)))
    sides.copy()
    async with through_pyfluss(sides.target) as table:
        expected = [None if n % 5 == 0 else (n, "old" if n % 2 else "new") for n in range(700, 900)]
        assert await table.lookup_all([(n,) for n in range(700, 900)]) == expected
    assert by_bucket(sides.target) == by_bucket(sides.source)


@pytest.mark.parametrize(
    ("engine", "copied", "merged"),
    [
        ("--aggregate=n=sum", 12, 13),
        ("--option=merge-engine=first_row", 7, 7),
        ("--option=merge-engine=versioned --option=merge-engine.versioned.ver-column=n", 7, 7),
    ],
)
def test_rows_are_not_merged_again_and_later_writes_are(sides, engine, copied, merged):
    sides.source.create("id INT, n BIGINT", "--primary-key=id", *engine.split())
    sides.source.load("id,n\n1,7\n1,5\n")
    sides.copy()
    assert sides.target.scan() == [(1, copied)]
    sides.target.load("id,n\n1,1\n")
    assert sides.target.scan() == [(1, merged)]


def test_auto_increment_values_are_kept_and_never_given_out_again(sides, shared_weir):
    layout = ["--primary-key=name", "--auto-increment=id", "--buckets=3", "--option=auto-increment.cache-size=1000"]
    sides.source.create("name STRING, id INT", *layout)
    sides.source.load(csv_of("name", ([f"old{n}"] for n in range(100))))
    theirs = sides.source.scan("--limit=1000")
    sides.copy("--batch-size=100b")
    assert sides.target.scan() == theirs
    highest = max(number for _, number in theirs)
    sides.target.load(csv_of("name", ([f"new{n}"] for n in range(100))))
    added = {number for name, number in sides.target.scan() if name.startswith("new")}
    assert len(added) == 100 and highest < min(added) <= highest + 10


def test_another_run_copies_only_what_is_new(sides, keyed):
    sides.source.create("part STRING, id INT", "--partition-key=part", *(["--primary-key=part,id"] if keyed else []))
    sides.source.load("part,id\na,1\na,2\n")
    assert sides.copy() == {sides.table: 2}
    assert sides.copy() == {sides.table: 0}
    sides.source.run("admin", "add-column", sides.table, "note STRING")
    sides.source.load("part,id,note\na,2,x\nb,3,y\n")
    assert sides.copy() == {sides.table: 2}
    assert sorted(sides.target.tail(), key=str) == sorted(sides.source.tail(), key=str)


def test_options_can_be_replaced_and_tables_chosen(sides):
    sides.source.load("n\n1\n", "--create", "--option=log.ttl=1d")
    sides.source.run("admin", "create-table", f"{sides.table}2", "n INT")
    sides.command[-1] = sides.table
    assert sides.copy("--option=log.ttl=9d") == {sides.table: 1}
    assert sides.target.described("option")["table.log.ttl"] == "9d"
    assert len(sides.target.rows("admin", "tables", sides.target.database)) == 1


def test_a_table_that_cannot_be_copied_does_not_hold_up_the_rest(sides):
    sides.source.load("n\n1\n", "--create")
    sides.source.run("load", f"{sides.table}2", "-", "--create", stdin="n\n2\n")
    sides.target.run("admin", "create-database", sides.target.database)
    sides.target.load("n\n9\n", "--create")
    said = sides.refusal()
    assert f"{sides.table}: failed: bucket 0: it has rows here that no import wrote" in said
    assert "1 of 2 tables failed" in said
    assert (sides.target.tail(), sides.target.rows("tail", f"{sides.table}2")) == ([(9,)], [(2,)])


@pytest.mark.parametrize(
    ("columns", "layout", "complaint"),
    [
        ("id INT, n STRING", "--primary-key=id", "has other columns"),
        ("id INT, n INT, more INT", "--primary-key=id", "has other columns"),
        ("id INT NOT NULL, n INT", "--bucket-key=id", "has another primary key"),
        ("id INT, n INT", "--primary-key=id --buckets=2", "2 buckets here and 1 in the source"),
        ("id INT, n INT", "--primary-key=id --option=datalake.format=paimon", "hashes keys to other buckets"),
    ],
)
def test_a_table_that_is_here_already_must_fit(sides, columns, layout, complaint):
    sides.source.create("id INT, n INT", "--primary-key=id")
    sides.source.load("id,n\n1,1\n")
    sides.target.run("admin", "create-database", sides.target.database)
    sides.target.create(columns, *layout.split())
    assert complaint in sides.refusal()
    assert sides.target.tail() == []


@pytest.mark.parametrize("change", ["source is replaced", "target is written to"])
def test_it_does_not_go_on_after_a_change_that_it_cannot_follow_until_the_table_is_dropped(sides, change):
    sides.source.load("n\n1\n", "--create")
    sides.copy()
    if change == "source is replaced":
        sides.source.run("admin", "drop-table", sides.table)
    else:
        sides.target.load("n\n9\n")
    sides.source.load("n\n2\n3\n", "--create")
    assert ("another table of this name" if "source" in change else "other than this import") in sides.refusal()
    sides.target.run("admin", "drop-table", sides.table)
    sides.copy()
    assert sides.target.tail() == sides.source.tail()


def test_mistakes_on_the_command_line_are_named(sides, fluss_peer, shared_weir, tmp_path):
    fails, start = sides.target.fails, sides.command[:-1]
    assert "--from is required" in fails("admin", "import", status=2)
    assert "--from: " in fails("admin", "import", "--from=nonsense", status=2)
    assert "--batch-size" in fails(*start, "--batch-size=1gb", status=2)
    assert "table.log.ttl" in fails(*start, "--option=log.tll=1d", status=2)
    assert "missing.yaml" in fails(*start, "--from-config=missing.yaml")
    assert all(word in fails(*start, "absent") for word in ("in the source", "absent"))
    backwards = Commands(fluss_peer.address, tmp_path, "")
    assert "--server must be Weir" in backwards.fails("admin", "import", "--from", shared_weir.address, status=2)
