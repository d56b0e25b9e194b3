// Every table, by database.

import { call } from "../api.js";
import { fill, h } from "../dom.js";
import { count, countOf, fullName, tablePath } from "../format.js";
import { catalog } from "../server.js";
import { legend, sharePicture } from "../tiers.js";
import { badge, card, empty, heading, list, loading, nothing, problem, tableHealth, tableLink } from "../widgets.js";
import { sqlButton } from "./sql.js";

const MOST_SHOWN = 200;
// Measuring a table opens its buckets, so a larger one is measured only on its own page.
const MOST_BUCKETS_MEASURED = 128;

const FIRST_TABLE = `CREATE TABLE visits (page STRING, hits BIGINT, PRIMARY KEY (page) NOT ENFORCED);
INSERT INTO visits VALUES ('/', 12), ('/pricing', 3);
SELECT * FROM visits;`;

const noTables = () =>
  h(".card", empty("tables", "No tables yet",
    h("p", "Define one in SQL, or make one from a file with ", h("code", "weir load DB.TABLE FILE --create"), "."),
    sqlButton("Create a table", FIRST_TABLE)));

/** Gives each table's cells for its rows and its tiers, which are filled in one table after another. */
function measurer(signal) {
  const cells = new Map();
  let queue = Promise.resolve();
  async function measure(table, { rows, tiers }) {
    const answer = await call(`${tablePath(table)}/buckets`, { signal });
    if (answer.rows !== null) fill(rows, count(answer.rows));
    fill(tiers, sharePicture(answer.buckets));
  }
  return (table) => {
    if (cells.has(table.id)) return cells.get(table.id);
    const made = { rows: h("span", nothing()), tiers: h(".share", nothing()) };
    cells.set(table.id, made);
    if (table.bucket_count <= MOST_BUCKETS_MEASURED) {
      queue = queue.then(() => measure(table, made)).catch((error) => (made.tiers.title = error.message));
    }
    return made;
  };
}

function databaseCard({ name, comment }, tables, cellsOf) {
  const shown = list(tables.slice(0, MOST_SHOWN), {
    Table: (table) => [tableLink(table, table.name), table.comment && h(".comment", table.comment)],
    Kind: (table) => [badge(table.kind === "log" ? "log" : "primary key"), table.lake && badge(table.lake, "lake")],
    "Rows#": (table) => cellsOf(table).rows,
    "Partitions#": (table) => (table.partition_count === null ? null : count(table.partition_count)),
    "Buckets#": (table) => count(table.bucket_count),
    Storage: (table) => cellsOf(table).tiers,
    State: tableHealth,
  });
  const rest = tables.length - MOST_SHOWN;
  return card(name, comment, h(".catalog", shown), rest > 0 && h("footer", `Filter to see ${countOf(rest, "more table")}.`));
}

export function tablesPage(signal) {
  const cellsOf = measurer(signal);
  const filter = h("input", { type: "search", placeholder: "Filter tables", "aria-label": "Filter tables", oninput: show });
  const body = h(".bound");

  function content({ databases }) {
    if (databases.every(({ tables }) => !tables.length)) return noTables();
    const wanted = filter.value.trim().toLowerCase();
    const cards = databases.flatMap((database) => {
      const tables = database.tables.filter((table) => fullName(table).toLowerCase().includes(wanted));
      return tables.length ? [databaseCard(database, tables, cellsOf)] : [];
    });
    return cards.length ? [cards, legend()] : h(".card", empty("search", `No table's name has “${filter.value.trim()}”`));
  }

  function show() {
    const { value, error } = catalog.state;
    fill(body, error ? problem(error) : value ? content(value) : loading());
  }

  catalog.watch(signal, show);
  return [heading("Tables", null, filter), body];
}
