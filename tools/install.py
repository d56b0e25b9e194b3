"""Installs the release build: the program, the C++ client and the libraries that they load.

What is installed needs only the C library, and can be moved.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

from tools.project import build_folder

COMPLETIONS = {
    "bash": "share/bash-completion/completions/weir",
    "zsh": "share/zsh/site-functions/_weir",
    "fish": "share/fish/vendor_completions.d/weir.fish",
}
# The folders that hold nothing but Weir's files. An installation replaces them whole.
OWN_FOLDERS = ("lib/weir", "lib/cmake/Weir", "include/weir", "share/doc/weir")

# The toolchain's libraries have its path built in. Where they find certificates and terminals, they get the machine's.
SYSTEM_PATHS = {
    b"/ssl/cacert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl/cert.pem": b"/etc/ssl/certs/ca-certificates.crt",
    b"/ssl/certs": b"/etc/ssl/certs",
    b"/share/terminfo": b"/lib/terminfo:/usr/share/terminfo",
}
# Their settings and plug-ins are looked for where only root can write, and not in the builder's home.
OTHER_PATHS = b"/usr/lib/weir"


def toolchain() -> Path:
    return Path(os.environ["WEIR_TOOLCHAIN"])


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def loaded_libraries(program: Path) -> dict[str, Path]:
    """Those of the toolchain, by the names that they are asked for under."""
    found = {name: Path(path) for name, path in re.findall(r"(\S+) => (/.*) \(0x", output_of("ldd", program))}
    return {name: path.resolve() for name, path in found.items() if path.is_relative_to(toolchain())}


def without_prefix(library: bytes, prefix: bytes) -> bytes:
    """Rewrites each C string from `prefix` on, and pads it with zeros, as conda did when it put `prefix` there."""

    def rewrite(match: re.Match[bytes]) -> bytes:
        text = SYSTEM_PATHS.get(match[1]) or match[0].replace(prefix, OTHER_PATHS)
        if len(text) > len(match[0]):
            raise ValueError(f"{text!r} does not fit in the place of {match[0]!r}")
        return text.ljust(len(match[0]), b"\0")

    return re.sub(re.escape(prefix) + rb"([^\0]*)", rewrite, library)


def add_licences(libraries: Iterable[Path], folder: Path) -> None:
    """Lists the packages that `libraries` are from, with the licence files that the installer has kept of each."""
    files = {str(path.relative_to(toolchain().resolve())) for path in libraries}
    folder.mkdir()
    lines = []
    for record in sorted((toolchain() / "conda-meta").glob("*.json")):
        package = json.loads(record.read_text())
        if files.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package.get('license')}\n")
        texts = Path(package.get("extracted_package_dir", "")) / "info/licenses"
        if texts.is_dir():
            shutil.copytree(texts, folder / package["name"])
    (folder / "README").write_text(
        "The libraries in lib/weir are from these conda-forge packages.\n\n" + "".join(lines)
    )


def stage(folder: Path) -> None:
    """Fills `folder`, which is empty, as a prefix."""
    build = build_folder("release")
    output_of("cmake", "--install", build, "--prefix", folder)
    output_of("strip", "--strip-debug", folder / "bin/weir", *(folder / "lib/weir").glob("*.a"))
    libraries = loaded_libraries(build / "weir")
    for name, path in libraries.items():
        (folder / "lib/weir" / name).write_bytes(without_prefix(path.read_bytes(), os.fsencode(toolchain())))
    add_licences(libraries.values(), folder / "share/doc/weir/licences")
    for shell, name in COMPLETIONS.items():
        (folder / name).parent.mkdir(parents=True)
        (folder / name).write_text(output_of(folder / "bin/weir", "completion", shell))
    for path in [folder, *folder.rglob("*")]:
        path.chmod(0o755 if path.is_dir() or path == folder / "bin/weir" else 0o644)


def install(prefix: Path) -> None:
    """Moves files into place rather than write over them, so a server that runs from `prefix` comes to no harm."""
    prefix.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".weir-install-", dir=prefix) as temporary:
        stage(Path(temporary))
        for name in (*OWN_FOLDERS, *COMPLETIONS.values(), "bin/weir"):
            (prefix / name).parent.mkdir(parents=True, exist_ok=True)
            if (prefix / name).is_dir():
                shutil.rmtree(prefix / name)
            (prefix / name).unlink(missing_ok=True)
            shutil.move(Path(temporary, name), prefix / name)


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev install", description=__doc__)
    parser.add_argument("prefix", type=Path, metavar="PREFIX", help="such as ~/.local or /usr/local")
    prefix = parser.parse_args().prefix.expanduser().resolve()
    os.umask(0o022)
    try:
        install(prefix)
    except OSError as error:
        print(f"dev: cannot install into {prefix}: {error}", file=sys.stderr)
        return 1
    print(prefix / "bin/weir")
    return 0


if __name__ == "__main__":
    sys.exit(main())
