"""The README's walk-through, as it is written."""

import os
import re
import subprocess

from tests.support.raw import wait_until
from tools.project import ROOT, weir_program

# A command goes on in lines that are indented, and what it prints follows.
STEP = re.compile(r"^\$ (.*\n(?:    \S.*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)


def test_each_command_prints_what_the_readme_shows(start_weir, tmp_path):
    steps = STEP.findall("".join(re.findall(r"```console\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)))
    assert all(any(word in command for command, _ in steps) for word in ("load", "UPDATE", "$changelog", "$lake"))
    path = f"{weir_program().parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"WEIR_SERVER": start_weir().address, "PATH": path}

    def printed(command):
        done = subprocess.run(["bash", "-c", command], cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, f"{command}{done.stderr}"
        return done.stdout.strip()

    for command, shown in steps:
        if "$lake" in command:
            wait_until(lambda: printed(command) == shown.strip(), "the lake to have every row")  # noqa: B023
        else:
            assert printed(command) == shown.strip(), command
