import bz2
import gzip
import io
import os
import pty
import zipfile
from datetime import time
from decimal import Decimal

import pyarrow as pa
import pytest
from pyarrow import parquet

from tests.support.commands import Commands, next_line
from tests.support.harness import DEADLINE_S

TEXT = 'id,name\n1,Zoë\n2,"a, ""b"""\n'
JSON = '{"id": 1, "name": "Zoë"}\n{"name": "a, \\"b\\"", "id": 2}\n'
ROWS = [(1, "Zoë"), (2, 'a, "b"')]
TABLE = pa.table({"id": [1, 2], "name": ["Zoë", 'a, "b"']})


def written(write):
    sink = io.BytesIO()
    write(sink)
    return sink.getvalue()


def as_parquet(table):
    return written(lambda sink: parquet.write_table(table, sink))


def as_ipc(table, new=pa.ipc.new_file):
    def write(sink):
        with new(sink, table.schema) as writer:
            writer.write_table(table, max_chunksize=1)

    return written(write)


def zipped(*contents):
    def write(sink):
        with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED) as archive:
            for number, content in enumerate(contents):
                archive.writestr(f"{number}.csv", content)

    return written(write)


SAME_ROWS = {
    "csv": (TEXT,),
    "windows": ("\ufeff" + TEXT.replace("\n", "\r\n"),),
    "old mac, blank lines, no last ending": ("\r" + TEXT.replace("\n", "\r\r").rstrip(),),
    "utf-16": (TEXT.encode("utf-16"),),
    "windows-1252": (TEXT.encode("cp1252"), "--encoding", "windows-1252"),
    "semicolons": ('sep=;\nid;name;\n1;Zoë;\n2;"a, ""b""";\n',),
    "tabs": ('id\tname\n1\tZoë\n2\ta, "b"\n',),
    "spaces": ('id, name\n1, Zoë\n2, "a, ""b"""\n',),
    "title": ("Report,\n\n" + TEXT, "--skip-lines", 1),
    "no header": (TEXT.split("\n", 1)[1], "--header", "id,name"),
    "gzip": (gzip.compress(TEXT.encode(), mtime=0),),
    "bzip2": (bz2.compress(TEXT.encode()),),
    "zstd": (pa.compress(JSON.encode(), "zstd", asbytes=True),),
    "zip": (zipped(TEXT),),
    "json lines": (JSON,),
    "json array": ('[\n {\n  "id": 1,\n  "name": "Zoë"\n }, {"id": 2, "name": "a, \\"b\\""}\n]',),
    "parquet": (as_parquet(TABLE),),
    "arrow file": (as_ipc(TABLE),),
    "arrow stream": (as_ipc(TABLE, pa.ipc.new_stream),),
}


@pytest.mark.parametrize("form", SAME_ROWS)
def test_each_form_of_input_gives_the_same_rows_from_a_file_and_from_a_pipe(weir, form):
    content, *options = SAME_ROWS[form]
    assert "(id BIGINT, name STRING)" in weir.load(content, "--create", *options)
    weir.run("load", weir.table, "-", *options, stdin=content)
    assert weir.tail() == ROWS + ROWS


BAD_INPUT = {
    "value": ('id,name\n1,"two\nlines"\n\nx,b\n', "line 5: column 'id': 'x' is not a valid INT"),
    "range": ("id\n1\n2147483648\n", "line 3: column 'id': '2147483648' is not a valid INT"),
    "null": ("id,name\n1,a\nNA,b\n", "line 3: column 'id' is NOT NULL, but its value is null"),
    "short row": ("id,name\n1,a\n2\n", "line 3: it has 1 field split by ',', but the header on line 1 has 2 names"),
    "open quote": ('id,name\n1,"a\n2,b\n', "line 2: field 2 has a quote that is never closed"),
    "stray quote": ('id,name\n1,"a"b\n', "line 2: field 2 has 'b' after its closing quote"),
    "unknown column": ("id,nmae\n1,a\n", "has no column 'nmae'; the nearest is 'name'"),
    "missing column": ("name\na\n", "column 'id' is NOT NULL, so it cannot be left out"),
    "repeated column": ("id,ID\n1,2\n", "column 'ID' is there twice"),
    "unnamed column": ("id,,name\n1,2,a\n", "field 2 of the header has no name"),
    "encoding": (TEXT.encode("cp1252"), "line 2: the text is not UTF-8"),
    "json syntax": ('{"id": 1}\n{"id": 2,}\n', "line 2: bad JSON at character 10"),
    "json value": ('{"id": 1}\n{"id": [2]}\n', "line 2: column 'id': '[2]' is not a valid INT"),
    "json cut short": ('[{"id": 1},\n', "the input ends before its array does"),
    "parquet value": (as_parquet(pa.table({"id": [1.0, 2.5]})), "row 2: column 'id': '2.5' is not a valid INT"),
    "parquet cut short": (as_parquet(TABLE)[:-20], "Parquet"),
    "arrow type": (as_ipc(pa.table({"id": pa.array([1], pa.duration("s"))})), "duration"),
    "gzip cut short": (gzip.compress(TEXT.encode())[:-9], "Truncated"),
    "zip of two": (zipped(TEXT, TEXT), "holds 2 files"),
    "binary": (bytes(range(256)), "not CSV, JSON, Parquet or Arrow"),
}


