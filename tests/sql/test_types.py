"""Every type at its edges, from pyfluss into a query, and from a query into a table."""

from itertools import zip_longest

import pytest

from tests.support.harness import INT, Table
from tests.support.rows import assert_same_rows, rows_of_arrow
from tests.support.values import NESTED, SCALARS

FAMILIES = SCALARS | NESTED


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
async def test_edge_values_are_read_and_written_exactly(sql, db, family, keyed):
    columns = {"id": INT} | {f"c{index}": kind for index, kind in enumerate(family)}
    rows = [(id, *values) for id, values in enumerate([*zip_longest(*family.values()), [None] * len(family)])]
    table = await db.create(columns, ["id"] if keyed else None)
    await table.write(*rows)
    assert_same_rows(rows_of_arrow(sql.arrow("FROM t")), rows, "the query")

    await db.create(columns, ["id"] if keyed else None, name="copy")
    sql.run("INSERT INTO copy FROM t")
    assert_same_rows(await (await Table.open(db.connection, db.path("copy"))).rows(), rows, "the copy")


@pytest.mark.parametrize("name", ["integer", "string", "bytes", "date and time", "timestamp", "timestamp_ltz"])
async def test_a_filter_that_is_pushed_down_keeps_every_row_that_it_should(sql, db, name):
    for number, (kind, values) in enumerate(SCALARS[name].items()):
        values, table = [value for value in values if len(str(value)) < 200], f"t{number}"
        log = await db.create({"v": kind}, name=table, options={"statistics.columns": "*"})
        for value in values:
            await log.append((value,))
        keyed = await db.create({"v": kind}, ["v"], name=f"{table}_keyed", bucket_count=2)
        await keyed.upsert(*((value,) for value in values))
        for (stored,) in sql.rows(f"SELECT v::VARCHAR FROM {table}"):
            if "\0" in stored:
                continue
            for source in (table, f"{table}_keyed"):
                pushed = ", ".join(f"(SELECT count(*) FROM {source} WHERE v {test} '{stored}')" for test in "<=>")
                plain = ", ".join(f"count_if(v {test} '{stored}')::BIGINT" for test in "<=>")
                assert sql.rows(f"SELECT {pushed}") == sql.rows(f"SELECT {plain} FROM {source}"), (kind, stored)


def test_a_type_that_no_table_has_comes_back_as_the_nearest(sql):
    query = "SELECT sum(1), 255::UTINYINT, INTERVAL 2 DAY, '00000000-0000-0000-0000-000000000001'::UUID, (1, 'a')"
    assert sql.rows(query) == [(1, 255, "2 days", "00000000-0000-0000-0000-000000000001", {"f0": 1, "f1": "a"})]
