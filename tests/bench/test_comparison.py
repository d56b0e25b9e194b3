"""`./dev bench`: a tiny run of each part, and its tables from made-up measurements."""

import json
import re
import subprocess
import sys
from itertools import product
from types import SimpleNamespace
from xml.etree import ElementTree

import pytest

from bench import report
from bench.chart import MET, MISSED, chart
from bench.cluster_trial import REPLICATED_WORKLOADS, ClusterTrial
from bench.condition_figures import soak_figures
from bench.conditions import CONDITIONS
from bench.failover import Failover
from bench.figures import cluster_figures, figures, lake_figures, rival_figures
from bench.generator import Measurement
from bench.lake_load import Backlog, Freshness
from bench.lake_trial import LAKE_WORKLOADS, LakeTrial
from bench.outcomes import outcomes
from bench.soak import Sample
from bench.trial import TUNED, WORKLOADS, Trial
from tools.project import ROOT

HEADING = re.compile(r"\| (Workload|-+) ")


def cells(table):
    """By workload and measure, the rest of the row."""
    rows, subject = {}, None
    for line in [line for line in table.splitlines() if line.startswith("|") and not HEADING.match(line)]:
        named, measure, *rest = (cell.strip() for cell in line.split("|")[1:-1])
        subject = named or subject
        rows[subject, measure] = rest
    return rows


def trial(peak_mb=100, **workloads):
    usual = dict(requests=1, rows=6000, bytes=1, seconds=1, p50_ms=1, p99_ms=1, max_ms=1, server_cpu_seconds=1)
    usual |= dict(generator_cpu_seconds=0, started_at=0, quiet_at=1)
    named = {name.replace("_", "-"): changes for name, changes in workloads.items()}
    measurements = {name: Measurement(name, **usual | changes) for name, changes in named.items()}
    return Trial(measurements, peak_mb * 10**6, 10**6, 1)


def table_of(**trials):
    workloads = list(trials["weir"][0].measurements)
    return cells(report.table(outcomes(figures(workloads, 1), trials)))


def failovers(small, large):
    """From the seconds that each kill took, with tables of the full sizes."""
    kills = ([Failover(seconds - 1, seconds, seconds, [], []) for seconds in times] for times in (small, large))
    return ClusterTrial({}, dict(zip((200_000, 20_000_000), kills, strict=True)))


def failover_table_of(**trials):
    plan = SimpleNamespace(workloads=["failover"], scale=1, failover_cap_s=150)
    return cells(report.table(outcomes(cluster_figures(plan), trials)))


