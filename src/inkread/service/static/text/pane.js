// Shows the text of the page in view, with all that is marked in it.

import { isCorrected } from "../document/pages.js";
import { byId, closest, element, icon } from "../dom.js";
import { on } from "../events.js";
import { currentPage } from "../files/workspace.js";
import * as marks from "../marks.js";
import { name } from "../shell/language.js";

const LONG_CHINESE = /[^\s!-~]{9}/; // shorter runs are not wrapped in a cell

export const pane = byId("text");
/** @type {HTMLElement[]} By the index of their span. */
let nodes = [];
const range = new Range(); // used again, as each live range slows every change to the page

/** @param {Span} span */
export const nodeOf = (span) => nodes[span.index];

/** @param {EventTarget | null} target */
export const spanOf = (target) =>
  currentPage()?.spans[Number(closest(target, ".span")?.dataset.index)];

/** @param {Span} span */
export function fill(span) {
  const { text, doubts } = span.now;
  const parts = doubts.flatMap(({ at }, k) => [
    text.slice(doubts[k - 1]?.at[1] ?? 0, at[0]),
    element("mark", { textContent: text.slice(...at) }),
  ]);
  const node = nodeOf(span);
  node.replaceChildren(...[...parts, text.slice(doubts.at(-1)?.at[1] ?? 0)].filter(Boolean));
  node.classList.toggle("corrected", isCorrected(span));
}

/** @param {Span[]} spans */
const childrenFor = (spans) =>
  spans.flatMap((span) => {
    const node = (nodes[span.index] = element("span", { className: "span" }));
    node.dataset.index = String(span.index);
    fill(span);
    return [span.lead, node, span.gap].filter(Boolean);
  });

/** @type {(block: Block, index: number) => HTMLElement} */
function blockElement({ kind, level, spans, cells }, index) {
  if (!cells.length) {
    const tag = kind === "heading" ? "h2" : kind === "code" ? "pre" : "p";
    const made = element(tag, { className: kind }, childrenFor(spans));
    made.style.setProperty("--level", String(level));
    return made;
  }
  const table = element("table");
  const body = table.createTBody();
  /** @type {HTMLTableRowElement[]} */
  const rows = [];
  for (const { row, rowSpan, columnSpan: colSpan, header, spans: own } of cells) {
    while (rows.length < row + rowSpan) rows.push(body.appendChild(element("tr")));
    const cell = element(header ? "th" : "td", { rowSpan, colSpan }, childrenFor(own));
    cell.classList.toggle("wordy", LONG_CHINESE.test(cell.textContent));
    rows[row].append(cell);
  }
  const copy = element("button", { className: "copy-table quiet", value: String(index) });
  copy.append(icon("copy"));
  name(copy, ["copyTable"]);
  return element("div", { className: "table" }, [copy, table]);
}

on(["turn"], () => {
  const page = currentPage();
  nodes = [];
  const shown = page?.blocks.flatMap((block, k) =>
    block.spans.length ? blockElement(block, k) : [],
  );
  pane.replaceChildren(element("div", {}, shown ?? []));
  byId("blank").hidden = !page || page.spans.length > 0;
  pane.scrollTo(0, 0);
  CSS.highlights.clear();
});

on(["revise"], (page, span) => {
  if (page === currentPage() && !nodeOf(span).isContentEditable) fill(span);
});

/** @type {(className: string, span?: Span) => void} */
function single(className, span) {
  pane.querySelector(`.${className}`)?.classList.remove(className);
  if (span) nodeOf(span).classList.add(className);
}
on(["hover"], () => single("hovered", marks.hover));
on(["cursor"], () => {
  single("current", marks.cursor?.span);
  if (marks.cursor) nodeOf(marks.cursor.span).scrollIntoView({ block: "nearest" });
});

/**
 * The node, and the offset in it, of a place in a span's text.
 * @type {(span: Span, offset: number) => [Node, number]}
 */
export function positionOf(span, offset) {
  const walker = document.createTreeWalker(nodeOf(span), NodeFilter.SHOW_TEXT);
  for (let node; (node = walker.nextNode()); offset -= node.nodeValue?.length ?? 0) {
    if (offset <= (node.nodeValue?.length ?? 0)) return [node, offset];
  }
  return [nodeOf(span), 0];
}

/**
 * The opposite. A position before the span gives 0, and one after it the length of its text.
 * @type {(span: Span, node: Node, offset: number) => number}
 */
export function offsetOf(span, node, offset) {
  range.selectNodeContents(nodeOf(span));
  if (range.comparePoint(node, offset) <= 0) range.setEnd(node, offset);
  return range.toString().length;
}

/** @type {(style: string, choices: Choice[]) => void} */
function highlight(style, choices) {
  const shown = new Highlight();
  for (const [span, [start, end]] of choices.flatMap((choice) => [...choice])) {
    const [startContainer, startOffset] = positionOf(span, start);
    const [endContainer, endOffset] = positionOf(span, end);
    shown.add(new StaticRange({ startContainer, startOffset, endContainer, endOffset }));
  }
  CSS.highlights.set(style, shown);
}

export function highlightHits() {
  highlight("hit", marks.hits);
  highlight("current-hit", marks.currentHit ? [marks.currentHit] : []);
}
on(["hits"], highlightHits);
on(["choice"], () => highlight("choice", marks.isNative ? [] : [marks.choice]));

pane.onpointerover = ({ target }) => marks.setHover(spanOf(target));
pane.onpointerleave = () => marks.setHover();
