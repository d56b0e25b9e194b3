"""Bad rows, and files long enough to be read in parts."""

import csv
import gzip
import io
import os
import random

import pyarrow as pa
import pytest

from tests.cli.test_load import as_ipc, as_parquet


def rejects(weir):
    with open(weir.folder / "rejects.csv", newline="") as file:
        return list(csv.DictReader(file))


def test_rejects_lists_each_bad_row_of_each_file_and_the_rest_are_loaded(weir):
    weir.create("id INT NOT NULL, name STRING")
    files = {
        "a.csv": 'id,name\n1,a\nx,"two\nlines"\n2\n3,"b"c\n,d\n4,e\n',
        "b.jsonl": '{"id": 5}\n{"id": 6, "name"\n{"id": 7}\noops\n{"id": 1.5}\n{"id": 8,}\n{"id": 9}\n{"id":',
        "c.parquet": as_parquet(pa.table({"id": [2**40, 10], "name": ["f", "g"]})),
    }
    said = weir.run(
        "load", weir.table, *(weir.file(*file) for file in files.items()), "--rejects", "rejects.csv"
    ).stderr
    assert "Loaded 6 rows" in said and "Rejected 10 rows; see rejects.csv" in said
    assert [row[0] for row in weir.tail()] == [1, 4, 5, 7, 9, 10]
    assert [(bad["file"], int(bad["line"]), bad["column"], bad["row"]) for bad in rejects(weir)] == [
        ("a.csv", 3, "id", 'x,"two\nlines"'),
        ("a.csv", 5, "", "2"),
        ("a.csv", 6, "", '3,"b"c'),
        ("a.csv", 7, "id", ",d"),
        ("b.jsonl", 2, "", '{"id": 6, "name"'),
        ("b.jsonl", 4, "", "oops"),
        ("b.jsonl", 5, "id", '{"id": 1.5}'),
        ("b.jsonl", 6, "", '{"id": 8,}'),
        ("b.jsonl", 8, "", '{"id":'),
        ("c.parquet", 1, "id", '{"id":1099511627776,"name":"f"}'),
    ]
    assert rejects(weir)[0]["error"].startswith("column 'id': 'x' is not a valid INT")


def test_a_pipe_goes_on_past_its_rejects(weir):
    weir.create("id INT")
    weir.run("load", weir.table, "-", "--rejects", "rejects.csv", stdin="id\nx\n1\ny\n2\n")
    assert weir.tail() == [(1,), (2,)]
    assert [bad["row"] for bad in rejects(weir)] == ["x", "y"]


def test_what_is_wrong_with_more_than_one_row_is_not_a_reject(weir):
    weir.create("id INT, name STRING")
    for content, words in {
        'id,name\n1,"a\n2,b\n': "never closed",
        'id,name\n1,"a\n2,b\n3,"c"\n': "after its closing quote",
        "id,nmae\n1,a\n": "no column 'nmae'",
        '{"id": 1}\n{"nmae": "a"}\n': "no column 'nmae'",
        b"id,name\n1,a\n2,\xe9\n": "line 3: the text is not UTF-8",
    }.items():
        assert words in weir.fails("load", weir.table, weir.file("input", content), "--rejects", "rejects.csv")
    assert weir.tail() == []


def test_rejects_never_replaces_an_input_and_must_be_writable(weir):
    weir.create("id INT")
    load = ["load", weir.table, weir.file("in.csv", "id\n1\nx\n"), "--rejects"]
    assert "being loaded" in weir.fails(*load, "./in.csv", status=2)
    assert "cannot write missing/out.csv" in weir.fails(*load, "missing/out.csv")
    assert (weir.folder / "in.csv").read_text() == "id\n1\nx\n" and weir.tail() == []


@pytest.mark.parametrize("pack", [as_parquet, as_ipc, lambda table: as_ipc(table, pa.ipc.new_stream)])
def test_parquet_and_arrow_may_be_gzipped(weir, pack):
    content = gzip.compress(pack(pa.table({"id": [1, 2]})))
    weir.load(content, "--create")
    weir.run("load", weir.table, "-", stdin=content)
    assert weir.tail() == [(1,), (2,)] * 2


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_long_file_keeps_its_order_and_its_line_numbers_wherever_it_is_cut(weir, ending):
    choose = random.Random(1).choice
    cells = [('"a,\n1,""b"""', 'a,\n1,"b"'), ('5" nail', '5" nail'), ('""', ""), ("é" * 40, "é" * 40), ('"\n"', "\n")]
    chosen = [choose(cells) for _ in range(120_000)]
    text = "id,text" + ending + "".join(f"{i},{cell}{ending}" for i, (cell, _) in enumerate(chosen))
    weir.create("id INT, text STRING")

    message = weir.fails("load", weir.table, weir.file("bad.csv", f"{text}x,y"))
    assert f"line {len(text.splitlines()) + 1}: column 'id'" in message
    weir.load(text)
    weir.run("load", weir.table, "-", stdin=text)
    weir.environment["TMPDIR"] = "missing"  # With nowhere to keep the checked rows, it reads the file again.
    weir.load(text)
    printed = list(csv.reader(io.StringIO(weir.run("tail", weir.table, "--format", "csv").stdout)))
    assert printed[1:] == [[str(i), value] for i, (_, value) in enumerate(chosen)] * 3


def test_memory_does_not_grow_with_the_file(weir):
    weir.create("id INT, text STRING")

    def peak_bytes(megabytes):
        with open(weir.folder / "big.csv", "w") as file:
            file.write("id,text\n")
            file.writelines(f"1,{'x' * 997}\n" * 1000 for _ in range(megabytes))
        with weir.start("load", weir.table, "big.csv") as load:
            _, status, usage = os.wait4(load.pid, 0)
        assert status == 0
        return usage.ru_maxrss * 1024

    assert peak_bytes(400) < peak_bytes(40) + 100_000_000
    os.remove(weir.folder / "big.csv")
