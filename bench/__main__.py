"""Runs Weir and Apache Fluss (for SQL, DuckDB) by turns under the same load, and prints tables that compare them."""

import argparse
import json
import shutil
import signal
import sys
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from bench import machine, report
from bench.cluster_trial import CLUSTER_WORKLOADS, ClusterTrial, run_cluster_trial
from bench.figures import cluster_figures, figures, lake_figures, sql_figures
from bench.generator import BenchError
from bench.lake_trial import LAKE_WORKLOADS, LakeTrial, run_lake_trial
from bench.servers import DUCKDB, FLUSS, SERVERS, ServerOptions
from bench.sql_trial import SQL_WORKLOADS, SqlTrial, lineitem, run_sql_trial
from bench.trial import WORKLOADS, Plan, Trial, run_trial
from tools import fluss_peer
from tools.etcd import EtcdError
from tools.flink import LAKE_FORMATS
from tools.project import ROOT
from tools.weir_server import ServerError

PARTS = {"node": WORKLOADS, "cluster": CLUSTER_WORKLOADS, "lake": LAKE_WORKLOADS, "sql": SQL_WORKLOADS}
CHOICES = [name for part, workloads in PARTS.items() for name in (part, *workloads)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(CHOICES)} (default: all)")
    add("--servers", default=",".join(SERVERS), metavar="A,B", help="default: %(default)s")
    add("--scale", type=float, default=1, help="multiplies the size of each workload")
    add("--warm-up", type=float, default=1, metavar="SCALE", help="multiplies the size of the warm-ups; 0 for none")
    add("--repeat", type=int, default=1, metavar="N", help="run N times on new servers; show medians and spread")
    add("--server-cores", type=int, default=1, metavar="N", help="the cores that a server gets (default: 1)")
    add("--tuned-wait", type=int, default=1, metavar="MS", help="the tuned fetch wait (default: 1)")
    add("--kills", type=int, default=5, metavar="N", help="of Weir's leader, at each size (default: 5)")
    add("--failover-cap", type=float, default=150, metavar="S", help="the longest wait for a failover (default: 150)")
    add("--lake-formats", default=",".join(LAKE_FORMATS), metavar="A,B", help="default: %(default)s")
    add("--fluss-heap", default="1g", metavar="SIZE", help="the most heap for each JVM (default: 1g)")
    add("-D", dest="settings", action="append", default=[], metavar="KEY=VALUE", help="a setting for Weir")
    add("--folder", type=Path, default=ROOT / "build/bench", help="for data and profiles (default: build/bench)")
    add("--profile", action="store_true", help="profile Weir's timed parts with perf, which slows it")
    add("--json", type=Path, metavar="FILE", help="also write every measurement to FILE")
    args = parser.parse_args()
    args.workloads = [name for chosen in args.workloads or PARTS for name in PARTS.get(chosen, [chosen])]
    args.servers = list(dict.fromkeys(args.servers.split(",")))
    args.lake_formats = list(dict.fromkeys(args.lake_formats.split(",")))
    if problem := find_problem(args):
        parser.error(problem)
    return args


def find_problem(args: argparse.Namespace) -> str | None:
    for kind, chosen, known in (
        ("workload", args.workloads, CHOICES),
        ("server", args.servers, SERVERS),
        ("lake format", args.lake_formats, LAKE_FORMATS),
    ):
        if unknown := [name for name in chosen if name not in known]:
            return f"there is no {kind} {unknown[0]!r}: choose from {', '.join(known)}"
    if min(args.scale, args.repeat, args.server_cores) <= 0 or min(args.warm_up, args.tuned_wait) < 0:
        return "--scale, --repeat and --server-cores must be above 0, and --warm-up and --tuned-wait at least 0"
    if min(args.kills, args.failover_cap) <= 0:
        return "--kills and --failover-cap must be above 0"
    if not all("=" in setting for setting in args.settings):
        return "-D takes KEY=VALUE"
    if args.profile and not shutil.which("perf"):
        return "--profile needs perf, which Debian has in linux-perf"
    return None


