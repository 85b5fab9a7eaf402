// Chooses lines and text in the text pane, by pointer and by keys.

import { byId, takesTyping } from "../dom.js";
import { currentPage } from "../files/workspace.js";
import * as marks from "../marks.js";
import { nodeOf, offsetOf, pane } from "./pane.js";

/** @type {Span | undefined} Where Shift and an arrow key started. */
let anchor;

export function selectAll() {
  getSelection()?.selectAllChildren(pane);
  followSelection();
}

/** Makes the browser's selection the choice. That leaves out all but the recognized text. */
export function followSelection() {
  const selection = getSelection();
  if (!selection || selection.isCollapsed || takesTyping(document.activeElement)) {
    if (marks.isNative) marks.setChoice();
    return;
  }
  /** @type {Choice} */
  const choice = new Map();
  // Firefox has a range for each cell of a table.
  for (let k = 0; k < selection.rangeCount; k++) {
    const range = selection.getRangeAt(k);
    for (const span of currentPage()?.spans ?? []) {
      if (!range.intersectsNode(nodeOf(span))) continue;
      const start = offsetOf(span, range.startContainer, range.startOffset);
      const end = offsetOf(span, range.endContainer, range.endOffset);
      if (start < end || !span.now.text) choice.set(span, [start, end]);
    }
  }
  marks.setChoice(choice, true);
}
document.addEventListener("selectionchange", followSelection);
pane.addEventListener("pointerdown", () => marks.isNative || marks.setChoice());
byId("selection-clear").onclick = clearSelection;

export function clearSelection() {
  getSelection()?.removeAllRanges();
  marks.setChoice();
}

pane.addEventListener("keydown", (event) => {
  const spans = currentPage()?.spans ?? [];
  const at = marks.cursor?.span.index ?? -1;
  const wanted = { ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: spans.length - 1 }[event.key];
  if (wanted === undefined || event.target !== pane || event.altKey || !spans.length) return;
  event.preventDefault();
  const span = spans[Math.min(Math.max(wanted, 0), spans.length - 1)];
  if (!event.shiftKey || !marks.choice.size || !anchor || !spans.includes(anchor)) {
    anchor = spans[at] ?? span;
  }
  clearSelection();
  const [first, last] = [anchor.index, span.index].sort((a, b) => a - b);
  if (event.shiftKey) marks.setChoice(marks.whole(spans.slice(first, last + 1)));
  marks.setCursor(span);
});
