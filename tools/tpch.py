"""TPC-H's tables, as Parquet files from `tpchgen-cli`, and its queries as DuckDB spells them."""

import os
import subprocess
from pathlib import Path

import duckdb

KEYS = {
    "region": "r_regionkey",
    "nation": "n_nationkey",
    "supplier": "s_suppkey",
    "customer": "c_custkey",
    "part": "p_partkey",
    "partsupp": "ps_partkey, ps_suppkey",
    "orders": "o_orderkey",
    "lineitem": "l_orderkey, l_linenumber",
}


def generate(scale: float, folder: Path, tables: tuple[str, ...] = tuple(KEYS)) -> duckdb.DuckDBPyConnection:
    """Writes TABLE.parquet for each, and returns a DuckDB that has a view of each file."""
    options = [f"--scale-factor={scale}", f"--tables={','.join(tables)}", f"--output-dir={folder}"]
    subprocess.run(["tpchgen-cli", "parquet", *options], check=True, capture_output=True)
    duck = duckdb.connect()
    for table in tables:
        duck.read_parquet(str(folder / f"{table}.parquet")).create_view(table)
    return duck


def columns_of(duck: duckdb.DuckDBPyConnection, table: str) -> str:
    """As CREATE TABLE takes them."""
    return ", ".join(f"{name} {kind}" for name, kind, *_ in duck.sql(f"DESCRIBE {table}").fetchall())


def query(number: int) -> str:
    queries = Path(os.environ["WEIR_TOOLCHAIN"], "share/duckdb/extension/tpch/dbgen/queries")
    return (queries / f"q{number:02}.sql").read_text()