def make_plan(args: argparse.Namespace) -> Plan:
    return Plan(
        workloads=args.workloads,
        scale=args.scale,
        warm_up=args.warm_up,
        tuned_wait_ms=args.tuned_wait,
        kills=args.kills,
        failover_cap_s=args.failover_cap,
        lake_formats=args.lake_formats,
        cores=machine.Cores.divide(args.server_cores),
        servers=ServerOptions(args.folder, args.fluss_heap, dict(setting.split("=", 1) for setting in args.settings)),
        profile_folder=args.folder.resolve() / "profiles" if args.profile else None,
    )


def print_heading(plan: Plan, repeat: int) -> None:
    place = "shared with" if plan.cores.server & plan.cores.generator else "apart from"
    print(f"{machine.describe()}. Cores for the server: {len(plan.cores.server)}, {place} the generator.")
    print(f"Scale {plan.scale:g}; {f'medians of {repeat} runs' if repeat > 1 else 'one run'}.", end=" ")
    print(f"Apache Fluss {fluss_peer.VERSION} and Weir do not sync their logs; durable Weir does.")
    print("A ratio is how many times better Weir is than Fluss. CPU s is a second of the server's CPU.")


def print_table(table: str, cautions: Iterable[str]) -> None:
    print(f"\n{table}", flush=True)
    if lines := [f"- {caution}" for caution in cautions]:
        print("", *lines, sep="\n", flush=True)


def take_turns[T](run: Callable[[str, Plan], T], plan: Plan, sides: list[str], repeat: int) -> dict[str, list[T]]:
    trials: dict[str, list[T]] = {name: [] for name in sides}
    for name in sides * repeat:
        trials[name].append(run(name, plan))
    return trials


def compare(plan: Plan, args: argparse.Namespace) -> None:
    """Prints each table as soon as it is measured, so that a later failure does not lose it."""
    node: dict[str, list[Trial]] = {}
    cluster: dict[str, list[ClusterTrial]] = {}
    lake: dict[str, list[LakeTrial]] = {}
    sql: dict[str, list[SqlTrial]] = {}
    print_heading(plan, args.repeat)
    if set(plan.workloads) & set(WORKLOADS):
        node = take_turns(run_trial, plan, args.servers, args.repeat)
        print_table(report.table(figures(plan.workloads, plan.tuned_wait_ms), node), report.cautions(node))
    if set(plan.workloads) & set(CLUSTER_WORKLOADS):
        cluster = take_turns(run_cluster_trial, plan, args.servers, args.repeat)
        print("\nThree nodes, three replicas. CPU is summed over all of a side's processes.")
        cautions = [*report.cautions(cluster), *report.client_errors(cluster)]
        print_table(report.table(cluster_figures(plan), cluster), cautions)
    if set(plan.workloads) & set(LAKE_WORKLOADS):
        lake = take_turns(run_lake_trial, plan, args.servers, args.repeat)
        print("\nTiering to a lake, on every core. Fluss's CPU and memory include those of its Flink job.")
        print_table(report.table(lake_figures(plan), lake), report.lake_cautions(lake))
    if set(plan.workloads) & set(SQL_WORKLOADS):
        with lineitem(plan) as data:
            sides = [*(name for name in args.servers if name != FLUSS), DUCKDB]
            sql = take_turns(partial(run_sql_trial, data), plan, sides, args.repeat)
        print("\nSQL on every core, against DuckDB with the same rows in Parquet.")
        print_table(report.table(sql_figures(plan), sql), [])
    if args.json:
        parts = {"node": node, "cluster": cluster, "lake": lake, "sql": sql}
        args.json.write_text(json.dumps(parts, default=asdict, indent=2) + "\n")


def main() -> int:
    args = parse_arguments()
    plan = make_plan(args)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        compare(plan, args)
    except (BenchError, EtcdError, ServerError) as error:
        print(f"bench: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    if plan.profile_folder:
        print(f"Profiles are in {plan.profile_folder}", file=sys.stderr)
    return 0


if __name__ == "__main__":
    sys.exit(main())
