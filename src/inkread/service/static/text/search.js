// Searches all pages of the file in view, and steps through the hits.

import { countHits, hitsOn, patternOf } from "../document/matching.js";
import { byId, enable } from "../dom.js";
import { on } from "../events.js";
import { current, currentPage, turnTo } from "../files/workspace.js";
import * as marks from "../marks.js";
import { label } from "../shell/language.js";

const field = byId("query", HTMLInputElement);
/** @type {RegExp | null} */
let pattern = null;
/** @type {WeakMap<Page, number>} For the present pattern. */
let counts = new WeakMap();
let chosen = -1; // of the hits on the page in view

/** @param {Page} page */
function countOn(page) {
  if (!counts.has(page)) counts.set(page, pattern ? countHits(page, pattern) : 0);
  return counts.get(page) ?? 0;
}

/** @param {Page[]} pages */
const total = (pages) => pages.reduce((sum, page) => sum + countOn(page), 0);

function showCount() {
  const pages = current?.pages ?? [];
  const [all, before] = [total(pages), total(pages.slice(0, current?.place))];
  /** @type {Message} */
  const count = !all
    ? ["noHits"]
    : chosen < 0
      ? ["hits", all]
      : ["hitOf", before + chosen + 1, all];
  label(byId("hit-count"), pattern ? count : undefined);
  for (const id of ["previous-hit", "next-hit"]) enable(id, all);
}

/** @param {number} index Of the hit to go to, or -1. */
function showHits(index) {
  const page = currentPage();
  const hits = page && pattern ? hitsOn(page, pattern) : [];
  chosen = index;
  marks.setHits(hits, hits[index]);
  const [first] = hits[index] ?? [];
  if (first) marks.setCursor(...first);
  showCount();
}

/** @param {1 | -1} step */
function go(step) {
  const pages = current?.pages ?? [];
  if (!current || !total(pages)) return showHits(-1);
  let place = current.place;
  let index = chosen + step;
  while (index < 0 || index >= countOn(pages[place])) {
    place = (place + step + pages.length) % pages.length;
    index = step > 0 ? 0 : countOn(pages[place]) - 1;
  }
  turnTo(place);
  showHits(index);
}

function search() {
  [pattern, counts, chosen] = [patternOf(field.value), new WeakMap(), -1];
  go(1);
}

export function openSearch() {
  document.body.classList.add("searching");
  field.focus();
  field.select();
}

function closeSearch() {
  document.body.classList.remove("searching");
  field.value = "";
  search();
  byId("text").focus();
}

field.oninput = (event) => event.isComposing || search();
field.addEventListener("compositionend", search);
field.onkeydown = (event) => {
  if (event.isComposing) return;
  if (event.key === "Enter") go(event.shiftKey ? -1 : 1);
  else if (event.key === "Escape") closeSearch();
  else return;
  event.preventDefault();
};
byId("previous-hit").onclick = () => go(-1);
byId("next-hit").onclick = () => go(1);
byId("show-search").onclick = () =>
  document.body.classList.contains("searching") ? closeSearch() : openSearch();

on(["turn"], () => showHits(-1));
on(["files"], showCount);
on(["revise"], (page) => {
  counts.delete(page);
  if (pattern) showHits(-1);
});
