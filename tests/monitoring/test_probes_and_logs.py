"""/healthz, /readyz and the JSON log of one node."""

import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.metrics import ask
from tools.weir_server import WeirServer


@pytest.mark.parametrize("path", ["/healthz", "/readyz", "/readyz?in-sync"])
def test_a_node_that_serves_passes_its_probes(start_weir, path):
    server = start_weir()
    assert ask(server, path) == (200, "ok\n")
    assert ask(server, path, "HEAD") == (200, "")


def test_a_wrong_request_is_told_what_is_wrong(start_weir):
    server = start_weir()
    assert ask(server, "/metrics", "POST") == (405, "this page takes only GET and HEAD\n")
    assert ask(server, "/healthz/more")[0] == 404
    for query in "insync", "in-sync=false":
        assert ask(server, f"/readyz?{query}") == (400, "ask for /readyz or /readyz?in-sync\n")


def entries_of(log):
    return [json.loads(line) for line in log.splitlines()]


def test_each_line_of_a_json_log_is_an_object_whatever_its_message_holds(tmp_path):
    folder = tmp_path / 'a "quote", a \\, a\nnew line, é and \udcff'
    with WeirServer(folder, {"weir.logging.format": "json", "zookeeper.address": "unused:2181"}) as server:
        pass
    entries = entries_of(server.log_path.read_bytes())
    assert all(list(entry) == ["time", "level", "thread", "message"] for entry in entries)
    assert [entry["level"] for entry in entries if "zookeeper.address" in entry["message"]] == ["warning"]
    (start,) = [entry for entry in entries if " serves " in entry["message"]]
    assert str(folder).replace("\udcff", "\ufffd") in start["message"]
    assert (start["level"], start["thread"]) == ("info", "weir")
    assert abs(datetime.fromisoformat(start["time"]) - datetime.now(UTC)) < timedelta(minutes=5)


def test_the_reason_for_not_starting_is_in_the_json_log_too(start_weir):
    server = start_weir({"weir.logging.format": "json"})
    second = subprocess.run(server.command(), capture_output=True, text=True, timeout=60)
    last = entries_of(second.stderr)[-1]
    assert (second.returncode, last["level"]) == (1, "error")
    assert str(server.data_dir) in last["message"]


def test_an_unknown_log_format_is_refused(tmp_path):
    command = WeirServer(tmp_path, {"weir.logging.format": "xml"}).command()
    refused = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert refused.returncode == 2 and "weir.logging.format" in refused.stderr and "json" in refused.stderr
