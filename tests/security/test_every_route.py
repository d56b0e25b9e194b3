"""Every route of the HTTP port and every call of Flight SQL, as each kind of user."""

import re
from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa
import pytest
from pyarrow import flight

from tests.security.guarded import CLUSTER, SHOP, acl, basic, table
from tools.project import ROOT
from tools.wire import Message, encode

EVENTS, STOCK = table("events"), table("stock")

# ---- HTTP


class Route(NamedTuple):
    """Without its `need` the status is `refusal`; if that is 200, the answer lacks what it `shows`."""

    method: str
    path: str
    need: tuple | None = None  # With none, signing in is enough.
    body: object = None
    refusal: int = 403
    shows: str = ""


NAMESPACE = "/iceberg/v1/namespaces/{namespace}"
TABLE = "/api/v1/tables/{database}/{table}"
ROUTES = [
    Route("GET", "/iceberg/v1/config"),
    Route("POST", "/iceberg/v1/oauth/tokens", body="grant_type=client_credentials"),
    Route("GET", "/iceberg/v1/namespaces", ("DESCRIBE", EVENTS), refusal=200, shows="shop"),
    Route("GET", NAMESPACE, ("DESCRIBE", EVENTS), refusal=404),
    Route("HEAD", NAMESPACE, ("DESCRIBE", EVENTS), refusal=404),
    Route("GET", NAMESPACE + "/tables", ("DESCRIBE", EVENTS), refusal=404, shows="events"),
    Route("HEAD", NAMESPACE + "/tables/{table}", ("DESCRIBE", EVENTS), refusal=404),
    Route("GET", NAMESPACE + "/tables/{table}", ("READ", EVENTS), shows="metadata-location"),
    Route("POST", NAMESPACE + "/tables/{table}/metrics", body={}),
    Route("GET", "/", shows="<html"),
    Route("GET", "/assets/main.js"),
    Route("GET", "/metrics", ("DESCRIBE", CLUSTER), shows="weir_requests_total"),
    Route("GET", "/api/v1", shows="ada"),
    Route("GET", "/api/v1/openapi.json"),
    Route("GET", "/api/v1/cluster", ("DESCRIBE", CLUSTER), shows="green"),
    Route("GET", "/api/v1/tiering", ("DESCRIBE", CLUSTER)),
    Route("GET", "/api/v1/throughput", ("DESCRIBE", STOCK), refusal=200, shows="stock"),
    Route("GET", "/api/v1/tables", ("DESCRIBE", STOCK), refusal=200, shows="stock"),
    Route("GET", TABLE, ("DESCRIBE", STOCK), shows="columns"),
    Route("GET", TABLE + "/buckets", ("DESCRIBE", STOCK), shows="in_sync"),
    Route("GET", TABLE + "/rows?id=1", ("READ", STOCK), shows="row 1"),
    Route("POST", TABLE + "/rows", ("WRITE", STOCK), [{"id": 1000, "name": "nut"}]),
    Route("POST", TABLE + "/delete", ("WRITE", STOCK), [{"id": 1000}]),
    Route("POST", TABLE + "/lookup", ("READ", STOCK), [{"id": 1}], shows="row 1"),
    Route("POST", TABLE + "/tail", ("READ", STOCK), {"from": "earliest"}, shows="row 1"),
    Route("POST", "/api/v1/sql", ("READ", STOCK), {"sql": "FROM shop.stock"}, shows="row 1"),
]
OPEN_ROUTES = ["/healthz", "/readyz"]


def test_every_route_has_a_row(shop):
    def ask(path):
        return shop.http(basic("root"), "GET", path)

    tried = {f"{route.method} {route.path.partition('?')[0]}" for route in ROUTES} | {
        f"GET {path}" for path in OPEN_ROUTES
    }
    assert {call.split("/")[1] for call in tried} == set(re.findall(r"/(\w*)", ask("/nothing").text))
    iceberg = {one.replace("/v1/{prefix}", "/iceberg/v1") for one in ask("/iceberg/v1/config").json()["endpoints"]}
    api = {f"{one['method']} {one['path']}" for one in ask("/api/v1").json()["routes"]}
    assert (iceberg | api) - tried == set()


