"""`./dev install`."""

import subprocess

import pytest

from tests.package.stranger import InstalledServer, check_builds_a_client, check_serves, run
from tools.install import install
from tools.project import ROOT


@pytest.mark.long
@pytest.mark.timeout(7200)
async def test_an_install_from_a_clone_serves_and_has_the_client(home):
    """It is the last commit that is cloned, without the changes since."""
    clone, prefix = home / "clone", home / "prefix"
    run("git", "clone", "--quiet", ROOT.as_uri(), clone)
    assert run("./dev", "install", "../prefix", cwd=clone, timeout_s=7000).splitlines()[-1] == str(prefix / "bin/weir")
    with InstalledServer(prefix, home, hidden=[clone]) as server:
        await check_serves(server)
        check_builds_a_client(server, home)


@pytest.mark.long
def test_installing_again_replaces_weir_s_files_only_and_spares_a_running_server(home):
    prefix = home / "prefix"
    install(prefix)
    stale, foreign = prefix / "lib/weir/libstale.so.1", prefix / "lib/libforeign.so.1"
    stale.touch()
    foreign.touch()
    with InstalledServer(prefix, home) as server:
        install(prefix)
        assert server.weir("sql", "-e", "SELECT 6 * 7 AS n") == "n\n42\n"
    assert (stale.exists(), foreign.exists()) == (False, True)
    assert sorted(path.name for path in prefix.iterdir()) == ["bin", "include", "lib", "share"]


def test_a_missing_prefix_is_bad_usage_and_one_that_cannot_be_made_is_named(tmp_path):
    done = subprocess.run([ROOT / "dev", "install"], capture_output=True, text=True)
    assert done.returncode == 2 and "install PREFIX" in done.stderr
    (tmp_path / "file").touch()
    command = ["python", "-m", "tools.install", tmp_path / "file/prefix"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert done.returncode == 1 and f"cannot install into {tmp_path}/file/prefix" in done.stderr
