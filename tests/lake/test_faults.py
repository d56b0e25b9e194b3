"""Whatever happens to a server or to its storage, each row is in the lake once. gate.py causes the faults."""

import itertools
import json
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from fluss import OffsetSpec

from tests.lake.gate import Gate, Verdict, compile_library
from tests.lake.load import Load
from tests.support.harness import eventually
from tests.support.lake import EAGER_EXPIRY, KEYED_FORMATS
from tests.support.raw import named, wait_until
from tools.cluster import Cluster
from tools.lake_readers import FORMATS
from tools.weir_server import WeirServer

STORES = ("folder", "s3")
DATA_FILES = (".parquet", ".lance")


def cases(default=lambda format, keyed, store: False, formats=FORMATS):
    """Each format, kind of table and store. Those that `default` does not choose are long."""
    chosen = []
    for format, keyed, store in itertools.product(formats, (False, True), STORES):
        if format in KEYED_FORMATS or not keyed:
            marks = [] if default(format, keyed, store) else [pytest.mark.long]
            name = f"{format}-{'keyed' if keyed else 'log'}-{store}"
            chosen.append(pytest.param(format, ["id"] if keyed else None, store, marks=marks, id=name))
    return pytest.mark.parametrize(("lake_format", "key", "store"), chosen)


def one_a_format(format, keyed, store):
    return keyed == (format in KEYED_FORMATS) and store == "folder"


def logs_on_s3(format, keyed, store):
    return not keyed and store == "s3"


def only(*case):
    return lambda *given: given == case


@pytest.fixture(scope="session")
def gate_library(tmp_path_factory):
    return compile_library(tmp_path_factory.mktemp("gate"))


@pytest.fixture
def gate(request, store, gate_library):
    with Gate(request.getfixturevalue(store), gate_library) as gate:
        yield gate


@pytest.fixture
def start_load(start_lake, gate, key, tmp_path):
    """Awaited, it starts a server or a cluster behind the gate, and makes a table that has had one round."""
    with ExitStack() as services:

        def start_gated(settings, nodes):
            service = WeirServer(tmp_path / "weir", settings) if nodes == 1 else Cluster(tmp_path, settings, size=nodes)
            for server in getattr(service, "nodes", [service]):
                gate.attach(server)
            services.enter_context(service)
            services.callback(gate.open)
            return service

        async def start(settings=None, options=None, nodes=1):
            load = await Load.create(await start_lake(settings, gate.place, start_gated, nodes=nodes), key, options)
            await load.write_and_wait()
            gate.await_calm()
            return load

        yield start


def before_commit(step):
    return step.commits and step.when == "before"


def after_commit(step):
    return step.commits and step.when == "after"


async def hold(load, gate, matches):
    """Writes a round, and returns the step of its commit that is then held."""
    gate.once(matches, Verdict.HOLD)
    await load.write()
    return wait_until(lambda: gate.held, "the commit to reach the step")


def kill(gate):
    gate.held.server.kill()
    gate.release(Verdict.FAIL)


async def restart(load):
    load.lake.server.start()
    await load.reconnect()


async def check_and_go_on(load):
    load.check()
    await load.write()
    load.check()
    assert await load.lake.check(load.table) == sorted(load.rows.items())


class Sweep:
    """Holds each step that it `chooses`, the first time that it comes.

    A step is known by the work that it is part of, its kind, and how many of that kind came before it in that work.
    """

    def __init__(self, load, most_of_a_kind, chooses=lambda work, step: True):
        self.load = load
        self.most_of_a_kind = most_of_a_kind
        self.chooses = chooses
        self.met = {}
        self.begin()

    def begin(self):
        self._counts = Counter()
        self._is_compacting = False

    def __call__(self, step):
        work = self._work_of(step)
        self._counts[work, step.kind] += 1
        name = (work, step.kind, min(self._counts[work, step.kind], self.most_of_a_kind))
        if name in self.met or not self.chooses(work, step):
            return Verdict.PASS
        self.met[name] = step
        return Verdict.HOLD

    def steps_of(self, work):
        return [step for name, step in self.met.items() if name[0] == work]

    def _work_of(self, step):
        """Whatever is written while the lake has every row is upkeep."""
        if not self.load.is_tiered():
            return "tiering"
        self._is_compacting |= step.action != "remove" and step.path.endswith(DATA_FILES)
        return "compaction" if self._is_compacting else "expiry"


