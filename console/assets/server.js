// What every page may show of the server. It is followed for as long as the console is open.

import { Live, Polled, repeat, call } from "./api.js";

export const HISTORY_MS = 5 * 60_000;
const forever = new AbortController().signal;

export const about = new Polled("", 10_000, forever);
export const cluster = new Polled("cluster", 2000, forever);
export const catalog = new Polled("tables", 3000, forever);

/** Samples of `{ time, all, tables }`, oldest first, with the counters of /throughput as rates for a second. */
export const traffic = new Live();

function ratesBetween(before, after) {
  const seconds = (Date.parse(after.time) - Date.parse(before.time)) / 1000;
  // A counter that has fallen was reset by a restart.
  const rate = (now, then = 0) => (now < then || seconds <= 0 ? 0 : (now - then) / seconds);
  const rates = (now, then) => Object.fromEntries(Object.keys(now).map((name) => [name, rate(now[name], then?.[name])]));
  const tables = Object.entries(after.tables).map(([name, counts]) => [name, rates(counts, before.tables[name])]);
  return { time: Date.parse(after.time), all: rates(after.all, before.all), tables: new Map(tables) };
}

let counts;
let samples = [];
repeat(forever, 1000, async () => {
  try {
    const before = counts;
    counts = await call("throughput");
    if (!before) return;
    const latest = ratesBetween(before, counts);
    samples = [...samples.filter((sample) => sample.time >= latest.time - HISTORY_MS), latest];
    traffic.set({ value: samples });
  } catch (error) {
    traffic.set({ error });
  }
});
