// A table's size and traffic, and where the records of each partition and bucket are.

import { Polled } from "../api.js";
import { trafficCharts } from "../chart.js";
import { fill, h } from "../dom.js";
import { count, countOf, fullName, percent, tablePath } from "../format.js";
import { TIERS, bucketPicture, lane, legend, sharePicture, totalsOf } from "../tiers.js";
import { badge, bound, card, empty, list, nothing, stat, status } from "../widgets.js";

const PAGE_SIZE = 50;

function figures(table, { rows, buckets }) {
  const isKeyed = table.kind === "primary_key";
  return h(".stats",
    stat("Rows", rows === null ? nothing() : count(rows), isKeyed ? "one for each key" : "that the log retains"),
    stat("Partitions", table.partition_key.length ? count(table.partitions.length) : nothing(),
      table.partition_key.length ? `by ${table.partition_key.join(", ")}` : "not partitioned"),
    stat("Buckets", count(buckets.length), table.bucket_key.length ? `by ${table.bucket_key.join(", ")}` : "with no key"),
    stat("Replicas", count(table.replication_factor), "of each bucket"));
}

function tiers(table, { buckets }) {
  const totals = totalsOf(buckets);
  const whyNone = { local: "nothing", remote: "no segment has been copied", lake: table.lake ? "nothing yet" : "the lake is off" };
  return h(".tiers", Object.entries(TIERS).map(([tier, name]) =>
    h(`.tier.${tier}`,
      h(".label", h(`span.key.${tier}`, name)),
      h(".value", percent(totals[tier], totals.all), h("small", totals[tier] ? countOf(totals[tier], "record") : whyNone[tier])),
      lane(tier, 0, totals[tier] / totals.all))));
}

const replica = (bucket, node) =>
  h("span", { title: node === bucket.leader ? "Leader" : bucket.in_sync.includes(node) ? "In sync" : "Out of sync" },
    badge(`node ${node}`, node === bucket.leader ? "accent" : bucket.in_sync.includes(node) ? "plain" : "warn"));

const BUCKET_COLUMNS = {
  Bucket: (bucket) => h("strong", bucket.bucket),
  Replicas: (bucket) => bucket.replicas.map((node) => replica(bucket, node)),
  "Start#": ({ log }) => log && count(log.start),
  "End#": ({ log }) => log && count(log.end),
  "Oldest to newest": (bucket) => h(".span", bucket.log ? bucketPicture(bucket) : status("No leader", "bad")),
};

const PARTITION_COLUMNS = {
  Partition: ([name]) => h("strong", name),
  "Buckets#": ([, buckets]) => count(buckets.length),
  "Records#": ([, buckets]) => count(totalsOf(buckets).all),
  "Share in each tier": ([, buckets]) => h(".span", sharePicture(buckets)),
};

/** A list of some items at first, which stays as long as it has been made when it is drawn again. */
function pager(noun) {
  let length = PAGE_SIZE;
  return function draw(items, columns, element = h("div")) {
    function onclick() {
      length *= 4;
      draw(items, columns, element);
    }
    fill(element, list(items.slice(0, length), columns),
      items.length > length && h("footer", `${count(length)} of ${countOf(items.length, noun)}`, h("button", { onclick }, "Show more")));
    return element;
  };
}

export function storageTab(signal, table) {
  // Each bucket costs a few calls to its leader.
  const state = new Polled(`${tablePath(table)}/buckets`, 2000 + 20 * table.bucket_count, signal);
  const [pageOfPartitions, pageOfBuckets] = [pager("partition"), pager("bucket")];
  const isPartitioned = table.partition_key.length > 0;

  function placement({ buckets }) {
    if (!buckets.length) return h(".card", empty("tables", "No partitions yet", h("p", "The first row of a partition makes it.")));
    const columns = isPartitioned ? { Partition: (bucket) => bucket.partition, ...BUCKET_COLUMNS } : BUCKET_COLUMNS;
    const partitions = [...Map.groupBy(buckets, (bucket) => bucket.partition)];
    return [
      isPartitioned && card("Partitions", legend(), pageOfPartitions(partitions, PARTITION_COLUMNS)),
      card("Buckets", legend(), pageOfBuckets(buckets, columns)),
    ];
  }

  const charts = card("Throughput", "of this node", trafficCharts(signal, fullName(table)));
  const title = table.kind === "log" ? "Where the records are" : "Where the changelog is";
  return [
    bound(state, signal, (value) => [
      figures(table, value),
      card(title, "a record can be in several tiers", tiers(table, value)),
      placement(value),
    ]),
    charts,
  ];
}
