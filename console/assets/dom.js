// Builds elements. A string always becomes a text node, so nothing that a user wrote is ever read as markup.

const SVG = "http://www.w3.org/2000/svg";

const nodesOf = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

function build(create, selector, parts) {
  const [tag, ...classes] = selector.split(".");
  const element = create(tag || "div");
  if (classes.length) element.classList.add(...classes);
  const attributes = parts[0]?.constructor === Object ? parts.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodesOf(parts));
  return element;
}

/** `h("a.button", { href, onclick }, "text", child)`. The attributes may be left out, and so may a `div`'s tag. */
export const h = (selector, ...parts) => build((tag) => document.createElement(tag), selector, parts);
export const svg = (selector, ...parts) => build((tag) => document.createElementNS(SVG, tag), selector, parts);

export const fill = (element, ...children) => element.replaceChildren(...nodesOf(children));

const ICONS = {
  overview: "M3 12h4l3-8 4 16 3-8h4",
  tables: "M5 4h14a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H5a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM3 10h18M10 10v10",
  sql: "M4 6l6 6-6 6M13 18h7",
  api: "M9 4C5 4 8 12 4 12c4 0 1 8 5 8M15 4c4 0 1 8 5 8-4 0-1 8-5 8",
  log: "M4 6h16M4 12h16M4 18h9",
  primary_key: "M11 12a4 4 0 1 1-8 0 4 4 0 0 1 8 0zM11 12h10M17 12v3M21 12v4",
  search: "M17 10.5a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0zM15.5 15.5L21 21",
  alert: "M12 3.5L2.5 20h19zM12 10v4M12 17v.01",
  theme: "M21 12a9 9 0 1 1-18 0 9 9 0 0 1 18 0zM12 3v18M12 9l7-2M12 14l9-2M12 19l7-2",
  play: "M7 4.5v15l12-7.5z",
  pause: "M8 5v14M16 5v14",
  done: "M4 13l5 5L20 7",
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": "true" }, svg("path", { d: ICONS[name] }));
