"""Runs a program that uses the official Java client, and talks to it in lines."""

import os
import subprocess
import threading
import time
from pathlib import Path
from queue import Empty, SimpleQueue

from bench.generator import BenchError
from tools import fluss_peer, maven

ARTIFACTS = (
    f"org.apache.fluss:fluss-client:{fluss_peer.VERSION}",
    "org.slf4j:slf4j-api:1.7.36",
    "org.slf4j:slf4j-nop:1.7.36",
)


class JavaClient:
    """The program's source is in this folder, and says what its commands and answers are."""

    def __init__(self, source: str, *arguments: str) -> None:
        classpath = os.pathsep.join(str(maven.jar(artifact)) for artifact in ARTIFACTS)
        jvm = ["-Xmx2g", "-XX:+UseParallelGC", "--add-opens=java.base/java.nio=ALL-UNNAMED", "-cp", classpath]
        environment = {name: value for name, value in os.environ.items() if name != "JAVA_TOOL_OPTIONS"}
        self._process = subprocess.Popen(
            ["java", *jvm, str(Path(__file__).with_name(source)), *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
        )
        self._answers: SimpleQueue[tuple[str, float] | None] = SimpleQueue()
        self._reader = threading.Thread(target=self._read)
        self._reader.start()

    def tell(self, command: str) -> None:
        print(command, file=self._process.stdin, flush=True)

    def answer(self, timeout_s: float) -> tuple[str, float] | None:
        """The next line, and when it came; or None if none does in time."""
        try:
            answer = self._answers.get(timeout=timeout_s)
        except Empty:
            return None
        if answer is None:
            raise BenchError(f"the Java client ended with status {self._process.wait()}, for the reason above")
        return answer

    def expect(self, line: str, timeout_s: float) -> None:
        answer = self.answer(timeout_s)
        if not answer:
            raise BenchError(f"the Java client did not say {line!r} within {timeout_s:.0f} s")
        if answer[0] != line:
            raise BenchError(f"the Java client said {answer[0]!r} in place of {line!r}")

    def close(self) -> None:
        with self._process:
            self._process.kill()
            self._reader.join()

    def _read(self) -> None:
        for line in self._process.stdout or ():
            self._answers.put((line.strip(), time.monotonic()))
        self._answers.put(None)
