"""Every type that a format holds, at its edges: as a value, as a key and as a partition."""

from datetime import UTC, date, datetime, time
from decimal import Decimal
from itertools import product, zip_longest

import pyarrow as pa
import pytest
from fluss import ErrorCode, FlussError

from tests.support.harness import BIGINT, INT, STRING
from tests.support.lake import KEYED_FORMATS
from tests.support.rows import assert_same_rows
from tests.support.values import NESTED, SCALARS, decimals
from tools.lake_readers import FORMATS

FAMILIES = SCALARS | NESTED
PARTS = ("a", "b")


def parts_of(kind):
    return [kind, *(part for index in range(kind.num_fields) for part in parts_of(kind.field(index).type))]


def holds(format, kind):
    """What this denies is refused: see `test_a_type_that_the_format_cannot_hold_is_refused_by_name`."""
    parts = parts_of(kind)
    if format == "lance":
        return not any(map(pa.types.is_map, parts))
    if format == "hudi" and any(pa.types.is_map(part) and part.key_type != STRING for part in parts):
        return False
    if format in ("iceberg", "hudi"):
        return not any(pa.types.is_timestamp(part) and part.unit == "ns" for part in parts)
    return True


def cases():
    for format, (name, family) in product(FORMATS, FAMILIES.items()):
        if held := {kind: values for kind, values in family.items() if holds(format, kind)}:
            yield pytest.param(format, held, id=f"{format}-{name}")


async def tables_of_each_kind(lake, columns):
    """With the columns `id` and `part` before these."""
    tables = []
    for keyed, partitioned in product((False, True)[: 1 + lake.holds_keys], (False, True)):
        partition = ["part"] if partitioned else []
        name = ("keyed" if keyed else "log") + "_partitioned" * partitioned
        key = ["id", *partition] if keyed else None
        table = await lake.create({"id": INT, "part": STRING} | columns, key, name=name, partition_keys=partition)
        for part in PARTS if partitioned else ():
            await table.create_partition(part=part)
        tables.append(table)
    return tables


def numbered(values, first=0):
    return [(id, PARTS[id % 2], *row) for id, row in enumerate(values, first)]


def with_no_null_array_or_map_of_rows(kind, value):
    """pyiceberg 0.12 reads one as empty. test_iceberg.py shows that the file has the null."""
    if value is None:
        item = kind.item_type if pa.types.is_map(kind) else kind.value_type if pa.types.is_list(kind) else INT
        return [] if pa.types.is_struct(item) else None
    if pa.types.is_map(kind):
        return [(key, with_no_null_array_or_map_of_rows(kind.item_type, item)) for key, item in value]
    if pa.types.is_list(kind):
        return [with_no_null_array_or_map_of_rows(kind.value_type, item) for item in value]
    if pa.types.is_struct(kind):
        return {field.name: with_no_null_array_or_map_of_rows(field.type, value[field.name]) for field in kind}
    return value


@pytest.mark.parametrize(("lake_format", "family"), list(cases()))
async def test_edge_values_and_nulls_are_read_as_they_are_streamed(lake, family):
    """The second commit moves each value to the next key, so each is also merged, replaced or carried over."""
    tables = await tables_of_each_kind(lake, {f"c{index}": kind for index, kind in enumerate(family)})
    values = [(None,) * len(family), *zip_longest(*family.values())]
    if lake.format == "iceberg":
        values = [tuple(map(with_no_null_array_or_map_of_rows, family, row)) for row in values]
    first, second = numbered(values), numbered(values[1:], first=2)
    for rows in (first, second):
        for table in tables:
            await table.write(*rows)
        lake.await_quiet(*tables)
    for table in tables:
        expected = (first[:2] if table.info.has_primary_key() else first) + second
        assert_same_rows(await lake.check(table), expected, f"the log of {table.path}")


