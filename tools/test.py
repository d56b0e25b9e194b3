"""Builds Weir and runs its test suites. Arguments after `--` go to pytest."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from tools.project import CORES, ROOT, build, build_folder

SANITIZER_ENVIRONMENT = {
    # The prebuilt protobuf fills repeated fields without marking their elements as in use.
    "ASAN_OPTIONS": "detect_container_overflow=0",
    # RocksDB and Arrow are prebuilt, so the thread sanitizer cannot see their locks.
    "TSAN_OPTIONS": f"ignore_noninstrumented_modules=1 halt_on_error=1 suppressions='{ROOT}/tools/tsan.supp'",
    "UBSAN_OPTIONS": "print_stacktrace=1",
}
THREE_NODES = ("tests/conformance", "tests/old_client", "tests/java", "--nodes=3")
# The comparisons with Apache Fluss are between single nodes.
NO_COMPARISON = "not fluss_agree and not true_of_fluss"


@dataclass(frozen=True)
class Suite:
    about: str
    pytest: Sequence[str] = ()
    unit_tests: bool = False
    preset: str = "release"
    environment: Mapping[str, str] = field(default_factory=dict)


# It is in no group, since only the caller has the connector's jar. The long tests in its folder need none.
SPARK = Suite("Spark in local mode, with the Fluss connector in CONNECTOR_JAR", ["tests/spark", "-m", "not long"])


def long_suites() -> dict[str, Suite]:
    sanitized = ("tests/conformance", "tests/wire", "-m", "not long", "--timeout=900")
    named = {
        "asan": Suite("unit, conformance and wire; address and UB sanitizers", sanitized, True, "asan"),
        "tsan": Suite("unit, conformance and wire; thread sanitizer", sanitized, True, "tsan"),
        "fuzz": Suite("the libFuzzer targets", ["tests/fuzz"]),
        "differential": Suite("the long comparison with Apache Fluss", ["tests/java", "-m", "long"]),
        "rust": Suite("the official Rust client", ["tests/rust"]),
        "simulation": Suite("10,000 simulated runs, and planted faults", ["tests/simulation", "--capture=no"]),
        "scale": Suite("10,000 buckets within a budget", ["tests/scale", "--capture=no"]),
    }
    covered = [f"--ignore={suite.pytest[0]}" for suite in named.values() if suite.preset == "release"]
    return named | {
        "replicated_all": Suite(
            "every official client on three nodes", ["tests/rust", *THREE_NODES, "-k", NO_COMPARISON]
        ),
        "faults": Suite("long fault runs, and any other test marked long", ["-m", "long", *covered]),
    }


def default_suites() -> dict[str, Suite]:
    """The unit tests, and each folder of tests/ that is neither Spark's nor a long suite as a whole."""
    folders = {file.relative_to(ROOT).parts[1] for file in ROOT.glob("tests/*/**/test_*.py")}
    folders -= {"spark", *long_suites()}
    black_box = {name: Suite(f"tests/{name}", [f"tests/{name}", "-m", "not long"]) for name in sorted(folders)}
    most = f"{NO_COMPARISON} and not client_0_9"
    replicated = Suite("the Python clients and Java 1.0 on three nodes", [*THREE_NODES, "-k", most])
    return (
        {"unit": Suite("the *_test.cc files beside the code", unit_tests=True)} | black_box | {"replicated": replicated}
    )


def passes(suite: Suite, pytest_arguments: Sequence[str]) -> bool:
    folder = build_folder(suite.preset)
    environment = SANITIZER_ENVIRONMENT | os.environ | {"WEIR_PROGRAM": str(folder / "weir"), **suite.environment}
    commands = []
    if suite.unit_tests:
        commands.append(["ctest", f"--test-dir={folder}", "--output-on-failure", "--no-tests=error", f"-j{CORES}"])
    if suite.pytest:
        commands.append([sys.executable, "-m", "pytest", "-q", *suite.pytest, *pytest_arguments])
    return all([subprocess.run(command, cwd=ROOT, env=environment).returncode == 0 for command in commands])


def build_for(suites: Sequence[Suite]) -> None:
    for preset in dict.fromkeys(suite.preset for suite in suites):
        with_unit_tests = any(suite.unit_tests and suite.preset == preset for suite in suites)
        build(preset, "all" if with_unit_tests else "weir")


def spark_suite(jar: str | None, parser: argparse.ArgumentParser) -> Suite:
    """A relative path starts at the root of the checkout."""
    usage = "run `./dev test spark CONNECTOR_JAR`, with the jar of the Fluss 0.9.1 connector for Spark 3.5"
    if jar is None:
        parser.error(f"the connector is missing: {usage}")
    if not (ROOT / jar).is_file():
        parser.error(f"there is no file {ROOT / jar}: {usage}")
    return replace(SPARK, environment={"WEIR_SPARK_CONNECTOR": str(ROOT / jar)})


def choose(arguments: Sequence[str]) -> dict[str, Suite]:
    groups = {"default": default_suites(), "long": long_suites()}
    choices = groups | {name: {name: suite} for group in groups.values() for name, suite in group.items()}
    listing = "\n".join(
        f"{title}:\n" + "".join(f"  {name:16}{suite.about}\n" for name, suite in group.items())
        for title, group in groups.items()
    )
    listing += f"\nin neither group:\n  spark CONNECTOR_JAR\n  {'':16}{SPARK.about}\n"
    parser = argparse.ArgumentParser(
        prog="./dev test", description=__doc__, epilog=listing, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="a group or a suite from below (default: default)")
    words = iter(parser.parse_args(arguments).suites or ["default"])
    suites: dict[str, Suite] = {}
    for name in words:
        if name == "spark":
            suites[name] = spark_suite(next(words, None), parser)
        elif name in choices:
            suites |= choices[name]
        else:
            parser.error(f"there is no suite {name!r}: choose from {', '.join(choices)}, spark")
    return suites


def main() -> int:
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    suites = choose(arguments[:split])
    try:
        build_for(list(suites.values()))
    except subprocess.CalledProcessError:
        print("test: the build failed", file=sys.stderr)
        return 1
    summary, failed = [], False
    for name, suite in suites.items():
        print(f"\n== {name}: {suite.about}", flush=True)
        started = time.monotonic()
        passed = passes(suite, arguments[split + 1 :])
        failed |= not passed
        summary.append(f"{name:16}{'passed' if passed else 'FAILED'}{time.monotonic() - started:6.0f} s")
    print("", *summary, sep="\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
