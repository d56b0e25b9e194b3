"""The metrics and the probes of a cluster that loses a node, or etcd."""

from tests.support.metrics import Metrics, ask, await_metric, positive
from tests.support.raw import wait_until
from tests.support.sql import Sql

# A node that is stopped leaves at once. A busy machine must not make one look dead.
PATIENT = {"weir.cluster.session-timeout": "30s"}


def insert(sql, count):
    sql.run(f"INSERT INTO t SELECT range FROM range({count})")


def test_a_stopped_replica_shows_in_the_isr_and_lags_by_what_was_written_since(start_cluster):
    cluster = start_cluster(PATIENT)
    with Sql(cluster.nodes[0]) as sql:
        sql.run("CREATE TABLE t (id BIGINT) WITH ('bucket.num' = '6')")
        insert(sql, 1000)
        await_metric(cluster.nodes, "weir_follower_lag_records", 0)
        await_metric(cluster.nodes, "weir_buckets_under_replicated", 0)
        scrapes = list(map(Metrics, cluster.nodes))
        assert [one("weir_buckets_held") for one in scrapes] == [6, 6, 6]
        assert sum(one("weir_buckets_led") for one in scrapes) == 6
        assert sum(one("weir_coordinator") for one in scrapes) == 1
        assert sum(one("weir_written_rows_total") for one in scrapes) == 1000

        cluster.nodes[2].stop()
        rest = cluster.serving()
        await_metric(rest, "weir_follower_out_of_sync_buckets", 6, follower=2)
        await_metric(rest, "weir_buckets_under_replicated", 6)
        await_metric(rest[0], "weir_cluster_nodes", 1, state="dead")
        insert(sql, 300)
        await_metric(rest, "weir_follower_lag_records", 300, follower=2)
        await_metric(rest, "weir_follower_lag_seconds", positive, follower=2)
        await_metric(rest, "weir_buckets_under_min_isr", 0)

    cluster.nodes[1].stop()
    await_metric(cluster.nodes[0], "weir_buckets_under_min_isr", 6)
    cluster.start_nodes()
    wait_until(lambda: ask(cluster.nodes[2], "/readyz?in-sync")[0] == 200, "the node to catch up")
    for name in "follower_lag_records", "follower_lag_seconds", "buckets_under_replicated", "buckets_out_of_sync":
        await_metric(cluster.nodes, f"weir_{name}", 0)


def test_a_node_that_cannot_catch_up_is_ready_but_not_in_sync(start_cluster):
    cluster = start_cluster(PATIENT, size=2)
    leader, follower = cluster.nodes
    with Sql(leader) as sql:
        sql.run("CREATE TABLE t (id BIGINT) WITH ('bucket.num' = '2', 'table.replication.factor' = '2')")
        follower.stop()
        insert(sql, 10)
    leader.stop()
    follower.start()
    assert ask(follower, "/readyz") == (200, "ok\n")
    assert ask(follower, "/readyz?in-sync") == (503, "this node is out of sync in 2 of its buckets\n")
    metrics = Metrics(follower)
    assert metrics("weir_cluster_leaderless_buckets") == metrics("weir_buckets_out_of_sync") == 2

    leader.start()
    wait_until(lambda: ask(follower, "/readyz?in-sync")[0] == 200, "the node to catch up")


def test_a_node_without_etcd_is_alive_but_not_ready(start_cluster):
    cluster = start_cluster({"weir.cluster.session-timeout": "3s"}, size=1)
    (node,) = cluster.nodes
    cluster.etcd.kill()
    wait_until(lambda: ask(node, "/readyz") == (503, "this node cannot reach etcd\n"), "the node to miss etcd")
    assert ask(node, "/healthz") == (200, "ok\n")
    assert Metrics(node)("weir_metadata_reachable") == 0

    cluster.etcd.start()
    wait_until(lambda: ask(node, "/readyz")[0] == 200, "the node to be ready again")
    await_metric(node, "weir_metadata_reachable", 1)
