"""Headless Chromium walks the console. Its screenshots are left in build/screenshots."""

import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.console.client import Api
from tests.console.installs import add_packages, find_chromium
from tests.console.tiered import fill_tiers
from tests.support.harness import DEADLINE_S
from tests.support.raw import wait_until
from tools.project import ROOT

SCREENSHOTS = ROOT / "build/screenshots"
MARKUP = """<img class=planted src=x onerror="alert(1)"></td><script class=planted>alert(2)</script>&amp;'"""
COLUMN = "<i class=planted>note</i>"
LONG = "9007199254740993"
PRICE = "12345678901234567890.10"
# The browser reaches loopback and nothing else. To it, rebound.test is a name that its owner has pointed there.
RESOLVER = "--host-resolver-rules=MAP rebound.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


# Playwright runs an event loop, so it must have ended before any other module's asynchronous test.
@pytest.fixture(scope="module")
def browser():
    add_packages()
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium(), args=[RESOLVER, "--no-proxy-server"])


@pytest.fixture(scope="module")
def expect(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=1000 * DEADLINE_S)
    return expect


class Console:
    """A tab, which must meet no script's error, dialog, breach of the policy or request to elsewhere."""

    def __init__(self, context, server):
        self.origin = f"http://{server.http_address}"
        self.page = page = context.new_page()
        self.faults = faults = []
        page.on("pageerror", lambda error: faults.append(error.stack))
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda request: request.url.startswith(self.origin) or faults.append(request.url))
        page.on("console", lambda line: line.text.startswith("Failed to load resource") or faults.append(line.text))
        self.main = page.locator("main")

    def open(self, path):
        self.page.goto(f"{self.origin}/#/{path}")

    def click(self, role, name):
        self.page.get_by_role(role, name=name, exact=True).last.click()

    def run(self, sql):
        self.page.get_by_label("SQL").fill(sql)
        self.page.keyboard.press("Control+Enter")

    def look(self, name):
        assert self.page.locator(".planted").count() == 0
        assert self.page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), "it scrolls sideways"
        self.page.screenshot(path=SCREENSHOTS / f"{name}.png")


@pytest.fixture
def open_console(browser):
    consoles = []

    def open_one(server, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options)
        context.set_default_timeout(1000 * DEADLINE_S)
        consoles.append(Console(context, server))
        return consoles[-1]

    yield open_one
    for console in consoles:
        console.page.context.close()
        assert console.faults == []


@pytest.fixture(scope="module")
def shop(api):
    quoted = MARKUP.replace("'", "''")
    api.sql(f"""CREATE DATABASE shop COMMENT '{quoted}';
        CREATE TABLE shop.items (
          day STRING, shop INT, id BIGINT, price DECIMAL(22, 2), `{COLUMN}` STRING COMMENT '{quoted}',
          tags ARRAY<STRING>, PRIMARY KEY (day, shop, id) NOT ENFORCED
        ) COMMENT '{quoted}' PARTITIONED BY (day) WITH ('bucket.num' = '2', 'bucket.key' = 'shop')""")
    marked = {"day": "monday", "shop": 1, "id": LONG, "price": PRICE, COLUMN: MARKUP, "tags": [MARKUP]}
    api.post("/tables/shop/items/rows", [marked, {"day": "monday", "shop": 1, "id": 2}, marked | {"day": "friday"}])
    fill_tiers(api, "shop", "clicks")


@pytest.fixture
def console(open_console, server, shop):
    return open_console(server)


