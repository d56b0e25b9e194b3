"""One side's turn at loading TPC-H's `lineitem` and querying it. The peer is DuckDB, with the rows in Parquet."""

import math
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import duckdb

from bench.generator import BenchError
from bench.servers import DUCKDB, running
from bench.trial import Plan
from tools import tpch
from tools.flight_sql import FlightSql
from tools.lake_progress import wait_until_tiered
from tools.project import weir_program

LOAD = "sql-load"
QUERY = "sql-query"
SQL_WORKLOADS = (LOAD, QUERY)

QUERIES = (1, 6)
HOT = "hot"
RUNS = 5
BUCKETS = 4
TIERING_TIMEOUT_S = 600

type Rows = Sequence[Sequence[object]]


@dataclass(frozen=True)
class SqlTrial:
    load_s: float
    query_s: dict[str, dict[int, float]] = field(default_factory=dict)  # By where the rows are, and by query.


@dataclass(frozen=True)
class Lineitem:
    csv: Path
    columns: str
    duck: duckdb.DuckDBPyConnection  # With a view of the Parquet file.


@contextmanager
def lineitem(plan: Plan) -> Iterator[Lineitem]:
    plan.servers.folder.mkdir(parents=True, exist_ok=True)
    with (
        TemporaryDirectory(prefix="tpch-", dir=plan.servers.folder) as folder,
        tpch.generate(plan.scale, Path(folder), ("lineitem",)) as duck,
    ):
        csv = Path(folder, "lineitem.csv")
        duck.view("lineitem").to_csv(str(csv))
        yield Lineitem(csv, tpch.columns_of(duck, "lineitem"), duck)


def run_sql_trial(data: Lineitem, name: str, plan: Plan) -> SqlTrial:
    print(f"{name}: {', '.join(workload for workload in SQL_WORKLOADS if workload in plan.workloads)}", file=sys.stderr)
    if name == DUCKDB:
        return _of_duckdb(data, plan)
    with running(name, plan.servers, plan.cores.all) as server, FlightSql(server.flight_address) as sql:
        sql.run(f"CREATE TABLE lineitem ({data.columns}) WITH ('bucket.num' = '{BUCKETS}')")
        load = [str(weir_program()), "load", "fluss.lineitem", str(data.csv), "--server", server.address]
        trial = SqlTrial(_seconds(lambda: subprocess.run(load, check=True, capture_output=True)))
        if QUERY not in plan.workloads:
            return trial
        trial.query_s[HOT] = _time_queries(data, sql.rows)
        for lake_format in plan.lake_formats:
            lake = f"'table.datalake.enabled' = 'true', 'table.datalake.format' = '{lake_format}'"
            table = f"{lake_format}.lineitem"
            sql.run(f"CREATE DATABASE {lake_format}")
            sql.run(f"CREATE TABLE {table} ({data.columns}) WITH ('bucket.num' = '{BUCKETS}')")
            subprocess.run([*load[:2], table, *load[3:]], check=True, capture_output=True)
            sql.run(f"ALTER TABLE {table} SET ({lake}, 'table.datalake.freshness' = '1s')")
            wait_until_tiered(server.address, (lake_format, "lineitem"), TIERING_TIMEOUT_S)
            with FlightSql(server.flight_address, lake_format) as tiered:
                trial.query_s[lake_format] = _time_queries(data, tiered.rows)
        return trial


def _of_duckdb(data: Lineitem, plan: Plan) -> SqlTrial:
    types = [str(kind) for kind in data.duck.view("lineitem").types]
    copy = f"COPY (FROM read_csv('{data.csv}', types = {types})) TO '{data.csv.with_name('copy.parquet')}'"
    trial = SqlTrial(_seconds(lambda: data.duck.execute(copy)))
    if QUERY in plan.workloads:
        seconds = _time_queries(data, lambda text: data.duck.sql(text).fetchall())
        trial.query_s.update(dict.fromkeys([HOT, *plan.lake_formats], seconds))
    return trial


def _time_queries(data: Lineitem, ask: Callable[[str], Rows]) -> dict[int, float]:
    """The first run of each is off the clock, and is checked."""

    def time_one(text: str) -> float:
        if not _agree(ask(text), data.duck.sql(text).fetchall()):
            raise BenchError(f"the answer is not DuckDB's to {text}")
        return median(_seconds(lambda: ask(text)) for _ in range(RUNS))

    return {number: time_one(tpch.query(number)) for number in QUERIES}


def _agree(found: Rows, expected: Rows) -> bool:
    ours, theirs = ([value for row in rows for value in row] for rows in (found, expected))
    return len(ours) == len(theirs) and all(
        math.isclose(one, other) if isinstance(one, float) and isinstance(other, float) else one == other
        for one, other in zip(ours, theirs, strict=True)
    )


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started
