"""Calls the JSON API, and holds each answer to the server's own OpenAPI description."""

import http.client
import json
import re
from contextlib import closing
from decimal import Decimal
from typing import NamedTuple

from tests.console.installs import add_packages
from tests.support.harness import DEADLINE_S

JSON = {"Content-Type": "application/json"}
LINES = {"Content-Type": "application/x-ndjson"}


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str


class Api:
    """Paths are below /api/v1. A body that is not text or bytes is sent as JSON."""

    def __init__(self, server):
        self.server = server
        self.description = json.loads(self.send("GET", "/api/v1/openapi.json").text)

    def send(self, method, target, body=None, headers=None):
        """Any request, unchecked."""
        with closing(http.client.HTTPConnection(self.server.http_address, timeout=2 * DEADLINE_S)) as connection:
            connection.request(method, target, body.encode() if isinstance(body, str) else body, headers or {})
            response = connection.getresponse()
            return Answer(response.status, response.headers, response.read().decode())

    def get(self, path, headers=None, status=200):
        return self._call("get", path, None, headers, status)

    def post(self, path, body, headers=JSON, status=200):
        return self._call("post", path, body if isinstance(body, str | bytes) else json.dumps(body), headers, status)

    def sql(self, text, **arguments):
        """The rows of the last statement."""
        return self.post("/sql", {"sql": text, **arguments})["results"][-1]["rows"]

    def _call(self, method, path, body, headers, status):
        """The answer with no number rounded, or the message of a failure."""
        answer = self.send(method.upper(), f"/api/v1{path}", body, headers)
        assert answer.status == status, answer.text
        responses = self._operation(method, f"/api/v1{path}".split("?")[0])["responses"]
        response = responses["200"] if status == 200 else self.description["components"]["responses"]["Failure"]
        self.validate(json.loads(answer.text), response["content"][answer.headers["Content-Type"]]["schema"])
        value = json.loads(answer.text, parse_float=Decimal)
        return value if status == 200 else value["error"]["message"]

    def _operation(self, method, path):
        paths = self.description["paths"]
        (template,) = (each for each in paths if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", each), path))
        return paths[template][method]

    def validate(self, value, schema):
        add_packages()
        from jsonschema import Draft202012Validator

        Draft202012Validator(schema | {"components": self.description["components"]}).validate(value)
