"""Every scalar type at its edges."""

from itertools import zip_longest

import pyarrow as pa
import pytest

from tests.support.harness import INT
from tests.support.values import SCALARS, decimals

every_family = pytest.mark.parametrize("family", SCALARS.values(), ids=SCALARS)


def columns_of(family):
    return {"id": INT} | {f"c{index}": kind for index, kind in enumerate(family)}


def rows_of(family):
    """Numbered rows, with a row of nulls first and last."""
    nulls = (None,) * len(family)
    return [(index, *values) for index, values in enumerate([nulls, *zip_longest(*family.values()), nulls])]


def exact(rows):
    """Makes NaN equal to itself and -0.0 differ from 0.0."""
    return [tuple(value.hex() if isinstance(value, float) else value for value in row) for row in rows]


@every_family
async def test_edge_values_survive_a_log_table(db, family):
    table, rows = await db.create(columns_of(family)), rows_of(family)
    await table.append(*rows)
    assert exact(await table.rows()) == exact(rows)
    last_column = table.info.get_column_names()[-1]
    assert exact(await table.rows([last_column])) == exact(row[-1:] for row in rows)


@every_family
async def test_edge_values_survive_lookup_and_changelog(db, family):
    table, rows = await db.create(columns_of(family), ["id"]), rows_of(family)
    await table.upsert(*rows)
    assert exact(await table.lookup_all([row[:1] for row in rows])) == exact(rows)
    await table.delete(*({"id": row[0]} for row in rows))
    changes = await table.changes()
    assert [kind for kind, _ in changes] == ["+I"] * len(rows) + ["-D"] * len(rows)
    assert exact(row for _, row in changes) == exact(rows + rows)


async def test_every_scalar_type_can_be_part_of_a_primary_key(db):
    kinds = {kind: values for name, family in SCALARS.items() if name != "decimal" for kind, values in family.items()}
    kinds |= {pa.decimal128(p, 2): decimals(p, 2) for p in (18, 19, 38)}
    columns = {f"k{index}": kind for index, kind in enumerate(kinds)}
    table = await db.create(columns | {"n": INT}, list(columns), bucket_count=3)
    base = [values[0] for values in kinds.values()]
    keys = [(*base[:index], values[1], *base[index + 1 :]) for index, values in enumerate(kinds.values())]
    rows = [(*key, n) for n, key in enumerate(keys)]
    await table.upsert(*rows)
    assert exact(await table.lookup_all(keys)) == exact(rows)
    assert await table.lookup(*base) is None


async def test_the_finest_ticks_of_a_timestamp_survive_an_arrow_round_trip(db):
    kinds = [pa.timestamp(unit, zone) for unit in ("us", "ns") for zone in (None, "UTC")]
    table = await db.create({f"c{index}": kind for index, kind in enumerate(kinds)})
    ticks = [[1, -1, 1_700_000_000_123_456_789, -(2**63), 2**63 - 1, None]] * len(kinds)
    await table.append_arrow(pa.record_batch(ticks, schema=table.raw.arrow_schema))
    assert [column.cast(pa.int64()).to_pylist() for column in (await table.arrow()).columns] == ticks