def run_bench(folder, *arguments):
    return subprocess.run(
        [sys.executable, "-m", "bench", *arguments, f"--folder={folder / 'data'}", f"--json={folder / 'all.json'}"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )


def tiny_run(folder, part, *options):
    """The table's cells, and each server's trial."""
    done = run_bench(folder, part, "--scale=0.004", "--warm-up=0.001", *options)
    assert done.returncode == 0, done.stderr
    assert not list((folder / "data").iterdir())
    return cells(done.stdout), [runs[0] for runs in json.loads((folder / "all.json").read_text())[part].values()]


def test_both_servers_get_the_same_work_and_their_files_are_removed(tmp_path):
    rows, trials = tiny_run(tmp_path, "node", "--servers=weir,fluss")
    assert all(weir and fluss for weir, fluss, *_ in rows.values())

    weir, fluss = (one["measurements"] for one in trials)
    assert set(weir) == set(fluss) == {*WORKLOADS, TUNED}
    assert {name: weir[name]["rows"] for name in weir} == {name: fluss[name]["rows"] for name in fluss}
    assert sum(measurement["jit_cpu_seconds"] for measurement in fluss.values()) > 0
    assert sum(measurement["jit_cpu_seconds"] for measurement in weir.values()) == 0


def test_kafka_valkey_and_the_bare_copies_get_weirs_work_and_the_ratios_come_as_json(tmp_path):
    workloads = ["append", "append-small", "scan", "lookup"]
    options = ["--quick", "--scale=0.004", "--warm-up=0.001", "--servers=weir,kafka,valkey,bare"]
    done = run_bench(tmp_path, *workloads, *options)
    assert done.returncode == 0, done.stderr
    assert not list((tmp_path / "data").iterdir())

    written = json.loads((tmp_path / "all.json").read_text())
    weir, kafka, valkey, bare = (runs[0]["measurements"] for runs in written["node"].values())
    for peer, workload in [(kafka, "append-small"), *product([kafka, bare], ["append", "scan"])]:
        assert peer[workload]["bytes"] == pytest.approx(weir[workload]["bytes"], rel=0.1)
    assert valkey["lookup"]["rows"] == weir["lookup"]["rows"]
    rows = cells(done.stdout)
    assert len(written["tables"]["others"]) == 7
    for one in written["tables"]["others"]:
        assert float(rows[one["subject"], one["measure"]][2][:-1]) == pytest.approx(one["ratio"], rel=0.01)


def test_weir_runs_under_each_condition(tmp_path):
    rows, (weir,) = tiny_run(tmp_path, "conditions", "--servers=weir")
    assert {key: tuple(one["measurements"]) for key, one in weir.items()} == {
        key: tuple(condition.workloads) for key, condition in CONDITIONS.items()
    }
    assert weir["large-data"]["measurements"]["insert"]["rows"] * 200 == pytest.approx(0.004 * 10 * 2**27, rel=0.001)
    assert {subject for subject, _ in rows} == {condition.about for condition in CONDITIONS.values()}


@pytest.mark.long
@pytest.mark.timeout(900)
def test_both_servers_get_the_same_work_under_each_condition(tmp_path):
    _, trials = tiny_run(tmp_path, "conditions", "--servers=weir,fluss")
    weir, fluss = ([one["rows"] for it in trial.values() for one in it["measurements"].values()] for trial in trials)
    assert weir == fluss


@pytest.mark.long
def test_a_job_grows_tenfold_and_a_soak_has_three_stages(tmp_path):
    _, (growth,) = tiny_run(tmp_path, "growth", "--servers=weir")
    assert [[one["measurements"]["insert"]["rows"] for one in pair] for pair in growth.values()] == [[1600, 16000]] * 4
    rows, (stages,) = tiny_run(tmp_path, "soak", "--servers=weir")
    assert len(stages) == 3 and all(stages) and len(rows) == 12


def test_a_soak_that_keeps_growing_misses_its_target():
    stages = [[Sample(megabytes * 10**6, 50, 2)] for megabytes in (100, 200, 300)]
    rows = cells(report.table(outcomes(soak_figures(), {"weir": [stages]})))
    assert rows["Memory, MB", "last, as % of second"] == ["150", "110 MISSED"]
    assert rows["Open files", "last, as % of second"] == ["100", "110 met"]


def test_weir_runs_the_replicated_workloads_and_serves_again_after_a_kill(tmp_path):
    rows, (weir,) = tiny_run(tmp_path, "cluster", "--servers=weir", "--kills=1")
    assert set(weir["measurements"]) == set(REPLICATED_WORKLOADS)
    assert {keys: len(kills) for keys, kills in weir["failovers"].items()} == {"800": 1, "80000": 1}
    assert rows["Failover, 80,000 keys", "s to lookups"][0]


@pytest.mark.long
@pytest.mark.timeout(900)
def test_both_clusters_get_the_same_work_and_serve_again_after_kills(tmp_path):
    _, (weir, fluss) = tiny_run(tmp_path, "cluster", "--servers=weir,fluss", "--kills=3", "--failover-cap=150")
    for workload in REPLICATED_WORKLOADS:
        assert weir["measurements"][workload]["rows"] == fluss["measurements"][workload]["rows"]
    assert [len(kills) for kills in weir["failovers"].values()] == [3, 3]
    assert [max(kill["write_s"], kill["lookup_s"]) < 150 for (kill,) in fluss["failovers"].values()] == [True, True]


@pytest.mark.long
def test_a_weir_that_does_not_serve_again_by_the_cap_fails_the_run(tmp_path):
    slow = ["-Dweir.cluster.session-timeout=30s", "--failover-cap=2"]
    done = run_bench(tmp_path, "failover", "--scale=0.001", "--servers=weir", *slow)
    assert done.returncode == 1
    assert "weir did not serve again within 2 s" in done.stderr


def test_weir_tiers_a_backlog_and_a_trickle(tmp_path):
    rows, (weir,) = tiny_run(tmp_path, "lake", "--servers=weir", "--lake-formats=paimon")
    assert weir["backlogs"]["paimon"]["rows"] == 40_000
    assert {tables: one["rows"] for tables, one in weir["freshness"]["paimon"].items()} == {"1": 40, "50": 2000}
    assert rows["Commit to Paimon, 50 tables", "p99, s"][0]


@pytest.mark.long
@pytest.mark.timeout(1200)
def test_both_sides_tier_the_same_rows_to_both_formats(tmp_path):
    rows, (weir, fluss) = tiny_run(tmp_path, "lake", "--servers=weir,fluss")
    assert all(weir and fluss for weir, fluss, *_ in rows.values())
    for lake_format in ("paimon", "iceberg"):
        assert weir["backlogs"][lake_format]["rows"] == fluss["backlogs"][lake_format]["rows"]
        assert weir["backlogs"][lake_format]["jit_cpu_seconds"] == 0 < fluss["backlogs"][lake_format]["jit_cpu_seconds"]


def test_weir_and_duckdb_load_and_query_the_same_rows(tmp_path):
    rows, (weir, duckdb) = tiny_run(tmp_path, "sql", "--servers=weir", "--lake-formats=iceberg")
    assert set(weir["query_s"]) == set(duckdb["query_s"]) == {"hot", "hot, with LZ4", "iceberg"}
    assert len(rows) == 7 and all(cells[-1].startswith("0.5x ") for cells in rows.values())


def test_tiering_is_held_to_its_own_delays_and_to_a_share_of_flusss_cost():
    def tiering(cpu_seconds, peak_mb, p99_s):
        backlog = Backlog(10**7, cpu_seconds, 0, peak_mb * 10**6, 10**6)
        return [LakeTrial({"iceberg": backlog}, {"iceberg": dict.fromkeys((1, 50), Freshness(1, 1, p99_s))})]

    plan = SimpleNamespace(workloads=LAKE_WORKLOADS, scale=1, lake_formats=["iceberg"])
    trials = {"weir": tiering(10, 300, 2), "fluss": tiering(35, 1050, 6)}
    rows = cells(report.table(outcomes(lake_figures(plan), trials)))
    assert rows["Commit to Iceberg, 1 table", "p99, s"] == ["2.00", "6.00", "", "1.5 MISSED"]
    assert rows["Commit to Iceberg, 50 tables", "p99, s"] == ["2.00", "6.00", "", "3 met"]
    assert rows["10,000,000 rows to Iceberg", "CPU s"][2:] == ["3.50x", "3x met"]
    assert rows["10,000,000 rows to Iceberg", "peak memory, MB"][2:] == ["3.50x", "4x MISSED"]


def test_failover_is_held_to_its_slowest_kill_and_to_the_small_table():
    rows = failover_table_of(weir=[failovers([3, 3, 4], [3.6, 3.6, 5.4])])
    assert rows["Failover, 200,000 keys", "s to both, slowest kill"] == ["4.00", "5 met"]
    assert rows["Failover, 20,000,000 keys", "s to a write"] == ["3.60 ±50%", ""]
    assert rows["Failover, 20,000,000 keys", "s to both, slowest kill"] == ["5.40", "5 MISSED"]
    assert rows["Large table's median", "% of the small one's slowest"] == ["90.0", "100 met"]
    rows = failover_table_of(weir=[failovers([3, 3, 4], [4.4, 4.4, 3])])
    assert rows["Large table's median", "% of the small one's slowest"] == ["110", "100 MISSED"]


def test_a_failover_that_was_given_up_is_shown_as_a_bound():
    rows = failover_table_of(weir=[failovers([3], [3])], fluss=[failovers([60], [150])])
    assert rows["Failover, 200,000 keys", "s to lookups"][:3] == ["3.00", "60.0", "20.0x"]
    assert rows["Failover, 20,000,000 keys", "s to lookups"][:3] == ["3.00", ">150", ">50.0x"]


def test_a_ratio_is_of_medians_and_above_one_when_weir_is_better():
    weir = [trial(50, insert={"server_cpu_seconds": cpu}, update={}) for cpu in (0.25, 0.125, 0.1)]
    rows = table_of(weir=weir, fluss=[trial(200, insert={}, update={"server_cpu_seconds": 2.9})])
    assert rows["Insert", "rows/CPU s"] == ["48,000 ±50%", "6,000", "8.00x", "6x met"]
    assert rows["Update", "rows/CPU s"][2:] == ["2.90x", "8x MISSED"]
    assert rows["Memory", "peak, MB"][2:] == ["4.00x", "1x met"]


def test_latency_at_the_default_wait_is_held_to_the_best_that_fluss_does():
    weir = trial(latency={"p99_ms": 2}, latency_tuned={"p99_ms": 0.5})
    rows = table_of(weir=[weir], fluss=[trial(latency={"p99_ms": 500}, latency_tuned={"p99_ms": 1.6})])
    assert rows["Default wait against Fluss's best", "p99, ms"] == ["2.00", "1.60", "0.800x", "3x MISSED"]


def test_merges_are_held_to_a_share_of_plain_upserts_even_without_fluss():
    rows = table_of(weir=[trial(upsert={}, upsert_partial={"seconds": 1.25}, upsert_aggregate={"seconds": 2})])
    assert rows["Hot partial update", "% of upsert's rows/s"] == ["80.0", "70 met"]
    assert rows["Hot aggregation", "% of upsert's rows/s"] == ["50.0", "70 MISSED"]


def test_weir_is_held_to_its_own_full_scan_and_to_its_unsynced_self():
    unsynced = trial(scan={"rows": 10**6}, scan_columns={"rows": 12 * 10**6}, upsert={})
    trials = {"weir": [unsynced], "weir-durable": [trial(upsert={"server_cpu_seconds": 1.25, "seconds": 2})]}
    rows = cells(report.table(outcomes(rival_figures(["scan", "scan-columns", "upsert"], trials), trials)))
    assert {measure: row for (_, measure), row in rows.items()} == {
        "million rows/CPU s, against Weir's full scan": ["12.0", "1.00", "12.0x", "10x met"],
        "rows/CPU s, against unsynced, when durable": ["4,800", "6,000", "0.800x", "0.7x met"],
        "rows/s, against unsynced, when durable": ["3,000", "6,000", "0.500x", "0.7x MISSED"],
    }


def test_the_chart_draws_a_loss_to_the_left_and_marks_what_falls_short():
    weir = trial(insert={"server_cpu_seconds": 0.125}, update={"server_cpu_seconds": 2})
    trials = {"weir": [weir], "fluss": [trial(insert={}, update={})]}
    drawn = ElementTree.fromstring(chart(outcomes(figures(["insert", "update"], 1), trials)))
    insert, update, *_ = (one for one in drawn if one.get("stroke-width") == "14")
    assert (insert.get("stroke"), update.get("stroke")) == (MET, MISSED)
    (start, _, gain), (_, _, loss) = (map(float, re.findall(r"[\d.]+", bar.get("d"))) for bar in (insert, update))
    assert gain - start == pytest.approx(3 * (start - loss), abs=0.5) and gain > start


def test_a_cold_or_restless_server_is_pointed_out():
    doubtful = trial(insert={"jit_cpu_seconds": 0.5}, update={"settled": False}, lookup={})
    cold, restless = report.cautions({"fluss": [doubtful]})
    assert "still compiling in insert: 50%" in cold
    assert "did not go quiet around update" in restless
