"""Runs Apache Fluss 0.9.1 on loopback from its published jars, to compare Weir with.

As a program it prints `fluss ready fluss=127.0.0.1:PORT` and runs until SIGTERM or Ctrl-C.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Self

from tools import maven
from tools.ports import free_port
from tools.wire import Api, ApiError, Connection

VERSION = "0.9.1-incubating"
ARTIFACTS = (f"org.apache.fluss:fluss-server:{VERSION}", "org.slf4j:slf4j-api:1.7.36", "org.slf4j:slf4j-simple:1.7.36")
ZOOKEEPER = "org.apache.fluss.shaded.zookeeper3.org.apache.zookeeper.server.ZooKeeperServerMain"
COORDINATOR = "org.apache.fluss.server.coordinator.CoordinatorServer"
TABLET_SERVER = "org.apache.fluss.server.tablet.TabletServer"
START_TIMEOUT_S = 180
STOP_TIMEOUT_S = 20


class FlussPeer:
    """ZooKeeper, a coordinator and tablet servers, with their data in `folder` and their logs in `folder`/logs.

    As a context manager it starts on entry and stops on exit. `heap` is the most that each JVM may take, and
    `plug_ins` are more jars for their class path.
    """

    def __init__(
        self,
        folder: Path,
        settings: Mapping[str, object] | None = None,
        *,
        heap: str = "1g",
        tablet_servers: int = 1,
        plug_ins: Sequence[Path] = (),
    ) -> None:
        self.folder = folder.resolve()
        self.settings = dict(settings or {})
        self.heap = heap
        self.tablet_servers = tablet_servers
        self.port = free_port()
        self.seconds_to_ready = 0.0
        self._classpath = os.pathsep.join(map(str, [*map(maven.jar, ARTIFACTS), *plug_ins]))
        self._processes: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    @property
    def pids(self) -> dict[str, int]:
        """Of `zookeeper`, `coordinator`, `tablet0` and so on."""
        return {name: process.pid for name, process in self._processes.items()}

    @property
    def is_stuck(self) -> bool:
        """On a busy machine the coordinator can miss a new table. After a partition of it, no bucket gets a leader."""
        return "is not empty while creating a new one" in self._log("coordinator")

    def start(self) -> Self:
        """Returns as soon as the coordinator tells clients of every tablet server, so a table can be created."""
        (self.folder / "logs").mkdir(parents=True, exist_ok=True)
        started = time.monotonic()
        try:
            zookeeper = self._start_zookeeper()
            self._start_server("coordinator", COORDINATOR, zookeeper, {"bind.listeners": f"FLUSS://{self.address}"})
            for number in range(self.tablet_servers):
                own = {"bind.listeners": "FLUSS://127.0.0.1:0", "tablet-server.id": str(number)}
                self._start_server(f"tablet{number}", TABLET_SERVER, zookeeper, own)
            self._wait_for("the coordinator", lambda: "CoordinatorEventThread - Starting" in self._log("coordinator"))
            self._wait_for("a tablet server", self._lists_every_tablet_server)
        except BaseException:
            self.stop()
            raise
        self.seconds_to_ready = time.monotonic() - started
        return self

    def stop(self) -> None:
        while self._processes:
            _, process = self._processes.popitem()
            process.terminate()
            try:
                process.wait(STOP_TIMEOUT_S)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    def kill_tablet_server(self, number: int) -> None:
        """`kill -9`."""
        process = self._processes.pop(f"tablet{number}")
        process.kill()
        process.wait()

    def kill(self) -> None:
        """`kill -9` of all, which spares the wait for tablet servers to hand their buckets over."""
        for process in self._processes.values():
            process.kill()
        self.stop()

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def _start_zookeeper(self) -> str:
        port, config = free_port(), self.folder / "zoo.cfg"
        config.write_text(f"dataDir={self.folder / 'zookeeper'}\nclientPortAddress=127.0.0.1\nclientPort={port}\n")
        self._start_jvm("zookeeper", ZOOKEEPER, str(config))
        self._wait_for("ZooKeeper", lambda: "binding to port" in self._log("zookeeper"))
        return f"127.0.0.1:{port}"

    def _start_server(self, name: str, main_class: str, zookeeper: str, own: Mapping[str, str]) -> None:
        home = self.folder / name
        home.mkdir(exist_ok=True)
        places = {"data.dir": home / "data", "remote.data.dir": self.folder / "remote", "zookeeper.address": zookeeper}
        settings = {**places, **own, **self.settings}
        (home / "server.yaml").write_text("".join(f"{key}: {value}\n" for key, value in settings.items()))
        self._start_jvm(name, main_class, "--configDir", str(home))

    def _start_jvm(self, name: str, main_class: str, *arguments: str) -> None:
        options = [
            f"-Xmx{self.heap}",
            "-XX:+UseG1GC",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "-Dzookeeper.admin.enableServer=false",
            f"-Djava.io.tmpdir={self.folder}",
        ]
        with open(self._log_path(name), "wb") as log:
            command = ["java", *options, "-cp", self._classpath, main_class, *arguments]
            self._processes[name] = subprocess.Popen(command, stdout=log, stderr=log, stdin=subprocess.DEVNULL)

    def _log_path(self, name: str) -> Path:
        return self.folder / "logs" / f"{name}.log"

    def _log(self, name: str) -> str:
        return self._log_path(name).read_text(errors="replace")

    def _lists_every_tablet_server(self) -> bool:
        try:
            with Connection(self.address) as connection:
                return len(connection.call(Api.GET_METADATA, {}).messages(2)) == self.tablet_servers
        except (OSError, ApiError):
            return False

    def _wait_for(self, what: str, is_ready: Callable[[], bool]) -> None:
        deadline = time.monotonic() + START_TIMEOUT_S
        while not is_ready():
            for name, process in self._processes.items():
                if process.poll() is not None:
                    raise RuntimeError(f"Fluss's {name} ended while starting: see {self._log_path(name)}")
            if time.monotonic() > deadline:
                raise RuntimeError(f"{what} was not ready in {START_TIMEOUT_S} s: see {self.folder / 'logs'}")
            time.sleep(0.02)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.fluss_peer", description=__doc__)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--heap", default="1g", help="the most heap that each JVM may take")
    parser.add_argument("-D", dest="settings", action="append", default=[], metavar="KEY=VALUE")
    args = parser.parse_args()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: sys.exit(0))
    with FlussPeer(args.data_dir, dict(setting.split("=", 1) for setting in args.settings), heap=args.heap) as peer:
        print(f"fluss ready fluss={peer.address}", flush=True)
        while True:
            signal.pause()


if __name__ == "__main__":
    main()
