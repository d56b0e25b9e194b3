"""Runs etcd and a cluster of Weir nodes on loopback until Ctrl-C. Their data is then removed."""

import argparse
import os
import shlex
import signal
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from tools.cluster import Cluster
from tools.etcd import EtcdError
from tools.ports import is_free
from tools.project import weir_program
from tools.weir_server import ServerError

FIRST_PORT = 9123


def instructions(cluster: Cluster) -> str:
    weir, last = os.path.relpath(weir_program()), cluster.nodes[-1]
    nodes = [
        f"node {id}  {node.address}  http {node.http_address}  pid {node.pid}  {node.log_path}"
        for id, node in enumerate(cluster.nodes)
    ]
    lines = [
        f"etcd    {cluster.etcd.endpoints}",
        *nodes,
        "",
        f"Fluss clients take bootstrap.servers={cluster.bootstrap}. In another terminal:",
        f"  export WEIR_SERVER={cluster.address}",
        f"  printf 'id,name\\n1,Ada\\n2,Grace\\n' | {weir} load fluss.people - --create --primary-key id",
        f"  kill -9 {last.pid}",
        f"  {weir} get fluss.people id=2",
        f"  {shlex.join(last.command()[len(last.launcher) :])}",
        "",
        "Ctrl-C stops what was started here, and removes the data.",
    ]
    return "\n".join(lines)


def serve(cluster: Cluster) -> None:
    try:
        print(instructions(cluster.start()), flush=True)
        while True:
            signal.pause()
    except KeyboardInterrupt:
        pass
    finally:
        # Killing nodes is what a playground is for, so one that has ended is no error.
        for node in cluster.nodes:
            with suppress(ServerError):
                node.kill()
        cluster.etcd.kill()


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev cluster", description=__doc__)
    parser.add_argument("--nodes", type=int, default=3, choices=range(1, 10), metavar="N", help="1 to 9 (default: 3)")
    parser.add_argument(
        "--port", type=int, default=FIRST_PORT, metavar="N", help="of node 0; the others follow it (0 picks free ones)"
    )
    parser.add_argument("-D", action="append", default=[], metavar="KEY=VALUE", help="a setting for every node")
    args = parser.parse_args()
    ports = range(args.port, args.port + args.nodes) if args.port else range(0)
    for port in ports:
        if not (0 < port < 65536 and is_free(port)):
            parser.error(f"the port {port} is not free: choose others with --port")
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, signal.default_int_handler)
    with tempfile.TemporaryDirectory(prefix="weir-cluster-") as folder:
        cluster = Cluster(Path(folder), size=args.nodes)
        for number, node in enumerate(cluster.nodes):
            node.port = ports[number] if ports else node.port
            node.arguments += [word for setting in args.D for word in ("-D", setting)]
        try:
            serve(cluster)
        except (ServerError, EtcdError) as error:
            print(f"cluster: {error}", file=sys.stderr)
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