@pytest.mark.parametrize("path", OPEN_ROUTES)
def test_a_probe_needs_no_user_and_tells_nothing(shop, path):
    assert shop.http(None, "GET", path)[:2] == (200, "ok\n")


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: f"{route.method} {route.path}")
def test_a_route_needs_its_grant_and_no_more(shop, route):
    def ask(authorization):
        name = "events" if route.path.startswith("/iceberg") else "stock"
        path = route.path.format(namespace="shop", database="shop", table=name)
        return shop.http(authorization, route.method, path, route.body)

    def assert_refused(user):
        answer = ask(basic(user))
        assert answer.status == route.refusal, answer.text
        assert not route.shows or route.shows not in answer.text

    shop.divide([route.need] if route.need else [])
    for stranger in (None, basic("ada", "wrong"), basic("nobody"), "Bearer abc", "Basic ???"):
        answer = ask(stranger)
        assert (answer.status, answer.headers["WWW-Authenticate"].split()[0]) == (401, "Basic")
    answer = ask(basic("ada"))
    assert answer.status in (200, 204) and route.shows in answer.text, answer.text
    if route.need:
        assert_refused("bob")  # After ada, so that whatever the server keeps of hers is there for him to be given.
        shop.revoke("ada")
        assert_refused("ada")


# ---- Flight SQL, without a driver, which would choose the calls


# pyarrow's get_schema raises OSError for both.
UNAUTHENTICATED, UNAUTHORIZED = (flight.FlightUnauthenticatedError, OSError), (flight.FlightUnauthorizedError, OSError)


def command(name, fields):
    return encode({1: f"type.googleapis.com/arrow.flight.protocol.sql.{name}", 2: fields})


class Session:
    def __init__(self, client, user):
        self.client = client
        self.options = flight.FlightCallOptions(headers=[(b"authorization", basic(user).encode())] if user else [])

    def info(self, name, fields):
        return self.client.get_flight_info(flight.FlightDescriptor.for_command(command(name, fields)), self.options)

    def read(self, ticket):
        return self.client.do_get(ticket, self.options).read_all().to_pylist()

    def rows(self, name, fields):
        return [row for endpoint in self.info(name, fields).endpoints for row in self.read(endpoint.ticket)]

    def schema(self, name, fields):
        return self.client.get_schema(flight.FlightDescriptor.for_command(command(name, fields)), self.options).schema

    def act(self, action, body):
        return [result.body.to_pybytes() for result in self.client.do_action(flight.Action(action, body), self.options)]

    def put(self, name, fields, rows=None):
        rows = pa.table({}) if rows is None else rows
        writer, reader = self.client.do_put(
            flight.FlightDescriptor.for_command(command(name, fields)), rows.schema, self.options
        )
        with writer:
            if rows.num_columns:
                writer.write_table(rows)
            writer.done_writing()
            reader.read()

    def prepare(self, text):
        (result,) = self.act("CreatePreparedStatement", command("ActionCreatePreparedStatementRequest", {1: text}))
        return {1: Message(result).messages(2)[0].blob(1)}


class Call(NamedTuple):
    """It runs the server's `methods`. Without its `need` it is refused, or with `shows` its answer lacks that text."""

    methods: str
    need: tuple | None
    run: Callable
    shows: str = ""


QUERY, INSERT = "FROM shop.stock WHERE id = 1", "INSERT INTO shop.stock VALUES (7, 'nut')"
STOCK_KEY = {2: "shop", 3: "stock"}


def run_prepared(session):
    handle = session.prepare("FROM shop.stock WHERE id = ?")
    session.put("CommandPreparedStatementQuery", handle, pa.table({"id": [1]}))
    assert session.schema("CommandPreparedStatementQuery", handle).names == ["id", "name"]
    assert session.rows("CommandPreparedStatementQuery", handle)
    session.act("ClosePreparedStatement", command("ActionClosePreparedStatementRequest", handle))


def cancel(session):
    session.act("CancelFlightInfo", encode({1: session.info("CommandStatementQuery", {1: QUERY}).serialize()}))


def ingest(session):
    append = {1: {1: 2, 2: 2}, 2: "stock", 3: "shop"}
    session.put("CommandStatementIngest", append, pa.table({"id": [8], "name": ["bolt"]}))


def rows_of(name, fields=None):
    return lambda session: session.rows(name, fields or {})


