"""The published jars of Apache Flink with the Fluss connector, and of the lake formats that it reads and writes."""

from pathlib import Path

from tools import maven
from tools.fluss_peer import VERSION as FLUSS_VERSION

# The one release for which both formats publish a connector that Fluss's can call.
LAKE_RELEASE = "1.20.3"
LAKE_FORMATS = ("paimon", "iceberg")
MODULES = ("clients", "connector-files", "json", "table-api-java-bridge", "table-planner-loader", "table-runtime")
LAKE_CONNECTORS = {
    "paimon": "org.apache.paimon:paimon-flink-1.20:1.3.1",
    "iceberg": "org.apache.iceberg:iceberg-flink-runtime-1.20:1.10.1",
}
# Fluss's plug-in for Iceberg has the format's library inside it, and the one for Paimon does not.
LAKE_LIBRARIES = {"paimon": ["org.apache.paimon:paimon-bundle:1.3.1"], "iceberg": []}
HADOOP = (
    "org.apache.hadoop:hadoop-client-api:3.3.6",
    "org.apache.hadoop:hadoop-client-runtime:3.3.6",
    "commons-logging:commons-logging:1.1.3",
)


def flink_jars(release: str) -> list[Path]:
    line = release.rsplit(".", 1)[0]
    flink = [f"org.apache.flink:flink-{module}:{release}" for module in (*MODULES, "connector-base")]
    return [
        *maven.jars_with_dependencies([*flink, f"org.apache.fluss:fluss-flink-{line}:{FLUSS_VERSION}"]),
        maven.jar("org.slf4j:slf4j-simple:1.7.36"),
    ]


def flink_jars_with_lake(lake_format: str) -> list[Path]:
    """All that Flink needs for union read, `$lake` and the tiering job."""
    return [*flink_jars(LAKE_RELEASE), maven.jar(LAKE_CONNECTORS[lake_format]), *_plug_in(lake_format)]


def lake_jars(lake_format: str) -> list[Path]:
    """What a JVM needs for the format if it does not have the format's own Flink connector, as Fluss's servers."""
    return [*map(maven.jar, LAKE_LIBRARIES[lake_format]), *_plug_in(lake_format)]


def lake_settings(lake_format: str, warehouse: Path) -> dict[str, str]:
    """For a lake in a local folder. Weir, Fluss and the tiering job all take them."""
    catalog = {"paimon": {"metastore": "filesystem"}, "iceberg": {"type": "hadoop"}}[lake_format]
    own = catalog | {"warehouse": str(warehouse)}
    return {"datalake.format": lake_format} | {f"datalake.{lake_format}.{name}": value for name, value in own.items()}


def _plug_in(lake_format: str) -> list[Path]:
    plug_in = maven.jar(f"org.apache.fluss:fluss-lake-{lake_format}:{FLUSS_VERSION}", read_pom=False)
    return [plug_in, *map(maven.jar, HADOOP)]