async def run_sweep(load, gate, sweep, strike, is_done):
    """Writes rounds, and strikes at each step that is held, until `is_done(the rounds since the last strike)`."""

    def is_held_or_quiet():
        """A compaction comes after some calm rounds, and reads for a while before its first step."""
        if gate.held or not (load.is_tiered() and gate.await_calm(min(1 + calm_rounds, 8))):
            return gate.held
        return gate.held or strike is not fail_the_step or not load.is_upkeep_put_off()

    gate.rule, calm_rounds = sweep, 0
    while not is_done(calm_rounds):
        assert calm_rounds < 50, f"the steps that it waits for never come; it met {list(sweep.met)}"
        sweep.begin()
        await load.write()
        calm_rounds += 1
        while wait_until(is_held_or_quiet, "tiering to get on") and gate.held:
            print(f"round {load.rounds}:", *list(sweep.met)[-1])
            await strike(load, gate, sweep)
            calm_rounds = 0
        if not calm_rounds:
            load.check()
    gate.open()
    await check_and_go_on(load)


async def kill_and_restart(load, gate, sweep):
    kill(gate)
    load.check_unfinished()
    sweep.begin()
    await restart(load)


async def fail_the_step(load, gate, sweep):
    gate.release(Verdict.FAIL)


def committers(format):
    """Hudi's tables are copy-on-write, and have no compaction."""
    return ["tiering"] if format == "hudi" else ["tiering", "compaction"]


@cases()
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("strike", [kill_and_restart, fail_the_step])
async def test_a_fault_at_each_step_of_commits_compaction_and_expiry_leaves_each_row_once(start_load, gate, strike):
    sweep = Sweep(load := await start_load(), most_of_a_kind=2)
    await run_sweep(load, gate, sweep, strike, lambda calm_rounds: calm_rounds == 20)
    for work in committers(load.lake.format):
        assert any(map(after_commit, sweep.steps_of(work))), work
    assert any(step.path.endswith(".offsets") for step in sweep.steps_of("tiering"))
    assert any(step.action == "remove" and step.path.endswith(DATA_FILES) for step in sweep.met.values())


@cases(one_a_format)
async def test_a_kill_on_either_side_of_a_commit_and_of_a_compaction_leaves_each_row_once(start_load, gate):
    load = await start_load()
    works = committers(load.lake.format)
    sweep = Sweep(load, 1, lambda work, step: step.commits and work in works)
    await run_sweep(load, gate, sweep, kill_and_restart, lambda _: len(sweep.met) == 2 * len(works))


@cases(logs_on_s3)
async def test_a_death_between_a_commit_and_its_registration_leaves_each_row_once(start_load, gate):
    load = await start_load()
    registered = load.lake.snapshot(load.table)
    await hold(load, gate, after_commit)
    assert load.lake.snapshot(load.table) == registered
    kill(gate)
    load.check_unfinished()
    await restart(load)
    await check_and_go_on(load)


@cases(logs_on_s3)
async def test_a_commit_that_succeeds_but_reports_failure_leaves_each_row_once(start_load, gate):
    load = await start_load()
    failed = gate.once(after_commit, Verdict.FAIL)
    await load.write()
    await check_and_go_on(load)
    assert failed


@cases(one_a_format)
async def test_the_files_of_a_commit_that_never_was_are_removed_and_no_others(start_load, gate):
    load, place = await start_load(), gate.place
    folder = load.lake.folder(load.table)
    data_file = next(name for name in load.lake.files(load.table) if name.endswith(DATA_FILES))
    foreign = f"{folder}/{Path(data_file).with_name('notes.txt')}"
    place.write(place.path_of(foreign), b"Somebody else put this here.")
    before = place.sizes(place.uri).keys()
    await hold(load, gate, before_commit)
    kill(gate)
    orphans = place.sizes(place.uri).keys() - before
    assert any(name.endswith(DATA_FILES) for name in orphans) and any(name.endswith(".offsets") for name in orphans)
    await restart(load)
    load.check()
    wait_until(lambda: not orphans & place.sizes(place.uri).keys(), f"all of these to go: {orphans}")
    assert place.read(place.path_of(foreign))
    await check_and_go_on(load)


@cases(lambda *case: case in [("paimon", False, "folder"), ("iceberg", True, "s3")])
async def test_rows_outlive_their_ttl_while_the_lake_is_down_and_writes_go_on(start_load, gate):
    """Remote storage is not down, so only the lake holds the log back."""
    load = await start_load(EAGER_EXPIRY, {"log.ttl": "100ms"})
    lake, table = load.lake, load.table
    witness = await lake.create(name="witness", options={"log.ttl": "100ms", "datalake.enabled": "false"})
    tiered = lake.snapshot(table)
    gate.rule = lambda step: Verdict.FAIL if f"/{lake.format}/fluss" in step.path else Verdict.PASS
    for round in range(3):
        await load.write()
        await witness.append(*named([round]))
        await eventually(witness.has_expired, "younger rows of a table with no lake to expire")
    wait_until(lambda: "to the lake will be tried again" in lake.server.log(), "the failure to be logged")
    assert lake.snapshot(table) == tiered
    assert all(first <= tiered.offsets[None, at] for at, first in (await table.offsets(OffsetSpec.earliest())).items())
    gate.open()
    load.check()
    await eventually(table.has_expired, "the rows to expire at last")


