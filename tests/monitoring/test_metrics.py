"""The metrics of one node move as they should."""

import os
import re
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.support.archive import EAGER, tiered_end
from tests.support.buckets import keys_by_bucket, write_to_buckets
from tests.support.metrics import Metrics, await_metric, positive
from tests.support.node import SMALL_FILES
from tests.support.raw import RawClient, Writer, error_of, fill, named, wait_until
from tests.support.sql import Sql
from tools.project import ROOT
from tools.wire import Api, Connection


def labels_of(table):
    return {"database": table.path[1], "table": table.path[2]}


def test_rows_and_bytes_count_for_their_table_and_outlast_it_in_the_total(start_node, keyed):
    node = start_node({"weir.threads": 3})
    table, other = node.create(keyed=keyed, buckets=3), node.create()
    batches = {bucket: table.batch(named(keys)) for bucket, keys in enumerate(keys_by_bucket(3, 40))}
    assert table.write_buckets(batches) == dict.fromkeys(batches)
    other.write(named(range(7)))

    metrics = Metrics(node.server)
    assert metrics("weir_table_written_rows_total", **labels_of(table)) == 120
    assert metrics("weir_table_written_bytes_total", **labels_of(table)) == sum(map(len, batches.values()))
    assert metrics("weir_table_written_rows_total", **labels_of(other)) == 7
    table.drop()
    metrics = Metrics(node.server)
    assert metrics.label_values("table") == {other.path[2]}
    assert metrics("weir_written_rows_total") == 127


def test_a_batch_that_is_sent_again_or_refused_adds_no_rows(start_node, keyed):
    node = start_node()
    writer = Writer(node.create(keyed=keyed))
    writer.send(0, 1, 1, 0)
    assert error_of(writer.send, 9)
    metrics = Metrics(node.server)
    assert metrics("weir_written_rows_total") == 2
    assert metrics("weir_requests_total", api="put_kv" if keyed else "produce_log") == 5
    assert (
        metrics("weir_bucket_errors_total") == metrics("weir_bucket_errors_total", error="out_of_order_sequence") == 1
    )


def test_reads_count_their_bytes_and_keys(start_node):
    node = start_node()
    log, keyed = node.create(), node.create(keyed=True)
    log.send(batch := log.batch(named(range(10))))
    keyed.write(named(range(10)))
    log.fetch(0)
    keyed.lookup([1, 2, 99])
    assert error_of(log.fetch, 1000)

    metrics = Metrics(node.server)
    assert metrics("weir_table_fetched_bytes_total", **labels_of(log)) == len(batch)
    assert metrics("weir_table_looked_up_keys_total", **labels_of(keyed)) == 3
    assert metrics("weir_bucket_errors_total", error="log_offset_out_of_range") == 1
    assert len(batch) < metrics("weir_request_bytes_total", api="produce_log") < len(batch) + 100
    assert len(batch) < metrics("weir_response_bytes_total", api="fetch_log") < len(batch) + 500


def test_a_request_that_fails_counts_under_its_call_and_its_error(start_node):
    node = start_node()
    for _ in range(3):
        assert error_of(node.client.open, "fluss", "absent", {})
    metrics = Metrics(node.server)
    assert metrics("weir_request_errors_total") == 3
    assert metrics("weir_request_errors_total", api="get_table_info", error="table_not_exist") == 3


def test_a_fetch_that_waits_is_in_flight_and_then_timed(start_node):
    node = start_node()
    table = node.create()
    assert table.fetch(0, wait_ms=300) == []
    metrics = Metrics(node.server)
    assert metrics("weir_request_duration_seconds_bucket", api="fetch_log", le="0.25") == 0
    assert metrics("weir_request_duration_seconds_bucket", api="fetch_log", le="+Inf") == 1
    assert metrics("weir_request_duration_seconds_sum", api="fetch_log") >= 0.3

    with closing(RawClient(node.server.address)) as reader, ThreadPoolExecutor() as pool:
        fetched = pool.submit(table.through(reader).fetch, 0, wait_ms=30_000)
        await_metric(node.server, "weir_requests_in_flight", 1, api="fetch_log")
        table.write(named([1]))
        assert fetched.result()
    assert Metrics(node.server)("weir_requests_in_flight", api="fetch_log") == 0


def test_connections_are_counted_as_they_come_and_go(start_weir):
    server = start_weir()
    with Connection(server.address), Connection(server.address):
        await_metric(server, "weir_connections", 2)
    await_metric(server, "weir_connections", 0)
    assert Metrics(server)("weir_connections_accepted_total") == 2


