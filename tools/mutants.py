"""Builds a program with one rule taken out, to show that a checker notices. The sources and the build stay as they are.

A changed copy of one file is compiled with that file's flags and linked ahead of the library that has the original.
"""

import argparse
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tools.compile_commands import compilations
from tools.project import ROOT, build, build_folder


class MutationError(Exception):
    """The mutation no longer fits the source, or the target does not have the file."""


@dataclass(frozen=True)
class Mutation:
    """`pattern` must match `source` exactly once. `replacement` is as for `re.sub`."""

    source: str
    pattern: str
    replacement: str

    def apply(self, text: str) -> str:
        changed, count = re.subn(self.pattern, self.replacement, text, flags=re.MULTILINE)
        if count != 1 or changed == text:
            raise MutationError(f"{self.pattern!r} must change one place in {self.source}, and matches {count}")
        return changed


def first_statement(source: str, function: str, statement: str) -> Mutation:
    """Puts `statement` at the start of the body of `function`."""
    return Mutation(source, rf"^\S[^\n(]*\b{function}\([^;{{]*\{{", rf"\g<0> {statement}")


NO_EPOCH_TRUNCATION = first_statement("src/weir/log/epochs.cc", "CommonEnd", "return end;")
NO_SYNC = Mutation("src/weir/log/log.cc", r"return file->Sync\(\);", "return Status();")
NO_LOOKUP_LEASE = first_statement("src/weir/replication/leader_state.cc", "HoldsLeaseAt", "return true;")
MUTATIONS = {"no-epoch-truncation": NO_EPOCH_TRUNCATION, "no-sync": NO_SYNC, "no-lookup-lease": NO_LOOKUP_LEASE}


def build_mutant(mutation: Mutation, target: str, folder: Path, preset: str = "release") -> Path:
    """Builds `target` as usual, then its mutant in `folder`, and returns the mutant's path."""
    build(preset, target)
    return relink(mutation, target, folder, ROOT, build_folder(preset))


def relink(mutation: Mutation, target: str, folder: Path, sources: Path, built: Path) -> Path:
    """Makes the mutant of a `target` that CMake and Ninja have built from `sources` into `built`."""
    folder.mkdir(parents=True, exist_ok=True)
    original = sources / mutation.source
    copy, program = folder.resolve() / original.name, folder.resolve() / target
    copy.write_text(mutation.apply(original.read_text()))
    compilation = compilations(built, sources).get(original.resolve())
    if compilation is None:
        raise MutationError(f"{built} does not compile {original}")
    compiling = compilation.command
    linking = _link_command(target, built, replaced=compiling[compiling.index("-o") + 1])

    mutated = copy.with_suffix(".o")
    if compilation.file.resolve() != original.resolve():
        included = f'"{original.relative_to(sources / "src")}"'
        unit = compilation.file.read_text().replace(included, f'"{copy}"')
        copy = copy.with_name(compilation.file.name)
        copy.write_text(unit)
    compiling[compiling.index("-c") + 1] = str(copy)
    compiling[compiling.index("-o") + 1] = str(mutated)
    subprocess.run([*compiling, "-w", f"-iquote{original.parent}"], cwd=built, check=True)
    linking[linking.index("-o") + 1] = str(program)
    subprocess.run([linking[0], mutated, *linking[1:]], cwd=built, check=True)
    return program


def _link_command(target: str, built: Path, replaced: str) -> list[str]:
    """Without the object file `replaced`, and writing nothing into `built`."""
    commands = subprocess.check_output(["ninja", "-t", "commands", target], cwd=built, text=True)
    if replaced not in commands:
        raise MutationError(f"{target} is not made from {replaced}")
    (link,) = (step for step in commands.splitlines()[-1].split(" && ") if " -o " in step)
    return [word for word in shlex.split(link) if word != replaced and "--dependency-file" not in word]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.mutants", description=__doc__)
    parser.add_argument("mutation", choices=MUTATIONS)
    parser.add_argument("target", help="a program of the build, such as weir")
    parser.add_argument("folder", type=Path, help="where to put the mutant, whose path is printed")
    args = parser.parse_args()
    try:
        print(build_mutant(MUTATIONS[args.mutation], args.target, args.folder))
    except (MutationError, subprocess.CalledProcessError) as error:
        print(f"mutants: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
