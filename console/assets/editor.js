// A SQL editor: a plain text area, over a coloured copy of its text.

import { fill, h } from "./dom.js";

const KEYWORDS = `add all alter and as asc between by case cast comment create cross database databases delete desc describe
  distinct drop else end enforced except exists explain false from full group having if in inner insert intersect interval
  into is join key left like limit not null offset on or order outer over partition partitioned partitions primary qualify
  reset right select set show table tables then true union update use using values when where with`.split(/\s+/);

const TOKEN = new RegExp([
  /(?<remark>--.*|\/\*[^]*?(?:\*\/|$))/,
  /(?<string>'[^']*'?)/,
  /(?<name>"[^"]*"?|`[^`]*`?)/,
  /(?<literal>\b\d+(?:\.\d+)?\b)/,
  new RegExp(`(?<keyword>\\b(?:${KEYWORDS.join("|")})\\b)`),
].map((pattern) => pattern.source).join("|"), "gi");

const LONGEST_COLOURED = 50_000;

function coloured(text) {
  const parts = [];
  let end = 0;
  for (const match of text.slice(0, LONGEST_COLOURED).matchAll(TOKEN)) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name]);
    parts.push(text.slice(end, match.index), h(`span.${kind}`, match[0]));
    end = match.index + match[0].length;
  }
  return [parts, text.slice(end), "\n"];
}

export function editor({ text, onedit, onrun }) {
  const copy = h("pre", { "aria-hidden": "true" });
  const area = h("textarea", {
    "aria-label": "SQL",
    placeholder: "SELECT * FROM sys.tables",
    spellcheck: "false",
    autocapitalize: "off",
    oninput: () => edited(),
    onkeydown(event) {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      onrun();
    },
  });

  function edited() {
    fill(copy, coloured(area.value));
    onedit(area.value);
  }

  function setText(replacement) {
    area.value = replacement;
    edited();
    area.focus();
  }

  setText(text);
  return {
    element: h(".editor", h(".sheet", copy, area)),
    setText,
    focus: () => area.focus(),
    /** The selection, or else all the text. */
    chosenText: () => area.value.slice(area.selectionStart, area.selectionEnd).trim() || area.value,
  };
}
