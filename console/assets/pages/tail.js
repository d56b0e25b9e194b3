// The newest records of a log or a changelog, as they come.

import { API, call, repeat } from "../api.js";
import { fill, h, icon } from "../dom.js";
import { count, countOf, tablePath, timeOfDay } from "../format.js";
import { grid, gridRow, valuesOf } from "../grid.js";
import { badge, empty, loading, partitionPicker, problem, status } from "../widgets.js";

const MOST_ROWS = 200;
const CHANGES = { "+I": ["insert", "good"], "-U": ["before", "plain"], "+U": ["update", "accent"], "-D": ["delete", "bad"] };

function waiting(table) {
  const names = table.columns.filter((column) => !column.auto_increment).slice(0, 3).map((column) => column.name);
  const row = `{${names.map((name) => `${JSON.stringify(name)}: …`).join(", ")}}`.replaceAll("'", "'\\''");
  return empty("log", "Waiting for records", h("p", "They show here as soon as they are written. To write one:"),
    h("pre.command", `curl ${API}/${tablePath(table)}/rows \\\n  --json '${row}'`));
}

export function tailTab(signal, table) {
  const isKeyed = table.kind === "primary_key";
  const rows = grid(table.columns, [], ["Time", "Bucket", "Offset", ...(isKeyed ? ["Change"] : [])]);
  const body = rows.querySelector("tbody");
  const [state, tally, failure, content] = [h("span"), h("span.faint"), h(".bound"), h("div", loading())];
  const toggle = h("button", { onclick: () => follow(!following) });
  const filter = h("input", { type: "search", placeholder: "Filter these rows", "aria-label": "Filter rows", oninput: show });
  let following = null; // Its controller, unless it is paused.
  let place = { cursor: null, partition: null, received: 0, skipped: 0 };

  function rowOf({ time, partition, bucket, offset, change, row }) {
    const lead = [
      h("td.lead", { title: time }, timeOfDay(time)),
      h("td.lead", partition === null ? bucket : `${partition} / ${bucket}`),
      h("td.lead", offset),
      isKeyed && h("td.lead", badge(...CHANGES[change])),
    ];
    return gridRow(table.columns, valuesOf(table.columns, row), lead);
  }

  function show() {
    const wanted = filter.value.toLowerCase();
    for (const row of body.rows) row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    if (!body.rows.length) fill(content, waiting(table));
    else if (!body.querySelector("tr:not([hidden])")) fill(content, empty("search", "None of the newest records has that text"));
    else if (!rows.isConnected) fill(content, rows);
    fill(tally, countOf(place.received, "record"), place.skipped > 0 && `, and ${count(place.skipped)} passed over to keep up`);
  }

  function take({ records, skipped, cursor }) {
    const isFirst = place.cursor === null;
    const fresh = records.sort((a, b) => Date.parse(a.time) - Date.parse(b.time)).map(rowOf);
    if (!isFirst) for (const row of fresh) row.classList.add("fresh");
    body.prepend(...fresh.reverse());
    while (body.rows.length > MOST_ROWS) body.lastChild.remove();
    place = { ...place, cursor, received: place.received + records.length, skipped: isFirst ? 0 : place.skipped + skipped };
    show();
  }

  async function poll(signal) {
    const { cursor, partition } = place;
    const body = { cursor, partition, limit: MOST_ROWS, newest: true, wait_ms: cursor === null ? 0 : 10_000 };
    try {
      take(await call(`${tablePath(table)}/tail?values=text`, { body, signal }));
      fill(failure);
      fill(state, status("Live", "live"));
    } catch (error) {
      if (signal.aborted) return;
      fill(failure, problem(error));
      fill(state, status("Trying again", "warn"));
      if (cursor === null) fill(content);
      await new Promise((wake) => setTimeout(wake, 2000));
    }
  }

  function follow(on) {
    following?.abort();
    following = on ? new AbortController() : null;
    fill(toggle, icon(on ? "pause" : "play"), on ? "Pause" : "Resume");
    fill(state, on ? status("Live", "live") : status("Paused", "plain"));
    if (!on) return;
    const either = AbortSignal.any([signal, following.signal]);
    repeat(either, 300, () => poll(either));
  }

  function choosePartition(name) {
    place = { cursor: null, partition: name || null, received: 0, skipped: 0 };
    fill(body);
    follow(true);
  }

  follow(true);
  const tools = h(".actions", partitionPicker(table, choosePartition), filter, toggle);
  return h("section.card", h("header", h(".actions", state, tally), tools), failure, content);
}