@cases(lambda *case: case in [("paimon", False, "folder"), ("iceberg", True, "s3")], ("paimon", "iceberg", "lance"))
async def test_no_round_fails_while_the_store_refuses_to_delete_and_the_files_go_once_it_agrees(start_load, gate):
    """A Hudi commit moves its files, and so cannot do without deleting."""
    load, refused = await start_load(), set()

    def refuse_deletes(step):
        if step.action != "remove":
            return Verdict.PASS
        refused.add(step.path)
        return Verdict.FAIL

    gate.rule = refuse_deletes
    await load.write_and_wait(8)
    assert wait_until(load.failure, "the failure").startswith("upkeep: ")
    assert "to the lake will be tried again" not in load.lake.server.log()
    gate.open()
    wait_until(lambda: not load.failure(), "upkeep to work again")
    await check_and_go_on(load)
    names = {Path(path).name for path in refused if "/.weir-draft-" not in path}  # A folder's drafts go at a restart.
    assert names
    wait_until(lambda: not names & {Path(path).name for path in gate.place.sizes(gate.place.uri)}, "the files to go")


@cases(lambda *case: case in [("paimon", True, "folder"), ("iceberg", True, "folder")])
async def test_the_files_of_a_table_that_is_written_without_end_do_not_pile_up(start_load):
    load = await start_load()
    await load.write_and_wait(40)
    load.check()
    assert sum(name.endswith(DATA_FILES) for name in load.lake.files(load.table)) <= 30


def await_replacement(cluster, gone):
    """Until the others lead every bucket."""
    others = [id for id, node in enumerate(cluster.nodes) if node is not gone]

    def has_seen_it(node):
        buckets = cluster.placements("fluss", "t", node)
        return cluster.members(node) == others and all({one.leader, *one.isr} <= set(others) for one in buckets)

    wait_until(lambda: all(map(has_seen_it, cluster.serving())), "the node to be replaced")


@cases(only("iceberg", True, "s3"))
async def test_a_failover_on_either_side_of_a_commit_leaves_each_row_once(start_load, gate):
    load = await start_load(nodes=3)
    cluster = load.lake.server
    for matches in (after_commit, before_commit):
        step = await hold(load, gate, matches)
        kill(gate)
        load.check_unfinished()
        await_replacement(cluster, step.server)
        await load.reconnect()
        await check_and_go_on(load)
        cluster.start()
        await load.reconnect()
        await load.write_and_wait(2)
        gate.await_calm()
    load.check()


@cases(only("paimon", False, "folder"))
@pytest.mark.parametrize("rounds_meanwhile", [pytest.param(0, marks=pytest.mark.long), 12])
async def test_a_tierer_that_is_paused_until_it_is_replaced_cannot_commit(start_load, gate, rounds_meanwhile):
    """After enough rounds the snapshot that it was about to write has expired, and that name is free again."""
    load = await start_load(nodes=3)
    cluster = load.lake.server
    step = await hold(load, gate, before_commit)
    step.server.pause()
    await_replacement(cluster, step.server)
    await load.reconnect()
    load.check()
    await load.write_and_wait(rounds_meanwhile)
    gate.await_calm()
    step.server.resume()
    gate.release(Verdict.PASS)
    gate.await_calm()
    load.check()
    cluster.wait_until_green()
    await load.reconnect()
    await check_and_go_on(load)


@pytest.mark.parametrize(("lake_format", "key", "store"), [("paimon", None, "folder")])
async def test_the_checks_fail_if_a_commit_is_made_twice_or_is_lost(start_load, gate):
    """A snapshot that is robbed of its marks cannot be recovered, so its rows are tiered again."""
    load = await start_load()
    step = await hold(load, gate, after_commit)
    kill(gate)
    snapshot = json.loads(Path(step.path).read_text())
    Path(step.path).write_text(json.dumps(snapshot | {"commitUser": "somebody", "properties": {}}))
    await restart(load)
    with pytest.raises(AssertionError, match=r"lacks 0 of 24 rows, and has [1-9]\d* too many"):
        load.check()
    with pytest.raises(AssertionError, match="twice"):
        load.check_unfinished()

    gate.await_calm()
    load.lake.server.stop()
    for later in sorted(Path(step.path).parent.glob("snapshot-*")):
        if int(later.name.removeprefix("snapshot-")) >= snapshot["id"]:
            later.unlink()
    Path(step.path).with_name("LATEST").write_text(str(snapshot["id"] - 1))
    load.before = load.rows
    with pytest.raises(AssertionError, match="is None"):
        load.check_unfinished()