def test_bad_input_is_named_and_nothing_of_any_file_is_written(weir):
    weir.create("id INT NOT NULL, name STRING")
    good = weir.file("good.csv", TEXT)
    for case, (content, words) in BAD_INPUT.items():
        message = weir.fails("load", weir.table, good, weir.file("bad", content))
        assert message.startswith("weir load: bad: ") and words in message, case
        assert message.endswith("Nothing was written.\n"), case
    assert "missing.csv: No such file" in weir.fails("load", weir.table, good, "missing.csv")
    assert weir.tail() == []


def test_a_pipe_stops_at_its_first_bad_row_and_says_what_was_written(weir):
    weir.create("id INT")
    message = weir.fails("load", weir.table, "-", stdin="id\n1\n2\nx\n4\n")
    assert "standard input: line 4" in message and "The first 2 rows were written, and no others." in message
    assert weir.tail() == [(1,), (2,)]


def test_no_table_is_created_for_input_that_would_not_fit_it(weir):
    load = ["load", weir.table, weir.file("in.csv", "id,city\n1,Oslo\n,New York\n")]
    assert "--create makes it" in weir.fails(*load)
    assert "line 3: column 'id' is part of a key" in weir.fails(*load, "--create", "--primary-key", "id")
    assert "line 3: column 'city'" in weir.fails(*load, "--create", "--partition-key", "city")
    assert "'nope'" in weir.fails(*load, "--create", "--primary-key", "nope")
    assert "no columns" in weir.fails("load", weir.table, "-", "--create")
    assert weir.rows("admin", "tables", weir.database) == []


def test_types_come_from_the_last_row_of_the_last_file_too(weir):
    first = weir.file("a.csv", "a,b,c,d\n" + "1,1,NA,1\n" * 200_000)
    last = weir.file("b.csv", "d,c,b,a\n1,2024-03-09,n/a,0.5\n")
    said = weir.run("load", weir.table, first, "-", last, "--create", "--types", "d SMALLINT", stdin="a\n2\n").stderr
    assert weir.described("column") == {"a": "DOUBLE", "b": "STRING", "c": "DATE", "d": "SMALLINT"}
    assert "Column 'b' is STRING because 'n/a' (b.csv, line 2)" in said
    assert weir.scan("--limit", 1) == [(Decimal("0.5"), "n/a", "2024-03-09", 1)]


def test_create_loads_into_a_table_that_exists_unless_its_key_differs(weir):
    for _ in range(2):
        weir.load(TEXT, "--create", "--primary-key", "id")
    assert "its primary key is (id)" in weir.fails("load", weir.table, "input", "--create", "--primary-key", "name")
    assert weir.scan() == ROWS


def test_decimal_comma_takes_no_point_for_granted(weir):
    weir.load("price\n12,5\n1,234\n", "--create", "--decimal-comma")
    pipe = ["load", weir.table, "-", "--decimal-comma"]
    assert "'1.234' may be 1234 or a fraction" in weir.fails(*pipe, stdin="price\n1.234")
    assert "'1.5' is not a number with a decimal comma" in weir.fails(*pipe, stdin="price\n1.5")
    assert weir.tail() == [(Decimal("12.5"),), (Decimal("1.234"),)]


def test_a_title_or_a_row_in_the_place_of_the_header_does_not_pass_unnoticed(weir):
    titled = weir.run("load", f"{weir.database}.titled", "-", "--create", stdin="Report,\n,\n" + TEXT)
    assert "skipped 2 lines above the header" in titled.stderr
    assert "The column name '1' looks like a value" in weir.load("1,a\n2,b\n", "--create")


