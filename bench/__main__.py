"""Runs Weir, Apache Fluss and other peers by turns under the same load, and prints tables that compare them."""

import argparse
import json
import shutil
import signal
import sys
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from bench import kafka, machine, report
from bench.chart import chart
from bench.cluster_trial import CLUSTER_WORKLOADS, run_cluster_trial
from bench.condition_figures import condition_figures, growth_figures, soak_figures
from bench.conditions import CONDITIONS, run_conditions
from bench.figures import cluster_figures, figures, lake_figures, rival_figures, sql_figures
from bench.generator import BenchError
from bench.growth import GROWTHS, run_growth
from bench.lake_trial import LAKE_WORKLOADS, run_lake_trial
from bench.outcomes import Outcome, outcomes
from bench.peer_trial import PEERS, run_peer_trial
from bench.servers import DUCKDB, DURABLE, FLUSS, SERVERS, WEIR, ServerOptions
from bench.soak import SOAK, run_soak
from bench.sql_trial import SQL_WORKLOADS, lineitem, run_sql_trial
from bench.trial import WORKLOADS, Plan, run_trial
from tools import fluss_peer
from tools.etcd import EtcdError
from tools.flink import LAKE_FORMATS
from tools.project import ROOT
from tools.weir_server import ServerError

PARTS: dict[str, Sequence[str]] = {
    "node": WORKLOADS,
    "conditions": tuple(CONDITIONS),
    "growth": tuple(GROWTHS),
    "cluster": CLUSTER_WORKLOADS,
    "lake": LAKE_WORKLOADS,
    "sql": SQL_WORKLOADS,
    SOAK: (SOAK,),
}
CHOICES = list(dict.fromkeys(name for part, workloads in PARTS.items() for name in (part, *workloads)))
SIDES = (*SERVERS, *PEERS)
QUICK_WORKLOADS = [name for name in WORKLOADS if not name.startswith("upsert-")]
QUICK = {"workloads": QUICK_WORKLOADS, "scale": 0.25, "warm_up": 0.25}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    add = parser.add_argument
    add("workloads", nargs="*", metavar="WORKLOAD", help=f"any of {', '.join(CHOICES)} (default: all)")
    add("--quick", action="store_true", help="a node's main workloads, with a quarter of the size and the warm-up")
    add("--servers", default=",".join(SIDES), metavar="A,B", help="default: %(default)s")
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
    add("--json", type=Path, metavar="FILE", help="also write the tables and every measurement to FILE")
    add("--chart", type=Path, metavar="FILE", help="also draw a node's ratios to Fluss in FILE, as SVG")
    if parser.parse_args().quick:
        parser.set_defaults(**QUICK)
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
        ("server", args.servers, SIDES),
        ("lake format", args.lake_formats, LAKE_FORMATS),
    ):
        if unknown := [name for name in chosen if name not in known]:
            return f"there is no {kind} {unknown[0]!r}: choose from {', '.join(known)}"
    if not set(SERVERS) & set(args.servers):
        return f"--servers needs one of {', '.join(SERVERS)}"
    if {SOAK, *GROWTHS} & set(args.workloads) and not {WEIR, DURABLE} & set(args.servers):
        return f"growth and the soak need {WEIR} or {DURABLE} in --servers"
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
    print("A ratio is how many times better Weir is than its peer. CPU s is a second of the server's CPU.")


def show(table: list[Outcome], cautions: Iterable[str] = ()) -> list[Outcome]:
    print(f"\n{report.table(table)}", flush=True)
    if lines := [f"- {caution}" for caution in cautions]:
        print("", *lines, sep="\n", flush=True)
    return table


def take_turns[T](run: Callable[[str, Plan], T], plan: Plan, sides: list[str], repeat: int) -> dict[str, list[T]]:
    trials: dict[str, list[T]] = {name: [] for name in sides}
    for name in sides * repeat:
        trials[name].append(run(name, plan))
    return trials


def run_one_node(name: str, plan: Plan) -> Any:
    return run_peer_trial(name, plan) if name in PEERS else run_trial(name, plan)


def compare(plan: Plan, args: argparse.Namespace) -> None:
    """Prints each table as soon as it is measured, so that a later failure does not lose it."""
    servers = [name for name in args.servers if name in SERVERS]
    weirs = [name for name in servers if name != FLUSS]
    peers = [name for name in args.servers if name in PEERS and set(PEERS[name].workloads) & set(plan.workloads)]
    tables: dict[str, list[Outcome]] = {}
    trials: dict[str, object] = {}
    print_heading(plan, args.repeat)
    if set(plan.workloads) & set(WORKLOADS):
        trials["node"] = node = take_turns(run_one_node, plan, servers + peers, args.repeat)
        tables["node"] = show(outcomes(figures(plan.workloads, plan.tuned_wait_ms), node), report.cautions(node))
        if rivals := outcomes(rival_figures(plan.workloads, node), node):
            print(f"\nBeside Apache Kafka {kafka.VERSION}, Valkey, the machine's limits and Weir itself.")
            tables["others"] = show(rivals)
        if args.chart:
            args.chart.write_text(chart(tables["node"]))
    if set(plan.workloads) & set(CONDITIONS):
        trials["conditions"] = conditions = take_turns(run_conditions, plan, servers, args.repeat)
        print("\nOne node, under other conditions.")
        tables["conditions"] = show(outcomes(condition_figures(plan), conditions))
    if set(plan.workloads) & set(GROWTHS):
        trials["growth"] = growth = take_turns(run_growth, plan, weirs, args.repeat)
        print("\nHow many times the cost grows when the job is ten times as large.")
        tables["growth"] = show(outcomes(growth_figures(plan), growth))
    if set(plan.workloads) & set(CLUSTER_WORKLOADS):
        trials["cluster"] = cluster = take_turns(run_cluster_trial, plan, servers, args.repeat)
        print("\nThree nodes, three replicas. CPU is summed over all of a side's processes.")
        cautions = [*report.cautions(cluster), *report.client_errors(cluster)]
        tables["cluster"] = show(outcomes(cluster_figures(plan), cluster), cautions)
    if set(plan.workloads) & set(LAKE_WORKLOADS):
        trials["lake"] = lake = take_turns(run_lake_trial, plan, servers, args.repeat)
        print("\nTiering to a lake, on every core. Fluss's CPU and memory include those of its Flink job.")
        tables["lake"] = show(outcomes(lake_figures(plan), lake), report.lake_cautions(lake))
    if set(plan.workloads) & set(SQL_WORKLOADS):
        with lineitem(plan) as data:
            trials["sql"] = sql = take_turns(partial(run_sql_trial, data), plan, [*weirs, DUCKDB], args.repeat)
        print("\nSQL on every core, against DuckDB with the same rows in Parquet.")
        tables["sql"] = show(outcomes(sql_figures(plan), sql))
    if SOAK in plan.workloads:
        trials[SOAK] = soak = take_turns(run_soak, plan, weirs, args.repeat)
        print("\nA mixed load on every core: the medians of each third of its time.")
        tables[SOAK] = show(outcomes(soak_figures(), soak))
    if args.json:
        everything = {part: trials.get(part, {}) for part in PARTS} | {"tables": tables}
        args.json.write_text(json.dumps(everything, default=asdict, indent=2) + "\n")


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