def test_statements_count_by_their_outcome(start_weir):
    server = start_weir({"weir.sql.timeout": "3s"})
    with Sql(server) as sql:
        assert sql.value("SELECT 42") == 42
        await_metric(server, "weir_sql_statements_running", 0)
        succeeded = Metrics(server)("weir_sql_statements_total", outcome="ok")
        assert succeeded > 0
        sql.fails("SELECT * FROM absent")
        with ThreadPoolExecutor() as pool:
            endless = pool.submit(sql.fails, "SELECT sum(hash(range)) FROM range(1e15::BIGINT)")
            await_metric(server, "weir_sql_statements_running", 1)
            assert "weir.sql.timeout" in endless.result()
    metrics = Metrics(server)
    assert metrics("weir_sql_statements_total", outcome="failed") == 2
    assert metrics("weir_sql_statements_running") == 0
    assert metrics("weir_sql_statement_duration_seconds_sum") >= 3


def test_rocksdb_reports_its_flushes_compactions_and_cache(start_node):
    node = start_node(SMALL_FILES)
    table = node.create(keyed=True)
    table.write(named([0]))
    metrics = Metrics(node.server)
    assert metrics("weir_write_buffer_bytes", state="unflushed") > 0
    assert metrics("weir_rocksdb_stores") == metrics("weir_rocksdb_flushes_total") == 0

    wait_until(lambda: fill(table) and Metrics(node.server)("weir_rocksdb_compactions_total"), "a compaction")
    metrics = Metrics(node.server)
    assert metrics("weir_rocksdb_stores") == 1
    for name in "flushes_total", "flushed_bytes_total", "file_bytes", "compaction_written_bytes_total":
        assert metrics(f"weir_rocksdb_{name}") > 0, name

    node.restart("stop")
    assert table.lookup([5]) == named([5])
    cold = Metrics(node.server)
    assert table.lookup([5]) == named([5])
    warm = Metrics(node.server)
    assert warm("weir_rocksdb_cache_misses_total") == cold("weir_rocksdb_cache_misses_total") > 0
    assert warm("weir_rocksdb_cache_hits_total") > cold("weir_rocksdb_cache_hits_total")
    assert 0 < warm("weir_rocksdb_cache_bytes") < warm("weir_rocksdb_cache_limit_bytes")

    table.drop()
    await_metric(node.server, "weir_rocksdb_stores", 0)
    assert Metrics(node.server)("weir_rocksdb_cache_hits_total") >= warm("weir_rocksdb_cache_hits_total")


def test_the_process_and_the_disk_are_as_the_system_has_them(start_node):
    began = time.time()
    node = start_node({"weir.memory.limit": "256mb", "weir.threads": 3}, launcher=["prlimit", "--nofile=2000"])
    metrics = Metrics(node.server)
    assert began - 1 <= metrics("process_start_time_seconds") <= time.time()
    assert metrics("process_max_fds") == 2000
    assert metrics("process_open_fds") == pytest.approx(len(os.listdir(f"/proc/{node.server.pid}/fd")), abs=4)
    assert 0 < metrics("weir_memory_used_bytes") < metrics("process_resident_memory_bytes")
    assert metrics("process_resident_memory_bytes") == pytest.approx(node.peak_memory_bytes(), rel=0.5)
    assert metrics("weir_memory_limit_bytes") == 256 << 20
    assert 0 < metrics("weir_loop_cpu_seconds_total") < metrics("process_cpu_seconds_total")
    assert metrics.label_values("loop") == {"0", "1", "2"}
    disk = shutil.disk_usage(node.server.data_dir)
    assert metrics("weir_disk_used_bytes") == pytest.approx(disk.used, abs=disk.total / 20)
    assert metrics("weir_disk_free_bytes") == pytest.approx(disk.free, abs=disk.total / 20)
    assert metrics("weir_disk_refuses_writes") == 0


def test_a_full_disk_shows(start_node):
    node = start_node({"server.data-disk.write-limit-ratio": "0.000001"})
    assert error_of(node.create().write, named([1]))
    metrics = Metrics(node.server)
    assert metrics("weir_disk_refuses_writes") == metrics("weir_bucket_errors_total", error="storage") == 1
    assert metrics("weir_disk_write_limit_ratio") == 0.000001


def test_remote_lag_builds_up_while_the_store_is_away_and_then_drains(start_node, remote):
    remote.fail()
    node = start_node(EAGER | {"remote.data.dir": remote.uri})
    fill(table := node.create())
    await_metric(node.server, "weir_remote_lag_records", lambda lag: lag > 2000)
    metrics = Metrics(node.server)
    assert metrics("weir_remote_failing") == metrics("weir_remote_lag_buckets") == 1
    assert metrics("weir_remote_rounds_total") >= metrics("weir_remote_failed_rounds_total") > 0
    assert metrics("weir_table_remote_records") == 0

    remote.mend()
    await_metric(node.server, "weir_remote_lag_records", 0)
    await_metric(node.server, "weir_remote_failing", 0)
    assert Metrics(node.server)("weir_table_remote_records", **labels_of(table)) == tiered_end(table) > 2000


