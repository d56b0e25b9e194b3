"""The servers that are compared."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from bench.machine import pinned
from bench.tiering_job import TieringJob
from tools.cluster import Cluster
from tools.flink import lake_jars, lake_settings
from tools.fluss_peer import FlussPeer
from tools.weir_server import WeirServer

WEIR, DURABLE, FLUSS = "weir", "weir-durable", "fluss"
SERVERS = (WEIR, DURABLE, FLUSS)
DUCKDB = "duckdb"  # Takes Fluss's place for SQL.
KAFKA, VALKEY, BARE = "kafka", "valkey", "bare"
REPLICAS = 3

# A compiler thread that ended would take its name with it, and its time would be charged to Fluss.
KEEP_COMPILER_THREADS = "-XX:-UseDynamicNumberOfCompilerThreads"
# An append does not wake Fluss's followers, and at the default of 500 ms their waits would be all that is measured.
PROMPT_FOLLOWERS = {"log.replica.fetch.wait-max-time": "20ms"}


@dataclass(frozen=True)
class ServerOptions:
    folder: Path
    fluss_heap: str
    weir_settings: Mapping[str, str]

    def with_defaults(self, weir_settings: Mapping[str, str]) -> Self:
        return replace(self, weir_settings={**weir_settings, **self.weir_settings})


@dataclass(frozen=True)
class Server:
    address: str
    pids: list[int]  # As they were at the start, with those of etcd, ZooKeeper or the tiering job.


@dataclass(frozen=True)
class OneNode(Server):
    seconds_to_ready: float
    flight_address: str = ""


@dataclass(frozen=True)
class Nodes(Server):
    """A cluster whose tables get `REPLICAS` replicas."""

    bootstrap: list[str]  # Every address at which a client may begin.
    kill: Callable[[int], None]  # `kill -9`, by node id.
    restore: Callable[[], object] | None  # Brings killed nodes back, and waits until they are in sync.


@dataclass(frozen=True)
class LakeServer(Server):
    """One node, and whatever tiers its tables."""

    lake_format: str
    warehouse: Path
    check: Callable[[], None]  # Raises if the process that tiers has ended.


@contextmanager
def running(name: str, options: ServerOptions, cores: Iterable[int]) -> Iterator[OneNode]:
    """A new server with no data, whose files are removed afterwards."""
    with new_folder(name, options) as folder, pinned(cores):
        if name == FLUSS:
            os.environ["JAVA_TOOL_OPTIONS"] = KEEP_COMPILER_THREADS
            with FlussPeer(folder, heap=options.fluss_heap) as fluss:
                yield OneNode(fluss.address, list(fluss.pids.values()), fluss.seconds_to_ready)
        else:
            with WeirServer(folder, _weir_settings(name, options)) as weir:
                yield OneNode(weir.address, [weir.pid], weir.seconds_to_ready, weir.flight_address)


@contextmanager
def running_cluster(name: str, options: ServerOptions, cores: Iterable[int]) -> Iterator[Nodes]:
    """A new cluster with no data, all of whose processes share `cores`. Its files are removed afterwards."""
    replicated = {"default.replication.factor": str(REPLICAS)}
    with new_folder(name, options) as folder, pinned(cores):
        if name == FLUSS:
            os.environ["JAVA_TOOL_OPTIONS"] = KEEP_COMPILER_THREADS
            settings = replicated | PROMPT_FOLLOWERS
            fluss = FlussPeer(folder, settings, heap=options.fluss_heap, tablet_servers=REPLICAS).start()
            try:
                yield Nodes(fluss.address, list(fluss.pids.values()), [fluss.address], fluss.kill_tablet_server, None)
            finally:
                fluss.kill()
        else:
            with Cluster(folder, _weir_settings(name, options) | replicated, size=REPLICAS) as weir:
                pids = [node.pid for node in weir.nodes] + [member.pid for member in weir.etcd.members]
                bootstrap = [node.address for node in weir.nodes]
                yield Nodes(weir.address, pids, bootstrap, lambda node: weir.nodes[node].kill(), weir.start)


@contextmanager
def running_with_lake(
    name: str, lake_format: str, options: ServerOptions, cores: Iterable[int], settings: Mapping[str, str] | None = None
) -> Iterator[LakeServer]:
    """A new server with no data, and for Fluss its tiering job. Their files are removed afterwards."""
    with new_folder(name, options) as folder, pinned(cores):
        warehouse = folder.resolve() / "warehouse"
        lake = lake_settings(lake_format, warehouse)
        both = {**lake, **(settings or {})}
        if name == FLUSS:
            os.environ["JAVA_TOOL_OPTIONS"] = KEEP_COMPILER_THREADS
            fluss = FlussPeer(folder, both, heap=options.fluss_heap, plug_ins=lake_jars(lake_format)).start()
            try:
                with closing(TieringJob(fluss.address, lake, folder / "job", options.fluss_heap)) as job:
                    yield LakeServer(fluss.address, [*fluss.pids.values(), job.pid], lake_format, warehouse, job.check)
            finally:
                fluss.kill()
        else:
            with WeirServer(folder, _weir_settings(name, options) | both) as weir:
                yield LakeServer(weir.address, [weir.pid], lake_format, warehouse, weir.check)


@contextmanager
def new_folder(name: str, options: ServerOptions) -> Iterator[Path]:
    options.folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=f"{name}-", dir=options.folder) as folder:
        yield Path(folder)


def _weir_settings(name: str, options: ServerOptions) -> dict[str, str]:
    return {**options.weir_settings, **({} if name == DURABLE else {"weir.log.sync": "false"})}
