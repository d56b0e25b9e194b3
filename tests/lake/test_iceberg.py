"""What pyiceberg finds in a table beyond its rows: the layout, the statistics, and the effect of options."""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.support.harness import BIGINT, INT, STRING, eventually

pytestmark = pytest.mark.parametrize("lake_format", ["iceberg"])


def layout_of(table):
    schema = table.schema()
    return {
        "columns": [(field.field_id, field.name, str(field.field_type), field.required) for field in schema.fields],
        "key": sorted(schema.identifier_field_names()),
        "spec": [(schema.find_column_name(one.source_id), str(one.transform), one.name) for one in table.spec().fields],
        "order": [schema.find_column_name(field.source_id) for field in table.sort_order().fields],
        "properties": dict(table.properties),
    }


def scans_of(table, filters):
    """For each (column, operator, value), how many files are opened and the ids that are found."""
    from pyiceberg import expressions

    found = []
    for column, operator, *value in filters:
        scan = table.scan(getattr(expressions, operator)(column, *value), selected_fields=("id",))
        found.append((len(list(scan.plan_files())), sorted(scan.to_arrow()["id"].to_pylist())))
    return found


def files_of(table):
    """The live files, with their statistics by column name."""
    import pyarrow.parquet as pq

    def named(by_id):
        return {table.schema().find_column_name(id): value for id, value in (by_id or {}).items()}

    manifests = table.current_snapshot().manifests(table.io)
    return [
        {
            "content": file.content.name,
            "rows": file.record_count,
            "codec": pq.read_metadata(file.file_path).row_group(0).column(0).compression,
            "counts": named(file.value_counts),
            "lower": named(file.lower_bounds),
            "upper": named(file.upper_bounds),
        }
        for file in (entry.data_file for manifest in manifests for entry in manifest.fetch_manifest_entry(table.io))
    ]


def stored_rows_of(table):
    import pyarrow.parquet as pq

    return pq.read_table([task.file.file_path for task in table.scan().plan_files()])


def history_of(table):
    """Each snapshot's summary and rows."""
    return [
        (
            {"operation": snapshot.summary.operation.value, **snapshot.summary.additional_properties},
            sorted(
                tuple(row.values())[:2] for row in table.scan(snapshot_id=snapshot.snapshot_id).to_arrow().to_pylist()
            ),
        )
        for snapshot in table.snapshots()
    ]


async def test_a_table_has_the_layout_that_fluss_expects_and_an_added_column_goes_before_its_own(lake):
    columns = {"id": INT, "day": STRING, "tags": pa.list_(STRING)}
    custom = {"iceberg.commit.retry.num-retries": "5", "team": "sales"}
    table = await lake.create(columns, ["id", "day"], partition_keys=["day"], bucket_count=3, custom_properties=custom)
    lake.admin("add-column", table, "note STRING")
    layout = lake.inspect(table, layout_of)
    assert layout["columns"] == [
        (1, "id", "int", True),
        (2, "day", "string", True),
        (3, "tags", "list<string>", False),
        (8, "note", "string", False),
        (4, "__bucket", "int", True),
        (5, "__offset", "long", True),
        (6, "__timestamp", "timestamptz", True),
    ]
    assert layout["key"] == ["day", "id"] and layout["order"] == ["__offset"]
    assert layout["spec"] == [("day", "identity", "day"), ("id", "bucket[3]", "id_bucket")]
    mirrored = {"commit.retry.num-retries": "5", "fluss.team": "sales", "write.delete.mode": "merge-on-read"}
    assert mirrored.items() <= layout["properties"].items()

    log = await lake.create(name="log", bucket_count=3)
    assert lake.inspect(log, layout_of)["spec"] == [("__bucket", "identity", "__bucket")]


