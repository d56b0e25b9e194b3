"""The cores, the CPU time and the memory of this machine's processes."""

import os
import platform
import re
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

CPUS = Path("/sys/devices/system/cpu")
COMPILER_THREADS = ("C1 Compiler", "C2 Compiler", "Sweeper thread")


@dataclass(frozen=True)
class Cores:
    server: frozenset[int]
    generator: frozenset[int]
    all: frozenset[int]

    @classmethod
    def divide(cls, for_server: int) -> Self:
        """Keeps the generator off the server's cores, and off their hyperthreads, as far as the machine allows."""
        usable = sorted(os.sched_getaffinity(0))
        server = frozenset(usable[-for_server:])
        others = frozenset(usable) - server
        physical = {_physical_core(cpu) for cpu in server}
        apart = frozenset(cpu for cpu in others if _physical_core(cpu) not in physical)
        return cls(server, apart or others or server, frozenset(usable))


def _physical_core(cpu: int) -> str:
    siblings = CPUS / f"cpu{cpu}/topology/thread_siblings_list"
    return siblings.read_text() if siblings.exists() else str(cpu)


@contextmanager
def pinned(cores: Iterable[int]) -> Iterator[None]:
    """Processes started inside stay on `cores`."""
    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores)
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)


def memory_bytes(pids: Iterable[int], kind: Literal["VmRSS", "VmHWM"]) -> int:
    """Resident memory, now or at its peak. Mapped files count for one process only, as the JVMs share theirs."""
    statuses = [_sizes_in(Path(f"/proc/{pid}/status")) for pid in pids]
    files = [status["RssFile"] for status in statuses]
    return sum(status[kind] for status in statuses) - sum(files) + max(files)


def open_files(pid: int) -> int:
    return len(os.listdir(f"/proc/{pid}/fd"))


def reset_memory_peaks(pids: Iterable[int]) -> None:
    for pid in pids:
        Path(f"/proc/{pid}/clear_refs").write_text("5")


def cpu_seconds(pids: Iterable[int]) -> tuple[float, float]:
    """So far: without the JVMs' compiler threads, as `weir bench` counts it, and of those threads."""
    total = compiling = 0.0
    for pid in pids:
        total += time.clock_gettime(~pid << 3 | 2)  # What clock_getcpuclockid gives, which Python lacks.
        for thread in Path(f"/proc/{pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):  # The thread has just ended.
                if (thread / "comm").read_text().startswith(COMPILER_THREADS):
                    compiling += int((thread / "schedstat").read_text().split()[0]) / 1e9
    return total - compiling, compiling


def describe() -> str:
    model = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory_gb = _sizes_in(Path("/proc/meminfo"))["MemTotal"] / 1e9
    processor = model[1] if model else platform.machine()
    return f"{processor}, {len(os.sched_getaffinity(0))} cores, {memory_gb:.0f} GB, Linux {platform.release()}"


def _sizes_in(path: Path) -> dict[str, int]:
    return {name: int(size) * 1024 for name, size in re.findall(r"^(\w+):\s+(\d+) kB", path.read_text(), re.MULTILINE)}
