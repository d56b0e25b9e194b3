"""A server's /metrics and its probes."""

import http.client
import re
import time
from contextlib import closing

from tests.support.harness import DEADLINE_S

SAMPLE = re.compile(r"(\w+)(?:\{(.*)\})? (\S+)")


def ask(server, path, method="GET"):
    """The status and the text of the answer."""
    with closing(http.client.HTTPConnection(server.http_address, timeout=DEADLINE_S)) as connection:
        connection.request(method, path)
        answer = connection.getresponse()
        return answer.status, answer.read().decode()


class Metrics:
    """One scrape. Called with a name and some labels, it gives the sum of the series that match, of which one must."""

    def __init__(self, server):
        status, self.text = ask(server, "/metrics")
        assert status == 200, self.text
        self.declared = set(re.findall(r"^# TYPE (\w+)", self.text, re.MULTILINE))
        samples = [SAMPLE.fullmatch(line).groups("") for line in self.text.splitlines() if not line.startswith("#")]
        self.samples = [(name, dict(re.findall(r'(\w+)="(.*?)"', tags)), float(value)) for name, tags, value in samples]

    def values(self, name, **labels):
        wanted = {label: str(value) for label, value in labels.items()}.items()
        return [value for found, own, value in self.samples if found == name and wanted <= own.items()]

    def label_values(self, label):
        return {labels[label] for _, labels, _ in self.samples if label in labels}

    def __call__(self, name, **labels):
        values = self.values(name, **labels)
        assert values, f"there is no {name} with {labels}"
        return sum(values)


def await_metric(servers, name, wanted, **labels):
    """Until the sum over a server, or a list of them, is `wanted` or satisfies it."""
    deadline = time.monotonic() + DEADLINE_S
    while True:
        scrapes = map(Metrics, servers if isinstance(servers, list) else [servers])
        values = [value for scrape in scrapes for value in scrape.values(name, **labels)]
        if values and (wanted(sum(values)) if callable(wanted) else sum(values) == wanted):
            return
        assert time.monotonic() < deadline, f"gave up waiting for {name} with {labels} to be {wanted}: it is {values}"
        time.sleep(0.05)


def positive(value):
    return value > 0