def test_quotes_and_the_null_option_tell_text_from_null(weir):
    weir.create("n INT, text STRING")
    content = 'n,text\n1,NA\n2,"NA"\n3,""\n"",-\n,\n'
    assert "Every value was null in 1 row." in weir.load(content, "--all-rows")
    assert weir.run("tail", weir.table, "--format", "csv").stdout == 'n,text\n1,\n2,"NA"\n3,""\n,-\n,\n'
    weir.load("n,text\n-,NA\n", "--null", "-")
    assert "skipped 1 row with nothing but delimiters" in weir.load("n,text\n,\n")
    assert weir.scan("--limit", 1) == [(None, "NA")]


def test_json_keeps_every_digit_and_may_gain_keys(weir):
    weir.load('{"n": 12345678901234567890.12, "x": NaN}\n{"more": {"a": [1]}, "x": 1.5}\n', "--create")
    assert weir.described("column") == {"n": "DECIMAL(38, 2)", "x": "DOUBLE", "more": "ROW<a ARRAY<BIGINT>>"}
    assert weir.tail() == [(Decimal("12345678901234567890.12"), "NaN", None), (None, Decimal("1.5"), {"a": [1]})]


def test_piped_json_updates_the_columns_of_its_first_object_or_those_named(weir):
    weir.load("id,a,b\n1,x,y\n", "--create", "--primary-key", "id")
    lines = '{"id": 1, "a": "p"}\n{"id": 2, "b": "q"}\n'
    assert "line 2: it has a column that the first row lacks" in weir.fails("load", weir.table, "-", stdin=lines)
    weir.run("load", weir.table, "-", "--columns", "id,b", stdin=lines.split("\n")[1])
    assert weir.scan() == [(1, "p", "y"), (2, None, "q")]


@pytest.mark.parametrize("pack", [as_parquet, as_ipc])
def test_arrow_types_that_tables_lack_become_the_nearest(weir, pack):
    columns = {
        "u": (pa.array([2**64 - 1], pa.uint64()), "DECIMAL(20, 0)", 2**64 - 1),
        "d": (pa.array(["a"]).dictionary_encode(), "STRING", "a"),
        "l": (pa.array([["b"]], pa.large_list(pa.large_string())), "ARRAY<STRING>", ["b"]),
        "m": (pa.array([[("k", 1)]], pa.map_(pa.string(), pa.uint8())), "MAP<STRING NOT NULL, SMALLINT>", {"k": 1}),
        "t": (pa.array([time(1, 2, 3)], pa.time64("us")), "TIME(3)", "01:02:03"),
        "z": (pa.array([1], pa.timestamp("ns", "Asia/Tokyo")), "TIMESTAMP_LTZ(9)", "1970-01-01T00:00:00.000000001Z"),
        "n": (pa.nulls(1), "STRING", None),
    }
    weir.load(pack(pa.table({name: column[0] for name, column in columns.items()})), "--create")
    assert weir.described("column") == {name: column[1] for name, column in columns.items()}
    assert weir.objects("tail", weir.table) == [{name: column[2] for name, column in columns.items()}]


def test_a_live_pipe_is_delivered_as_it_comes_and_across_a_crash(start_weir, tmp_path):
    server = start_weir()
    weir = Commands(server.address, tmp_path, "fluss")
    weir.create("number INT")
    with (
        weir.start("load", weir.table, "-") as load,
        weir.start("tail", weir.table, "--follow", "--format", "csv") as tail,
    ):
        load.stdin.write(b"number\n0\n")
        assert [next_line(tail), next_line(tail)] == ["number", "0"]
        for number in range(1, 2000):
            load.stdin.write(b"%d\n" % number)
            if number == 1000:
                server.kill()
        server.start()
        load.stdin.close()
        assert load.wait(DEADLINE_S) == 0
        assert [next_line(tail) for _ in range(1, 2000)] == [str(number) for number in range(1, 2000)]
    assert weir.rows("admin", "count", weir.table) == [(2000,)]


def test_a_refusal_by_the_server_says_what_is_in_doubt(weir):
    weir.create("id INT, a INT, b INT", "--primary-key", "id", "--option", "merge-engine=first_row")
    message = weir.fails("load", weir.table, weir.file("some.csv", "id,a\n1,2\n"))
    assert "The server acknowledged 0 rows" in message


def test_only_a_terminal_gets_a_progress_bar(weir):
    assert "%" not in weir.load(TEXT, "--create")
    ours, theirs = pty.openpty()
    with weir.start("load", weir.table, "input", stderr=theirs) as load:
        assert load.wait(DEADLINE_S) == 0
    shown = b""
    while b"Loaded" not in shown:
        shown += os.read(ours, 4096)
    os.close(ours)
    os.close(theirs)
    assert b"] 100%" in shown and b"Loading input" in shown
