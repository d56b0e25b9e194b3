"""What the kept data folders hold. Releases may add to this, but never change it: the folders cannot follow."""

from pathlib import Path

from tests.support.lake import lance_settings
from tools.weir_server import WeirServer

FOLDERS = Path(__file__).parent / "folders"
# Lakes record absolute paths, so every server sees the folder in the same place.
MOUNT = "/var/opt"

ROWS = [(n, f"row {n}") for n in range(3000)]
FEW = ROWS[:60]
# After FEW: every third row is changed, and the first ten are deleted.
CHANGED = [(n, "changed") for n, _ in FEW[::3]]
DELETED = range(10)
FEW_NOW = [(n, name) for n, name in (dict(FEW) | dict(CHANGED)).items() if n not in DELETED]
WIDE = [(n, "x" * 10_000) for n in range(70)]

LAKE_LOGS = ("paimon_log", "iceberg_log", "hudi_log", "lance_log")
LAKE_KEYED = ("paimon_keyed", "iceberg_keyed", "hudi_keyed")
ROW_FORMATS = ("arrow", "indexed", "compacted")
TYPED_COLUMNS = (
    "id INT, flag BOOLEAN, tiny TINYINT, small SMALLINT, big BIGINT, single FLOAT, real DOUBLE, letters CHAR(3), "
    "text STRING, money DECIMAL(38, 1), day DATE, clock TIME(3), stamp TIMESTAMP(6), instant TIMESTAMP_LTZ(3), "
    "pair BINARY(2), bytes BYTES, list ARRAY<STRING>, counts MAP<INT, INT>, who ROW<name STRING, age INT>"
)
TYPED_ROW = (
    '{"id":1,"flag":true,"tiny":-128,"small":32767,"big":9223372036854775807,"single":1.5,"real":0.25,"letters":"abc",'
    '"text":"Zoë","money":1234567890123456789012345.5,"day":"1969-12-31","clock":"13:05:00.250",'
    '"stamp":"2024-03-09T13:05:00.000001","instant":"2024-03-09T13:05:00Z","pair":"00ff","bytes":"7f",'
    '"list":["a",null],"counts":{"7":1},"who":{"name":"x","age":3}}\n'
)
CENTURY_MS = 100 * 365 * 24 * 3600 * 1000
# For the tables that are written through a raw client.
FOR_EVER = {"log.ttl": "0s"}


class MountedServer(WeirServer):
    """It sees its folder at MOUNT."""

    def __init__(self, folder, settings=None):
        script = f'mount --bind "$0" {MOUNT} && exec "$@"'
        launcher = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, str(folder)]
        # The last batch of an idempotent writer is sent again, however old the folder is.
        lasting = {"server.writer-id.expiration-time": "36500d"}
        super().__init__(folder, lance_settings() | lasting | (settings or {}), launcher=launcher)

    def command(self):
        return [f"{MOUNT}/data" if word == str(self.data_dir) else word for word in super().command()]