@pytest.mark.parametrize(
    ("look", "scheme", "width"), [("light", "light", 1280), ("dark", "dark", 1280), ("phone", "light", 400)]
)
def test_every_page_shows_markup_as_text_and_numbers_whole(open_console, server, shop, expect, look, scheme, width):
    console = open_console(server, color_scheme=scheme, viewport={"width": width, "height": 800})

    def shows(name, *texts):
        for text in texts:
            expect(console.main).to_contain_text(text)
        expect(console.main.get_by_role("alert")).to_have_count(0)
        console.look(f"{name}-{look}")

    console.open("")
    shows("overview", "Healthy", server.address, "shop.clicks", "paimon")
    console.click("link", "Tables")
    shows("tables", MARKUP, "2,000")
    console.main.get_by_role("link", name="items").click()
    shows("storage", MARKUP, "monday", "friday", "Where the changelog is")
    console.click("link", "Schema")
    shows("schema", COLUMN, "DECIMAL(22, 2)", "bucket key")
    expect(console.main.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    console.click("link", "Live tail")
    shows("tail", COLUMN, LONG, PRICE, "insert")
    expect(console.main.get_by_role("cell", name=MARKUP, exact=True)).to_have_count(2)
    console.click("link", "Lookup")
    fields = console.main.get_by_role("textbox")
    expect(fields).to_have_count(3)
    for field, text in zip(fields.all(), ["monday", "1", LONG], strict=True):
        field.fill(text)
    console.click("button", "Look up")
    shows("lookup", "1 row", COLUMN, LONG, PRICE)
    expect(console.main.get_by_role("cell", name=MARKUP, exact=True)).to_be_visible()
    console.click("link", "Query")
    console.click("button", "Run")
    shows("sql", "3 rows", COLUMN, MARKUP, LONG, PRICE)


def test_the_picture_of_the_tiers_is_to_scale(console, api, expect):
    console.open("tables/shop/clicks")
    expect(console.main.locator(".tier.lake")).to_contain_text("100%2,000 records")
    lanes = """lanes => lanes.map(({ firstChild: held, clientWidth }) =>
        [held.offsetLeft, held.offsetWidth].map(x => x / clientWidth))"""

    def is_to_scale():
        (bucket,) = api.get("/tables/shop/clicks/buckets")["buckets"]
        start, end = bucket["local"]["start"] / 2000, bucket["remote"]["end"] / 2000
        drawn = sum(console.main.locator(".span .lane").evaluate_all(lanes), [])
        return drawn == pytest.approx([start, 1 - start, 0, end, 0, 1], abs=0.01)

    wait_until(is_to_scale, "the picture to match the offsets")
    console.look("tiers")


def test_the_tail_and_the_charts_follow_writes(console, api, create, expect):
    table = create("(word STRING)")
    console.open(f"{table[1:]}/tail")
    expect(console.main).to_contain_text("Waiting for records")
    console.look("tail-empty")
    words = console.main.locator("tbody tr:visible td:last-child")
    api.post(f"{table}/rows", [{"word": "first"}, {"word": "second"}])
    expect(words).to_have_text(["second", "first"])
    console.click("button", "Pause")
    api.post(f"{table}/rows", [{"word": f"w{i}"} for i in range(300)])
    expect(console.main).to_contain_text("Paused2 records")
    console.click("button", "Resume")
    expect(words).to_have_text([f"w{i}" for i in range(299, 99, -1)])
    expect(console.main).to_contain_text("100 passed over")
    console.page.get_by_label("Filter rows").fill("W250")
    expect(words).to_have_text(["w250"])

    console.click("link", "Storage")
    rate = console.main.locator(".chart.written_rows .value")
    wait_until(lambda: api.post(f"{table}/rows", {"word": "more"}) and re.search("[1-9]", rate.inner_text()), "a rate")


def test_a_lookup_takes_a_prefix_and_says_what_is_wrong(console, expect):
    console.open("tables/shop/items/lookup")
    console.main.get_by_label("day").fill("monday")
    for shop, outcome in (("1", "2 rows"), ("2", "No row has that key"), ("<b>", "'<b>' is not a valid INT")):
        console.main.get_by_label("shop").fill(shop)
        console.page.keyboard.press("Enter")
        expect(console.main).to_contain_text(outcome)
    console.open("tables/shop/clicks/lookup")
    expect(console.main).to_contain_text("A log table has no primary key")


def test_the_editor_shows_failures_and_plans_and_cancels(console, expect):
    console.open("sql")
    console.look("sql-empty")
    console.run(f'SELECT "{COLUMN}" FROM shop.clicks')
    expect(console.main.get_by_role("alert")).to_contain_text(COLUMN)
    console.look("sql-failure")
    console.run("USE shop; EXPLAIN SELECT count(*) FROM clicks WHERE id > 5")
    expect(console.main.locator(".plan")).to_contain_text("clicks")
    expect(console.page.get_by_label("Database")).to_have_value("shop")
    console.run("SELECT max(hash(range)) FROM range(1000000000000000)")
    console.click("button", "Cancel")
    expect(console.main).to_contain_text("Cancelled")
    console.page.get_by_label("History").select_option(index=2)
    console.page.reload()
    expect(console.page.get_by_label("SQL")).to_have_value(re.compile("^USE shop"))
    console.run("SELECT * FROM clicks")
    expect(console.main).to_contain_text("The first 1,000 rows")


def test_the_theme_follows_the_system_until_one_is_chosen(open_console, server, expect):
    console = open_console(server, color_scheme="dark")
    console.open("sql")
    body = console.page.locator("body")
    expect(body).to_have_css("background-color", "rgb(13, 19, 24)")
    console.click("button", "Switch theme")
    console.page.reload()
    expect(body).to_have_css("background-color", "rgb(245, 247, 249)")


def test_a_new_server_leads_to_a_first_table_and_an_outage_is_told(open_console, start_weir, expect):
    server = start_weir()
    console = open_console(server)
    console.open("")
    expect(console.main).to_contain_text("No table has a lake")
    console.look("overview-empty")
    console.click("link", "Make the first one")
    expect(console.main).to_contain_text("No tables yet")
    console.look("tables-empty")
    console.click("link", "Create a table")
    console.click("button", "Run")
    expect(console.main).to_contain_text("/pricing")
    console.click("link", "visits")
    console.click("link", "Live tail")
    expect(console.main).to_contain_text("2 records")

    server.stop()
    expect(console.page.locator(".offline")).to_be_visible()
    console.look("offline")
    api = Api(server.start())
    api.post("/tables/fluss/visits/rows", {"page": "/back"})
    expect(console.main).to_contain_text("3 records")
    expect(console.page.get_by_role("alert")).to_have_count(0)
    api.sql("DROP TABLE visits")
    expect(console.main).to_contain_text("There is no such table")
    console.open("%")
    expect(console.main).to_contain_text("There is no such page")


def test_the_policy_keeps_even_a_slip_from_making_markup(browser, server):
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"http://{server.http_address}/")
        slip = "() => { try { document.body.innerHTML = '<b>x</b>' } catch (error) { return error.message } }"
        assert "TrustedHTML" in page.evaluate(slip)