async def test_a_filter_on_any_type_opens_only_the_file_that_can_match(lake):
    """The strings differ only within the 16 characters that a bound keeps, and go on beyond them."""
    pairs = {
        pa.bool_(): (False, True),
        pa.int8(): (-128, 127),
        BIGINT: (-(2**63), 2**40),
        pa.float32(): (-1.5, 0.25),
        pa.float64(): (-1e300, 1e-300),
        pa.decimal128(9, 2): (Decimal("-1.29"), Decimal("1.28")),
        pa.decimal128(38, 2): (Decimal(f"-{'9' * 20}.00"), Decimal(f"{'9' * 20}.00")),
        STRING: ("é" * 15 + "a" + "z" * 9, "é" * 15 + "\U0001f600" + "z" * 9),
        pa.binary(): (b"\x01" + b"\xff" * 20, b"\xfe" + b"\xff" * 20),
        pa.date32(): (date(1969, 12, 31), date(2024, 2, 29)),
        pa.time32("ms"): (time(0, 0, 1), time(23, 59, 59, 999_000)),
        pa.timestamp("ms"): (datetime(1969, 1, 1), datetime(2024, 2, 29, 1, 2, 3, 4000)),
        pa.timestamp("us", "UTC"): (datetime(1969, 1, 1, tzinfo=UTC), datetime(2024, 2, 29, 1, 2, 3, 4, UTC)),
    }
    table = await lake.create({"id": INT} | {f"c{index}": kind for index, kind in enumerate(pairs)})
    for id, row in enumerate([*zip(*pairs.values(), strict=True), (None,) * len(pairs)]):
        await table.append((id, *row))
        lake.await_quiet(table)
    for index, (kind, (low, high)) in enumerate(pairs.items()):
        filters = [(f"c{index}", "EqualTo", low), (f"c{index}", "EqualTo", high), (f"c{index}", "IsNull")]
        assert lake.inspect(table, scans_of, filters) == [(1, [0]), (1, [1]), (1, [2])], kind


async def test_a_nan_does_not_hide_the_numbers_beside_it(lake):
    table = await lake.create({"id": INT, "x": pa.float64()})
    for rows in ([(0, math.nan), (1, 5.0), (2, 6.0)], [(3, 1.0)]):
        await table.append_arrow(table.batch(rows))
        lake.await_quiet(table)
    assert lake.inspect(table, scans_of, [("x", "EqualTo", 5.0), ("x", "IsNaN")]) == [(1, [1]), (1, [0])]


async def test_a_null_array_or_map_of_rows_is_stored_as_null(lake):
    """pyiceberg's own scan makes it an empty one."""
    point = pa.struct({"x": INT})
    table = await lake.create({"points": pa.list_(point), "named": pa.map_(INT, point)})
    columns = {"points": [None, [], [None, {"x": 1}]], "named": [None, [], [(1, None), (2, {"x": 1})]]}
    await table.append_arrow(pa.record_batch(columns, schema=table.raw.arrow_schema))
    lake.await_quiet(table)
    assert lake.inspect(table, stored_rows_of).select(list(columns)).to_pydict() == columns


async def test_a_key_is_in_the_bucket_where_iceberg_looks_for_it(lake):
    keys = {
        INT: [-1, 0, 34, 2**31 - 1],
        BIGINT: [-(2**63), 34, 2**40],
        STRING: ["", "iceberg", "é\U0001f600"],
        pa.binary(): [b"", b"\0\1\2\3", b"\xff"],
        pa.decimal128(20, 2): [Decimal("14.20"), Decimal("-1.28"), Decimal("0.00")],
        pa.date32(): [date(2017, 11, 16), date(1969, 12, 31)],
        pa.time32("ms"): [time(22, 31, 8), time(0, 0, 0, 1000)],
        pa.timestamp("us"): [datetime(2017, 11, 16, 22, 31, 8, 1), datetime(1969, 12, 31, 23, 59, 59, 999_999)],
    }
    tables = [
        await lake.create({"id": INT, "k": kind}, ["k"], name=f"t{i}", bucket_count=5) for i, kind in enumerate(keys)
    ]
    for table, values in zip(tables, keys.values(), strict=True):
        await lake.loaded(table).upsert(*enumerate(values))
    lake.await_quiet(*tables)
    for table, (kind, values) in zip(tables, keys.items(), strict=True):
        found = lake.inspect(table, scans_of, [("k", "EqualTo", value) for value in values])
        assert found == [(1, [id]) for id in range(len(values))], kind


