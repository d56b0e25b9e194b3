"""Reads lake tables with each format's own Python library, which runs in an environment and a process of its own."""

import inspect
import os
import socket
import subprocess
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, Self

import pyarrow as pa

from tools.object_stores import OFFLINE
from tools.python_environment import python_environment

ANSWER_TIMEOUT_S = 150
PACKAGES = {
    "paimon": ["pypaimon==2.1.0", "pyarrow==19.0.1"],
    "iceberg": ["pyiceberg==0.12.0", "pyarrow==27.0.0", "packaging==26.4"],
    "lance": ["pylance==15.0.0", "pyarrow==27.0.0"],
    "hudi": ["hudi==0.5.0", "pyarrow==27.0.0"],
}
FORMATS = tuple(PACKAGES)


class ReaderError(Exception):
    """The library raised an exception, whose traceback is the message, or its process did not answer."""


def reader_python(format: str) -> Path:
    """An interpreter that has the format's library. It is installed on first use."""
    return python_environment(f"{format}-reader", PACKAGES[format]) / "bin/python"


@dataclass(frozen=True)
class TablePlace:
    """`folder` is the table's path or URI, and `access` holds the server's `s3.*` or Azure settings.

    With `catalog`, the URL of a REST catalog, pyiceberg is told the table's name and not its folder.
    """

    folder: str
    database: str
    name: str
    access: Mapping[str, str] = field(default_factory=dict)
    catalog: str | None = None


def table_folder(format: str, warehouse: str, database: str, name: str) -> str:
    under = {"paimon": f"{database}.db/{name}", "lance": f"{database}/{name}.lance"}
    return f"{warehouse}/{under.get(format, f'{database}/{name}')}"


class LakeReader:
    """The libraries are slow to import, so keep one of these. Each call opens its table anew. For one thread."""

    def __init__(self, format: str) -> None:
        self.format = format
        self._start()

    def read(self, place: TablePlace) -> pa.Table:
        """The latest snapshot, with every column that the library shows."""
        return self._ask(place, None, ())

    def run(self, place: TablePlace, function: Callable[..., Any], *arguments: object) -> Any:
        """Returns `function(table, *arguments)`, where `table` is the library's own object.

        Only the function's source reaches the other process, so it must import whatever it uses. It returns an Arrow
        table, or plain Python values.
        """
        return self._ask(place, (function.__name__, textwrap.dedent(inspect.getsource(function))), arguments)

    def close(self) -> None:
        self._connection.close()
        self._process.kill()
        self._process.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self) -> None:
        ours, theirs = socket.socketpair()
        with theirs:
            script = Path(__file__).with_name("lake_reader_process.py")
            command = [str(reader_python(self.format)), "-I", str(script), self.format, str(theirs.fileno())]
            self._process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()], env=os.environ | OFFLINE
            )
        self._connection = Connection(ours.detach())

    def _ask(self, place: TablePlace, function: tuple[str, str] | None, arguments: tuple[object, ...]) -> Any:
        try:
            self._connection.send((asdict(place), function, arguments))
            if not self._connection.poll(ANSWER_TIMEOUT_S):
                raise ReaderError(f"the {self.format} reader gave no answer in {ANSWER_TIMEOUT_S} s")
            kind, value = self._connection.recv()
        except BaseException:
            self.close()  # Or else a late answer would be taken for the next call's.
            self._start()
            raise
        if kind == "error":
            raise ReaderError(value)
        return pa.ipc.open_stream(value).read_all() if kind == "arrow" else value
