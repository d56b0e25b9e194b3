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
HOT_LZ4 = "hot, with LZ4"
HOT_PLACES = (HOT, HOT_LZ4)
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

        def load_into(database: str, options: str = "") -> float:
            table = f"{database}.lineitem"
            sql.run(f"CREATE DATABASE {database}")
            sql.run(f"CREATE TABLE {table} ({data.columns}) WITH ('bucket.num' = '{BUCKETS}'{options})")
            load = [str(weir_program()), "load", table, str(data.csv), "--server", server.address]
            return _seconds(lambda: subprocess.run(load, check=True, capture_output=True))

        def query_in(database: str) -> dict[int, float]:
            with FlightSql(server.flight_address, database) as session:
                return _time_queries(data, session.rows)

        trial = SqlTrial(load_into("hot"))
        if QUERY not in plan.workloads:
            return trial
        trial.query_s[HOT] = query_in("hot")
        load_into("lz4", ", 'table.log.arrow.compression.type' = 'LZ4_FRAME'")
        trial.query_s[HOT_LZ4] = query_in("lz4")
        for lake_format in plan.lake_formats:
            load_into(lake_format)
            lake = f"'table.datalake.enabled' = 'true', 'table.datalake.format' = '{lake_format}'"
            sql.run(f"ALTER TABLE {lake_format}.lineitem SET ({lake}, 'table.datalake.freshness' = '1s')")
            wait_until_tiered(server.address, (lake_format, "lineitem"), TIERING_TIMEOUT_S)
            trial.query_s[lake_format] = query_in(lake_format)
        return trial


def _of_duckdb(data: Lineitem, plan: Plan) -> SqlTrial:
    types = [str(kind) for kind in data.duck.view("lineitem").types]
    copy = f"COPY (FROM read_csv('{data.csv}', types = {types})) TO '{data.csv.with_name('copy.parquet')}'"
    trial = SqlTrial(_seconds(lambda: data.duck.execute(copy)))
    if QUERY in plan.workloads:
        seconds = _time_queries(data, lambda text: data.duck.sql(text).fetchall())
        trial.query_s.update(dict.fromkeys([*HOT_PLACES, *plan.lake_formats], seconds))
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
