"""Runs Prometheus on loopback as a child process, and asks it things."""

import json
import subprocess
import time
import urllib.error
import urllib.parse
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

from tools.ports import free_port
from tools.project import conda_programs

START_TIMEOUT_S = 120
ASK_TIMEOUT_S = 30
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class PrometheusError(Exception):
    """It did not come to serve, or refused a query."""


class Prometheus:
    """As a context manager it starts on entry and ends on exit. `config` is a file, or what to write into one."""

    def __init__(self, folder: Path, config: Path | Mapping[str, object]) -> None:
        folder.mkdir(parents=True)
        self.folder = folder
        self.address = f"127.0.0.1:{free_port()}"
        self._config = config if isinstance(config, Path) else folder / "prometheus.yml"
        if not isinstance(config, Path):
            self._config.write_text(json.dumps(config))

    def get(self, path: str, **parameters: str) -> Any:
        """The data of an answer of its HTTP API."""
        url = f"http://{self.address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        try:
            with _DIRECT.open(url, timeout=ASK_TIMEOUT_S) as answer:
                return json.load(answer)["data"]
        except urllib.error.HTTPError as error:
            raise PrometheusError(f"{path} {parameters}: {error.read().decode()}") from None

    def query(self, expression: str) -> list[tuple[dict[str, str], float]]:
        """The labels and the present value of each series."""
        return [(one["metric"], float(one["value"][1])) for one in self.get("query", query=expression)["result"]]

    def __enter__(self) -> Self:
        program = conda_programs("tests/monitoring") / "prometheus"
        flags = [f"--config.file={self._config}", f"--web.listen-address={self.address}"]
        log_path = self.folder / "prometheus.log"
        with open(log_path, "wb") as log:
            self._process = subprocess.Popen([program, *flags], cwd=self.folder, stdout=log, stderr=log)
        deadline = time.monotonic() + START_TIMEOUT_S
        while self._process.poll() is None and time.monotonic() < deadline:
            try:
                self.get("rules")
                return self
            except (OSError, PrometheusError):
                time.sleep(0.05)
        self.__exit__()
        raise PrometheusError(f"Prometheus does not serve:\n{log_path.read_text(errors='replace')[-4000:]}")

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