def lake_table(node, freshness, **details):
    table = node.create(options={"datalake.enabled": "true", "datalake.freshness": freshness}, **details)
    await_metric(node.server, "weir_table_lake_commit_time_seconds", positive, **labels_of(table))
    return table


def insert(node, table, ids):
    """A lake has an encoding of keys that the raw client lacks."""
    with Sql(node.server) as sql:
        sql.run(f"INSERT INTO {table.path[2]} SELECT range, 'x' FROM range({ids.start}, {ids.stop})")


def test_lake_lag_builds_up_while_the_warehouse_is_away_and_then_drains(start_node, warehouse, keyed):
    node = start_node({"datalake.paimon.warehouse": warehouse.uri})
    table = lake_table(node, "100ms", keyed=keyed)
    insert(node, table, range(100))
    await_metric(node.server, "weir_lake_lag_records", 0)

    warehouse.fail()
    insert(node, table, range(100, 130))
    await_metric(node.server, "weir_table_lake_failing", 1, **labels_of(table))
    await_metric(node.server, "weir_lake_overdue_seconds", positive)
    late = Metrics(node.server)
    assert late("weir_lake_lag_records") == late("weir_table_lake_lag_records", **labels_of(table)) == 30
    assert late("weir_cluster_lake_failing_tables") == 1

    warehouse.mend()
    await_metric(node.server, "weir_lake_lag_records", 0)
    await_metric(node.server, "weir_cluster_lake_failing_tables", 0)
    metrics = Metrics(node.server)
    assert metrics("weir_lake_overdue_seconds") == metrics("weir_table_lake_wait_seconds") == 0
    assert late("weir_table_lake_commit_time_seconds") < metrics("weir_table_lake_commit_time_seconds") <= time.time()


def test_rows_that_wait_for_the_next_round_are_not_overdue(start_node):
    node = start_node()
    fill(lake_table(node, "1h"), 100)
    first = Metrics(node.server)
    assert (first("weir_lake_lag_records"), first("weir_table_lake_wait_seconds")) == (100, 0)
    await_metric(node.server, "weir_table_lake_wait_seconds", positive)
    assert Metrics(node.server)("weir_lake_overdue_seconds") == 0


def test_ten_thousand_buckets_add_no_series_and_a_scrape_opens_none(start_node):
    node = start_node({"max.bucket.num": 10_000})
    few = node.create(keyed=True, buckets=3)
    write_to_buckets(few, dict(enumerate(keys_by_bucket(3, 1))), "a")
    before = Metrics(node.server)
    assert before("weir_buckets_open") == 3
    node.create(keyed=True, buckets=10_000)
    after = Metrics(node.server)
    assert after("weir_cluster_buckets") == after("weir_buckets_held") == after("weir_buckets_led") == 10_003
    assert len(after.samples) - len(before.samples) == sum("table" in labels for _, labels, _ in before.samples)

    node.restart("stop")
    assert [Metrics(node.server)("weir_buckets_open") for _ in range(3)] == [0, 0, 0]


def test_scrapes_do_not_keep_an_idle_bucket_open(start_node):
    node = start_node({"weir.bucket.idle-time": "1s"})
    node.create().write(named([1]))
    await_metric(node.server, "weir_buckets_open", 0)


def test_only_the_oldest_tables_have_series_of_their_own_but_all_count(start_node):
    node = start_node({"weir.metrics.max-tables": 2})
    tables = [node.create() for _ in range(4)]
    for table in tables:
        table.write(named([1]))
    metrics = Metrics(node.server)
    assert metrics.label_values("table") == {table.path[2] for table in tables[:2]}
    assert metrics("weir_written_rows_total") == metrics("weir_cluster_tables") == 4


def test_every_call_has_a_name(start_cluster):
    (server,) = start_cluster(size=1).nodes
    with Connection(server.address) as connection:
        calls = connection.call(Api.API_VERSIONS, {1: "test", 2: "1"}).messages(1)
    names = Metrics(server).label_values("api")
    assert [name for name in names if name.isdigit()] == []
    assert len(calls) - 2 <= len(names) <= len(calls)  # A connection answers for versions and sign-in itself.


def test_the_manual_lists_just_the_metrics_that_there_are(start_weir):
    manual = (ROOT / "docs" / "monitoring.md").read_text()
    first_cells = "".join(re.findall(r"^\| (.*?) \|", manual, re.MULTILINE))
    assert set(re.findall(r"`((?:weir|process)_\w+)", first_cells)) == Metrics(start_weir()).declared
