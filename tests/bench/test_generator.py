"""`weir bench`, at a tiny scale."""

import json
import socket
import struct
import subprocess
import threading
from contextlib import contextmanager, suppress

import pytest

from bench.trial import WORKLOADS
from tools.project import weir_program
from tools.wire import Api, Connection, encode


def bench(address, *arguments):
    command = [weir_program(), "bench", "--server", address, *arguments]
    if not any(argument.startswith("--scale") for argument in arguments):
        command.append("--scale=0.004")
    return subprocess.run(command, capture_output=True, text=True)


def measure(address, *arguments):
    done = bench(address, *arguments, "--format=json")
    assert done.returncode == 0, done.stderr
    return {line["workload"]: line for line in map(json.loads, done.stdout.splitlines())}


def databases(address):
    with Connection(address) as connection:
        connection.send(Api.LIST_DATABASES, {})
        return connection.receive().body


def frames(connection):
    with suppress(OSError), connection.makefile("rb") as stream:
        while header := stream.read(4):
            yield header + stream.read(int.from_bytes(header))


@contextmanager
def lying_proxy(address, api, lie):
    """Stands in for the server, and passes the bodies of its responses to `api` through `lie`."""
    host, port = address.split(":")
    listener = socket.create_server((host, 0))
    own_port = listener.getsockname()[1]
    real, advertised = (encode({2: host, 3: number}) for number in (int(port), own_port))
    assert len(real) == len(advertised)
    changes = {Api.GET_METADATA: lambda body: body.replace(real, advertised), api: lie}

    def pass_requests(client, server, apis):
        for frame in frames(client):
            apis[frame[8:12]] = int.from_bytes(frame[4:6])
            server.sendall(frame)
        server.shutdown(socket.SHUT_RDWR)

    def serve(client):
        apis = {}
        with client, socket.create_connection((host, int(port))) as server, suppress(OSError):
            threading.Thread(target=pass_requests, args=(client, server, apis), daemon=True).start()
            for frame in frames(server):
                body = changes.get(apis[frame[5:9]], bytes)(frame[9:])
                client.sendall(struct.pack(">i", 5 + len(body)) + frame[4:9] + body)

    def accept():
        with suppress(OSError):
            while True:
                threading.Thread(target=serve, args=(listener.accept()[0],), daemon=True).start()

    threading.Thread(target=accept, daemon=True).start()
    with listener:
        yield f"{host}:{own_port}"
        listener.shutdown(socket.SHUT_RDWR)


def test_every_workload_does_its_share_of_work_and_leaves_nothing_behind(address):
    before = databases(address)
    results = measure(address, "all")
    assert databases(address) == before
    assert set(results) == set(WORKLOADS)
    rows = {workload: result["rows"] for workload, result in results.items()}
    assert rows["insert"] == rows["update"] == 8000
    assert rows["upsert"] == rows["upsert-partial"] == rows["upsert-aggregate"] == 2000
    assert (rows["lookup"], rows["lookup-single"], rows["latency"]) == (2048, 80, 4)
    assert (rows["scan"], rows["scan-columns"]) == (3 * rows["append"], 20 * rows["append"])
    for workload, size in (("append", 1 << 20), ("append-small", 4 << 10)):
        assert results[workload]["bytes"] / results[workload]["requests"] == pytest.approx(size, rel=0.07)


@pytest.mark.parametrize("workload", ["scan-columns", "update", "lookup-single"])
def test_a_workload_loads_the_table_that_it_needs(address, workload):
    done = bench(address, workload, "--buckets=3", "--in-flight=1")
    assert done.returncode == 0, done.stderr
    assert done.stdout.startswith(f"{workload}: ")
    assert done.stdout.count("results checked") == 1


def test_many_connections_share_the_same_work(address):
    workloads = ["append", "scan", "append-small", "update", "upsert", "lookup", "latency"]
    one, many = (measure(address, *workloads, f"--connections={count}") for count in (1, 10))
    assert [result["rows"] for result in one.values()] == [result["rows"] for result in many.values()]
    assert many["upsert"]["requests"] == 3 * one["upsert"]["requests"]


def test_the_tables_get_the_options(address):
    packed, plain = (measure(address, "append", *more) for more in ([], ["--option=log.arrow.compression.type=NONE"]))
    assert plain["append"]["rows"] < packed["append"]["rows"] / 2


def test_only_the_named_processes_are_charged(start_weir):
    server = start_weir()
    assert "server_cpu_seconds" not in measure(server.address, "insert")["insert"]
    assert measure(server.address, "insert", f"--server-pid={server.pid}")["insert"]["server_cpu_seconds"] > 0
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as idle:
        assert measure(server.address, "insert", f"--server-pid={idle.pid}")["insert"]["server_cpu_seconds"] == 0


def last_byte_changed(body):
    return body[:-1] + bytes([body[-1] ^ 1])


def replacing(old, new):
    return lambda body: body.replace(old, new)


@pytest.mark.parametrize(
    ("workload", "api", "lie", "complaint"),
    [
        ("append-small", Api.PRODUCE_LOG, last_byte_changed, "the offset of a write"),
        ("append-small", Api.PRODUCE_LOG, lambda _: encode({1: {2: 0, 3: 10, 4: "disk on fire"}}), "disk on fire"),
        ("update", Api.PUT_KV, last_byte_changed, "the offset of a write"),
        ("insert", Api.GET_TABLE_STATS, last_byte_changed, "the row count"),
        ("upsert-partial", Api.LOOKUP, replacing(b"shipped", b"skipped"), "column 'status'"),
        ("upsert-aggregate", Api.LOOKUP, last_byte_changed, "column 'views'"),
        ("lookup", Api.LOOKUP, lambda _: b"", "a lookup left out"),
        ("scan", Api.FETCH_LOG, last_byte_changed, "CRC"),
        ("latency", Api.FETCH_LOG, replacing(b"example", b"exemple"), "CRC"),
    ],
)
def test_a_wrong_result_fails_the_run(address, workload, api, lie, complaint):
    before = databases(address)
    with lying_proxy(address, api, lie) as proxy:
        done = bench(proxy, workload)
    assert (done.returncode, done.stdout) == (1, "")
    assert complaint in done.stderr
    assert databases(address) == before


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["sprint"], 2, "sprint"),
        (["append", "--scale=0"], 2, "--scale"),
        (["append", "--scale=nan"], 2, "--scale"),
        (["append", "--server-pid=weir"], 2, "--server-pid"),
        (["append", "--server-pid=99999999"], 1, "no process 99999999"),
    ],
)
def test_bad_arguments_are_named(address, arguments, status, complaint):
    done = bench(address, *arguments)
    assert done.returncode == status
    assert complaint in done.stderr
