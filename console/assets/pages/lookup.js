// Finds rows by their primary key, or by a prefix of it.

import { call } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { count, countOf, sqlName, tablePath } from "../format.js";
import { grid, gridRow, valuesOf } from "../grid.js";
import { card, empty, list, loading, problem } from "../widgets.js";
import { sqlButton } from "./sql.js";

const MOST_SHOWN = 1000;

/** The columns that find many rows at once, if the table has such a prefix. */
function prefixOf({ primary_key, partition_key, bucket_key }) {
  const stored = primary_key.filter((name) => !partition_key.includes(name));
  const isPrefix = bucket_key.length < stored.length && bucket_key.every((name, i) => name === stored[i]);
  return isPrefix ? [...partition_key, ...bucket_key] : null;
}

function found({ columns, rows, truncated }) {
  if (!rows.length) return h(".card", empty("search", "No row has that key"));
  if (rows.length === 1) {
    return card("1 row", null, list(columns, {
      Column: (column) => h("strong.wraps", column.name),
      Value: ({ name }) => (rows[0][name] === null ? h("span.null", "null") : h("code.wraps", rows[0][name])),
      Type: (column) => h("code.faint.wraps", column.type),
    }));
  }
  const shown = rows.slice(0, MOST_SHOWN);
  const title = truncated || shown.length < rows.length ? `The first ${count(shown.length)} rows` : countOf(rows.length, "row");
  return card(title, null, grid(columns, shown.map((row) => gridRow(columns, valuesOf(columns, row)))));
}

export function lookupTab(signal, table) {
  if (table.kind === "log") {
    return h(".card", empty("primary_key", "A log table has no primary key", h("p", "SQL can search it by any column."),
      sqlButton("Query this table", `SELECT * FROM ${sqlName(table)} LIMIT 100`)));
  }
  const prefix = prefixOf(table);
  const fields = table.primary_key.map((name) => {
    const isOptional = prefix !== null && !prefix.includes(name);
    const placeholder = table.columns.find((column) => column.name === name).type;
    return { name, isOptional, input: h("input", { placeholder, spellcheck: "false" }) };
  });
  const result = h(".bound");
  let latest = new AbortController();

  async function onsubmit(event) {
    event.preventDefault();
    latest.abort();
    latest = new AbortController();
    const either = AbortSignal.any([signal, latest.signal]);
    const given = fields.filter(({ isOptional, input }) => !isOptional || input.value !== "");
    const body = Object.fromEntries(given.map(({ name, input }) => [name, input.value]));
    fill(result, loading());
    try {
      fill(result, found(await call(`${tablePath(table)}/lookup?values=text`, { body, signal: either })));
    } catch (error) {
      if (!either.aborted) fill(result, problem({ ...error, message: error.message.replace(/^row 1: /, "") }));
    }
  }

  const labels = fields.map(({ name, isOptional, input }) =>
    h("label", h("span", name, isOptional && h("span.faint", " (optional)")), input));
  return [
    card("Look up a key", prefix && `${prefix.join(", ")} alone finds every row that has it`,
      h("form.key-form", { onsubmit }, labels, h("button.primary", icon("search"), "Look up"))),
    result,
  ];
}
