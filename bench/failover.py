"""Kills the leader of a primary-key table, and times how long the official Java client goes unserved."""

import random
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from bench.generator import BenchError
from bench.java_client import JavaClient
from bench.servers import REPLICAS, Nodes
from tools.wire import Api, ApiError, Connection

DATABASE, TABLE = "fluss", "failover"
STEP_TIMEOUT_S = 120
SLOWEST_LOAD_KEYS_A_SECOND = 10_000
POLL_S = 0.05
# A kill comes at a random moment within this time, so at any point between two renewals of a node's lease.
KILL_WITHIN_S = 1


@dataclass(frozen=True)
class Failover:
    """Seconds from the kill. What had not happened by the cap has the cap as its time."""

    leader_s: float
    write_s: float
    lookup_s: float
    errors: list[str]  # Those that the client passed on to its caller.
    wrong_rows: list[str]


def time_failovers(nodes: Nodes, keys: int, kills: int, cap_s: float) -> Iterator[Failover]:
    """Loads a table, and kills its leader `kills` times; only once if `nodes` cannot be restored."""
    with closing(JavaClient("FailoverClient.java", ",".join(nodes.bootstrap), DATABASE, TABLE, str(keys))) as client:
        client.expect("loaded", STEP_TIMEOUT_S + keys / SLOWEST_LOAD_KEYS_A_SECOND)
        yield _kill_leader(nodes, client, cap_s)
        if nodes.restore:
            for _ in range(kills - 1):
                nodes.restore()
                yield _kill_leader(nodes, client, cap_s)


def leader_of_table(nodes: Nodes) -> int | None:
    """As the first node that answers has it."""
    for address in nodes.bootstrap:
        with suppress(OSError, ApiError), Connection(address) as connection:
            (table,) = connection.call(Api.GET_METADATA, {1: {1: DATABASE, 2: TABLE}}).messages(3)
            (bucket,) = table.messages(5)
            if len(replicas := bucket.packed(3)) != REPLICAS:
                raise BenchError(f"the table should have {REPLICAS} replicas, and has them on the nodes {replicas}")
            return leader if (leader := bucket.number(2)) in replicas else None
    return None


def _kill_leader(nodes: Nodes, client: JavaClient, cap_s: float) -> Failover:
    time.sleep(random.uniform(0, KILL_WITHIN_S))
    client.tell("prepare")
    client.expect("prepared", STEP_TIMEOUT_S)
    if (leader := leader_of_table(nodes)) is None:
        raise BenchError("the table has no leader to kill")
    killed_at = time.monotonic()
    nodes.kill(leader)
    client.tell("probe")

    times: dict[str, float] = {}
    errors, wrong_rows = [], []
    while not {"checked", "leader"} <= times.keys() and time.monotonic() < killed_at + cap_s:
        if answer := client.answer(POLL_S):
            line, at = answer
            if line.startswith("error "):
                errors.append(line.removeprefix("error "))
            elif line.startswith("wrong "):
                wrong_rows.append(line)
            else:
                times[line] = at - killed_at
        if "leader" not in times and leader_of_table(nodes) not in (leader, None):
            times["leader"] = time.monotonic() - killed_at
    if {"written", "found"} <= times.keys() and "checked" not in times:
        client.expect("checked", STEP_TIMEOUT_S)
    leader_s, write_s, lookup_s = (min(times.get(event, cap_s), cap_s) for event in ("leader", "written", "found"))
    return Failover(leader_s, write_s, lookup_s, errors, wrong_rows)
