// Live charts of a node's traffic.

import { fill, h, svg } from "./dom.js";
import { bytes, compact, timeOfDay } from "./format.js";
import { HISTORY_MS, traffic } from "./server.js";
import { problem } from "./widgets.js";

const SHORTEST_SPAN_MS = 20_000;

const SERIES = [
  { name: "written_rows", title: "Rows written", format: compact, base: 10 },
  { name: "written_bytes", title: "Bytes written", format: bytes, base: 2 },
  { name: "fetched_bytes", title: "Bytes read", format: bytes, base: 2 },
  { name: "looked_up_keys", title: "Keys looked up", format: compact, base: 10 },
];

/** The lowest round number that leaves some room above `highest`. */
function ceiling(highest, base) {
  const wanted = Math.max(highest * 1.1, 2);
  const power = base ** Math.floor(Math.log(wanted) / Math.log(base));
  return power * [1, 2, 4, 6, 8, 10].find((step) => power * step >= wanted);
}

function chart({ name, title, format, base }) {
  const [value, when, top, span] = [h("span", "–"), h("span.when"), h("span.top"), h("span")];
  const [area, line, cursor] = [svg("path.area"), svg("path.line"), svg("path.cursor")];
  let points = [];
  let pointer = null; // From 0 to 100, while it is over the plot.

  function showValue() {
    const distance = (point) => Math.abs(point.x - (pointer ?? 100));
    const nearest = points.reduce((best, point) => (distance(point) < distance(best) ? point : best), points[0]);
    if (!nearest) return;
    fill(value, format(nearest.rate));
    fill(when, pointer !== null && timeOfDay(nearest.time));
    cursor.setAttribute("d", pointer === null ? "" : `M${nearest.x} 0V100`);
  }

  function point(event) {
    const box = event.currentTarget.getBoundingClientRect();
    pointer = event.type === "pointerleave" ? null : (100 * (event.clientX - box.left)) / box.width;
    showValue();
  }

  function draw(samples) {
    const now = samples.at(-1).time;
    const spanMs = Math.min(Math.max(now - samples[0].time, SHORTEST_SPAN_MS), HISTORY_MS);
    const highest = ceiling(Math.max(...samples.map((sample) => sample.rate)), base);
    points = samples.map((sample) => ({ ...sample, x: 100 - (100 * (now - sample.time)) / spanMs }));
    const path = points.map(({ x, rate }) => `${x.toFixed(2)} ${(100 - (100 * rate) / highest).toFixed(2)}`).join("L");
    line.setAttribute("d", `M${path}`);
    area.setAttribute("d", `M${points[0].x} 100L${path}V100z`);
    fill(top, format(highest));
    fill(span, spanMs < 90_000 ? `${Math.round(spanMs / 1000)} s ago` : `${Math.round(spanMs / 60_000)} min ago`);
    showValue();
  }

  const plot = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", onpointermove: point, onpointerleave: point },
    svg("path.rule", { d: "M0 0H100M0 50H100M0 100H100" }), area, line, cursor);
  const element = h(`figure.chart.${name}`,
    h("figcaption", h(".label", title, when), h(".value", value, h("small", " /s"))),
    h(".plot", top, plot), h(".axis", span, h("span", "now")));
  return { name, element, draw };
}

/** Of the table with that full name, or else of all. */
export function trafficCharts(signal, table) {
  const charts = SERIES.map(chart);
  const row = h(".charts", charts.map(({ element }) => element));
  const failure = h(".bound");
  traffic.watch(signal, ({ value: samples, error }) => {
    fill(failure, error && problem(error));
    row.hidden = Boolean(error);
    if (!samples) return;
    for (const { name, draw } of charts) {
      draw(samples.map(({ time, all, tables }) => ({ time, rate: (table ? tables.get(table) : all)?.[name] ?? 0 })));
    }
  });
  return [failure, row];
}
