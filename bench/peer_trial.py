"""The turn of a peer other than Fluss."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import bare, kafka, valkey
from bench.generator import Measurement
from bench.servers import BARE, KAFKA, VALKEY, new_folder
from bench.trial import Plan


@dataclass(frozen=True)
class Peer:
    workloads: Sequence[str]
    run: Callable[[Plan, Path], Iterator[Measurement]]


PEERS = {
    KAFKA: Peer(kafka.WORKLOADS, kafka.run),
    VALKEY: Peer(valkey.WORKLOADS, valkey.run),
    BARE: Peer(bare.WORKLOADS, bare.run),
}


@dataclass(frozen=True)
class PeerTrial:
    measurements: dict[str, Measurement]


def run_peer_trial(name: str, plan: Plan) -> PeerTrial:
    """It runs all of its workloads."""
    print(f"{name}: {', '.join(PEERS[name].workloads)}", file=sys.stderr, flush=True)
    with new_folder(name, plan.servers) as folder:
        return PeerTrial({one.workload: one for one in PEERS[name].run(plan, folder.resolve())})
