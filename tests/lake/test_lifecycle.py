"""A lake table follows its table: from its creation, through changes, to a drop."""

import os

import pytest
from fluss import ErrorCode, FlussError

from tests.support.harness import BIGINT, ID_NAME, INT, STRING, eventually, refused
from tests.support.lake import EACH_KIND, EAGER_EXPIRY, KEYED_FORMATS
from tests.support.raw import named, wait_until
from tests.support.rows import own_columns

OFF = {"datalake.enabled": "false"}
each_kind = pytest.mark.parametrize(("lake_format", "key"), EACH_KIND)
keyed_formats = pytest.mark.parametrize("lake_format", KEYED_FORMATS)


@each_kind
async def test_a_new_table_can_be_read_at_once_with_its_columns_and_no_rows(lake, key):
    for name, partition in {"plain": [], "partitioned": ["name"]}.items():
        table = await lake.create(ID_NAME, key and key + partition, name=name, partition_keys=partition)
        found = lake.arrow(table)
        assert own_columns(found) == ["id", "name"] and found.num_rows == 0
        wait_until(lambda table=table: lake.snapshot(table), "a snapshot with no rows")
        assert lake.rows(table) == []


@each_kind
async def test_added_columns_are_null_in_older_rows(lake, key):
    table = await lake.create(key=key, bucket_count=2)
    await table.write(*named(range(4)))
    lake.await_quiet(table)
    lake.admin("add-column", table, "size BIGINT")
    await table.write((4, "by a writer that has the old schema"))
    await (table := await lake.open()).write((5, "row 5", 50))
    lake.await_quiet(table)
    lake.admin("add-column", table, "tags ARRAY<STRING>")
    await (table := await lake.open()).write((0, "again", 1, ["a", None]))
    rows = await lake.check(table)
    assert {(1, "row 1", None, None), (5, "row 5", 50, None), (0, "again", 1, ("a", None))} < set(rows)
    assert own_columns(lake.arrow(table)) == ["id", "name", "size", "tags"]


async def test_an_added_column_is_in_the_lake_before_any_row_has_it(lake):
    table = await lake.create()
    await table.append((1, "a"))
    lake.await_quiet(table)
    lake.admin("add-column", table, "size BIGINT")
    assert lake.rows(table) == [(1, "a", None)]


@each_kind
async def test_tiering_that_is_switched_on_late_takes_the_rows_from_before(lake, key):
    table = await lake.create(key=key, options=OFF, bucket_count=2)
    await table.write(*named(range(20)))
    lake.admin("add-column", table, "size BIGINT")
    await (table := await lake.open()).write((3, "again", 3))
    assert not os.path.exists(lake.folder(table))
    lake.alter(table, {"datalake.enabled": "true"})
    assert len(await lake.check(table)) == (20 if key else 21)


@pytest.mark.parametrize("lake_format", ["paimon"])
async def test_a_log_that_was_created_with_no_format_can_be_switched_on(lake):
    table = await lake.db.create(ID_NAME)
    await table.append(*named(range(3)))
    lake.alter(table, {"datalake.enabled": "true"})
    assert await lake.check(table) == named(range(3))


@each_kind
async def test_tiering_that_is_switched_off_and_on_again_goes_on_where_it_was(lake, key):
    table, witness = await lake.create(key=key), await lake.create(name="witness")
    await table.write(*named(range(3)))
    lake.await_quiet(table)
    lake.alter(table, OFF)
    for round in range(3):
        await witness.append((round, "a round passes"))
        lake.await_quiet(witness)
        await table.write((round + 1, "while off"))
    lake.admin("add-column", table, "size BIGINT")
    await (table := await lake.open()).write((9, "while off", 9))
    assert lake.rows(table, ["id", "name"], catalog=False) == named(range(3))
    lake.alter(table, {"datalake.enabled": "true"})
    assert len(await lake.check(table)) == (5 if key else 7)


@keyed_formats
async def test_a_table_whose_changelog_was_trimmed_while_tiering_was_off_is_tiered_from_its_rows(start_lake):
    """Once before it was ever on, and once with rows in the lake that have since been updated or deleted."""
    lake = await start_lake(EAGER_EXPIRY)
    table = await lake.create(key=["id"], options=OFF | {"log.ttl": "100ms"}, bucket_count=2)
    rows = {}
    for round in (1, 2):
        written = [(id, f"round {round}") for id in range(0, 20 * round, round)]
        await table.upsert(*written)
        await table.delete({"id": round}, {"id": 3 + 2 * round})
        rows = {id: name for id, name in (rows | dict(written)).items() if id not in (round, 3 + 2 * round)}
        await eventually(table.has_expired, "the changelog to expire")
        lake.alter(table, {"datalake.enabled": "true"})
        lake.await_quiet(table)
        assert lake.rows(table) == sorted(rows.items())
        rows[0] = "from the changelog again"
        await table.upsert((0, rows[0]))
        lake.await_quiet(table)
        assert lake.rows(table) == sorted(rows.items())
        lake.alter(table, OFF)


