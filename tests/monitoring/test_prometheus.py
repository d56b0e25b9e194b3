"""A real Prometheus scrapes a cluster, runs the alerts of deploy/monitoring and answers the dashboard's queries."""

import json
import re
import shutil
from contextlib import ExitStack

import pytest

from tests.support.archive import EAGER
from tests.support.metrics import Metrics
from tests.support.raw import wait_until
from tests.support.sql import Sql, lake_options
from tools.project import ROOT
from tools.prometheus import Prometheus
from tools.wire import Api, ApiError, Connection

DEPLOYED = ROOT / "deploy" / "monitoring"
SELECTOR = re.compile(r"\b(?:weir_\w+|process_\w+|up)\b(?:\{[^}]*\})?")
VARIABLES = {"$job": "weir", "$instance": ".*", "$__rate_interval": "5m"}
# These depend on the machine that runs the test.
OF_THE_MACHINE = {"WeirDiskFilling", "WeirSlowWrites", "WeirEventLoopBusy"}


@pytest.fixture
def watch(tmp_path):
    """Starts a Prometheus for some servers, and returns once it has scraped each."""
    with ExitStack() as running:

        def start(servers):
            targets = [{"targets": [server.http_address for server in servers]}]
            config = {
                "global": {"scrape_interval": "1s", "evaluation_interval": "500ms"},
                "rule_files": [str(DEPLOYED / "alerts.yml")],
                "scrape_configs": [{"job_name": "weir", "static_configs": targets}],
            }
            prometheus = running.enter_context(Prometheus(tmp_path / "prometheus", config))
            wait_until(lambda: len(prometheus.query("up == 1")) == len(servers), "every node to be scraped")
            return prometheus

        yield start


def rules_of(prometheus):
    return [rule for group in prometheus.get("rules")["groups"] for rule in group["rules"]]


def dashboard_queries():
    panels = json.loads((DEPLOYED / "dashboard.json").read_text())["panels"]
    queries = [target["expr"] for panel in panels for target in panel.get("targets", [])]
    return [re.sub(r"\$\w+", lambda variable: VARIABLES[variable[0]], query) for query in queries]


def await_alerts(prometheus, *names):
    """Until the conditions of just these hold. Most would have to hold for minutes to fire."""
    seen = []

    def are_raised():
        seen[:] = [
            one for one in prometheus.get("alerts")["alerts"] if one["labels"]["alertname"] not in OF_THE_MACHINE
        ]
        return {alert["labels"]["alertname"] for alert in seen} == set(names)

    try:
        wait_until(are_raised, f"the alerts {names}")
    except AssertionError as error:
        raise AssertionError(seen) from error
    for alert in seen:
        assert not re.search("<no value>|error expanding|{{|  ", alert["annotations"]["summary"]), alert


def use_everything(node, sql):
    sql.run("INSERT INTO log SELECT range FROM range(100)")
    sql.run("INSERT INTO keyed SELECT range, 'a' FROM range(100)")
    assert sql.value("SELECT name FROM keyed WHERE id = 5") == "a"
    with Connection(node.address) as connection:
        with pytest.raises(ApiError):
            connection.call(Api.GET_TABLE_INFO, {1: {1: "fluss", 2: "absent"}})
        connection.call(Api.LOOKUP, {1: 1 << 40, 2: {2: 0, 3: b"of no table"}})


def test_the_dashboard_and_the_alerts_work_on_a_cluster(start_cluster, watch, remote, warehouse):
    stores = {"remote.data.dir": remote.uri, "datalake.paimon.warehouse": warehouse.uri}
    cluster = start_cluster(EAGER | stores | {"weir.cluster.session-timeout": "30s"})
    prometheus = watch(cluster.nodes)
    with Sql(cluster.nodes[0]) as sql:
        sql.run(f"CREATE TABLE log (id BIGINT) WITH ('bucket.num' = '3', {lake_options('paimon')})")
        sql.run("CREATE TABLE keyed (id BIGINT, name STRING, PRIMARY KEY (id) NOT ENFORCED)")
        queries, rules = dashboard_queries(), rules_of(prometheus)
        assert len(queries) > 40 and len(rules) == (DEPLOYED / "alerts.yml").read_text().count("- alert:")
        selectors = {found for text in queries + [rule["query"] for rule in rules] for found in SELECTOR.findall(text)}
        empty = set(queries) | selectors

        def all_give_series():
            use_everything(cluster.nodes[0], sql)
            empty.difference_update([query for query in empty if prometheus.query(query)])
            return not empty

        try:
            wait_until(all_give_series, "every query to give a series")
        except AssertionError as error:
            raise AssertionError(empty) from error
        await_alerts(prometheus)

        remote.fail()
        warehouse.fail()
        sql.run("INSERT INTO log SELECT range FROM range(100000)")
        await_alerts(prometheus, "WeirRemoteTieringFailing", "WeirLakeTieringFailing", "WeirLakeOverdue")
        remote.mend()
        warehouse.mend()
        await_alerts(prometheus)
        sql.run("DROP TABLE log")

    cluster.nodes[2].stop()
    await_alerts(prometheus, "WeirNodeDown", "WeirBucketsUnderReplicated")
    cluster.nodes[1].stop()
    await_alerts(prometheus, "WeirNodeDown", "WeirBucketsUnderReplicated", "WeirBucketsUnderMinIsr")
    assert [rule for rule in rules_of(prometheus) if rule["health"] != "ok"] == []


def test_prometheus_takes_every_sample_with_its_type_and_help(start_node, watch):
    node = start_node({"server.data-disk.write-limit-ratio": "0.000001"})
    node.create()
    prometheus = watch([node.server])
    metrics = Metrics(node.server)
    stored = prometheus.query('{__name__=~"(weir|process)_.*"}')
    assert sorted(labels["__name__"] for labels, _ in stored) == sorted(name for name, _, _ in metrics.samples)

    described = prometheus.get("metadata")
    assert set(described) == metrics.declared
    for name, (about,) in described.items():
        assert about["help"] and (about["type"] == "counter") == name.endswith("_total"), name
    await_alerts(prometheus, "WeirDiskRefusesWrites")


def test_the_example_configuration_loads_the_rules(start_weir, tmp_path):
    copy = shutil.copytree(DEPLOYED, tmp_path / "monitoring") / "prometheus.yml"
    text = copy.read_text()
    assert text.count("127.0.0.1:9180") == 1
    copy.write_text(text.replace("127.0.0.1:9180", start_weir().http_address))
    with Prometheus(tmp_path / "prometheus", copy) as prometheus:
        assert "WeirNodeDown" in [rule["name"] for rule in rules_of(prometheus)]
