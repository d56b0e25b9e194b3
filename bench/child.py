"""Runs a peer that is one process with one port."""

import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from bench.exchange import Link
from bench.generator import BenchError

START_TIMEOUT_S = 180


@contextmanager
def serving(command: Sequence[str | Path], port: int, folder: Path) -> Iterator[tuple[Link, int]]:
    """A connection to it, and its process id. It is killed afterwards."""
    log_path = folder / "peer.log"
    with open(log_path, "wb") as log:
        process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    try:
        with closing(_connect(process, port, log_path)) as link:
            yield link, process.pid
    finally:
        process.kill()
        process.wait()


def _connect(process: subprocess.Popen[bytes], port: int, log_path: Path) -> Link:
    deadline = time.monotonic() + START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        try:
            return Link(port)
        except ConnectionRefusedError:
            time.sleep(0.05)
    raise BenchError(f"a peer did not come to serve:\n{log_path.read_text(errors='replace')[-4000:]}")