@pytest.mark.parametrize("lake_format", ["iceberg", "lance", "hudi"])
async def test_a_type_that_the_format_cannot_hold_is_refused_by_name(lake):
    kinds = [kind for family in FAMILIES.values() for kind in family if not holds(lake.format, kind)]
    assert kinds
    for kind in kinds:
        with pytest.raises(FlussError, match=f"(?is)(?=.*'misfit')(?=.*{lake.format})") as refusal:
            await lake.create({"id": INT, "misfit": kind})
        assert refusal.value.error_code == ErrorCode.INVALID_TABLE_EXCEPTION
    assert await lake.db.admin.list_tables(lake.db.name) == []


async def test_types_that_arrow_cannot_declare_and_columns_that_are_not_null_are_read_as_they_are_streamed(lake):
    moment = datetime(2024, 2, 29, 1, 2, 3)
    columns = {"INT NOT NULL": 1, "CHAR(3)": "abc", "STRING NOT NULL": "", "ARRAY<INT NOT NULL> NOT NULL": [1, 2]}
    for precision in (1, 2, 4, 5):
        fraction = {"microsecond": int("9" * precision + "0" * (6 - precision))}
        columns[f"TIME({precision})"] = time(1, 2, 3, 900_000)
        columns[f"TIMESTAMP({precision})"] = moment.replace(**fraction)
        columns[f"TIMESTAMP_LTZ({precision})"] = moment.replace(**fraction, tzinfo=UTC)
    declared = ", ".join(f"c{index} {kind}" for index, kind in enumerate(columns))
    options = [f"--option={name}={value}" for name, value in lake.options.items()]
    for name, key in {"log": [], "keyed": ["--primary-key=c0"]}.items():
        if lake.holds_keys or not key:
            lake.admin("create-table", name, declared, *options, *key)
            await (table := await lake.open(name)).write(tuple(columns.values()))
            assert_same_rows(await lake.check(table), [tuple(columns.values())], "the log")


async def test_the_finest_ticks_of_a_timestamp_are_kept(lake):
    """Python's own times end at the microsecond, so this compares Arrow's numbers."""
    kinds = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
    kinds = [kind for kind in kinds if holds(lake.format, kind)]
    table = await lake.create({f"c{index}": kind for index, kind in enumerate(kinds)})
    ticks = [1, -1, 999, -1001, 1_700_000_000_123_457, -1_700_000_000_123_457, None]
    await table.append_arrow(pa.record_batch([ticks] * len(kinds), schema=table.raw.arrow_schema))
    lake.await_quiet(table)
    found = lake.arrow(table)
    for index, kind in enumerate(kinds):
        assert found[f"c{index}"].cast(kind).cast(BIGINT).to_pylist() == ticks, kind


FLOATS = [pa.float32(), pa.float64()]
NO_KEYS = {
    "paimon": [],
    "iceberg": [*FLOATS, pa.bool_(), pa.int8(), pa.int16(), *(pa.timestamp(unit, "UTC") for unit in ("s", "ms", "us"))],
    "hudi": [pa.binary(), pa.binary(4)],
}


def key_values(format):
    """By type."""
    kinds = {kind: values for name, family in SCALARS.items() if name != "decimal" for kind, values in family.items()}
    kinds |= {pa.decimal128(precision, 2): decimals(precision, 2) for precision in (9, 18, 38)}
    if format == "iceberg":  # pyfluss will not hash a key of no bytes.
        kinds |= {kind: list(filter(None, kinds[kind])) for kind in (STRING, pa.binary())}
    if format == "paimon":  # The files have both zeros, and pypaimon merges them as one key.
        kinds |= {kind: [value for value in kinds[kind] if repr(value) != "-0.0"] for kind in FLOATS}
    return {
        kind: list({repr(value): value for value in values if len(repr(value)) < 10_000}.values())
        for kind, values in kinds.items()
        if holds(format, kind) and kind not in NO_KEYS[format]
    }


