"""The .deb, through dpkg. No systemd runs here, so the unit is verified and its command is run by hand."""

import configparser
import shlex

import pytest

from tests.support.raw import wait_until

UNIT = "/usr/lib/systemd/system/weir.service"


@pytest.mark.timeout(900)
def test_it_installs_serves_as_its_own_user_upgrades_and_goes_without_its_data(packages, machine, tmp_path):
    assert "systemctl enable --now weir" in machine.run("dpkg", "--force-unsafe-io", "--install", packages[1])
    assert machine.run("sh", "-c", f"systemd-analyze verify {UNIT} 2>&1 | grep -i weir || true") == ""
    owners = machine.run("stat", "--format=%U:%G %a", "/etc/weir/server.yaml", "/var/lib/weir", "/usr/bin/weir")
    assert owners.splitlines() == ["root:weir 640", "weir:weir 750", "root:root 755"]

    unit = configparser.ConfigParser()
    unit.read_string(machine.run("cat", UNIT))
    service, log = unit["Service"], tmp_path / "weir.log"
    user = ["setpriv", f"--reuid={service['User']}", f"--regid={service['Group']}", "--clear-groups"]
    machine.start(log, *user, "env", "-i", "-C", service["WorkingDirectory"], *shlex.split(service["ExecStart"]))
    wait_until(lambda: log.exists() and "weir ready fluss=127.0.0.1:9123" in log.read_text(), f"a ready line in {log}")
    script = "CREATE TABLE t (n INT); INSERT INTO t VALUES (42); SELECT n FROM t"
    assert machine.run("/usr/bin/weir", "sql", "--format=csv", "-e", script).endswith("n\n42\n")

    machine.run("sh", "-c", "echo 'weir.threads: 1' >>/etc/weir/server.yaml")
    machine.run("dpkg", "--force-unsafe-io", "--install", packages[1])
    assert machine.run("tail", "-1", "/etc/weir/server.yaml") == "weir.threads: 1\n"
    assert machine.run("stat", "--format=%G", "/etc/weir/server.yaml") == "weir\n"

    machine.run("dpkg", "--purge", "weir")
    left = [
        path for path in ("/usr/bin/weir", "/usr/lib/weir", "/etc/weir", UNIT) if machine.succeeds("test", "-e", path)
    ]
    assert left == [] and machine.succeeds("test", "-s", "/var/lib/weir/meta/journal")
