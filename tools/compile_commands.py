"""What a build compiles, and how. Most sources are compiled as parts of a unit: see cmake/units.cmake."""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Compilation:
    command: list[str]
    # What the command names: the source itself, or the unit that includes it.
    file: Path


def compilations(built: Path, root: Path) -> dict[Path, Compilation]:
    """By source, for a build of the checkout at `root`."""
    found = {}
    for entry in json.loads((built / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        parts = re.findall(r'#include "(.+)"', file.read_text()) if file.name.endswith(".unit.cc") else []
        for source in [root / "src" / part for part in parts] or [file]:
            found[source.resolve()] = Compilation(shlex.split(entry["command"]), file)
    return found