async def test_a_filter_on_a_partition_finds_it_whatever_its_column_is_called(lake):
    columns = {"id": INT, "the day": pa.date32(), "1st-region": STRING}
    table = await lake.create(columns, partition_keys=["the day", "1st-region"])
    for id, place in enumerate([(date(1969, 12, 31), "eu"), (date(2024, 2, 29), "us")]):
        await lake.loaded(table).append((id, *place))
        lake.await_quiet(table)
    filters = [("the day", "LessThan", date(1970, 1, 1)), ("1st-region", "EqualTo", "us")]
    assert lake.inspect(table, scans_of, filters) == [(1, [0]), (1, [1])]


async def test_options_choose_the_codec_and_the_statistics(lake):
    custom = {
        "iceberg.write.parquet.compression-codec": "snappy",
        "iceberg.write.metadata.metrics.default": "none",
        "iceberg.write.metadata.metrics.column.name": "truncate(2)",
    }
    table = await lake.create(custom_properties=custom)
    await table.append((1, "abc"))
    lake.await_quiet(table)
    [file] = lake.inspect(table, files_of)
    assert file["codec"] == "SNAPPY" and file["counts"] == {"name": 1, "__offset": 1}
    assert (file["lower"]["name"], file["upper"]["name"]) == (b"ab", b"ac")


async def test_each_snapshot_says_what_it_did_and_can_be_travelled_to(lake):
    table = await lake.create(key=["id"])
    first = lake.loaded(table).upsert((1, "a"), (2, "a"), (3, "a"))  # In one file.
    for change in (first, table.upsert((1, "b")), table.delete({"id": 2})):
        await change
        lake.await_quiet(table)
    history = [(summary, rows) for summary, rows in lake.inspect(table, history_of) if summary["total-records"] != "0"]
    assert [(summary["operation"], summary["total-position-deletes"], sorted(rows)) for summary, rows in history] == [
        ("append", "0", [(1, "a"), (2, "a"), (3, "a")]),
        ("overwrite", "1", [(1, "b"), (2, "a"), (3, "a")]),
        ("delete", "2", [(1, "b"), (3, "a")]),
    ]
    assert all(summary["commit-user"] == "__fluss_lake_tiering" and summary["fluss-offsets"] for summary, _ in history)
    assert {file["content"] for file in lake.inspect(table, files_of)} == {"DATA", "POSITION_DELETES"}
    await table.delete({"id": 3})
    lake.await_quiet(table)
    assert [file["content"] for file in lake.inspect(table, files_of)].count("DATA") == 1


async def test_the_folder_alone_is_enough_to_read_a_table_that_is_compacted_and_expired(lake):
    custom = {
        "iceberg.history.expire.max-snapshot-age-ms": "0",
        "iceberg.history.expire.min-snapshots-to-keep": "2",
        "iceberg.write.metadata.previous-versions-max": "2",
    }
    options = {"datalake.auto-compaction": "true", "datalake.auto-expire-snapshot": "true"}
    table = await lake.create(key=["id"], options=options, custom_properties=custom)
    await table.upsert(*((id, "first") for id in range(100)))
    for id in range(30):
        await table.upsert((id, "second"))
        lake.await_quiet(table)

    async def is_tidy():
        names = lake.files(table)
        return sum(name.endswith(".json") for name in names) == 3 and sum(".list." in name for name in names) == 2

    await eventually(is_tidy, "old versions and snapshots to go")
    assert lake.rows(table, catalog=False) == [(id, "second" if id < 30 else "first") for id in range(100)]
    assert len(lake.inspect(table, files_of)) < 20
