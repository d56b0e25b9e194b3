"""Runs the Flink job that tiers Fluss's tables."""

import os
import subprocess
from collections.abc import Mapping
from pathlib import Path

from bench.generator import BenchError
from tools.flink import LAKE_RELEASE, flink_jars, lake_jars

SOURCE = Path(__file__).with_name("TieringJob.java")
# At the default of 30 s, the job's waits would be all that is measured.
POLL_INTERVAL = "100ms"


class TieringJob:
    """TieringJob.java, for the server at `address` that has the given `datalake.` settings."""

    def __init__(self, address: str, lake: Mapping[str, str], folder: Path, heap: str) -> None:
        folder.mkdir()
        jars = [*flink_jars(LAKE_RELEASE), *lake_jars(lake["datalake.format"])]
        classpath = os.pathsep.join(map(str, [folder, *jars]))
        # Apart from the run, so that the compiler's memory is not charged to the job.
        subprocess.run(["javac", "-proc:none", "-cp", classpath, "-d", folder, SOURCE], check=True)
        jvm = [
            f"-Xmx{heap}",
            "-XX:+UseG1GC",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            f"-Djava.io.tmpdir={folder}",
            "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn",
        ]
        settings = {"fluss.bootstrap.servers": address, "fluss.tiering.poll.table.interval": POLL_INTERVAL, **lake}
        command = ["java", *jvm, "-cp", classpath, SOURCE.stem, *(f"{key}={value}" for key, value in settings.items())]
        self._log_path = folder / "job.log"
        with open(self._log_path, "wb") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    @property
    def pid(self) -> int:
        return self._process.pid

    def check(self) -> None:
        """Raises `BenchError` if the job has failed."""
        if self._process.poll() is not None:
            raise BenchError(f"the tiering job failed:\n{self._log_path.read_text(errors='replace')[-8000:]}")

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
