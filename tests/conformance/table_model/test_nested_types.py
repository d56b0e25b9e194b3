"""ARRAY, MAP and ROW."""

from itertools import zip_longest

import pyarrow as pa
import pytest
from fluss import ErrorCode

from tests.support.harness import INT, STRING, refused
from tests.support.values import NESTED, POINT

every_family = pytest.mark.parametrize("family", NESTED.values(), ids=NESTED)


def columns_of(family):
    """The nested columns lie between two plain ones, so a projection must step over their buffers."""
    return {"id": INT, **{f"c{index}": kind for index, kind in enumerate(family)}, "tail": STRING}


def rows_of(family):
    values = [(None,) * len(family), *zip_longest(*family.values())]
    return [(index, *row, f"row {index}") for index, row in enumerate(values)]


@every_family
async def test_nested_values_survive_a_log_table_whole_and_projected(db, family):
    table, rows = await db.create(columns_of(family)), rows_of(family)
    await table.append(*rows)
    assert await table.rows() == rows
    assert await table.rows(["tail"]) == [row[-1:] for row in rows]
    assert await table.rows([f"c{len(family) - 1}", "id"]) == [(row[-2], row[0]) for row in rows]


@every_family
async def test_nested_values_survive_lookup_partial_update_and_changelog(db, family):
    table, rows = await db.create(columns_of(family), ["id"]), rows_of(family)
    await table.upsert(*rows)
    await table.upsert(*({"id": row[0], "tail": "new"} for row in rows), targets=["id", "tail"])
    updated = [(*row[:-1], "new") for row in rows]
    assert await table.lookup_all([row[:1] for row in rows]) == updated
    updates = [change for old, new in zip(rows, updated, strict=True) for change in (("-U", old), ("+U", new))]
    expected = [("+I", row) for row in rows] + updates
    assert await table.changes() == expected
    assert await table.changes([f"c{len(family) - 1}"]) == [(kind, row[-2:-1]) for kind, row in expected]


async def test_a_nested_column_cannot_be_a_key(db, admin):
    for kind in (pa.list_(INT), pa.map_(INT, INT), POINT):
        for use in ({"key": ["nested"]}, {"bucket_keys": ["nested"]}, {"partition_keys": ["nested"]}):
            with refused(ErrorCode.INVALID_TABLE_EXCEPTION, (kind, use)):
                await db.create({"id": INT, "nested": kind}, **use)
    assert await admin.list_tables(db.name) == []
