"""One table of orders, saved again as people, Windows and spreadsheets save it. Each form loads as the clean file does,
or stops with a message that names the option which makes it do so."""

import csv
import gzip
import io
import json
import re
from datetime import date, datetime
from decimal import Decimal

import pytest

NAMES = ["order_id", "customer", "zip", "amount", "quantity", "day", "placed_at", "paid", "note"]
TIMES = [datetime.fromisoformat(f"2024-{t}") for t in ("03-09 13:05", "01-25 00:07:30", "12-01 12:59", "07-04 09:00")]
ORDERS = [
    [2**53 + 1, "Zoë Müller", "01234", Decimal("1234.50"), 1200, TIMES[0].date(), TIMES[0], True, 'a, "b"; c'],
    [2**53 + 3, "José", "98101", Decimal("-12.25"), 3, TIMES[1].date(), TIMES[1], False, None],
    [2**53 + 5, "Ann Lee", "00501", Decimal("0.75"), 45, TIMES[2].date(), TIMES[2], True, "two\nlines"],
    [2**53 + 7, "Bo", "10001", Decimal("2000000.00"), 7, TIMES[3].date(), TIMES[3], False, "5 €"],
]
TYPES = ["BIGINT", "STRING", "STRING", "DOUBLE", "BIGINT", "DATE", "TIMESTAMP(6)", "BOOLEAN", "STRING"]
COLUMNS = ", ".join(f"{name} {kind}" for name, kind in zip(NAMES, TYPES, strict=True))
ROWS = [tuple(value.isoformat() if isinstance(value, date) else value for value in order) for order in ORDERS]


def spelt(number=str, day="%Y-%m-%d", time="T%H:%M:%S"):
    def spell(value):
        if isinstance(value, date):
            return value.strftime(day + time if isinstance(value, datetime) else day)
        is_number = type(value) in (int, Decimal) and value < 2**53
        return number(value) if is_number else value

    return [[spell(value) for value in order] for order in ORDERS]


def marks(thousands, point):
    return lambda number: f"{number:,}".translate({ord(","): thousands, ord("."): point})


