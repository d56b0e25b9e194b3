// Pictures of where a log is kept. The tiers overlap, since a record is copied before it is removed.

import { h } from "./dom.js";
import { count, countOf, percent } from "./format.js";

export const TIERS = { local: "Local disk", remote: "Remote storage", lake: "Lake" };

/** The offsets that some tier holds of a bucket that has a leader, and the range that each holds. */
function rangesOf({ log, local, remote, lake_end }) {
  const lake = lake_end > 0 ? { start: 0, end: Math.min(lake_end, log.end) } : null;
  return { all: { start: lake ? 0 : log.start, end: log.end }, local, remote, lake };
}

const sizeOf = (range) => (range ? range.end - range.start : 0);

/** Records in all, and in each tier. */
export function totalsOf(buckets) {
  const ranges = buckets.filter((bucket) => bucket.log).map(rangesOf);
  const total = (tier) => [tier, ranges.reduce((sum, each) => sum + sizeOf(each[tier]), 0)];
  return Object.fromEntries(["all", ...Object.keys(TIERS)].map(total));
}

/** A track with the part from `start` to `end` filled, each a fraction of its length. */
export const lane = (tier, start, end, title) =>
  h(`.lane.${tier}`, { title },
    end > start && h(".held", { style: { left: `${100 * start}%`, width: `${100 * (end - start)}%` } }));

/** How much of all the buckets' records each tier has. */
export function sharePicture(buckets) {
  const totals = totalsOf(buckets);
  const words = Object.entries(TIERS).map(([tier, name]) => `${name} ${percent(totals[tier], totals.all)}`).join(", ");
  return h(".lanes", { role: "img", "aria-label": words, title: words },
    Object.keys(TIERS).map((tier) => lane(tier, 0, totals[tier] / totals.all)));
}

/** Which part of one bucket's log each tier has, with the oldest record on the left. */
export function bucketPicture(bucket) {
  const { all, ...held } = rangesOf(bucket);
  const place = (offset) => (offset - all.start) / sizeOf(all);
  return h(".lanes", Object.entries(held).map(([tier, range]) => {
    if (!sizeOf(range)) return lane(tier, 0, 0, `${TIERS[tier]}: nothing`);
    const words = `${countOf(sizeOf(range), "record")}, from offset ${count(range.start)}`;
    return lane(tier, place(range.start), place(range.end), `${TIERS[tier]}: ${words}`);
  }));
}

export const legend = () => h(".legend", Object.entries(TIERS).map(([tier, name]) => h(`span.key.${tier}`, name)));
