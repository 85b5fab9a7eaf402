// Finds a query in a page. Case, the width of a character and line breaks make no difference.

import { on } from "../events.js";
import { spaced } from "./pages.js";

const WIDE_OFFSET = 0xfee0; // from a character of ASCII to its full-width form
const WITHOUT_SPACES = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/u;
const QUOTES = ["'‘’", '"“”'];

/** @type {WeakMap<Page, { text: string, starts: number[] }>} */
const texts = new WeakMap();
on(["revise"], (page) => texts.delete(page));

/** @param {string} query */
export function patternOf(query) {
  const characters = [...query.trim().replace(/\s+/g, " ")];
  const parts = characters.map((character, k) => {
    if (character === " ") return "\\s*";
    const pair = character + (characters[k + 1] ?? " ");
    return formsOf(character) + (WITHOUT_SPACES.test(pair) && !pair.endsWith(" ") ? "\\s*" : "");
  });
  return parts.length ? new RegExp(parts.join(""), "giu") : null;
}

/** @param {string} character */
function formsOf(character) {
  const folded = character.normalize("NFKC");
  const plain = [...folded].length === 1 ? folded : character;
  const wide = /[!-~]/.test(plain) ? String.fromCharCode(plain.charCodeAt(0) + WIDE_OFFSET) : "";
  const forms = [...(character + plain + wide + (QUOTES.find((set) => set.includes(plain)) ?? ""))];
  return `[${forms.map((form) => `\\u{${form.codePointAt(0)?.toString(16)}}`).join("")}]`;
}

/** @param {Page} page */
function textOf(page) {
  let found = texts.get(page);
  if (!found) {
    const starts = [];
    let text = "";
    for (const block of page.blocks) {
      for (const { spans } of block.cells.length ? block.cells : [block]) {
        for (const span of spans) {
          starts.push(text.length + (span.now.text ? span.lead.length : 0));
          text += spaced(span);
        }
        text += "\n";
      }
    }
    texts.set(page, (found = { text, starts }));
  }
  return found;
}

/** @type {(page: Page, pattern: RegExp) => number} */
export const countHits = (page, pattern) => textOf(page).text.match(pattern)?.length ?? 0;

/**
 * A hit may run over several spans.
 * @type {(page: Page, pattern: RegExp) => Choice[]}
 */
export function hitsOn(page, pattern) {
  const { text, starts } = textOf(page);
  let first = 0;
  return [...text.matchAll(pattern)].map(({ index: start, 0: { length } }) => {
    /** @type {Choice} */
    const hit = new Map();
    while (starts[first + 1] <= start) first++;
    for (let k = first; starts[k] < start + length; k++) {
      const span = page.spans[k];
      const end = Math.min(start + length - starts[k], span.now.text.length);
      hit.set(span, [Math.max(start - starts[k], 0), end]);
    }
    return hit;
  });
}
