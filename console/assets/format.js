// Numbers, times and names as the console shows them. The values of rows come as text, and are never reformatted.

const whole = new Intl.NumberFormat("en", { maximumFractionDigits: 0 });
const short = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });

export const count = (number) => whole.format(number);
export const compact = (number) => short.format(number);
export const countOf = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(number) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(number, 1)) / 10), units.length - 1);
  return `${Number((number / 1024 ** power).toFixed(1))} ${units[power]}`;
}

/** Only all is 100%, and only none is 0%. */
export function percent(part, all) {
  if (part <= 0) return "0%";
  return part >= all ? "100%" : `${Math.min(Math.max(Math.round((100 * part) / all), 1), 99)}%`;
}

export function ago(time) {
  const seconds = Math.max((Date.now() - Date.parse(time)) / 1000, 0);
  const units = Object.entries({ day: 86400, hour: 3600, minute: 60, second: 1 });
  const [unit, size] = units.find(([, size]) => seconds >= size) ?? units.at(-1);
  return relative.format(-Math.floor(seconds / size), unit);
}

export const timeOfDay = (time) =>
  new Date(time).toLocaleTimeString("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit" });

export const fullName = (table) => `${table.database}.${table.name}`;
export const sqlName = (table) =>
  [table.database, table.name].map((name) => `"${name.replaceAll('"', '""')}"`).join(".");
export const tablePath = (table) => `tables/${encodeURIComponent(table.database)}/${encodeURIComponent(table.name)}`;