CALLS = [
    Call("GetFlightInfoStatement DoGetStatement", ("READ", STOCK), rows_of("CommandStatementQuery", {1: QUERY})),
    Call("GetSchemaStatement", ("READ", STOCK), lambda session: session.schema("CommandStatementQuery", {1: QUERY})),
    Call("CancelFlightInfo", ("READ", STOCK), cancel),
    Call(
        "DoPutCommandStatementUpdate",
        ("WRITE", STOCK),
        lambda session: session.put("CommandStatementUpdate", {1: INSERT}),
    ),
    Call("DoPutCommandStatementIngest", ("WRITE", STOCK), ingest),
    Call(
        "CreatePreparedStatement DoPutPreparedStatementQuery GetSchemaPreparedStatement GetFlightInfoPreparedStatement"
        " ClosePreparedStatement",
        ("READ", STOCK),
        run_prepared,
    ),
    Call(
        "DoPutPreparedStatementUpdate",
        ("WRITE", STOCK),
        lambda session: session.put("CommandPreparedStatementUpdate", session.prepare(INSERT)),
    ),
    Call("GetFlightInfoSchemas DoGetDbSchemas", ("DESCRIBE", SHOP), rows_of("CommandGetDbSchemas"), "shop"),
    Call("GetFlightInfoTables DoGetTables", ("DESCRIBE", STOCK), rows_of("CommandGetTables", {5: True}), "stock"),
    Call(
        "GetFlightInfoPrimaryKeys DoGetPrimaryKeys",
        ("DESCRIBE", STOCK),
        rows_of("CommandGetPrimaryKeys", STOCK_KEY),
        "stock",
    ),
    Call("GetFlightInfoCatalogs DoGetCatalogs", None, rows_of("CommandGetCatalogs")),
    Call("GetFlightInfoTableTypes DoGetTableTypes", None, rows_of("CommandGetTableTypes")),
    Call("GetFlightInfoImportedKeys", None, rows_of("CommandGetImportedKeys", STOCK_KEY)),
    Call("GetFlightInfoExportedKeys", None, rows_of("CommandGetExportedKeys", STOCK_KEY)),
    Call("GetFlightInfoCrossReference", None, rows_of("CommandGetCrossReference", STOCK_KEY | {6: "stock"})),
]


@pytest.fixture
def session_of(shop):
    with flight.connect(f"grpc://{shop.server.flight_address}") as client:
        yield lambda user: Session(client, user)


def test_every_call_of_flight_sql_has_a_row():
    source = "".join(file.read_text() for file in (ROOT / "src/weir/server/flight").iterdir())
    served = set(re.findall(r"(\w+)\(\s*const Call&[^;{]*\)\s*override", source))
    assert served == {method for call in CALLS for method in call.methods.split()}


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call.methods.split()[0])
def test_a_call_of_flight_sql_needs_its_grant_and_no_more(shop, session_of, call):
    shop.divide([call.need] if call.need else [])
    with pytest.raises(UNAUTHENTICATED, match="Unauthenticated"):
        call.run(session_of(None))
    if call.shows:
        assert call.shows not in str(call.run(session_of("bob")))
    elif call.need:
        with pytest.raises(UNAUTHORIZED, match="User:bob.*Unauthorized"):
            call.run(session_of("bob"))
    assert call.shows in str(call.run(session_of("ada")))


def test_a_ticket_and_a_prepared_statement_are_only_their_own_users(shop, session_of):
    shop.grant(acl("*", "READ", STOCK))
    ada, bob = session_of("ada"), session_of("bob")
    ticket, handle = ada.info("CommandStatementQuery", {1: QUERY}).endpoints[0].ticket, ada.prepare(QUERY)
    for theft in (lambda: bob.read(ticket), lambda: bob.rows("CommandPreparedStatementQuery", handle)):
        with pytest.raises(pa.ArrowKeyError):
            theft()
    with pytest.raises(flight.FlightUnauthenticatedError):
        session_of(None).read(ticket)
    assert ada.read(ticket) and ada.rows("CommandPreparedStatementQuery", handle)
    shop.revoke()
    with pytest.raises(flight.FlightUnauthorizedError):
        ada.rows("CommandPreparedStatementQuery", handle)
