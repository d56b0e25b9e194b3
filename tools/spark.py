"""Runs Apache Spark in local mode, on loopback, with one connector."""

import importlib
import os
import subprocess
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from tools.python_environment import python_environment

VERSION = "3.5.7"
STOP_TIMEOUT_S = 60


def _import_pyspark() -> Any:
    """Spark is 300 MB that one suite needs, so it has an environment of its own, which this process borrows."""
    environment = python_environment("pyspark", [f"pyspark=={VERSION}"])
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": environment}))
    sys.path.append(str(packages))
    os.environ["SPARK_HOME"] = str(packages / "pyspark")
    return importlib.import_module("pyspark.sql")


@contextmanager
def spark_session(connector: Path, folder: Path, own_settings: Mapping[str, str]) -> Iterator[Any]:
    """A `SparkSession` that keeps its files in `folder`. A process can have only one, once.

    It has no Python workers: build rows in SQL, not with `createDataFrame` or a Python function.
    """
    builder = _import_pyspark().SparkSession.builder
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", SPARK_LOCAL_DIRS=str(folder), SPARK_CONF_DIR=str(folder))
    settings = {
        "spark.master": "local[2]",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        # The queries are too short to repay the optimising compiler.
        "spark.driver.extraJavaOptions": f'-XX:TieredStopAtLevel=1 -XX:+UseSerialGC "-Djava.io.tmpdir={folder}"',
        "spark.jars": str(connector),
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
    }
    session = builder.config(map={**settings, **own_settings}).getOrCreate()
    jvm: subprocess.Popen[bytes] = session.sparkContext._gateway.proc
    try:
        yield session
        session.stop()
    finally:
        try:
            jvm.communicate(timeout=STOP_TIMEOUT_S)  # The JVM ends when its input closes.
        finally:
            jvm.kill()
