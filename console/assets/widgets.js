// The small parts that pages are made of.

import { fill, h, icon } from "./dom.js";
import { fullName, tablePath } from "./format.js";

const PROBLEMS = {
  unreachable: "The server does not answer",
  unavailable: "The cluster cannot do this just now",
  unauthenticated: "You are not signed in",
  forbidden: "You are not allowed to do this",
  not_found: "Not found",
  conflict: "That conflicts with what is there",
};

export const HEALTH = {
  green: { tone: "good", word: "Healthy" },
  yellow: { tone: "warn", word: "Degraded" },
  red: { tone: "bad", word: "Unavailable" },
  unknown: { tone: "plain", word: "Unknown" },
};

export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const status = (text, tone) => h(`span.status.${tone}`, text);
export const nothing = () => h("span.faint", "–");
export const loading = () => h(".loading", { role: "progressbar", "aria-label": "Loading" });

export const heading = (title, about, ...actions) =>
  h("header.heading", h("div", h("h1", title), about && h("p", about)), h(".actions", actions));

export const card = (title, aside, ...content) =>
  h("section.card", h("header", h("h2", title), aside && h(".aside", aside)), content);

export const stat = (label, value, note) =>
  h(".stat", h(".label", label), h(".value", value), note && h(".note", note));

export const empty = (symbol, title, ...advice) => h(".empty", icon(symbol), h("h3", title), advice);

export const problem = (error) =>
  h(".problem", { role: "alert" }, icon("alert"),
    h("div", h("strong", PROBLEMS[error.code] ?? "That did not work"), h("pre", error.message)));

export const notice = (text) => h(".notice", icon("alert"), h("span", text));

export const tableLink = (table, text = fullName(table)) =>
  h("a.table-link", { href: `#/${tablePath(table)}` }, icon(table.kind ?? "tables"), h("span", text));

export function tableHealth(table) {
  if (table.leaderless_buckets) return status(`${table.leaderless_buckets} with no leader`, "bad");
  if (table.under_replicated_buckets) return status(`${table.under_replicated_buckets} out of sync`, "warn");
  return status("Healthy", "good");
}

/** `columns` maps each title to a function that gives an item's cell. A title that ends in "#" is of numbers. */
export function list(items, columns) {
  const kind = (title) => (title.endsWith("#") ? ".number" : "");
  const row = (item) => h("tr", Object.entries(columns).map(([title, cell]) =>
    h(`td${kind(title)}`, cell(item) ?? nothing())));
  const titles = Object.keys(columns).map((title) => h(`th${kind(title)}`, title.replace(/#$/, "")));
  return h(".scroller", h("table.list", h("thead", h("tr", titles)), h("tbody", items.map(row))));
}

/** Chooses one of a table's partitions, or "" for all. Nothing for a table that has none. */
export const partitionPicker = (table, onchange) =>
  table.partitions.length > 0 &&
  h("select", { "aria-label": "Partition", onchange: (event) => onchange(event.target.value) },
    h("option", { value: "" }, "All partitions"), table.partitions.map((name) => h("option", { value: name }, name)));

/** An element that follows a Live: `render` of its value, or else its error or a sign of waiting. */
export function bound(live, signal, render) {
  const element = h(".bound");
  live.watch(signal, ({ value, error }) => fill(element, error ? problem(error) : value ? render(value) : loading()));
  return element;
}
