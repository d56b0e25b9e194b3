"""Packs the release build as a tarball that runs wherever it is unpacked, and as a .deb with a systemd unit."""

import argparse
import hashlib
import re
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.install import output_of, stage
from tools.project import ROOT

DEBIAN = ROOT / "deploy/debian"
SCRIPTS = ("postinst", "prerm", "postrm")


def pack(archive: Path, members: Mapping[str, Path]) -> Path:
    """A .tar.gz of files and folders, by their names in it, that belong to root."""

    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo:
        return member.replace(uid=0, gid=0, uname="root", gname="root", mtime=int(member.mtime), deep=False)

    with tarfile.open(archive, "w:gz", compresslevel=6, format=tarfile.GNU_FORMAT) as tar:
        for name, path in members.items():
            tar.add(path, name, filter=owned_by_root)
    return archive


def oldest_glibc(prefix: Path) -> str:
    """The newest version of its symbols that any file asks for."""
    needs = output_of("readelf", "--version-info", prefix / "bin/weir", *(prefix / "lib/weir").glob("*.so*"))
    return f"2.{max(map(int, re.findall(r'GLIBC_2[.]([0-9]+)', needs)))}"


def put(path: Path, text: str, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)


def make_deb(package: Path, prefix: Path, version: str, scratch: Path) -> Path:
    """It is written here, and not by dpkg-deb, so that it can be made on any distribution."""
    root, control = scratch / "root", scratch / "control"
    shutil.copytree(prefix, root / "usr", copy_function=lambda old, new: Path(new).hardlink_to(old))
    (root / "usr/share/zsh/site-functions").rename(root / "usr/share/zsh/vendor-completions")
    put(root / "usr/lib/systemd/system/weir.service", (DEBIAN / "weir.service").read_text())
    put(root / "usr/share/doc/weir/copyright", (ROOT / "LICENSE").read_text())
    put(root / "etc/weir/server.yaml", (DEBIAN / "server.yaml").read_text(), 0o640)
    files = sorted(path for path in (root / "usr").rglob("*") if path.is_file())
    size_kib = sum(path.stat().st_size for path in files) // 1024
    fields = (DEBIAN / "control").read_text().format(version=version, glibc=oldest_glibc(prefix), size_kib=size_kib)
    sums = (f"{hashlib.md5(path.read_bytes()).hexdigest()}  {path.relative_to(root)}\n" for path in files)
    put(control / "control", fields)
    put(control / "md5sums", "".join(sums))
    put(control / "conffiles", "/etc/weir/server.yaml\n")
    for name in SCRIPTS:
        put(control / name, (DEBIAN / name).read_text(), 0o755)
    for folder in (root, control, *(path for path in root.rglob("*") if path.is_dir())):
        folder.chmod(0o755)

    put(scratch / "debian-binary", "2.0\n")
    parts = [pack(scratch / "control.tar.gz", {".": control}), pack(scratch / "data.tar.gz", {".": root})]
    package.unlink(missing_ok=True)
    output_of("ar", "rcDS", package, scratch / "debian-binary", *parts)
    return package


def make_packages(folder: Path) -> Sequence[Path]:
    """The tarball and the .deb."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as temporary, ThreadPoolExecutor() as pool:
        prefix = Path(temporary, "prefix")
        prefix.mkdir()
        stage(prefix)
        version = output_of(prefix / "bin/weir", "--version").split()[1]
        tarball = pool.submit(pack, folder / f"weir-{version}-linux-x86_64.tar.gz", {f"weir-{version}": prefix})
        deb = make_deb(folder / f"weir_{version}_amd64.deb", prefix, version, Path(temporary))
        return tarball.result(), deb


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev package", description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "build/packages", metavar="FOLDER")
    print(*make_packages(parser.parse_args().output.resolve()), sep="\n")
    return 0


if __name__ == "__main__":
    sys.exit(main())
