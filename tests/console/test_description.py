"""The OpenAPI file says what the server does. Every other test's answers are held to it too: see client.py."""

import json
import os
import re
import subprocess
from urllib.parse import urlencode

import pytest

from tests.console.installs import add_packages
from tools.project import ROOT


def operations(description):
    """The method, path, description and query parameters of each."""
    shared = description["components"]["parameters"]
    for path, item in description["paths"].items():
        for method in (method for method in item if method != "parameters"):
            parameters = item[method].get("parameters", [])
            yield (
                method,
                path,
                item[method],
                [shared.get(each.get("$ref", "").split("/")[-1], each) for each in parameters],
            )


def test_the_served_description_is_the_file_and_is_valid_openapi(api):
    add_packages()
    from openapi_spec_validator import validate

    assert api.description == json.loads((ROOT / "console/openapi.json").read_text())
    validate(api.description)


def test_the_server_has_exactly_the_described_routes_and_parameters(api):
    served = {(route["method"].lower(), route["path"]): route["parameters"] for route in api.get("")["routes"]}
    assert served == {
        (method, path): ["*" if each.get("explode") else each["name"] for each in parameters]
        for method, path, _, parameters in operations(api.description)
    }


def test_every_operation_answers_its_own_example(api, create):
    table = create("(id INT, name STRING, PRIMARY KEY (id) NOT ENFORCED)")
    for method, template, operation, parameters in operations(api.description):
        path = template.removeprefix("/api/v1").replace("/tables/{database}/{table}", table)
        if method == "get":
            api.get(f"{path}?{''.join(urlencode(each['example']) for each in parameters if each.get('required'))}")
            continue
        content = operation["requestBody"]["content"]["application/json"]
        api.validate(content["example"], content["schema"])
        api.post(path, content["example"])


@pytest.mark.parametrize(("call", "schema"), [("/sql", "SqlRequest"), ("/tables/fluss/any/tail", "TailRequest")])
def test_a_body_takes_exactly_the_described_members(api, call, schema):
    taken = api.post(call, {"nonsense": 1}, status=400).split("may have only ")[1].split(", ")
    assert taken == list(api.description["components"]["schemas"][schema]["properties"])


def test_an_answer_that_strays_from_the_description_is_caught(api):
    add_packages()
    from jsonschema import ValidationError

    cluster = api.get("/cluster")
    for changed in (cluster | {"new": 1}, cluster | {"buckets": "1"}, {"health": "green"}):
        with pytest.raises(ValidationError):
            api.validate(changed, {"$ref": "#/components/schemas/Cluster"})


def test_a_wrong_path_method_or_parameter_is_told_what_is_right(api):
    missing = api.send("GET", "/api/v2/tables")
    assert missing.status == 404 and "openapi.json" in json.loads(missing.text)["error"]["message"]
    refused = api.send("DELETE", "/api/v1/tables/a/b/rows")
    assert (refused.status, refused.headers["Allow"]) == (405, "GET, POST")
    assert "takes partition" in api.get("/tables/a/b/buckets?partitoin=x", status=400)
    assert "\ufffd" in api.get("/tables?%ff=1", status=400)


def test_the_manuals_example_runs_as_it_is_written(api):
    (script,) = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/console.md").read_text(), re.DOTALL)
    script = script.replace("127.0.0.1:9180", api.server.http_address)
    environment = os.environ | {"no_proxy": "*"}
    done = subprocess.run(
        ["bash", "-ec", script], env=environment, capture_output=True, text=True, check=True, timeout=120
    )
    assert json.loads(done.stdout.splitlines()[-1])["rows"] == [{"id": 1, "name": "kettle", "count": 3}]
