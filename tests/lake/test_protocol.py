"""The lake's calls and settings, through bare requests and the commands."""

import json
import socket

import pytest

from tests.support.commands import Commands
from tests.support.raw import error_of, fill, named, rejected, wait_until
from tools.lake_progress import lake_snapshot, wait_until_tiered
from tools.wire import Api

TABLE_NOT_EXIST, INVALID_TABLE, INVALID_CONFIG, FENCED, NO_SNAPSHOT = 7, 15, 39, 50, 53
LAKE = {"datalake.enabled": "true", "datalake.freshness": "50ms"}
FOR_JOB = {"datalake.format": "paimon", "weir.lake.tierer": "flink"}


def path_of(table):
    return table.path[1], table.path[2]


def commands_of(node):
    return Commands(node.server.address, None, "fluss")


def status_of(node):
    (status,) = commands_of(node).objects("admin", "lake")
    return status


def properties_of(table):
    return json.loads(table.client.coordinator.call(Api.GET_TABLE_INFO, {1: table.path}).text(3))["properties"]


class Job:
    """Asks what Fluss's tiering job asks."""

    def __init__(self, node):
        self.call = node.client.coordinator.call

    def lease(self):
        granted = self.call(Api.TIERING_HEARTBEAT, {4: True}).messages(2)
        return {1: granted[0].number(1), 2: 0, 3: granted[0].number(3)} if granted else None

    def report(self, state, lease):
        """Returns the error code, or None."""
        asked, answered = {"tiering": (1, 3), "finished": (2, 4), "failed": (3, 5)}[state]
        (outcome,) = self.call(Api.TIERING_HEARTBEAT, {asked: lease}).messages(answered)
        return next((error.number(1) for error in outcome.messages(2)), None)

    def prepare(self, table, offsets):
        buckets = [{2: bucket, 4: offset} for bucket, offset in offsets.items()]
        (answer,) = self.call(Api.PREPARE_LAKE_SNAPSHOT, {1: {1: table.id, 2: table.path, 3: buckets}}).messages(1)
        assert answer.number(3) == table.id
        return answer.number(1) or answer.text(4)

    def commit(self, table, snapshot, path):
        (answer,) = self.call(Api.COMMIT_LAKE_SNAPSHOT, {2: {1: table.id, 2: snapshot, 3: path}}).messages(1)
        return answer.number(1)


def test_a_snapshot_is_given_plainly_as_readable_or_by_its_id(raw):
    table = raw.create(options=LAKE)
    fill(table, 100)
    wait_until_tiered(raw.address, path_of(table), 30)

    def ask(fields):
        return raw.coordinator.call(Api.GET_LAKE_SNAPSHOT, {1: table.path} | fields)

    id = ask({}).number(2)
    for answer in ask({3: True}), ask({2: id}):
        assert (answer.number(1), answer.number(2)) == (table.id, id)
        assert [(bucket.number(2), bucket.number(3)) for bucket in answer.messages(3)] == [(0, 100)]
    assert error_of(ask, {2: id + 1}) == NO_SNAPSHOT
    assert error_of(ask, {2: id, 3: True}) is not None
    assert error_of(ask, {1: raw.create().path}) == NO_SNAPSHOT
    assert error_of(ask, {1: {1: "fluss", 2: "absent"}}) == TABLE_NOT_EXIST


def test_readers_of_a_log_are_given_an_offset_for_an_empty_bucket_and_the_job_is_not(raw):
    table = raw.create(options=LAKE, buckets=2)
    fill(table, 100)
    wait_until_tiered(raw.address, path_of(table), 30)

    def offsets(readable):
        answer = raw.coordinator.call(Api.GET_LAKE_SNAPSHOT, {1: table.path, 3: readable})
        return {bucket.number(2): bucket.number(3) for bucket in answer.messages(3)}

    assert (offsets(readable=True), offsets(readable=False)) == ({0: 100, 1: 0}, {0: 100})


def test_a_job_registers_only_offsets_that_it_prepared_under_its_lease(start_node):
    node = start_node(FOR_JOB)
    table = node.create(buckets=3, options=LAKE | {"datalake.freshness": "1h"})
    job = Job(node)
    assert job.prepare(table, {0: 1}) == FENCED
    lease = job.lease()
    assert lease[1] == table.id and job.lease() is None
    assert job.report("tiering", lease | {3: lease[3] + 1}) == FENCED
    assert job.report("tiering", lease | {1: table.id + 1}) == TABLE_NOT_EXIST

    assert job.commit(table, 1, job.prepare(table, {0: 5, 2: 7})) is None
    node.restart()
    job = Job(node)
    assert job.commit(table, 2, job.prepare(table, {2: 9})) is None
    assert job.commit(table, 3, str(node.server.data_dir / "identity")) is not None
    assert isinstance(job.prepare(table, {3: 1}), int)
    assert lake_snapshot(node.server.address, path_of(table)) == (2, {(None, 0): 5, (None, 2): 9})

    assert job.report("failed", lease) is None
    again = job.lease()
    assert again[3] > lease[3] and job.report("finished", lease) == FENCED
    assert job.report("finished", again) is None and job.lease() is None


def test_a_job_gets_only_tables_of_the_servers_format_and_a_dead_one_loses_them(start_node):
    node = start_node(FOR_JOB | {"weir.lake.job-lease": "500ms"})
    other = node.create(options=LAKE | {"datalake.format": "iceberg"})
    table = node.create(options=LAKE)
    for each in other, table:
        each.write(named([1]))
    wait_until_tiered(node.server.address, path_of(other), 30)
    job = Job(node)
    lease = job.lease()
    assert lease[1] == table.id and lake_snapshot(node.server.address, path_of(table)) is None

    commands_of(node).run("admin", "alter-settings", "--set", "weir.lake.tierer=builtin")
    wait_until_tiered(node.server.address, path_of(table), 30)
    assert (job.lease(), job.report("tiering", lease), job.prepare(table, {0: 1})) == (None, FENCED, FENCED)