def as_csv(rows=None, names=NAMES, above=(), below=(), **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([*above, names, *(rows or spelt()), *below])
    return text.getvalue()


def as_json(rows=None, names=NAMES, **style):
    rows = rows or spelt(number=lambda number: number)
    return "".join(json.dumps(dict(zip(names, row, strict=True)), default=float, **style) + "\n" for row in rows)


def json_dates(day):
    return as_json(spelt(lambda number: number, day, " %H:%M:%S"))


EMPTY = [""] * len(NAMES)
GERMAN = spelt(marks(".", ","), "%d.%m.%Y", " %H:%M:%S")
DETAILS = [["Account:", "12345"], ["Exported", "2024-12-31"], []]
JSON = as_json(ensure_ascii=False)

ORDINARY = {
    "quoted nulls": as_csv(quoting=csv.QUOTE_ALL),
    "clean": as_csv(),
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "semicolons": as_csv(delimiter=";"),
    "all quoted": as_csv(quoting=csv.QUOTE_NOTNULL),
    "crlf and a mark": "\ufeff" + as_csv(lineterminator="\r\n"),
    "utf-16 with tabs": as_csv(delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + as_csv()).encode("utf-16-be"),
    "decimal commas": as_csv(spelt(marks("", ",")), delimiter=";"),
    "decimal commas with tabs": as_csv(spelt(marks("", ",")), delimiter="\t"),
    "thousands commas": as_csv(spelt(marks(",", "."))),
    "thousands points": as_csv(spelt(marks(".", ",")), delimiter=";"),
    "thousands narrow spaces": as_csv(spelt(marks("\u202f", ",")), delimiter=";"),
    "thousands apostrophes": as_csv(spelt(marks("'", ".")), delimiter=";"),
    "typographic minus": as_csv(spelt(lambda number: str(number).replace("-", "\u2212"))),
    "accountants' minus": as_csv(spelt(lambda number: f"({-number})" if number < 0 else number)),
    "minus last": as_csv(spelt(lambda number: f"{-number}-" if number < 0 else number)),
    "day first": as_csv(spelt(day="%d/%m/%Y", time=" %H:%M:%S")),
    "month first": as_csv(spelt(day="%-m/%-d/%Y", time=" %-I:%M:%S %p")),
    "year first": as_csv(spelt(day="%Y/%m/%d", time=" %H:%M:%S")),
    "month names": as_csv(spelt(day="%d-%b-%Y", time=" %H:%M:%S")),
    "dates in words": as_csv(spelt(day="%A, %B %-d, %Y", time=", %H:%M:%S")),
    "blank rows": as_csv([[], *spelt()[:2], EMPTY, ["  "], *spelt()[2:]], below=[EMPTY, EMPTY, []]),
    "title": as_csv(above=[["Orders, by day"]]),
    "title that is not quoted": "Orders, by day\n\n" + as_csv(delimiter=";"),
    "title from a sheet": as_csv(above=[["Orders", *EMPTY[1:]], EMPTY]),
    "details of the export": as_csv(above=DETAILS),
    "groups of columns": as_csv(above=[["Who", "", "", "What", *EMPTY[4:]]]),
    "header in capitals": as_csv(names=[name.upper() for name in NAMES]),
    "header in words": as_csv(names=[f" {name.replace('_', ' ').title()} " for name in NAMES]),
    "empty last column": as_csv([[*row, ""] for row in spelt()], [*NAMES, ""]),
    "all at once": gzip.compress(as_csv(GERMAN, above=DETAILS, below=[EMPTY], delimiter=";").encode("utf-16")),
    "json": JSON,
    "json with escapes": as_json(),
    "json from windows": "\ufeff" + JSON.replace("\n", "\r\n\r\n"),
    "json in utf-16": JSON.encode("utf-16"),
    "json gzipped": gzip.compress(JSON.encode()),
    "json keys in capitals": as_json(names=[name.upper() for name in NAMES]),
    "json day first": json_dates("%d.%m.%Y"),
    "json month first": json_dates("%m/%d/%Y"),
}

# What a new table would keep as text, and a column of numbers takes.
FOR_TYPED_COLUMNS = {
    "thousands spaces": as_csv(spelt(marks(" ", ",")), delimiter=";"),
    "decimal commas between commas": as_csv(spelt(marks("", ","))),
    "dates without marks": as_csv().replace("2024-03-09,", "20240309,"),
    "yes and no": as_csv().replace("True", "Yes").replace("False", "no"),
    "json numbers as text": as_json(spelt(marks(",", "."))),
}

# The content, words of the message, and the options that it asks for.
DOUBTFUL = {
    "windows-1252": (as_csv().encode("cp1252"), "line 2: the text is not UTF-8", "--encoding windows-1252"),
    "json in windows-1252": (JSON.encode("cp1252"), "line 1: the text is not UTF-8", "--encoding windows-1252"),
    "utf-16 with no mark": (as_csv().encode("utf-16-le"), "UTF-16", "--encoding utf-16le"),
    "short years": (
        as_csv(spelt(day="%d/%m/%y", time=" %H:%M:%S")),
        "'09/03/24' has a year of two",
        "--date-order dmy",
    ),
    "totals": (as_csv(below=[["Total", "", "", "2001223.00", "1255", *EMPTY[5:]]]), "line 7", "--rejects FILE"),
    "units": (as_csv([["", "", "", "EUR", "pieces", *EMPTY[5:]], *spelt()]), "line 2", "--rejects FILE"),
    "header again": (as_csv([*spelt()[:2], NAMES, *spelt()[2:]]), "line 4", "--rejects FILE"),
    "title above windows-1252": (b"Orders\n" + as_csv().encode("cp1252"), "line 3", "--encoding windows-1252"),
    "title with quotes": ('"Big" orders\n' + as_csv(), "line 1", "--skip-lines 1"),
    "spaces after text": (as_csv().replace("José", "José "), None, "--trim"),
}


@pytest.mark.parametrize("form", ORDINARY)
def test_an_ordinary_file_makes_the_clean_table(weir, form):
    said = weir.load(ORDINARY[form], "--create")
    assert f"({COLUMNS})".lower().replace("_", " ") in said.lower().replace("_", " ")
    assert weir.tail() == ROWS


def test_every_ordinary_file_loads_into_the_clean_table_in_one_command(weir):
    weir.create(COLUMNS)
    forms = ORDINARY | FOR_TYPED_COLUMNS
    weir.run("load", weir.table, *(weir.file(name, content) for name, content in forms.items()))
    rows = weir.tail()
    assert {name: rows[4 * i : 4 * i + 4] for i, name in enumerate(forms)} == dict.fromkeys(forms, ROWS)


@pytest.mark.parametrize("form", DOUBTFUL)
def test_a_doubtful_file_loads_as_the_clean_one_with_the_option_that_its_message_names(weir, form):
    content, words, options = DOUBTFUL[form]
    load = ["load", weir.table, weir.file("input", content), "--create"]
    for _table in ("new", "existing"):
        if words:
            message = weir.fails(*load)
            assert words in message and options.split()[0] in message and message.endswith("Nothing was written.\n")
        weir.run(*load, *options.split())
    assert list(weir.described("column").values()) == TYPES
    assert weir.tail() == ROWS + ROWS


@pytest.mark.parametrize(
    ("content", "readings"),
    [
        ("a;b\n1;01/02/2024\n", {"--date-order dmy": "2024-02-01", "--date-order mdy": "2024-01-02"}),
        ('{"a": 1, "b": "01.02.2024"}', {"--date-order dmy": "2024-02-01", "--date-order mdy": "2024-01-02"}),
        ("a;b\n1;1.234\n", {"--thousands none": Decimal("1.234"), "--thousands .": 1234}),
        ('a,b\n1,"1,234"\n', {"--thousands none": Decimal("1.234"), "--thousands ,": 1234}),
        ("a\tb\n0,5\t59.913\n", {"--thousands none": Decimal("59.913")}),
        ("a,b\n1,01/02/2024\n2,13/02/2024\n3,02/13/2024\n", {}),
    ],
)
def test_a_value_with_two_readings_is_neither_guessed_at_nor_rejected(weir, content, readings):
    load = ["load", weir.table, weir.file("input", content), "--create"]
    message = weir.fails(*load, "--rejects", "rejects.csv")
    assert re.search(r"input: line [12]: column 'b': '.*' may be ", message)
    for options, value in readings.items():
        assert options in message
        weir.run(*load, *options.split())
        assert weir.tail()[-1][1] == value
        assert "may be" in weir.fails(*load)


def test_the_last_row_of_a_long_file_settles_its_first(weir):
    weir.create("amount DOUBLE, day DATE")
    rows = "1.234\t01/02/2024\n" * 100_000
    weir.load(f"amount\tday\nx\t\n{rows}1.234,5\t13/02/2024\n", "--rejects", "rejects.csv")
    assert weir.tail("--limit", 1) == [(1234, "2024-02-01")]
    assert len((weir.folder / "rejects.csv").read_text().splitlines()) == 2


def test_a_pipe_takes_only_what_each_value_or_an_option_settles(weir):
    weir.create("amount DOUBLE, day DATE")
    pipe = ["load", weir.table, "-"]
    assert "--decimal-comma" in weir.fails(*pipe, stdin="amount;day\n12,5;\n")
    assert "--date-order" in weir.fails(*pipe, stdin="Report\n\nAmount;Day\n1;31.01.2024\n2;01.02.2024\n")
    weir.run(*pipe, "--decimal-comma", "--date-order", "dmy", stdin="amount;day\n12,5;01.02.2024\n")
    assert weir.tail() == [(1, "2024-01-31"), (Decimal("12.5"), "2024-02-01")]


def test_codes_that_look_like_numbers_or_dates_stay_as_they_are(weir):
    columns = {
        "zip": ["01234", "98101"],
        "phone": ["+4712345678", "+4787654321"],
        "mobile": ["912 345 678", "987 654 321"],
        "address": ["192.168.100.200", "10.100.100.100"],
        "version": ["1.10.12", "2.11.13"],
        "list": ["1,2", "3,4"],
        "long": ["1" * 40, "2"],
        "mangled": ["9007199254740993", "9.0072E+15"],
        "mostly dates": ["01/02/2024", "soon"],
    }
    rows = list(zip(*columns.values(), strict=True))
    weir.load(as_csv(rows, list(columns)), "--create")
    assert weir.tail() == rows


def test_what_a_spreadsheet_has_spoilt_is_refused(weir):
    weir.create("id BIGINT, day DATE, n INT")
    for row, words in {
        "9.0072E+15,,": "has lost digits",
        ",45360,": "export the column as dates",
        ",,#N/A": "give --null '#N/A'",
        ",,1.200": "--thousands",
        ",,$5": "'$5' is not a valid INT",
    }.items():
        assert words in weir.fails("load", weir.table, weir.file("input", f"id,day,n\n{row}\n"))


@pytest.mark.parametrize(
    "content",
    [
        "name\nSmith, John\nDoe, Jane\n",
        "a,b\nx,y,z\nu,v,w\n",
        "price\n12,5\n3,7\n",
        "id,,name\nx,y,z\nu,v,w\n",
        "a,b,\nx,y,z\nu,v,w\n",
    ],
)
def test_a_header_that_does_not_fit_its_rows_is_not_taken_for_a_title(weir, content):
    assert "--skip-lines" in weir.fails("load", weir.table, weir.file("input", content), "--create")


@pytest.mark.parametrize("header", ["#id,name", "From:,To:", ",name"])
def test_a_header_that_looks_like_a_title_keeps_its_first_row(weir, header):
    weir.load(f"{header}\nx,y\nu,1\n", "--create")
    assert weir.tail() == [("x", "y"), ("u", "1")]


def test_a_new_column_keeps_a_long_id_with_a_point_and_tells_of_a_word_among_numbers(weir):
    said = weir.load("id,n\n9007199254740993.0,n/a\n1.0,2\n2.0,3\n", "--create")
    assert "Column 'n' is STRING because 'n/a'" in said
    assert weir.tail("--limit", 1) == [(2**53 + 1, "n/a")]


def test_files_whose_headers_are_typed_differently_make_one_table_with_the_names_of_the_options(weir):
    files = weir.file("a.csv", "Order ID,Größe\n1,a\n"), weir.file("b.csv", "GRÖßE,order_id\nb,2\n")
    weir.run("load", weir.table, *files, "--create", "--primary-key", "order_id")
    assert list(weir.described("column")) == ["order_id", "Größe"]
    assert weir.scan() == [(1, "a"), (2, "b")]
