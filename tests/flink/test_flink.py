"""Weir through the unmodified Flink connectors. The tests themselves are JUnit's, in weir/flink/ and weir/lake/.

Those of one test here share a JVM and a mini-cluster, whose warnings go to flink.log in the temporary folder.
$WEIR_FLINK_TESTS chooses some by a part of their class names, such as `Lookup|Recovery`.
"""

import os
from pathlib import Path

import pytest

from tests.flink.launcher import launcher
from tests.java.junit import CompiledTests, sources_of
from tools import flink, maven
from tools.project import ROOT, weir_program

SOURCES = Path(__file__).parent / "weir"


@pytest.fixture
def run_package(start_weir, tmp_path):
    def run(package, release, jars, *selection, properties):
        sources = {
            *sources_of(["support"]),
            *SOURCES.glob("flink/support/*.java"),
            *SOURCES.glob(f"{package}/**/*.java"),
        }
        # Only for the class that submits jobs to a running mini-cluster, which needs none of its dependencies.
        test_utils = maven.jar(f"org.apache.flink:flink-test-utils:{release}")
        tests = CompiledTests(sorted(sources), [*jars, test_utils], tmp_path / "classes")
        chosen = os.environ.get("WEIR_FLINK_TESTS", "")
        classes = [f"--select-package=weir.{package}", f"--include-classname=.*({chosen}).*Test"]
        with launcher(start_weir) as port:
            common = {
                "weir.launcher.port": port,
                "weir.program": weir_program(),
                "junit.jupiter.execution.timeout.default": "5m",
                "org.slf4j.simpleLogger.defaultLogLevel": "warn",
                "org.slf4j.simpleLogger.logFile": tmp_path / "flink.log",
            }
            tests.run(*classes, *selection, properties=common | properties)

    return run


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("release", ["2.2.0", pytest.param("1.20.3", marks=pytest.mark.long)])
def test_flink_sql(release, address, run_package):
    selection = ["--exclude-tag=since-flink-2"] if release.startswith("1.") else []
    properties = {"weir.address": address, "weir.examples": ROOT / "examples" / "flink"}
    run_package("flink", release, flink.flink_jars(release), *selection, properties=properties)


@pytest.mark.long
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("lake_format", flink.LAKE_FORMATS)
def test_union_read_and_the_tiering_job(lake_format, run_package):
    jars = flink.flink_jars_with_lake(lake_format)
    others = [f"--exclude-tag={other}" for other in flink.LAKE_FORMATS if other != lake_format]
    run_package("lake", flink.LAKE_RELEASE, jars, *others, properties={"weir.lake.format": lake_format})