def test_a_warehouse_can_be_set_while_the_server_runs_but_not_moved_under_a_table(start_node, tmp_path):
    node = start_node()
    weir = commands_of(node)
    warehouse = tmp_path / "warehouse"
    settings = [f"datalake.paimon.warehouse={warehouse}", "datalake.paimon.s3.secret-key=hush"]
    weir.run("admin", "alter-settings", *(word for setting in settings for word in ("--set", setting)))
    table = node.create(options=LAKE)
    assert (warehouse / "fluss.db" / table.path[2] / "schema").is_dir()
    assert properties_of(table)["table.datalake.paimon.warehouse"] == str(warehouse)
    assert "hush" not in weir.run("admin", "settings").stdout + str(properties_of(table))
    assert "is tiered there" in weir.fails("admin", "alter-settings", "--reset", "datalake.paimon.warehouse")
    assert "hive" in weir.fails("admin", "alter-settings", "--set", "datalake.paimon.metastore=hive")


def test_what_the_server_cannot_tier_is_refused_and_leaves_no_table(start_node, start_cluster):
    node = start_node({"datalake.enabled": "false"})
    with rejected(INVALID_TABLE, saying="datalake.enabled"):
        node.create(options=LAKE)
    with rejected(INVALID_CONFIG, saying="historical-partition"):
        start_node().create(options=LAKE | {"datalake.historical-partition.enabled": "true"})
    assert commands_of(node).rows("admin", "tables", "fluss") == []

    weir = Commands(start_cluster(size=1).address, None, "fluss")
    message = weir.fails("admin", "create-table", "fluss.t", "id INT", "--option", "datalake.enabled=true")
    assert "datalake.paimon.warehouse" in message


def test_nodes_whose_warehouses_differ_tier_nothing(start_cluster, tmp_path):
    cluster = start_cluster(
        {"remote.data.dir": tmp_path / "remote", "datalake.paimon.warehouse": tmp_path / "a"}, size=2
    )
    odd = cluster.serving()[1]
    odd.stop()
    odd.settings["datalake.paimon.warehouse"] = tmp_path / "b"
    odd.start()
    weir = Commands(cluster.address, None, "fluss")
    message = weir.fails("admin", "create-table", "fluss.t", "id INT", "--option", "datalake.enabled=true")
    assert "no marker" in message and "warehouse" in message


def test_the_status_shows_a_failure_until_it_has_passed_and_what_flink_misreads(start_node):
    node = start_node()
    table = node.create(keyed=True, options=LAKE | {"datalake.format": "iceberg"})
    wait_until(lambda: status_of(node)["snapshot"], "the first snapshot")
    assert (status_of(node)["tierer"], status_of(node)["failure"]) == ("node 0", None)
    assert "batch union read" in status_of(node)["warnings"]

    warehouse = node.server.data_dir / "lake"
    away = warehouse.rename(warehouse.with_name("away"))
    warehouse.touch()
    commands_of(node).run("load", ".".join(path_of(table)), "-", stdin="id,name\n1,one\n")
    assert str(warehouse) in wait_until(lambda: status_of(node)["failure"], "the failure")
    warehouse.unlink()
    away.rename(warehouse)
    wait_until_tiered(node.server.address, path_of(table), 30)
    wait_until(lambda: status_of(node)["failure"] is None, "the failure to pass")


def test_each_table_that_flink_misreads_is_warned_of_and_no_other(start_node):
    weir = commands_of(start_node())
    daily = ["--partition-key=day", "--option=auto-partition.enabled=true"]
    tables = {
        "plain": ("point ROW<tags ARRAY<INT>>", [], None),
        "timed": ("times ARRAY<TIME>", [], "TIME in 'times'"),
        "nested": ("items MAP<STRING, ROW<n INT>>", [], "ROW inside an ARRAY or a MAP in 'items'"),
        "numbered": ("id INT, shop INT", ["--partition-key=shop"], "'shop' is not a string"),
        "daily": ("id INT, day STRING", daily, "empty partition"),
    }
    options = ["--option=datalake.enabled=true", "--option=datalake.format=iceberg"]
    for name, (columns, layout, _) in tables.items():
        weir.run("admin", "create-table", f"fluss.{name}", columns, *layout, *options)
    found = {status["table"]: status["warnings"] for status in weir.objects("admin", "lake")}
    for name, (*_, warning) in tables.items():
        assert warning in found[f"fluss.{name}"] if warning else not found[f"fluss.{name}"], name


@pytest.fixture
def closed_port():
    """Ours, and nothing listens on it."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield holder.getsockname()[1]


def test_a_node_tiers_though_it_cannot_reach_the_address_that_it_advertises(start_weir, closed_port):
    server = start_weir()
    weir = Commands(server.address, None, "fluss")
    weir.create("id INT", "--option", "datalake.enabled=true", "--option", "datalake.freshness=1h")
    wait_until(lambda: lake_snapshot(server.address, ("fluss", "t")), "the first snapshot")
    weir.run("load", weir.table, "-", stdin="id\n1\n2\n")
    server.stop()
    server.settings["advertised.listeners"] = f"FLUSS://127.0.0.1:{closed_port}"
    server.start()
    wait_until(lambda: lake_snapshot(server.address, ("fluss", "t")).offsets == {(None, 0): 2}, "the rows")
