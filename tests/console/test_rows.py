"""Appends, upserts, deletes and lookups over HTTP."""

import json
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from decimal import Decimal

import pytest

from tests.console.client import LINES
from tests.support.commands import Commands
from tests.support.raw import ID_NAME, RawClient

LOG = "(id BIGINT NOT NULL, name STRING)"
KEYED = "(id INT, name STRING, size INT, PRIMARY KEY (id) NOT ENFORCED) WITH ('bucket.num' = '3')"

# The type, a value in JSON, and its text.
EDGES = [
    ("BIGINT", "9007199254740993", "9007199254740993"),
    ("BIGINT", "-9223372036854775808", "-9223372036854775808"),
    ("DECIMAL(38, 10)", "1234567890123456789012345678.0123456780", "1234567890123456789012345678.0123456780"),
    ("DOUBLE", '"NaN"', "NaN"),
    ("FLOAT", "0.1", "0.1"),
    ("BOOLEAN", "true", "true"),
    ("STRING", r'"<b>\"é😀\n\u0000"', '<b>"é😀\n\0'),
    ("BYTES", '"00ff"', "00ff"),
    ("DATE", '"2024-03-09"', "2024-03-09"),
    ("TIME(3)", '"13:05:00.250"', "13:05:00.250"),
    ("TIMESTAMP(9)", '"2024-03-09T13:05:00.000000001"', "2024-03-09T13:05:00.000000001"),
    ("TIMESTAMP_LTZ(3)", '"2024-03-09T13:05:00Z"', "2024-03-09T13:05:00Z"),
    ("ARRAY<BIGINT>", "[9007199254740993,null]", "[9007199254740993,null]"),
    ("MAP<STRING, INT>", '{"a":1}', '{"a":1}'),
    ("ROW<x INT, y STRING>", '{"x":1,"y":null}', '{"x":1,"y":null}'),
    ("STRING", "null", None),
]


def rows_of(api, table):
    return [record["row"] for record in api.post(f"{table}/tail", {"limit": 10000})["records"]]


def test_every_type_comes_back_with_all_its_digits_by_every_way(api, create, tmp_path):
    columns = ", ".join(f"c{i} {kind}" for i, (kind, _, _) in enumerate(EDGES))
    table = create(f"({columns}, PRIMARY KEY (c0) NOT ENFORCED)")
    name = table.split("/")[-1]
    body = "{" + ",".join(f'"c{i}":{value}' for i, (_, value, _) in enumerate(EDGES)) + "}"
    row, texts = json.loads(body, parse_float=Decimal), [text for _, _, text in EDGES]
    assert api.post(f"{table}/rows", body) == {"rows": 1}

    assert api.get(f"{table}/rows?c0=9007199254740993")["rows"] == [row]
    assert api.get(f"{table}/rows?c0=9007199254740992")["rows"] == []
    assert rows_of(api, table) == [row]
    assert api.sql(f"SELECT * FROM {name}") == [list(row.values())]
    assert Commands(api.server.address, tmp_path, "fluss").objects("get", f"fluss.{name}", f"c0={row['c0']}") == [row]

    (as_text,) = api.post(f"{table}/lookup?values=text", {"c0": "9007199254740993"})["rows"]
    assert list(as_text.values()) == texts
    api.post(f"{table}/rows", as_text | {f"c{i}": row[f"c{i}"] for i in (12, 13, 14)})
    assert api.get(f"{table}/rows?c0=9007199254740993")["rows"] == [row]


def test_a_log_takes_an_object_an_array_or_lines(api, create):
    table = create(LOG)
    assert api.post(f"{table}/rows", {"id": 1, "name": "a"}) == {"rows": 1}
    assert api.post(f"{table}/rows", [{"name": "b", "id": 2}, {"id": 3}]) == {"rows": 2}
    assert api.post(f"{table}/rows", '{"id": 4}\r\n\n{"id": "5", "name": {"any": [1]}}', LINES) == {"rows": 2}
    assert api.post(f"{table}/rows", []) == api.post(f"{table}/rows", "", LINES) == {"rows": 0}
    assert [tuple(row.values()) for row in rows_of(api, table)] == [
        (1, "a"), (2, "b"), (3, None), (4, None), (5, '{"any":[1]}'),
    ]  # fmt: skip


def test_curl_streams_lines_with_members_that_the_table_lacks(api, create):
    table = create(LOG)
    lines = "".join(f'{{"id": {i}, "name": "n", "host": "web"}}\n' for i in range(60000))
    url = f"http://{api.server.http_address}/api/v1{table}/rows?unknown=ignore"
    command = [
        "curl",
        "-sS",
        "--noproxy",
        "*",
        "-X",
        "POST",
        "-T",
        "-",
        "-H",
        "Content-Type: application/x-ndjson",
        url,
    ]
    done = subprocess.run(command, input=lines, capture_output=True, text=True, timeout=120, check=True)
    assert json.loads(done.stdout) == {"rows": 60000}
    assert api.sql(f"SELECT count(DISTINCT id) FROM {table.split('/')[-1]}") == [[60000]]


