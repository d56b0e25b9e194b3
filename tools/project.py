"""Where things are in a checkout, and how to build them."""

import fcntl
import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORES = len(os.sched_getaffinity(0))


def cache() -> Path:
    """The folder that all checkouts share, as `./dev` chose it."""
    if "WEIR_CACHE" not in os.environ:
        raise RuntimeError("WEIR_CACHE is not set: run this through `./dev exec`")
    return Path(os.environ["WEIR_CACHE"])


@contextmanager
def cache_lock(name: str) -> Iterator[None]:
    """Keeps other checkouts out of one part of the cache."""
    with open(cache() / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def conda_programs(folder: str) -> Path:
    """The bin/ of the programs that `folder`/environment.yml lists, which are installed on first use."""
    script = 'set -euo pipefail; root=$1; source "$root/tools/toolchain.sh"; find_programs "$2"'
    return Path(subprocess.check_output(["bash", "-c", script, "bash", ROOT, folder], text=True).strip()) / "bin"


def build_folder(preset: str) -> Path:
    return ROOT / "build" / preset


def build(preset: str, *targets: str) -> None:
    """Configures if needed and builds. Raises `subprocess.CalledProcessError` if that fails."""
    subprocess.run([ROOT / "dev", "build", preset, *targets], check=True)


def weir_program() -> Path:
    """The program under test: $WEIR_PROGRAM, or else the release build."""
    return Path(os.environ.get("WEIR_PROGRAM") or build_folder("release") / "weir").resolve()
