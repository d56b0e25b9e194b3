// Rows of a table or of a query. Each value is the server's text for it, or null.

import { h } from "./dom.js";

const NUMBERS = /^(TINYINT|SMALLINT|INT|BIGINT|FLOAT|DOUBLE|DECIMAL)\b/;
const cellTag = (tag, column) => (NUMBERS.test(column.type) ? `${tag}.number` : tag);

function cell(value, column) {
  if (value === null) return h(cellTag("td", column), h("span.null", "null"));
  return h(cellTag("td", column), h(".cell", value));
}

/** `lead` are cells that go before the values. */
export const gridRow = (columns, values, ...lead) => h("tr", lead, values.map((value, i) => cell(value, columns[i])));

/** A long value is cut short until it is clicked. */
export function grid(columns, rows, leadTitles = []) {
  const titles = [
    leadTitles.map((title) => h("th.lead", title)),
    columns.map((column) => h(cellTag("th", column), h(".cell", column.name), h(".cell.type", column.type))),
  ];
  const onclick = (event) => event.target.closest(".cell")?.classList.add("open");
  return h(".scroller.tall", { tabindex: 0 }, h("table.grid", { onclick }, h("thead", h("tr", titles)), h("tbody", rows)));
}

export const valuesOf = (columns, row) => columns.map((column) => row[column.name]);