@each_kind
async def test_a_dropped_name_can_be_used_again_and_the_old_rows_are_kept_aside(lake, key):
    old = await lake.create(key=key)
    for rows in (named([1, 2]), named([3])):
        await old.write(*rows)
        lake.await_quiet(old)
    await lake.db.admin.drop_table(old.path)
    assert lake.rows("t", catalog=False) == named([1, 2, 3])

    new = await lake.create({"id": BIGINT, "size": INT, "note": STRING}, key, bucket_count=2)
    assert lake.rows(new) == []
    await new.write((1, 10, "new"))
    assert await lake.check(new) == [(1, 10, "new")]
    assert lake.rows(f"t_dropped_{old.info.table_id}", catalog=False) == named([1, 2, 3])


async def test_a_dropped_name_with_the_same_columns_shows_no_old_rows_either(lake):
    dropped = {}
    for generation in range(3):
        table = await lake.create()
        await table.append(*named([generation]))
        assert await lake.check(table) == named([generation])
        await lake.db.admin.drop_table(table.path)
        dropped[f"t_dropped_{table.info.table_id}"] = named([generation])
    for name, rows in list(dropped.items())[:-1]:
        assert lake.rows(name, catalog=False) == rows


@each_kind
async def test_the_rows_of_a_dropped_partition_stay_in_the_lake(lake, key):
    table = await lake.create(key=key and [*key, "name"], partition_keys=["name"])
    for name in ("old", "new"):
        await table.create_partition(name=name)
    await table.write((1, "old"), (2, "new"))
    lake.await_quiet(table)
    await lake.db.admin.drop_partition(table.path, {"name": "old"})
    await table.write((3, "new"))
    lake.await_quiet(table)
    assert lake.rows(table) == [(1, "old"), (2, "new"), (3, "new")]


async def test_a_table_can_have_another_name_in_the_lake_but_not_that_of_another_table(lake):
    table = await lake.create(options={"datalake.table-name": "other"})
    await table.append((1, "a"))
    lake.await_quiet(table)
    assert lake.rows("other", catalog=False) == [(1, "a")] and not os.path.exists(lake.folder("t"))
    with refused(ErrorCode.LAKE_TABLE_ALREADY_EXIST):
        await lake.create(name="other")


REFUSALS = {
    "lance-primary key": ({"key": ["id"]}, "primary.key"),
    "lance-dot in a name": ({"columns": {"a.b": INT}}, r"a\.b"),
    "iceberg-two bucket keys": ({"bucket_keys": ["id", "name"]}, "bucket key"),
    "paimon-bucket option": ({"custom_properties": {"paimon.bucket": "7"}}, "bucket"),
    "paimon-file format": ({"custom_properties": {"paimon.file.format": "orc"}}, r"file\.format"),
    "paimon-deletion vectors": (
        {"key": ["id"], "custom_properties": {"paimon.deletion-vectors.enabled": "true"}},
        r"deletion-vectors\.enabled",
    ),
    "iceberg-file format": ({"custom_properties": {"iceberg.write.format.default": "orc"}}, r"write\.format\.default"),
    "hudi-meta column": ({"columns": {"id": INT, "_hoodie_mine": INT}}, "_hoodie_mine"),
}


@pytest.mark.parametrize(
    ("lake_format", "table", "named_in_it"),
    [pytest.param(name.split("-")[0], *case, id=name) for name, case in REFUSALS.items()],
)
async def test_a_key_name_or_option_that_the_format_cannot_hold_is_refused_by_name(lake, table, named_in_it):
    with pytest.raises(FlussError, match=named_in_it) as refusal:
        await lake.create(**table)
    assert refusal.value.error_code in (ErrorCode.INVALID_TABLE_EXCEPTION, ErrorCode.INVALID_CONFIG_EXCEPTION)
    assert await lake.db.admin.list_tables(lake.db.name) == [] and not os.path.exists(lake.folder("t"))


@pytest.mark.parametrize("lake_format", ["lance"])
async def test_an_alter_that_the_format_cannot_follow_is_refused_and_tiering_goes_on(lake):
    table, keyed = await lake.create(), await lake.create(key=["id"], name="keyed", options=OFF)
    assert "'counts'" in lake.admin("add-column", table, "counts MAP<STRING, INT>", status=1).stderr
    assert "primary" in lake.admin("alter-table", keyed, "--option=datalake.enabled=true", status=1).stderr
    await (table := await lake.open()).append((1, "a"))
    assert await lake.check(table) == [(1, "a")]
