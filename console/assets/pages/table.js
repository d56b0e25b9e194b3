// One table: its heading, and a tab for each way to look at it.

import { Polled } from "../api.js";
import { fill, h } from "../dom.js";
import { sqlName, tablePath } from "../format.js";
import { badge, empty, heading, loading, problem, tableHealth } from "../widgets.js";
import { lookupTab } from "./lookup.js";
import { schemaTab } from "./schema.js";
import { sqlButton } from "./sql.js";
import { storageTab } from "./storage.js";
import { tailTab } from "./tail.js";

const TABS = new Map([
  ["storage", { title: "Storage", content: storageTab }],
  ["schema", { title: "Schema", content: schemaTab }],
  ["tail", { title: "Live tail", content: tailTab }],
  ["lookup", { title: "Lookup", content: lookupTab }],
]);

function top(table, chosen) {
  const title = [
    h("span.name", h("span.faint", `${table.database}.`), table.name),
    badge(table.kind === "log" ? "log" : "primary key"),
    table.lake && badge(table.lake, "lake"),
  ];
  const tab = ([id, { title }]) =>
    h("a", { href: `#/${tablePath(table)}/${id}`, "aria-current": id === chosen && "page" }, title);
  return [
    heading(title, table.comment, tableHealth(table), sqlButton("Query", `SELECT * FROM ${sqlName(table)} LIMIT 100`)),
    h("nav.tabs", { "aria-label": "Views of the table" }, [...TABS].map(tab)),
  ];
}

const missing = (error) =>
  h(".card", empty("search", "There is no such table", h("p", error.message), h("a.button", { href: "#/tables" }, "See all tables")));

export function tablePage(signal, name, tab) {
  const chosen = TABS.has(tab) ? tab : "storage";
  const [head, failure, body] = [h(".bound", loading()), h(".bound"), h(".bound")];
  let shown = null; // What the tab was made from. It keeps its state through any other change, and through an outage.
  let tabVisit = new AbortController();

  function showTab(table) {
    const shape = table && JSON.stringify([table.id, table.columns, table.options, table.partitions]);
    if (shape === shown) return;
    shown = shape;
    tabVisit.abort();
    tabVisit = new AbortController();
    fill(body, table && TABS.get(chosen).content(AbortSignal.any([signal, tabVisit.signal]), table));
  }

  new Polled(tablePath(name), 3000, signal).watch(signal, ({ value: table, error }) => {
    const isGone = error?.code === "not_found";
    if (table) fill(head, top(table, chosen));
    else if (isGone || (error && !shown)) fill(head);
    if (table || isGone) showTab(table ?? null);
    fill(failure, isGone ? missing(error) : error && !shown && problem(error));
  });
  return [head, failure, body];
}
