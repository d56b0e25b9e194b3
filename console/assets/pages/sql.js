// The SQL editor and its results. Only a key or a click runs a statement, and never an address.

import { call } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { editor } from "../editor.js";
import { count, countOf } from "../format.js";
import { grid, gridRow } from "../grid.js";
import { catalog } from "../server.js";
import { card, empty, heading, loading, notice, problem } from "../widgets.js";

const MOST_ROWS = 1000;
const MOST_REMEMBERED = 20;

const EXAMPLES = {
  "Every table": "SELECT * FROM sys.tables",
  "The longest logs": `SELECT database_name, table_name, sum(end_offset - start_offset) AS records
FROM sys.offsets
GROUP BY ALL
ORDER BY records DESC`,
  "What the lake lacks": "SELECT database_name, table_name, format, lag_records FROM sys.tiering",
};

// The draft and the history last as long as the tab.
const recall = (name, otherwise) => JSON.parse(sessionStorage.getItem(name)) ?? otherwise;

function remember(name, value) {
  try {
    sessionStorage.setItem(name, JSON.stringify(value));
  } catch {
    sessionStorage.removeItem(name); // It is too long to keep.
  }
}

/** Opens the editor with `text` in it. */
export const sqlButton = (title, text) =>
  h("a.button", { href: "#/sql", onclick: () => remember("draft", text) }, icon("sql"), title);

function outcome({ columns, rows, truncated, is_text, changed_rows, warnings }, aside) {
  const notices = warnings.map(notice);
  if (!columns.length) {
    const title = changed_rows === null ? "Done" : `${countOf(changed_rows, "row")} changed`;
    return card([icon("done"), title], aside, notices);
  }
  if (is_text) return card("Result", aside, notices, h("pre.plan", rows.map(([line]) => line).join("\n")));
  return card(truncated ? `The first ${count(rows.length)} rows` : countOf(rows.length, "row"), aside, notices,
    grid(columns, rows.map((values) => gridRow(columns, values))));
}

export function sqlPage(signal) {
  const databases = h("select", { "aria-label": "Database", onchange: () => remember("database", databases.value) });
  const history = h("select.history", { "aria-label": "History", onchange: takeFromHistory });
  const button = h("button.primary", { onclick: () => (running ? running.abort() : run()) });
  const sheet = editor({ text: recall("draft", ""), onedit: (text) => remember("draft", text), onrun: run });
  const example = ([title, text]) => h("button", { onclick: () => sheet.setText(text) }, title);
  const results = h(".bound.results", h(".card", empty("sql", "Results show here",
    h("p", "A query reads a table's lake and its newest rows together. Some to start from:"),
    h(".actions", Object.entries(EXAMPLES).map(example)))));
  let running = null;

  function showDatabases() {
    const chosen = recall("database", "fluss");
    const names = new Set([...(catalog.state.value?.databases ?? []).map(({ name }) => name), chosen]);
    fill(databases, [...names].map((name) => h("option", { selected: name === chosen }, name)));
  }

  function showControls() {
    const texts = recall("history", []);
    fill(history, h("option", { value: "" }, "History"), texts.map((text) => h("option", { value: text }, text.slice(0, 80))));
    history.disabled = !texts.length;
    fill(button, icon(running ? "pause" : "play"), running ? "Cancel" : "Run");
  }

  function takeFromHistory() {
    if (history.value) sheet.setText(history.value);
    history.value = "";
  }

  async function run() {
    const sql = sheet.chosenText();
    if (running || !sql.trim()) return;
    running = new AbortController();
    remember("history", [...new Set([sql, ...recall("history", [])])].slice(0, MOST_REMEMBERED));
    showControls();
    fill(results, loading());
    const began = performance.now();
    try {
      const body = { sql, database: databases.value, limit: MOST_ROWS };
      const answer = await call("sql?values=text", { body, signal: AbortSignal.any([signal, running.signal]) });
      const taken = `${count(performance.now() - began)} ms`;
      fill(results, answer.results.map((result, i) => outcome(result, i === answer.results.length - 1 && taken)));
      remember("database", answer.database);
      showDatabases();
    } catch (error) {
      fill(results, running.signal.aborted ? notice("Cancelled. A write may have been made in part.") : problem(error));
    }
    running = null;
    showControls();
    catalog.refresh();
  }

  catalog.watch(signal, showDatabases);
  showControls();
  queueMicrotask(sheet.focus);
  const hint = h("span.faint.hint", h("kbd", "Ctrl"), " ", h("kbd", "Enter"), " runs the selection, or all");
  return [
    heading("SQL"),
    h("section.card", h("header", h(".actions", databases, history), h(".actions", hint, button)), sheet.element),
    results,
  ];
}
