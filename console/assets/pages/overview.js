// The cluster's health, its traffic, its nodes and its tiering.

import { Polled } from "../api.js";
import { trafficCharts } from "../chart.js";
import { h } from "../dom.js";
import { ago, count, countOf } from "../format.js";
import { catalog, cluster } from "../server.js";
import { HEALTH, badge, bound, card, empty, heading, list, stat, status, tableLink } from "../widgets.js";

function whatIsWrong({ buckets, led_buckets, replicas, in_sync_replicas }) {
  if (led_buckets < buckets) return `${countOf(buckets - led_buckets, "bucket")} with no leader`;
  if (in_sync_replicas < replicas) return `${countOf(replicas - in_sync_replicas, "replica")} out of sync`;
  return "Every bucket is served";
}

function figures(state) {
  const { word, tone } = HEALTH[state.health];
  const outOf = (part, all) => [count(part), h("small", ` / ${count(all)}`)];
  return h(".stats",
    stat("Health", status(word, tone), whatIsWrong(state)),
    stat("Nodes", outOf(state.nodes.filter((node) => node.alive).length, state.nodes.length), "alive"),
    stat("Buckets", outOf(state.led_buckets, state.buckets), "have a leader"),
    stat("Replicas", outOf(state.in_sync_replicas, state.replicas), "in sync"));
}

const nodes = (state) => list(state.nodes, {
  Node: (node) => [h("strong", node.id), " ", node.coordinator && badge("coordinator", "accent"), node.tag && badge("draining", "warn")],
  State: (node) => (node.alive ? status("Alive", "good") : status("Down", "bad")),
  Address: (node) => h("code", node.address),
  Rack: (node) => node.rack,
  "Leaders#": (node) => count(node.leaders),
  "Replicas#": (node) => count(node.replicas),
});

const failing = (failure) => [status("Failing", "bad"), h(".failure", failure)];

function remoteStorage({ remote }) {
  const stores = remote.filter((node) => node.store);
  if (!stores.length) {
    return empty("log", "No remote storage", h("p", "Set ", h("code", "remote.data.dir"), " to move old segments off the nodes."));
  }
  const state = ({ failure, records_behind: behind }) =>
    failure ? failing(failure) : behind ? status(`${countOf(behind, "record")} behind`, "warn") : status("Up to date", "good");
  return list(stores, { Node: (node) => h("strong", node.node), Store: (node) => h("code.wraps", node.store), State: state });
}

function lakes({ lake }) {
  if (!lake.length) {
    return empty("tables", "No table has a lake", h("p", "Set a table's ", h("code", "table.datalake.enabled"), " to give it one."));
  }
  const state = ({ failure, tiered_at }) =>
    failure ? failing(failure) : tiered_at ? status(`Tiered ${ago(tiered_at)}`, "good") : status("No snapshot yet", "plain");
  return list(lake, {
    Table: ({ database, table }) => tableLink({ database, name: table }),
    Format: ({ format }) => badge(format, "lake"),
    State: state,
  });
}

const welcome = ({ databases }) =>
  databases.every(({ tables }) => !tables.length) &&
  h(".welcome", h("span", "There are no tables yet."), h("a.button", { href: "#/tables" }, "Make the first one"));

export function overviewPage(signal) {
  const tiering = new Polled("tiering", 5000, signal);
  return [
    heading("Overview"),
    bound(catalog, signal, welcome),
    bound(cluster, signal, figures),
    card("Throughput", "of this node", trafficCharts(signal)),
    card("Nodes", null, bound(cluster, signal, nodes)),
    h(".pair",
      card("Remote storage", null, bound(tiering, signal, remoteStorage)),
      card("Lake", null, bound(tiering, signal, lakes))),
  ];
}
