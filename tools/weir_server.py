"""Runs `weir serve` as a child process."""

import re
import select
import shutil
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import TracebackType
from typing import Self

from tools.ports import free_port
from tools.project import weir_program

START_TIMEOUT_S = 60
STOP_TIMEOUT_S = 60
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|runtime error:")


class ServerError(Exception):
    """The server did not start, ended by itself, did not stop cleanly, or a sanitizer reported."""


class WeirServer:
    """One server, with its data in `folder`/data and its standard error in `folder`/weir.log.

    As a context manager it starts on entry and stops on exit. After `stop` or `kill`, `start` brings it back on the
    same ports and data, with whatever `settings` holds by then. `launcher` is a command to start it through, such as
    `prlimit` or `taskset`, which must replace itself with the server.
    """

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        *,
        arguments: Sequence[str] = (),
        launcher: Sequence[str] = (),
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.data_dir = folder / "data"
        self.log_path = folder / "weir.log"
        self.settings = dict(settings or {})
        self.arguments = list(arguments)
        self.launcher = list(launcher)
        self.host = "127.0.0.1"
        self.port = 0
        self.http_port: int | None = free_port()  # With None, the server chooses.
        self.flight_port: int | None = 0
        self.listeners: dict[str, str] = {}  # Each HOST:PORT of the latest ready line, by its name there.
        self.seconds_to_ready = 0.0
        self.paused = False
        self._process: subprocess.Popen[str] | None = None

    @property
    def address(self) -> str:
        return f"{self.host}:{self.port}"

    @property
    def http_address(self) -> str:
        return self.listeners["http"]

    @property
    def flight_address(self) -> str:
        return self.listeners["flight"]

    @property
    def running(self) -> bool:
        """Whether it was started, and not stopped or killed since."""
        return self._process is not None

    @property
    def pid(self) -> int:
        return self._running().pid

    def command(self) -> list[str]:
        settings = [word for key, value in self.settings.items() for word in ("-D", f"{key}={value}")]
        place = ["--data-dir", str(self.data_dir), "--port", str(self.port)]
        place += [] if self.http_port is None else ["--http-port", str(self.http_port)]
        place += [] if self.flight_port is None else ["--flight-port", str(self.flight_port)]
        return [*self.launcher, str(weir_program()), "serve", *place, *settings, *self.arguments]

    def log(self) -> str:
        """What all runs so far have written to standard error."""
        return self.log_path.read_text(errors="replace")

    def start(self) -> Self:
        """Returns once the server has printed its ready line."""
        if self._process:
            raise RuntimeError("the server is already running")
        started = time.monotonic()
        with open(self.log_path, "ab") as log:
            self._process = subprocess.Popen(
                self.command(), stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, text=True
            )
        output = self._process.stdout
        line = output.readline() if output and select.select([output], [], [], START_TIMEOUT_S)[0] else ""
        self.seconds_to_ready = time.monotonic() - started
        ready = re.match(r"weir ready .*\bfluss=(\S+):(\d+)", line)
        if not ready:
            raise self._error(f"printed {line!r} in place of its ready line (status {self._end(signal.SIGKILL)})")
        self.host, self.port = ready[1], int(ready[2])
        self.listeners = dict(re.findall(r"(\w+)=(\S+)", line))
        return self

    def check(self) -> None:
        """Raises `ServerError` if the server ended by itself, or if a sanitizer reported in any run."""
        if self._process and self._process.poll() is not None:
            raise self._error(f"ended by itself with status {self._end(signal.SIGKILL)}")
        if SANITIZER_REPORT.search(self.log()):
            raise self._error("has a sanitizer's report in its log")

    def stop(self, how: signal.Signals = signal.SIGTERM) -> None:
        """Asks the server to stop, if it runs, and requires exit status 0."""
        self._end_with(how, expected_status=0)

    def kill(self) -> None:
        """`kill -9`."""
        self._end_with(signal.SIGKILL, expected_status=-signal.SIGKILL)

    def pause(self) -> None:
        """SIGSTOP: its connections stay open and nothing answers on them."""
        self._running().send_signal(signal.SIGSTOP)
        self.paused = True

    def resume(self) -> None:
        self._running().send_signal(signal.SIGCONT)
        self.paused = False

    def restart(self) -> None:
        self.stop()
        self.start()

    def wipe(self) -> None:
        """Kills the server, if it runs, and removes its data."""
        self.kill()
        shutil.rmtree(self.data_dir)

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, kind: object, error: BaseException | None, trace: TracebackType | None) -> None:
        self.stop()

    def _running(self) -> subprocess.Popen[str]:
        if not self._process:
            raise RuntimeError("the server is not running")
        return self._process

    def _end_with(self, how: signal.Signals, expected_status: int) -> None:
        if self._process and self._process.poll() is None and (status := self._end(how)) != expected_status:
            raise self._error(f"answered {how.name} with status {status}")
        self.check()

    def _end(self, how: signal.Signals) -> int:
        process, self._process = self._running(), None
        process.send_signal(how)
        if self.paused:
            process.send_signal(signal.SIGCONT)
            self.paused = False
        try:
            process.communicate(timeout=STOP_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
        return process.returncode

    def _error(self, what: str) -> ServerError:
        return ServerError(f"weir serve {what}. {self.log_path} ends with:\n{self.log()[-8000:]}")
