"""A log table in a local lake, as a reader finds it. It asks the server nothing."""

import json
import time
from pathlib import Path

import pyarrow as pa
from pyarrow import parquet

from tools.lake_readers import table_folder


class LakeFolder:
    def __init__(self, warehouse: Path, lake_format: str, database: str, table: str) -> None:
        self._is_paimon = lake_format == "paimon"
        self._folder = Path(table_folder(lake_format, str(warehouse), database, table))
        self._next_version = 1
        # For each commit so far: how many rows the table then had, and when `look` found it, in seconds since 1970.
        self.counts = [0]
        self.seen_at = [0.0]

    def look(self) -> int:
        """Takes note of new commits, and returns how many rows the table has now."""
        while (path := self._commit_path(self._next_version)).exists():
            self.seen_at.append(time.time())
            self.counts.append(self._count_in(path))
            self._next_version += 1
        return self.counts[-1]

    def read(self, *columns: str) -> pa.Table:
        """From every data file. Nothing compacts these tables, so those are the table's rows."""
        return pa.concat_tables(parquet.ParquetFile(file).read(columns) for file in self._folder.rglob("*.parquet"))

    def size(self) -> int:
        return sum(file.stat().st_size for file in self._folder.rglob("*") if file.is_file())

    def _commit_path(self, version: int) -> Path:
        return self._folder / (
            f"snapshot/snapshot-{version}" if self._is_paimon else f"metadata/v{version}.metadata.json"
        )

    def _count_in(self, path: Path) -> int:
        commit = json.loads(path.read_bytes())
        if self._is_paimon:
            return int(commit["totalRecordCount"])
        counts = {one["snapshot-id"]: one["summary"]["total-records"] for one in commit.get("snapshots", ())}
        return int(counts.get(commit.get("current-snapshot-id"), 0))
