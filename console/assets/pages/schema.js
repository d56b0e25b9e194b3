// A table's columns, keys and options.

import { h } from "../dom.js";
import { badge, card, list } from "../widgets.js";

function roles(table, column) {
  const all = [
    table.primary_key.includes(column.name) && badge("primary key", "accent"),
    table.partition_key.includes(column.name) && badge("partition key"),
    table.bucket_key.includes(column.name) && badge("bucket key"),
    column.auto_increment && badge("auto-increment"),
    column.aggregate && badge(column.aggregate),
  ].filter(Boolean);
  return all.length ? all : null;
}

export const schemaTab = (signal, table) => [
  card("Columns", null, list(table.columns, {
    Name: (column) => h("strong.wraps", column.name),
    Type: (column) => h("code.wraps", column.type, !column.nullable && h("span.faint", " NOT NULL")),
    Role: (column) => roles(table, column),
    Comment: (column) => column.comment && h(".wraps", column.comment),
  })),
  card("Options", `created ${new Date(table.created).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" })}`,
    list(Object.entries(table.options), {
      Option: ([name]) => h("code", name),
      Value: ([, value]) => h("code.wraps", value),
    })),
];
