// Applies corrections, stores them, and undoes them. Each file has its own history.

import { emit } from "../events.js";
import * as store from "../files/store.js";
import { files } from "../files/workspace.js";

/** @typedef {{ page: Page, span: Span, other: Revision }} Step */

/** @type {Map<number, { undo: Step[], redo: Step[] }>} */
const histories = new Map();

// Another tab may have the same file open, and its downloads must hold these corrections too.
const otherTabs = new BroadcastChannel("inkread corrections");
otherTabs.onmessage = ({ data: [[id, index, place], revision] }) => {
  const page = files.find((file) => file.id === id)?.pages[index];
  const span = page?.spans[place];
  if (!span) return;
  emit("overtaken", span);
  span.now = revision ?? span.read;
  emit("revise", page, span);
};

/** @param {number} file */
export function historyOf(file) {
  const history = histories.get(file) ?? { undo: [], redo: [] };
  histories.set(file, history);
  return history;
}

/** @type {(page: Page, span: Span, revision: Revision) => void} */
export function revise(page, span, revision) {
  const key = [page.file, page.index, span.index];
  const stored = revision === span.read ? null : revision;
  store.put("revisions", key, stored);
  otherTabs.postMessage([key, stored]);
  span.now = revision;
  emit("revise", page, span);
}

/**
 * Makes all changes to the span since `before` one step.
 * @type {(page: Page, span: Span, before: Revision) => void}
 */
export function remember(page, span, before) {
  if (span.now === before) return;
  const history = historyOf(page.file);
  history.undo.push({ page, span, other: before });
  history.redo = [];
  emit("history");
}

/**
 * Returns the step that was taken, if there was one.
 * @param {number} file
 * @param {"undo" | "redo"} direction
 */
export function travel(file, direction) {
  const history = historyOf(file);
  const step = history[direction].pop();
  if (!step) return;
  history[direction === "undo" ? "redo" : "undo"].push({ ...step, other: step.span.now });
  revise(step.page, step.span, step.other);
  return step;
}
