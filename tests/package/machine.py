"""A throw-away copy of this machine: its files under an overlay, with a network and processes of its own."""

import subprocess
from contextlib import contextmanager

from tests.package.stranger import run

START = """
mount -t tmpfs none "$1"
for folder in etc usr var; do
  mkdir "$1/$folder" "$1/$folder.work"
  mount -t overlay -o "lowerdir=/$folder,upperdir=$1/$folder,workdir=$1/$folder.work" none "/$folder"
done
mount -t tmpfs none /run
ip link set lo up
echo ready
read -r line
"""


class Machine:
    def __init__(self, pid):
        inside = [f"--{kind}=/proc/{pid}/ns/{name}" for kind, name in (("mount", "mnt"), ("net", "net"))]
        self.enter = ["nsenter", *inside, f"--pid=/proc/{pid}/ns/pid_for_children"]

    def run(self, *command, **options):
        return run(*self.enter, *command, **options)

    def succeeds(self, *command):
        return subprocess.run([*self.enter, *command], capture_output=True).returncode == 0

    def write(self, path, text):
        """Replaces the file, also if it is a link."""
        self.run("sh", "-ec", 'mkdir -p "${1%/*}"; rm -f "$1"; cat >"$1"', "sh", path, input=text)

    def start(self, log, *command):
        """It ends with the machine."""
        self.run("sh", "-c", 'log=$1; shift; "$@" >"$log" 2>&1 &', "sh", log, *command)


@contextmanager
def new_machine(folder):
    namespaces = ["unshare", "--mount", "--net", "--pid", "--mount-proc", "--kill-child"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    folder.mkdir()
    with subprocess.Popen([*namespaces, "sh", "-ec", START, "sh", folder], text=True, **pipes) as first:
        assert first.stdout.readline() == "ready\n"
        yield Machine(first.pid)
