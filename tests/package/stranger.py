"""Runs an installed Weir as on another machine: as the user `nobody`, with no checkout, toolchain or environment."""

import re
import subprocess
from pathlib import Path

from tests.support.harness import DEADLINE_S, ID_NAME, Database, open_connection
from tools.lake_progress import wait_until_tiered
from tools.lake_readers import LakeReader, TablePlace, table_folder
from tools.object_stores import OFFLINE
from tools.project import ROOT, cache, weir_program
from tools.weir_server import WeirServer

NOBODY = 65534
# Its arguments are pairs of a source and a place to mount it on, then `--` and a command. No source hides the place.
MOUNT = """
cd /
while [ "$1" != -- ]; do
  if [ -n "$1" ]; then mount --bind "$1" "$2"; else mount -t tmpfs -o mode=0 none "$2"; fi
  shift 2
done
shift
exec "$@"
"""


def stranger(*, hidden=(), mounts=None):
    """The words to put before a command. `mounts` has files to put in the place of others."""
    pairs = [(source, place) for place, source in (mounts or {}).items()]
    pairs += [("", folder) for folder in (*hidden, cache(), ROOT)]
    user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--no-new-privs"]
    environment = ["env", "-i", "PATH=/usr/bin:/bin", *(f"{name}={value}" for name, value in OFFLINE.items())]
    mounting = ["unshare", "--mount", "sh", "-ec", MOUNT, "sh", *(str(word) for pair in pairs for word in pair), "--"]
    return [*mounting, *user, *environment]


def run(*command, timeout_s=4 * DEADLINE_S, **options):
    """Returns its standard output."""
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, timeout=timeout_s, **options)
    assert done.returncode == 0, f"{command[-8:]}: {done.stdout[-4000:]}{done.stderr[-4000:]}"
    return done.stdout


class InstalledServer(WeirServer):
    def __init__(self, prefix, folder, settings=None, *, arguments=(), **surroundings):
        super().__init__(folder, settings, arguments=arguments, launcher=stranger(**surroundings))
        self.prefix = prefix
        self.program = prefix / "bin/weir"

    def command(self):
        return [str(self.program) if word == str(weir_program()) else word for word in super().command()]

    def weir(self, *arguments):
        return run(*self.launcher, self.program, *arguments, "--server", self.address, "--format", "csv")


def check_is_a_stranger(server):
    process = Path(f"/proc/{server.pid}")
    assert re.search(rf"^Uid:(\s+{NOBODY}){{4}}$", (process / "status").read_text(), re.MULTILINE)
    assert not any(any(Path(f"{process}/root{folder}").iterdir()) for folder in (ROOT, cache()))
    loaded = set(re.findall(r" (/.*\.so\S*)$", (process / "maps").read_text(), re.MULTILINE))
    outside = {Path(path).name for path in loaded if not Path(path).is_relative_to(server.prefix)}
    assert len(outside) < len(loaded)
    assert all(re.match(r"(ld-linux|lib(c|m|dl|rt|pthread|resolv|util|nss_\w+)[.-])", name) for name in outside), (
        outside
    )


async def check_serves(server):
    """pyfluss, SQL and lake tiering."""
    connection = await open_connection(server.address)
    db = Database(connection, "fluss")
    rows = [(number, f"n{number}") for number in range(100)]
    for format in ("paimon", "iceberg"):
        lake = {"datalake.enabled": "true", "datalake.format": format, "datalake.freshness": "200ms"}
        table = await db.create(ID_NAME, ["id"], name=format, options=lake)
        await table.upsert(*rows)
        assert await table.lookup(7) == (7, "n7")
        wait_until_tiered(server.address, ("fluss", format), DEADLINE_S)
        assert server.weir("sql", "-e", f"SELECT count(*) AS n, sum(id) AS s FROM {format}$lake") == "n,s\n100,4950\n"
        folder = table_folder(format, str(server.data_dir / "lake" / format), "fluss", format)
        with LakeReader(format) as reader:
            read = reader.read(TablePlace(folder, "fluss", format)).select(["id", "name"]).to_pylist()
        assert sorted(tuple(row.values()) for row in read) == rows
    await connection.close()

    # Time zones are data that a library has to find.
    noon = "SELECT timezone('Asia/Tokyo', TIMESTAMPTZ '2024-03-09 03:00:00+00') AS t"
    assert server.weir("sql", "-e", noon) == "t\n2024-03-09T12:00:00\n"
    daily = [
        "--partition-key=day",
        "--option=auto-partition.enabled=true",
        "--option=auto-partition.time-zone=Asia/Tokyo",
    ]
    run(
        *server.launcher,
        server.program,
        "admin",
        "create-table",
        "fluss.d",
        "day STRING",
        *daily,
        "--server",
        server.address,
    )
    assert len(server.weir("admin", "partitions", "fluss.d").splitlines()) == 3
    check_is_a_stranger(server)


def check_builds_a_client(server, folder):
    """With the machine's own CMake and compiler."""
    source = folder / "example"
    run("cp", "-r", ROOT / "examples/client", source)
    run(*server.launcher, "cmake", "-S", source, "-B", folder / "build", f"-DCMAKE_PREFIX_PATH={server.prefix}")
    run(*server.launcher, "cmake", "--build", folder / "build", timeout_s=600)
    assert run(*server.launcher, folder / "build/stock", server.address) == "item 2: 20 in stock\n"
    assert server.weir("get", "fluss.stock", "item=3") == "item,count\n3,30\n"
