"""Fetches published jars through Maven, into its local repository."""

import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from tools.project import cache, cache_lock

REPOSITORY = Path.home() / ".m2" / "repository"
# Where Debian and Red Hat keep the machine's certificate authorities for Java.
TRUST_STORES = (Path("/etc/ssl/certs/java/cacerts"), Path("/etc/pki/java/cacerts"))
POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>weir</groupId><artifactId>classpath</artifactId><version>0</version><packaging>pom</packaging>
  <dependencies>{}</dependencies>
</project>
"""
DEPENDENCY = "<dependency><groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version></dependency>"
# Later releases of the plug-in resolve an artifact's POM even when they do not need it.
GET_WITHOUT_POM = "org.apache.maven.plugins:maven-dependency-plugin:2.8:get"


def environment() -> dict[str, str]:
    """The toolchain's JDK has a list of authorities of its own, which lacks any that the machine has added."""
    trust = [f"-Djavax.net.ssl.trustStore={store}" for store in TRUST_STORES if store.exists()][:1]
    return os.environ | {"MAVEN_OPTS": " ".join([*trust, os.environ.get("MAVEN_OPTS", "")])}


def jar(artifact: str, *, read_pom: bool = True) -> Path:
    """The jar of `group:name:version`, without its dependencies. Turn `read_pom` off if its parent POM is missing."""
    group, name, version = artifact.split(":")
    path = REPOSITORY.joinpath(*group.split("."), name, version, f"{name}-{version}.jar")
    if not path.exists():
        with cache_lock("maven"):
            _run("dependency:get" if read_pom else GET_WITHOUT_POM, "-Dtransitive=false", f"-Dartifact={artifact}")
    return path


def jars_with_dependencies(artifacts: Sequence[str]) -> list[Path]:
    """The jars of `artifacts` and all that they need. Maven is asked once for each list, and its answer is kept.

    A fourth part of a name is a classifier.
    """
    pom = POM.format("".join(_dependency(*artifact.split(":")) for artifact in artifacts))
    folder = cache() / "classpaths" / hashlib.sha256(pom.encode()).hexdigest()[:12]
    answer = folder / "classpath"

    def listed() -> list[Path]:
        return [Path(name) for name in answer.read_text().split(os.pathsep)]

    with cache_lock("maven"):
        if not answer.exists() or not all(path.exists() for path in listed()):
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "pom.xml").write_text(pom)
            _run("dependency:build-classpath", f"--file={folder / 'pom.xml'}", f"-Dmdep.outputFile={folder / 'new'}")
            (folder / "new").replace(answer)
        return listed()


def _dependency(group: str, name: str, version: str, classifier: str = "") -> str:
    plain = DEPENDENCY.format(group, name, version)
    return plain.replace("</version>", f"</version><classifier>{classifier}</classifier>") if classifier else plain


def _run(*arguments: str) -> None:
    command = ["mvn", "-q", "-B", "-U", f"-Dmaven.repo.local={REPOSITORY}", *arguments]
    subprocess.run(command, check=True, stdout=sys.stderr, cwd=cache(), env=environment())
