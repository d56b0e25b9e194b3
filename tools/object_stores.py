"""Runs MinIO and Azurite on loopback as child processes, with fixed keys."""

import functools
import os
import signal
import socket
import subprocess
import time
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Self

from tools.ports import free_port
from tools.project import ROOT

START_TIMEOUT_S = 120
# With these, no cloud SDK looks for a metadata service, and neither store calls its makers.
OFFLINE = {"AWS_EC2_METADATA_DISABLED": "true", "MINIO_UPDATE": "off", "MINIO_BROWSER": "off"}


class StoreError(Exception):
    """A store ended by itself, or did not come to serve."""


@functools.cache
def _programs() -> Path:
    script = 'set -euo pipefail; root=$1; source "$root/tools/toolchain.sh"; find_stores'
    found = subprocess.run(["bash", "-c", script, "bash", ROOT], check=True, stdout=subprocess.PIPE, text=True)
    return Path(found.stdout.strip()) / "bin"


class StoreServer(ABC):
    """As a context manager it starts on entry and ends on exit. After `stop`, `start` brings back its port and data."""

    def __init__(self, folder: Path) -> None:
        self.data_dir = folder / "data"
        self.data_dir.mkdir(parents=True)
        self.log_path = folder / "store.log"
        self.port = free_port()
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def endpoint(self) -> str:
        return f"127.0.0.1:{self.port}"

    def start(self) -> Self:
        """Returns once it takes connections."""
        command, variables = self._command()
        environment = os.environ | OFFLINE | variables | {"PATH": f"{_programs()}:{os.environ['PATH']}"}
        with open(self.log_path, "ab") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, env=environment)
        deadline = time.monotonic() + START_TIMEOUT_S
        while not self._is_listening():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise StoreError(f"{command[0]} does not serve:\n{self.log_path.read_text(errors='replace')[-4000:]}")
            time.sleep(0.05)
        return self

    def stop(self) -> None:
        """By SIGTERM, since Azurite saves its metadata only now and then."""
        if self._process:
            self._process.terminate()
            self.resume()
            try:
                self._process.wait(START_TIMEOUT_S)
            finally:
                self._process.kill()
                self._process = None

    def pause(self) -> None:
        self._signal(signal.SIGSTOP)

    def resume(self) -> None:
        self._signal(signal.SIGCONT)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    @abstractmethod
    def _command(self) -> tuple[list[str], dict[str, str]]:
        """The command line, and what it needs in its environment."""

    def _signal(self, which: signal.Signals) -> None:
        if self._process:
            self._process.send_signal(which)

    def _is_listening(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Minio(StoreServer):
    ACCESS_KEY = "weir-test-access"
    SECRET_KEY = "weir-test-secret"
    REGION = "us-east-1"

    def _command(self) -> tuple[list[str], dict[str, str]]:
        keys = {"MINIO_ROOT_USER": self.ACCESS_KEY, "MINIO_ROOT_PASSWORD": self.SECRET_KEY}
        certificates = self.data_dir.with_name("certificates")
        return ["minio", "server", "--address", self.endpoint, f"--certs-dir={certificates}", str(self.data_dir)], keys


class Azurite(StoreServer):
    ACCOUNT = "weirtest"
    KEY = "d2Vpci10ZXN0LWFjY291bnQta2V5"

    def _command(self) -> tuple[list[str], dict[str, str]]:
        place = ["--blobHost", "127.0.0.1", "--blobPort", str(self.port), "--location", str(self.data_dir)]
        options = ["--silent", "--disableTelemetry", "--skipApiVersionCheck"]
        return ["azurite-blob", *place, *options], {"AZURITE_ACCOUNTS": f"{self.ACCOUNT}:{self.KEY}"}