class BlankSite(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<body></body>")

    def log_message(self, *_):
        pass


@pytest.fixture
def other_site():
    with ThreadingHTTPServer(("127.0.0.1", 0), BlankSite) as site:
        threading.Thread(target=site.serve_forever).start()
        yield f"http://127.0.0.1:{site.server_port}/"
        site.shutdown()


def test_another_sites_page_cannot_write(browser, api, create, other_site):
    table = create("(word STRING)")
    post = """([url, mode]) => fetch(url, { method: "POST", mode, body: '{"word": "x"}',
        headers: { "Content-Type": "application/json" } }).then((answer) => answer.status, () => "blocked")"""
    form = """(action) => {
        const form = Object.assign(document.createElement("form"), { action, method: "POST", enctype: "text/plain" });
        form.append(Object.assign(document.createElement("input"), { name: '{"word": "', value: '"}' }));
        document.body.append(form);
        form.submit();
    }"""
    own, rebound = (f"http://{host}:{api.server.http_port}" for host in ("127.0.0.1", "rebound.test"))
    rows = f"/api/v1{table}/rows"
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(other_site)
        assert page.evaluate(post, [own + rows, "cors"]) == "blocked"
        page.evaluate(post, [own + rows, "no-cors"])
        with page.expect_navigation() as navigation:
            page.evaluate(form, own + rows)
        assert navigation.value.status == 403

        # After a rebinding, the other site's script runs in what the browser takes for the server's origin.
        assert page.goto(rebound).status == 403
        assert page.evaluate(post, [rows, "cors"]) == 403
        assert page.evaluate("() => fetch('/api/v1/tables').then((answer) => answer.status)") == 403
        assert api.get(f"{table}/buckets")["rows"] == 0

        page.goto(own)
        assert page.evaluate(post, [rows, "cors"]) == 200
