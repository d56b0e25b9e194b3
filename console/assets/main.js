// The frame around every page, and the choice of a page by the address's fragment.

import { API } from "./api.js";
import { fill, h, icon } from "./dom.js";
import { overviewPage } from "./pages/overview.js";
import { sqlPage } from "./pages/sql.js";
import { tablePage } from "./pages/table.js";
import { tablesPage } from "./pages/tables.js";
import { about, catalog, cluster } from "./server.js";
import { HEALTH, empty, status, tableLink } from "./widgets.js";

const MOST_LISTED_TABLES = 200;

const main = h("main");
const tree = h("nav.tree", { "aria-label": "Tables" });
const health = h(".health");
const identity = h(".identity");
const offline = h(".offline", { role: "alert", hidden: true }, "The server does not answer. The console keeps trying.");

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  localStorage.setItem("theme", root.dataset.theme);
}

const link = (href, symbol, text) => h("a", { href }, icon(symbol), h("span", text));

const sidebar = h("aside.sidebar",
  h("a.brand", { href: "#/" }, h("img", { src: "assets/logo.svg", alt: "" }), "Weir"),
  h("nav.pages", { "aria-label": "Pages" },
    link("#/", "overview", "Overview"), link("#/tables", "tables", "Tables"), link("#/sql", "sql", "SQL"),
    link(`${API}/openapi.json`, "api", "API")),
  tree,
  h("footer", h("div", health, identity),
    h("button.quiet", { onclick: switchTheme, "aria-label": "Switch theme", title: "Light or dark" }, icon("theme"))));

function markCurrentLinks() {
  const here = location.hash || "#/";
  for (const each of sidebar.querySelectorAll("nav a")) {
    const target = each.getAttribute("href");
    each.ariaCurrent = here === target || (tree.contains(each) && here.startsWith(`${target}/`)) ? "page" : null;
  }
}

function showTree({ value }) {
  if (!value) return;
  let room = MOST_LISTED_TABLES;
  fill(tree, value.databases.map(({ name, tables }) => {
    const shown = tables.slice(0, room);
    room -= shown.length;
    return shown.length > 0 && [h("h2", name), shown.map((table) => tableLink(table, table.name))];
  }), room === 0 && h("a", { href: "#/tables" }, "All tables…"));
  markCurrentLinks();
}

function showHealth({ value, error }) {
  const isOffline = error?.code === "unreachable";
  const { word, tone } = isOffline ? { word: "Offline", tone: "bad" } : HEALTH[value?.health ?? "unknown"];
  fill(health, status(word, tone));
  offline.hidden = !isOffline;
}

function showIdentity({ value }) {
  if (value) fill(identity, `Node ${value.node} · ${value.version}`, value.user !== "ANONYMOUS" && ` · ${value.user}`);
}

function partsOfAddress() {
  try {
    return location.hash.split("/").slice(1).map(decodeURIComponent);
  } catch {
    return ["?"];
  }
}

/** A page is given a signal that aborts when it is left, and returns its content. */
function choosePage() {
  const [first = "", database, name, tab] = partsOfAddress();
  if (first === "") return ["Overview", overviewPage];
  if (first === "sql") return ["SQL", sqlPage];
  if (first === "tables" && name) return [`${database}.${name}`, (signal) => tablePage(signal, { database, name }, tab)];
  if (first === "tables") return ["Tables", tablesPage];
  return ["Not found", () => empty("search", "There is no such page", h("a.button", { href: "#/" }, "Go to the overview"))];
}

let visit = new AbortController();
function showPage() {
  visit.abort();
  visit = new AbortController();
  const [title, page] = choosePage();
  document.title = `${title} · Weir`;
  fill(main, page(visit.signal));
  markCurrentLinks();
}

if (localStorage.getItem("theme")) document.documentElement.dataset.theme = localStorage.getItem("theme");
fill(document.body, sidebar, h(".content", offline, main));
catalog.watch(undefined, showTree);
cluster.watch(undefined, showHealth);
about.watch(undefined, showIdentity);
addEventListener("hashchange", showPage);
showPage();
