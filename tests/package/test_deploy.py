"""deploy/, as far as it can be tried with no Docker and no Kubernetes: the real parsers read the files, and a node is
started with what they say."""

import json
import re

import pytest

from tests.package.stranger import run
from tests.support.raw import wait_until
from tools.project import ROOT, weir_program
from tools.python_environment import python_environment

DEPLOY = ROOT / "deploy"
DOCKERFILE = (DEPLOY / "docker/Dockerfile").read_text()
HEALTH_CHECK = json.loads(re.search(r"^HEALTHCHECK .* CMD (.*)", DOCKERFILE, re.MULTILINE)[1])

pytestmark = pytest.mark.timeout(600)


@pytest.fixture(scope="module")
def compose(checkers):
    return json.loads(run(checkers / "docker-compose", "-f", DEPLOY / "docker/compose.yaml", "config", "--format=json"))


def name_hosts(machine, *names):
    machine.run("sh", "-c", 'umount /etc/hosts || true; echo "127.0.0.1 localhost $*" >/etc/hosts', "sh", *names)


def start_node(machine, log, arguments, checks):
    machine.start(log, weir_program(), *arguments)
    wait_until(lambda: all(machine.succeeds(*check) for check in checks), f"the node to be healthy: see {log}")
    script = "CREATE TABLE t (n INT); INSERT INTO t VALUES (42); SELECT n FROM t"
    assert machine.run(weir_program(), "sql", "--format=csv", "-e", script).endswith("n\n42\n")


def test_the_image_s_command_serves_and_passes_its_health_check(machine, tmp_path):
    arguments = json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    start_node(machine, tmp_path / "weir.log", arguments, [HEALTH_CHECK])


def test_a_node_of_the_compose_file_joins_its_etcd(compose, machine, tmp_path):
    services = compose["services"]
    assert {service["build"]["target"] for service in services.values()} <= set(re.findall(r" AS (\w+)", DOCKERFILE))
    for name in ("weir0", "weir1", "weir2"):
        advertised = f"CLIENT://localhost:{services[name]['ports'][0]['published']},INTERNAL://{name}:9122"
        assert {f"--node-id={name[-1]}", f"-Dadvertised.listeners={advertised}"} < set(services[name]["command"])
    name_hosts(machine, *services)
    machine.write(services["weir0"]["configs"][0]["target"], compose["configs"]["server"]["content"])
    machine.start(tmp_path / "etcd.log", "etcd", *services["etcd"]["command"])
    wait_until(lambda: machine.succeeds("curl", "--fail", "--noproxy", "*", "http://etcd:2379/health"), "etcd")
    start_node(machine, tmp_path / "weir.log", services["weir0"]["command"], [HEALTH_CHECK])


def test_the_stateful_set_fits_its_schemas_and_a_pod_s_command_passes_its_probes(compose, machine, tmp_path):
    tools = python_environment("kubernetes-validate", ["kubernetes-validate==1.37.0"]) / "bin"
    file = DEPLOY / "kubernetes/weir.yaml"
    to_json = "import json, sys, yaml; json.dump(list(yaml.safe_load_all(sys.stdin)), sys.stdout)"
    objects = json.loads(run(tools / "python", "-c", to_json, input=file.read_text()))
    assert run(tools / "kubernetes-validate", "--strict", file).count("INFO") == len(objects)

    kinds = {one["kind"]: one for one in objects}
    (container,) = kinds["StatefulSet"]["spec"]["template"]["spec"]["containers"]
    assert container["image"] == run(weir_program(), "--version").strip().replace(" ", ":")
    fields = {"metadata.name": "weir-2", "metadata.namespace": "data"}
    fields["metadata.labels['apps.kubernetes.io/pod-index']"] = "2"
    variables = {one["name"]: fields[one["valueFrom"]["fieldRef"]["fieldPath"]] for one in container["env"]}
    arguments = [re.sub(r"\$\((\w+)\)", lambda name: variables[name[1]], word) for word in container["args"]]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    probes = [container[f"{kind}Probe"]["httpGet"] for kind in ("startup", "liveness", "readiness")]

    name_hosts(machine, "etcd", f"weir-2.{kinds['StatefulSet']['spec']['serviceName']}.data.svc")
    machine.write("/etc/weir/server.yaml", kinds["ConfigMap"]["data"]["server.yaml"])
    machine.start(tmp_path / "etcd.log", "etcd", *compose["services"]["etcd"]["command"])
    wait_until(lambda: machine.succeeds("curl", "--fail", "--noproxy", "*", "http://etcd:2379/health"), "etcd")
    checks = [["curl", "--fail", f"http://127.0.0.1:{ports[probe['port']]}{probe['path']}"] for probe in probes]
    start_node(machine, tmp_path / "weir.log", arguments, checks)
