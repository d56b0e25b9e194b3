"""Runs clang-tidy in parallel, and remembers what passed.

A pass is remembered under a hash of the source, the project headers that it reaches, its flags and the settings.
Paths enter the hash relative to the checkout, so all checkouts share the results. The libraries' headers and
clang-tidy itself are covered by the flags, which name the toolchain's folder and so the version of environment.yml.
"""

import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.compile_commands import compilations
from tools.project import CORES, ROOT, build, build_folder, cache

INCLUDE = re.compile(rb'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)
INCLUDE_FLAGS = ("-isystem", "-I")
# The flags are GCC's, and the compiler's warnings are the build's business.
EXTRA_FLAGS = ("-w",)
# Nearly every file reaches these, and parsing them would be over a third of its time. A longer list gains nothing.
COMMON_HEADERS = """
    algorithm atomic chrono condition_variable coroutine deque filesystem functional map memory mutex numeric optional
    random ranges set span string thread variant vector absl/functional/any_invocable.h fmt/format.h
"""


@dataclass(frozen=True)
class Unit:
    """One source file and the command that compiles it, less its input and output."""

    source: Path
    compiler: str
    flags: tuple[str, ...]

    def project_include_folders(self, root: Path) -> list[Path]:
        folders = (flag.removeprefix(name) for flag in self.flags for name in INCLUDE_FLAGS if flag.startswith(name))
        return [folder for folder in map(Path, folders) if folder.is_relative_to(root)]


def parse_unit(source: Path, command: Sequence[str]) -> Unit:
    compiler, *arguments = command
    words, flags = iter(arguments), []
    for word in words:
        if word in ("-o", "-c"):
            next(words)
        else:
            flags.append(word + next(words) if word in INCLUDE_FLAGS else word)
    return Unit(source, compiler, (*flags, *EXTRA_FLAGS))


def units_of(sources: Iterable[Path]) -> list[Unit]:
    """A source that the release build leaves out, such as a fuzz target, gets the flags of all the others."""
    compiled = compilations(build_folder("release"), ROOT).items()
    known = {source: parse_unit(source, how.command) for source, how in compiled if source.suffix == ".cc"}
    compiler = next(iter(known.values())).compiler
    all_flags = tuple(sorted({flag for unit in known.values() for flag in unit.flags}))
    return [known.get(source) or Unit(source, compiler, all_flags) for source in sources]


def reached_files(unit: Unit, root: Path) -> set[Path]:
    """The source and every header under `root` that it may include, directly or not."""
    folders = unit.project_include_folders(root)
    reached, unread = {unit.source}, [unit.source]
    while unread:
        file = unread.pop()
        for name in INCLUDE.findall(file.read_bytes()):
            for header in ((folder / name.decode()).resolve() for folder in (file.parent, *folders)):
                if header not in reached and header.is_file():
                    reached.add(header)
                    unread.append(header)
    return reached


def fingerprint(unit: Unit, root: Path) -> str:
    settings = [folder / ".clang-tidy" for folder in unit.source.parents if folder.is_relative_to(root)]
    files = sorted(reached_files(unit, root) | set(filter(Path.exists, settings)))
    contents = [f"{file} {hashlib.sha256(file.read_bytes()).hexdigest()}" for file in files]
    text = "\n".join([str(unit.source), unit.compiler, *unit.flags, *contents])
    return hashlib.sha256(text.replace(str(root), "").encode()).hexdigest()


def precompile(unit: Unit, folder: Path) -> list[str]:
    """Returns the flags that give a file the common headers, whatever its own level of optimisation."""
    header, compiled = folder / "common.h", folder / "common.pch"
    header.write_text("".join(f"#include <{name}>\n" for name in COMMON_HEADERS.split()))
    target = Path(unit.compiler).name.removesuffix("-g++")
    libraries = Path(unit.compiler).parents[1] / "include"
    flags = [f"--target={target}", "-std=c++20", "-O2", "-DNDEBUG", f"-isystem{libraries}", *EXTRA_FLAGS]
    command = ["clang++", "--no-default-config", *flags, "-fpch-instantiate-templates", "-xc++-header"]
    subprocess.run([*command, header, "-o", compiled], check=True)
    return ["-O2", "-include-pch", str(compiled)]


def write_database(units: Sequence[Unit]) -> Path:
    folder = build_folder("lint")
    folder.mkdir(exist_ok=True)
    common = precompile(units[0], folder) if units else []
    entries = [
        {
            "directory": str(ROOT),
            "file": str(unit.source),
            "arguments": [unit.compiler, *unit.flags, *common, str(unit.source)],
        }
        for unit in units
    ]
    (folder / "compile_commands.json").write_text(json.dumps(entries))
    return folder


def check(unit: Unit, database: Path, mark: Path) -> bool:
    result = subprocess.run(["clang-tidy", "--quiet", "-p", database, unit.source], capture_output=True, text=True)
    if result.returncode == 0:
        mark.touch()
    else:
        print(f"clang-tidy: {unit.source.relative_to(ROOT)}\n{result.stdout}{result.stderr}", flush=True)
    return result.returncode == 0


def passes(files: Iterable[Path]) -> bool:
    """Checks the sources among `files`. A header is checked through the source of the same name."""
    sources: Sequence[Path] = sorted(filter(Path.exists, {file.with_suffix(".cc") for file in files}))
    if not sources:
        return True
    build("release", "weir_generated")
    passed = cache() / "clang-tidy"
    passed.mkdir(exist_ok=True)
    marks = {unit: passed / fingerprint(unit, ROOT) for unit in units_of(sources)}
    unchecked = [unit for unit, mark in marks.items() if not mark.exists()]
    print(f"clang-tidy: checking {len(unchecked)} of {len(marks)} files; the rest are unchanged", file=sys.stderr)
    database = write_database(unchecked)
    with ThreadPoolExecutor(CORES) as pool:
        return all(list(pool.map(lambda unit: check(unit, database, marks[unit]), unchecked)))