@pytest.mark.parametrize(
    ("bad", "saying"),
    [
        ('{"id": "x"}', "column 'id': 'x' is not a valid BIGINT"),
        ('{"id": 1.5}', "expected a whole number"),
        ('{"name": "a"}', "column 'id' is NOT NULL"),
        ('{"id": 2, "nmae": "a"}', "no column 'nmae'; the nearest is 'name'"),
        ("7", "expected a JSON object"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_written(api, create, bad, saying):
    table = create(LOG)
    in_array = api.post(f"{table}/rows", f'[{{"id": 1}}, {bad}]', status=400)
    in_lines = api.post(f"{table}/rows", f'{{"id": 1}}\n\n{bad}', LINES, status=400)
    assert in_array.startswith("row 2: ") and in_lines.startswith("line 3: ")
    assert saying in in_array and saying in in_lines
    assert rows_of(api, table) == []


@pytest.mark.parametrize(
    ("body", "saying"),
    [
        pytest.param("", "bad JSON", id="empty"),
        pytest.param('[{"id": 1}, {"id"', "bad JSON", id="cut off"),
        pytest.param(b'{"id": 1, "name": "\xff"}', "bad JSON", id="not UTF-8"),
        pytest.param("[" * 100000, "nested too deeply", id="deep"),
        pytest.param('{"id": 1, "name": [' + "0," * 300000 + "0]}", "more than 200000 values", id="wide"),
    ],
)
def test_a_body_that_is_not_fit_json_writes_nothing(api, create, body, saying):
    table = create(LOG)
    assert saying in api.post(f"{table}/rows", body, status=400)
    assert rows_of(api, table) == []


def test_a_small_body_cannot_stand_for_very_many_values(api, create):
    table = create(f"({', '.join(f'c{i} INT' for i in range(500))})")
    assert "at most 10,000 rows" in api.post(f"{table}/rows", [{}] * 10001, status=400)


def test_rows_are_replaced_updated_in_part_and_deleted(api, create):
    table = create(KEYED)
    api.post(f"{table}/rows", [{"id": i, "name": "old", "size": i} for i in range(1, 5)])
    api.post(f"{table}/rows", {"id": 1, "name": "whole"})
    api.post(f"{table}/rows?columns=name,id", {"id": 2, "name": "part"})
    assert api.post(f"{table}/delete", {"id": 3}) == {"rows": 1}
    found = api.post(f"{table}/lookup", [{"id": i} for i in range(6)])["rows"]
    assert [tuple(row.values()) for row in found] == [(1, "whole", None), (2, "part", 2), (4, "old", 4)]

    assert "belong here: name, id" in api.post(f"{table}/rows?columns=name,id", {"id": 2, "size": 1}, status=400)
    assert "cannot be left out" in api.post(f"{table}/rows?columns=name", {"name": "a"}, status=400)
    assert "named twice" in api.post(f"{table}/rows?columns=id,id", {"id": 2}, status=400)


def test_a_prefix_finds_its_rows_in_a_partition_that_a_write_made(api, create):
    table = create("""(day STRING, shop INT, item INT, PRIMARY KEY (day, shop, item) NOT ENFORCED)
        PARTITIONED BY (day) WITH ('bucket.key' = 'shop', 'bucket.num' = '2')""")
    rows = [{"day": day, "shop": shop, "item": item} for day in "ab" for shop in (1, 2) for item in (1, 2)]
    for _ in range(2):
        api.post(f"{table}/rows", rows)
        assert api.get(f"{table}/rows?day=b&shop=2")["rows"] == rows[-2:]
        api.sql(f"ALTER TABLE {table.split('/')[-1]} DROP PARTITION (day = 'b')")
        assert api.get(f"{table}/rows?day=b&shop=2")["rows"] == []
    assert "needs its primary key" in api.get(f"{table}/rows?item=1", status=400)
    assert "needs a value" in api.get(f"{table}/rows", status=400)


def test_a_log_has_no_keys_and_a_missing_table_is_not_found(api, create):
    table = create(LOG)
    assert "no primary key" in api.get(f"{table}/rows?id=1", status=400)
    assert "no primary key" in api.post(f"{table}/delete", {"id": 1}, status=400)
    assert "nowhere" in api.post("/tables/fluss/nowhere/rows", {"id": 1}, status=404)


def test_writes_follow_a_table_that_is_altered_or_made_again(api, create):
    table = create(LOG)
    name = table.split("/")[-1]
    api.post(f"{table}/rows", {"id": 1})
    api.sql(f"ALTER TABLE {name} ADD (size INT)")
    api.post(f"{table}/rows", {"id": 2, "size": 7})
    assert [row["size"] for row in rows_of(api, table)] == [None, 7]
    api.sql(f"DROP TABLE {name}; CREATE TABLE {name} {LOG}")
    api.post(f"{table}/rows", {"id": 3})
    assert rows_of(api, table) == [{"id": 3, "name": None}]


def test_requests_side_by_side_lose_nothing_and_share_a_few_writer_ids(api, create):
    table = create(LOG)
    with ThreadPoolExecutor(4) as senders:
        list(senders.map(lambda i: api.post(f"{table}/rows", {"id": i}), range(40)))
    assert sorted(row["id"] for row in rows_of(api, table)) == list(range(40))
    with closing(RawClient(api.server.address)) as client:
        batches = client.open("fluss", table.split("/")[-1], ID_NAME).fetch(0)
    assert len(batches) > 8 and len({batch.writer[0] for batch in batches}) <= 4