@pytest.mark.parametrize("lake_format", ["paimon", "iceberg", pytest.param("hudi", marks=pytest.mark.long)])
async def test_an_update_finds_its_row_by_a_key_of_any_type(lake, subtests):
    keys = key_values(lake.format)
    tables = {
        kind: await lake.create({"k": kind, "n": INT}, ["k"], name=f"t{index}", bucket_count=2)
        for index, kind in enumerate(keys)
    }
    for round in (1, 2, 3):
        for kind, table in tables.items():
            await table.upsert(*((key, round) for key in keys[kind][::round]))
        lake.await_quiet(*tables.values())
    for kind, table in tables.items():
        with subtests.test(str(kind)):
            assert len(await lake.check(table)) == len(keys[kind])


@pytest.mark.parametrize("lake_format", [format for format, kinds in NO_KEYS.items() if kinds])
async def test_a_key_of_a_type_that_the_format_cannot_hash_is_refused_by_name(lake):
    for kind in NO_KEYS[lake.format]:
        with pytest.raises(FlussError, match="'misfit'"):
            await lake.create({"misfit": kind, "n": INT}, ["misfit"])


@pytest.mark.parametrize("lake_format", KEYED_FORMATS)
async def test_keys_of_several_columns_are_not_confused_by_what_could_join_them(lake):
    columns = {"id": INT, "a": STRING, "b": STRING, "price": pa.decimal128(9, 2), "n": INT}
    table = await lake.create(columns, ["b", "id", "a"], bucket_keys=["id"])
    texts = ["", ",", ":", "x", "x,", "x,a:x", "x\0", "\0", "null", "\\", "é", "\x7f"]
    keys = list(product(texts, texts))
    for round in (1, 2):
        await table.upsert(*((1, a, b, Decimal(round), round) for a, b in keys[::round]))
        assert len(await lake.check(table)) == len(keys)


PARTITIONS = {
    STRING: ["eu", "2024-03-09", "a_b", "007", "null"],
    pa.bool_(): [True, False],
    pa.int8(): [-128, 0],
    pa.int16(): [-1, 32767],
    INT: [-(2**31), 7],
    BIGINT: [2**63 - 1, -1],
    pa.float32(): [1.5, -0.25],
    pa.float64(): [0.1, 1e300],
    pa.binary(): [b"\0\xff", b"ab"],
    pa.date32(): [date(1969, 12, 31), date(2024, 2, 29)],
    pa.time32("ms"): [time(0, 0, 0), time(23, 59, 59, 999_000)],
    pa.timestamp("ms"): [datetime(2024, 2, 29), datetime(2024, 2, 29, 1, 2, 3, 450_000)],
    pa.timestamp("us", "UTC"): [datetime(2024, 2, 29, 1, 2, 3, 456_789, UTC)],
}
NO_PARTITIONS = {
    "paimon": [pa.binary(), pa.timestamp("us", "UTC")],
    "iceberg": FLOATS,
    "lance": [],
    "hudi": [*FLOATS, pa.binary(), pa.time32("ms"), pa.timestamp("ms"), pa.timestamp("us", "UTC")],
}


async def test_a_partition_key_of_any_type_is_read_back_or_refused_by_name(lake, subtests):
    tables = {}
    for index, (kind, values) in enumerate(PARTITIONS.items()):
        key = ["id", "place"] if lake.holds_keys else None
        created = lake.create({"id": INT, "place": kind}, key, name=f"t{index}", partition_keys=["place"])
        with subtests.test(str(kind)):
            if kind not in NO_PARTITIONS[lake.format]:
                tables[kind] = await created
                await lake.loaded(tables[kind]).write(*enumerate(values))  # Which creates the partitions.
            else:
                with pytest.raises(FlussError, match="'place'"):
                    await created
    for kind, table in tables.items():
        with subtests.test(str(kind)):
            assert_same_rows(await lake.check(table), enumerate(PARTITIONS[kind]), "the log")
