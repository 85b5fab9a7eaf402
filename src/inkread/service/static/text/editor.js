// Edits a line or a cell in place, and steps from one doubtful word to the next.

import { remember, revise, travel } from "../document/history.js";
import { retyped, settled } from "../document/revisions.js";
import { byId, closest } from "../dom.js";
import { on } from "../events.js";
import { current, currentPage, turnTo } from "../files/workspace.js";
import * as marks from "../marks.js";
import { name } from "../shell/language.js";
import { announce } from "../shell/notices.js";
import * as loupe from "./loupe.js";
import { fill, highlightHits, nodeOf, offsetOf, pane, positionOf, spanOf } from "./pane.js";

const IME = 229; // Safari's key code for the Enter that ends a composition

/**
 * `doubt` is the one that is being checked.
 * @type {{ page: Page, span: Span, node: HTMLElement, before: Revision, doubt?: Doubt } | undefined}
 */
let session;

/** @type {(span: Span, extent: Extent, doubt?: Doubt) => void} */
function edit(span, extent, doubt) {
  finish();
  const [page, node] = [currentPage(), nodeOf(span)];
  if (!page) return;
  session = { page, span, node, before: span.now, doubt };
  document.body.classList.add("editing");
  Object.assign(node, { contentEditable: "plaintext-only", role: "textbox", spellcheck: false });
  Object.assign(node, { textContent: span.now.text, autocapitalize: "off", enterKeyHint: "done" });
  node.setAttribute("aria-describedby", "loupe-hint");
  name(node, ["editor"]);
  node.focus({ preventScroll: true });
  getSelection()?.setBaseAndExtent(...positionOf(span, extent[0]), ...positionOf(span, extent[1]));
  marks.setChoice();
  marks.setCursor(span, extent);
  loupe.open(span, extent, Boolean(doubt));
}

/**
 * A place in a doubtful word starts checking there.
 * @type {(span: Span, caret: number) => void}
 */
export function editAt(span, caret) {
  finish();
  const doubt = span.now.doubts.find(({ at }) => at[0] <= caret && caret <= at[1]);
  edit(span, doubt?.at ?? [caret, caret], doubt);
}

export function finish() {
  if (!session) return;
  const { page, span, node, before } = session;
  session = undefined;
  document.body.classList.remove("editing");
  remember(page, span, before);
  loupe.close();
  if (document.activeElement === node) pane.focus({ preventScroll: true });
  for (const each of ["contenteditable", "role", "aria-label", "aria-describedby", "data-name"]) {
    node.removeAttribute(each);
  }
  if (node.contains(getSelection()?.anchorNode ?? null)) getSelection()?.removeAllRanges();
  if (page !== currentPage() || node !== nodeOf(span)) return;
  fill(span);
  highlightHits();
}
on(["turn"], finish);
on(["overtaken"], (span) => span === session?.span && finish());

/**
 * Goes to the next or the previous doubtful word of the file, and around at its ends.
 * @param {1 | -1} step
 */
export function checkNext(step) {
  const { span: from, extent } = marks.cursor ?? {};
  const here = [current?.place ?? 0, from?.index ?? -1, extent?.[0] ?? -1];
  finish();
  const all = (current?.pages ?? []).flatMap((page) =>
    page.spans.flatMap((span) => span.now.doubts.map((doubt) => ({ page, span, doubt }))),
  );
  if (step < 0) all.reverse();
  const next = all.find(({ page, span, doubt }) => {
    const order = page.index - here[0] || span.index - here[1] || doubt.at[0] - here[2];
    return order * step > 0;
  });
  if (!all.length) return announce(["allChecked"]);
  const { page, span, doubt } = next ?? all[0];
  turnTo(page.index);
  edit(span, doubt.at, doubt);
}

function accept() {
  if (!session?.doubt) return finish();
  const { page, span, doubt } = session;
  revise(page, span, settled(span.now, doubt));
  marks.setCursor(span, [doubt.at[0] - 1, doubt.at[0]]); // a deletion may have moved the next here
  checkNext(1);
}

/** @param {1 | -1} step */
function move(step) {
  if (session?.doubt) return checkNext(step);
  const next = session?.page.spans[session.span.index + step];
  if (next) edit(next, [0, next.now.text.length]);
  else finish();
}

function cancel() {
  if (session) revise(session.page, session.span, session.before);
  finish();
}

/** @param {"undo" | "redo"} direction */
export function undo(direction) {
  finish();
  const step = current && travel(current.id, direction);
  if (!step) return;
  turnTo(step.page.index);
  marks.setCursor(step.span);
}

/** While there is typing to undo, Ctrl+Z is the browser's. */
export const hasTyping = () => Boolean(session && session.span.now !== session.before);

pane.addEventListener("click", ({ target, clientX, clientY }) => {
  const cell = closest(target, "td, th");
  const span = spanOf(target) ?? spanOf(cell?.querySelector(".span:last-of-type") ?? null);
  if (!span || span === session?.span || !getSelection()?.isCollapsed) return;
  const caret = document.caretPositionFromPoint(clientX, clientY);
  editAt(span, caret ? offsetOf(span, caret.offsetNode, caret.offset) : span.now.text.length);
});

pane.addEventListener("input", () => {
  if (session)
    revise(session.page, session.span, retyped(session.before, session.node.textContent));
});

// A phone's keyboard may send no key for Enter.
pane.addEventListener("beforeinput", (event) => {
  if (event.inputType !== "insertParagraph" && event.inputType !== "insertLineBreak") return;
  event.preventDefault();
  accept();
});

pane.addEventListener("paste", (event) => {
  const text = event.clipboardData?.getData("text/plain");
  if (!session || !text) return;
  event.preventDefault();
  document.execCommand("insertText", false, text.replace(/\s+/g, " ")); // the browser can undo this
});

pane.addEventListener("keydown", (event) => {
  if (!session || event.isComposing || event.keyCode === IME) return;
  if (event.key === "Enter") accept();
  else if (event.key === "Escape") cancel();
  else if (event.key === "Tab") move(event.shiftKey ? -1 : 1);
  else return;
  event.preventDefault();
});

pane.addEventListener("focusout", ({ target }) => {
  if (target === session?.node && document.hasFocus()) finish();
});

document.addEventListener("selectionchange", () => {
  const { focusNode, focusOffset, isCollapsed } = getSelection() ?? {};
  if (!session || session.doubt || !isCollapsed || !focusNode) return;
  const caret = offsetOf(session.span, focusNode, focusOffset ?? 0);
  loupe.follow([caret, caret]);
});

// These must not take the focus, which would end the editing and close a phone's keyboard.
byId("loupe").onmousedown = byId("check").onmousedown = (event) => event.preventDefault();
byId("loupe-previous").onclick = () => move(-1);
byId("loupe-next").onclick = () => move(1);
byId("loupe-accept").onclick = accept;
byId("check").onclick = () => checkNext(1);
byId("undo").onclick = () => undo("undo");
byId("redo").onclick = () => undo("redo");
