"""One form for rows, whoever read them, in which equal means the same value."""

import math
from collections import Counter
from datetime import UTC, datetime

import pyarrow as pa

SYSTEM_COLUMNS = ["__bucket", "__offset", "__timestamp"]


def normal(value):
    """Lists, maps and structs become tuples, and an instant its time in UTC. NaN equals itself, and -0.0 is not 0.0."""
    if isinstance(value, float) and (math.isnan(value) or str(value) == "-0.0"):
        return str(value)
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    if isinstance(value, dict):
        return normal(list(value.values()))
    if isinstance(value, list | tuple):
        return tuple(map(normal, value))
    return value


def _order(value):
    if isinstance(value, tuple):
        return 2, "", tuple(map(_order, value))
    return (0, "", 0) if value is None else (1, "" if isinstance(value, str) else "not text", value)


def normal_rows(rows):
    """Sorted, with nulls first."""
    return sorted(map(normal, rows), key=_order)


def own_columns(table: pa.Table):
    return [name for name in table.column_names if name not in SYSTEM_COLUMNS and not name.startswith("_hoodie_")]


def rows_of_arrow(table: pa.Table, columns=None):
    """By default without the columns that a lake format adds."""
    return normal_rows(zip(*(table[name].to_pylist() for name in columns or own_columns(table)), strict=True))


def assert_same_rows(found, expected, what="the lake"):
    """Each row as many times."""
    __tracebackhide__ = True
    found, expected = Counter(map(normal, found)), Counter(map(normal, expected))
    if found != expected:
        lacks, extra = (list(rows.elements()) for rows in (expected - found, found - expected))
        raise AssertionError(
            f"{what} lacks {len(lacks)} of {expected.total()} rows, and has {len(extra)} too many\n"
            f"lacks: {str(lacks[:4])[:1500]}\ntoo many: {str(extra[:4])[:1500]}"
        )
