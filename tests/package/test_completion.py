"""Tab is pressed in the real shells, which have loaded the installed scripts."""

import os
import pty
import select
import subprocess
import time

import pytest

from tests.package.stranger import run
from tests.support.harness import DEADLINE_S

pytestmark = pytest.mark.timeout(900)

COMPLETED = {
    "weir adm": "weir admin",
    "weir admin drop-pa": "weir admin drop-partition",
    "weir tail a.b --server host:1 --foll": "weir tail a.b --server host:1 --follow",
    "weir sql --format js": "weir sql --format json",
    "weir admin tag perm": "weir admin tag permanent-offline",
    "weir serve --config sett": "weir serve --config settings.yaml",
    "weir load a.b settings.yaml ord": "weir load a.b settings.yaml orders.csv",
    "weir get ord": "weir get ord",
}


@pytest.fixture
def surroundings(prefix, tmp_path):
    for name in ("settings.yaml", "orders.csv"):
        (tmp_path / name).touch()
    return {"cwd": tmp_path, "env": {"PATH": f"{prefix}/bin:/usr/bin:/bin", "HOME": str(tmp_path), "TERM": "vt100"}}


def lines_after_tab(shell, set_up, surroundings):
    """Types each line and Tab, and then has the shell write the line to a file rather than run it."""
    terminal, inside = pty.openpty()
    result = surroundings["cwd"] / "result"
    streams = {"stdin": inside, "stdout": inside, "stderr": inside}
    with subprocess.Popen(["setsid", "--ctty", *shell], **streams, **surroundings) as process:

        def press(keys, lines):
            os.write(terminal, keys.encode())
            deadline, shown = time.monotonic() + DEADLINE_S, b""
            while not (result.exists() and result.read_text().count("\n") == lines):
                assert time.monotonic() < deadline, shown
                if select.select([terminal], [], [], 0.02)[0]:
                    shown += os.read(terminal, 4096)

        try:
            press(f"{set_up}; echo >result\n", 1)
            for number, line in enumerate(COMPLETED):
                press(f"{line}\t\x01echo >>result \n", number + 2)
        finally:
            process.kill()
            os.close(terminal)
            os.close(inside)
    return result.read_text().splitlines()[1:]


def test_bash(prefix, surroundings):
    set_up = f"source '{prefix}/share/bash-completion/completions/weir'"
    assert lines_after_tab(["bash", "--norc"], set_up, surroundings) == list(COMPLETED.values())


@pytest.mark.parametrize("installed", [True, False])
def test_zsh(prefix, checkers, surroundings, installed):
    start = "bindkey -e; autoload compinit; compinit -u -D"
    from_folder = f"fpath+=('{prefix}/share/zsh/site-functions'); {start}"
    set_up = from_folder if installed else f"{start}; source <(weir completion zsh)"
    assert lines_after_tab([checkers / "zsh", "-f"], set_up, surroundings) == list(COMPLETED.values())


def test_fish(prefix, checkers, surroundings):
    script = "source $argv[1]; complete --do-complete $argv[2]"
    for line, completed in COMPLETED.items():
        file = prefix / "share/fish/vendor_completions.d/weir.fish"
        offered = run(checkers / "fish", "--no-config", "-c", script, file, line, **surroundings).splitlines()
        assert [one.split("\t")[0] for one in offered] == ([] if line == completed else completed.split()[-1:])
