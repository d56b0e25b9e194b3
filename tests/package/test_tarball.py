"""The tarball, unpacked elsewhere and run by a stranger."""

import os
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.package.stranger import InstalledServer, check_builds_a_client, check_serves, run, stranger
from tests.support.raw import wait_until
from tools.etcd import Etcd
from tools.project import ROOT, cache

pytestmark = pytest.mark.timeout(900)


async def test_it_serves_pyfluss_sql_and_the_lake(prefix, home):
    with InstalledServer(prefix, home) as server:
        await check_serves(server)


def test_it_joins_a_cluster(prefix, home, tmp_path):
    """It loads gRPC by name for that."""
    with (
        Etcd(tmp_path) as etcd,
        InstalledServer(prefix, home, arguments=["--etcd", etcd.endpoints, "--node-id", "4"]) as server,
    ):
        assert server.weir("admin", "nodes").splitlines()[1].startswith("4,")


def test_a_separate_cmake_project_builds_against_its_client(prefix, home):
    with InstalledServer(prefix, home) as server:
        check_builds_a_client(server, home)


def test_each_of_the_client_s_headers_finds_what_it_includes(prefix, home):
    headers = sorted(path.name for path in (ROOT / "src/weir/client").glob("*.h"))
    source = "".join(f"#include <weir/client/{name}>\n" for name in headers)
    folders = [f"-I{prefix}/include", f"-I{prefix}/include/weir/bundled"]
    run(*stranger(), "c++", "-std=c++20", "-fsyntax-only", *folders, "-xc++", "-", input=source)


def test_it_is_named_for_its_version_and_runs_through_a_link(packages, prefix, home):
    (home / "weir").symlink_to(prefix / "bin/weir")
    name, version = run(*stranger(), home / "weir", "--version").split()
    assert (name, prefix.name, packages[0].name) == ("weir", f"weir-{version}", f"weir-{version}-linux-x86_64.tar.gz")


def test_no_library_looks_in_the_toolchain_and_each_has_its_licence_named(prefix):
    libraries = list((prefix / "lib/weir").glob("*.so*"))
    assert libraries and not [path.name for path in libraries if os.fsencode(cache()) in path.read_bytes()]
    listed = (prefix / "share/doc/weir/licences/README").read_text()
    assert all(f"\n{package} " in listed for package in ("rocksdb", "libarrow", "libduckdb", "openssl", "libstdcxx"))


@pytest.fixture
def https_store(home):
    """Refuses every call, and lists them. Its certificate is its own authority."""
    calls, certificate, key = [], home / "certificate.pem", home / "key.pem"
    subject = ["-subj", "/CN=127.0.0.1", "-addext", "subjectAltName=IP:127.0.0.1"]
    run("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", *subject, "-keyout", key, "-out", certificate)

    class Refuse(BaseHTTPRequestHandler):
        def parse_request(self):
            calls.append(self.raw_requestline)
            if super().parse_request():
                self.send_error(403)
            return False

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuse) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}", certificate, calls
        server.shutdown()


@pytest.mark.parametrize("trusted", [True, False])
def test_it_trusts_the_authorities_of_the_machine_and_no_others(prefix, home, https_store, trusted):
    endpoint, certificate, calls = https_store
    settings = {"s3.endpoint": endpoint, "s3.path-style-access": "true", "s3.access-key": "a", "s3.secret-key": "b"}
    settings |= {"datalake.paimon.warehouse": "s3://bucket/lake", "datalake.format": "paimon"}
    settings |= {"remote.data.dir": "s3://bucket/weir", "remote.log.task-interval-duration": "50ms"}
    mounts = {"/etc/ssl/certs/ca-certificates.crt": certificate} if trusted else {}
    with InstalledServer(prefix, home, settings, mounts=mounts) as server:
        wait_until(lambda: calls or "certificate" in server.log(), "the server to call the store")
        server.kill()
    assert bool(calls) == trusted
