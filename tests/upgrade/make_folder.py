"""Makes a small data folder with every kind of stored file and record, and keeps it as folders/VERSION.tar.xz.

Run `./dev exec python -m tests.upgrade.make_folder` once for each release that stores something new.
"""

import tarfile
import tempfile
from contextlib import closing
from pathlib import Path

from tests.moving_in.sides import csv_of
from tests.support.archive import EAGER, await_snapshot, lease, tiered_end
from tests.support.commands import Commands
from tests.support.harness import DEADLINE_S
from tests.support.raw import RawClient, fill, wait_until
from tests.upgrade import contents
from tools.lake_progress import wait_until_tiered
from tools.weir_server import WeirServer
from tools.wire import Api

COLUMNS = "id INT, name STRING"


def create(weir, name, columns, *layout):
    weir.run("admin", "create-table", f"kept.{name}", columns, "--option=log.ttl=0s", *layout)


def load(weir, name, header, rows):
    weir.run("load", f"kept.{name}", "-", stdin=csv_of(header, rows))


def add_catalogue(weir):
    weir.run("admin", "create-database", "kept", "--comment=For ever", "--property=owner=weir")
    create(weir, "dropped", COLUMNS)
    weir.run("admin", "drop-table", "kept.dropped")
    for format in contents.ROW_FORMATS:
        create(weir, f"typed_{format}", contents.TYPED_COLUMNS, f"--option=log.format={format}")
        weir.run("load", f"kept.typed_{format}", "-", stdin=contents.TYPED_ROW)
    for format in ("compacted", "indexed"):
        create(weir, f"keyed_{format}", contents.TYPED_COLUMNS, "--primary-key=id", f"--option=kv.format={format}")
        weir.run("load", f"kept.keyed_{format}", "-", stdin=contents.TYPED_ROW)

    layout = ["--primary-key=part,id", "--partition-key=part", "--buckets=2", "--comment=Two schemas", "--property=a=b"]
    create(weir, "parts", "part STRING, id INT", *layout, "--option=kv.ttl=36500d")
    load(weir, "parts", "part,id", [("old", n) for n in range(5)])
    weir.run("admin", "add-column", "kept.parts", "note STRING")
    weir.run("admin", "alter-table", "kept.parts", "--buckets=3")
    load(weir, "parts", "part,id,note", [("new", n, "noted") for n in range(5)])

    create(weir, "sums", "id INT, total BIGINT", "--primary-key=id", "--aggregate=total=sum")
    load(weir, "sums", "id,total", [(1, 2), (1, 3)])
    create(weir, "numbered", "name STRING, id BIGINT", "--primary-key=name", "--auto-increment=id")
    load(weir, "numbered", "name", [("a",), ("b",)])


def add_archives(client):
    log = client.define("tiered", options=contents.FOR_EVER | {"log.tiered.local-segments": "1"})
    keyed = client.define("snapshots", keyed=True, options=contents.FOR_EVER | {"log.tiered.local-segments": "1"})
    fill(log)
    fill(keyed)
    wait_until(lambda: tiered_end(log) > 2000, "the log to be tiered")
    assert lease(keyed, "kept", await_snapshot(keyed), contents.CENTURY_MS)
    offsets = {1: "kept", 2: {1: keyed.id, 2: {2: 0, 4: 1234}}, 3: contents.CENTURY_MS}
    client.coordinator.call(Api.REGISTER_PRODUCER_OFFSETS, offsets)


def add_lakes(weir, address):
    for name in contents.LAKE_LOGS + contents.LAKE_KEYED:
        format, kind = name.split("_")
        lake = [f"--option=datalake.{one}" for one in ("enabled=true", f"format={format}", "freshness=100ms")]
        create(weir, name, COLUMNS, *lake, *(["--primary-key=id"] if kind == "keyed" else []))
        load(weir, name, "id,name", contents.FEW)
        wait_until_tiered(address, ("kept", name), DEADLINE_S)
        if kind == "keyed":
            load(weir, name, "id,name", contents.CHANGED)
            weir.run("sql", "-e", f"DELETE FROM kept.{name} WHERE id < {len(contents.DELETED)}")
            wait_until_tiered(address, ("kept", name), DEADLINE_S)


def add_operations(weir, folder):
    weir.run("admin", "alter-settings", "--set=weir.rebalance.throttle=7mb")
    weir.run("admin", "rebalance", "--wait")
    with WeirServer(folder) as source:
        Commands(source.address, None, "").run("load", "kept.imported", "-", "--create", stdin="n\n1\n2\n")
        weir.run("admin", "import", "--from", source.address, "kept.imported", "--option=log.ttl=0s")


def add_access(weir):
    weir.run("admin", "acl", "add", "--table=kept.sums", "--principal=User:ada", "--operation=read")
    weir.run("admin", "alter-settings", "--set=security.sasl.plain.credentials=ada:kept")


def add_local_files(client):
    """A closed segment that is large enough for an index, and writes that only the logs have."""
    wide = client.define("wide", options=contents.FOR_EVER | {"log.arrow.compression.type": "none"})
    for row in contents.WIDE:
        wide.write([row])
    once = client.define("once", options=contents.FOR_EVER)
    once.write([(0, "once")], writer=(client.new_writer_id(), 0))
    client.open("fluss", "snapshots", wide.schema).write([(0, "after the snapshot")])


def make(folder):
    with contents.MountedServer(folder, EAGER | {"log.retention.check-interval": "50ms"}) as server:
        weir = Commands(server.address, None, "kept")
        add_catalogue(weir)
        with closing(RawClient(server.address)) as client:
            add_archives(client)
        add_lakes(weir, server.address)
        add_operations(weir, folder / "source")
    with contents.MountedServer(folder, {"authorizer.enabled": "true", "super.users": "User:ANONYMOUS"}) as server:
        add_access(Commands(server.address, None, "kept"))
    with contents.MountedServer(folder, {"log.segment.file-size": "400kb"}) as server:
        with closing(RawClient(server.address)) as client:
            add_local_files(client)
        server.kill()
    return weir.run("--version").stdout.split()[1]


def main():
    with tempfile.TemporaryDirectory() as temporary:
        version = make(Path(temporary))
        archive = contents.FOLDERS / f"{version}.tar.xz"
        archive.parent.mkdir(exist_ok=True)
        with tarfile.open(archive, "w:xz", format=tarfile.GNU_FORMAT) as tar:
            tar.add(
                Path(temporary, "data"),
                "data",
                filter=lambda one: one.replace(uid=0, gid=0, uname="", gname="", deep=False),
            )
    print(archive)


if __name__ == "__main__":
    main()
