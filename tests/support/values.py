"""Every type at its edges. A family is the columns of one table, each with the values to store.

A map is read as a list of pairs and a row as a dict.
"""

import math
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa

from tests.support.harness import BIGINT, INT, STRING


def integers(bits):
    """The ends of the range, and both sides of every point where a varint grows by a byte."""
    steps = [2**shift + step for shift in range(7, bits - 1, 7) for step in (-1, 0)]
    return [0, 1, -1, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, *steps]


def decimals(precision, scale):
    largest = 10**precision - 1
    byte_edges = [edge for edge in (127, 128, -128, -129, 2**63, -(2**63) - 1) if abs(edge) < largest]
    return [Decimal(f"{unscaled}e-{scale}") for unscaled in (0, 1, -1, largest, -largest, *byte_edges)]


def timestamps(zone):
    columns = {}
    for unit, tick in {"s": 0, "ms": 1000, "us": 1, "ns": 1}.items():
        # pyfluss cannot encode a naive time before 1970 that has part of a millisecond.
        old_tick = tick if zone or not tick else 1000
        low, high = (1678, 2261) if unit == "ns" else (1, 9998)
        columns[pa.timestamp(unit, zone and "UTC")] = [
            datetime(1970, 1, 1, tzinfo=zone),
            datetime(2024, 2, 29, 12, 30, 45, tick, tzinfo=zone),
            datetime(1969, 12, 31, 23, 59, 59, -old_tick % 10**6, tzinfo=zone),
            datetime(1903, 12, 17, 10, 35, 0, old_tick, tzinfo=zone),
            datetime(low, 1, 1, tzinfo=zone),
            datetime(high, 12, 31, 23, 59, 59, -tick % 10**6, tzinfo=zone),
        ]
    return columns


SPECIAL_FLOATS = [0.0, -0.0, 1.5, math.inf, -math.inf, math.nan]
TIMES = [time(0, 0, 0), time(23, 59, 59)]
SCALARS = {
    "boolean": {pa.bool_(): [True, False] * 5},
    "integer": {pa.type_for_alias(f"int{bits}"): integers(bits) for bits in (8, 16, 32, 64)},
    "float": {
        pa.float32(): [*SPECIAL_FLOATS, 2.0**-149, 2.0**128 - 2.0**104, 2.0**104 - 2.0**128],
        pa.float64(): [*SPECIAL_FLOATS, 5e-324, 1.7976931348623157e308, -1.7976931348623157e308, 0.1],
    },
    "decimal": {pa.decimal128(p, s): decimals(p, s) for p in range(1, 39) for s in sorted({0, p // 2, p})},
    "string": {STRING: ["", " ", "a\0b", "żółć 東京 🌊", "x" * 127, "x" * 128, "é" * 8192, "long " * 60_000]},
    "bytes": {
        pa.binary(): [b"", b"\0", b"\xff\xfe", bytes(range(256)), bytes(range(256)) * 1000],
        pa.binary(4): [b"\0\0\0\0", b"\xff\xff\xff\xff", b"ab\0\0"],
    },
    "date and time": {
        pa.date32(): [date(1970, 1, 1), date(1969, 12, 31), date(2024, 2, 29), date.min, date.max],
        pa.time32("s"): TIMES,
        **{unit: [*TIMES, time(23, 59, 59, 999_000)] for unit in (pa.time32("ms"), pa.time64("us"), pa.time64("ns"))},
    },
    "timestamp": timestamps(None),
    "timestamp_ltz": timestamps(UTC),
}

# Strings and bytes of up to 7 bytes are stored inside an array's slot; longer ones outside it.
ELEMENTS = {
    pa.bool_(): [True, False],
    pa.int8(): [-128, 127],
    pa.int16(): [-32768, 32767],
    INT: list(range(-20, 20)),
    BIGINT: [-(2**63), 2**63 - 1],
    pa.float32(): [1.5, -0.25],
    pa.float64(): [0.1, -1e300],
    STRING: ["", "7 bytes", "8 bytes!", "東京" * 50],
    pa.binary(): [b"", b"\xff" * 7, b"\0" * 8],
    pa.decimal128(18, 2): [Decimal("-9999999999999999.99"), Decimal("0.01")],
    pa.decimal128(38, 10): [Decimal("-" + "9" * 28 + "." + "9" * 10), Decimal("1.5")],
    pa.date32(): [date(1969, 12, 31), date(2024, 2, 29)],
    pa.time32("ms"): [time(23, 59, 59, 999_000)],
    pa.timestamp("ms"): [datetime(1969, 12, 31, 23, 59, 59, 999_000)],
    pa.timestamp("us"): [datetime(2024, 2, 29, 1, 2, 3, 456_789)],
    pa.timestamp("us", "UTC"): [datetime(1969, 12, 31, 23, 59, 59, 999_999, UTC)],
}
FIELDS = {f"f{index}": kind for index, kind in enumerate(ELEMENTS)}
POINT = pa.struct({"x": INT, "tags": pa.list_(STRING)})
NESTED = {
    "arrays": {pa.list_(kind): [values, [], [None], [None, *values, None]] for kind, values in ELEMENTS.items()},
    "maps": {
        **{
            pa.map_(STRING, kind): [[("k", values[0]), ("a longer key", None)], []] for kind, values in ELEMENTS.items()
        },
        pa.map_(INT, STRING): [[(n, str(n)) for n in range(40)]],
    },
    "rows": {
        pa.struct(FIELDS): [
            dict(zip(FIELDS, (values[0] for values in ELEMENTS.values()), strict=True)),
            dict.fromkeys(FIELDS),
        ]
    },
    "nested in each other": {
        pa.list_(pa.list_(INT)): [[[1, None], [], None, [2]], [[]]],
        pa.list_(POINT): [[{"x": 1, "tags": ["a", None]}, None, {"x": None, "tags": None}]],
        pa.map_(STRING, pa.list_(POINT)): [[("a", [{"x": 1, "tags": []}]), ("b", None), ("c", [])]],
        pa.list_(pa.map_(INT, pa.map_(STRING, INT))): [[[(1, [("a", 2)]), (2, None)], None, []]],
        pa.struct({"at": POINT, "by": pa.map_(INT, POINT)}): [
            {"at": {"x": 1, "tags": ["t"]}, "by": [(5, {"x": 2, "tags": None})]},
            {"at": None, "by": None},
        ],
    },
}
