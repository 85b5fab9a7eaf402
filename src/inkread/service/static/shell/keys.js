// The keys that work anywhere on the page.

import { byId, closest, takesTyping } from "../dom.js";
import { currentPage } from "../files/workspace.js";
import * as marks from "../marks.js";
import { checkNext, editAt, hasTyping, undo } from "../text/editor.js";
import { openSearch } from "../text/search.js";
import { clearSelection, selectAll } from "../text/selecting.js";
import { turnBy } from "./bars.js";
import { opened } from "./dialogs.js";
import { showDrawer } from "./file-list.js";

const showKeys = () => opened(byId("keys", HTMLDialogElement));
byId("show-keys").onclick = showKeys;

function editLine() {
  const span = marks.cursor?.span ?? currentPage()?.spans[0];
  if (span) editAt(span, marks.cursor?.extent?.[0] ?? span.now.text.length);
}

/** @type {Record<string, () => unknown>} */
const ALWAYS = {
  "Ctrl+f": openSearch,
  "Ctrl+s": () => byId("download").click(),
  "Alt+arrowdown": () => checkNext(1),
  "Alt+arrowup": () => checkNext(-1),
  pagedown: () => turnBy(1),
  pageup: () => turnBy(-1),
};
/** @type {Record<string, () => unknown>} */
const UNDOING = {
  "Ctrl+z": () => undo("undo"),
  "Ctrl+y": () => undo("redo"),
  "Ctrl+Shift+z": () => undo("redo"),
};
/** @type {Record<string, () => unknown>} */
const UNLESS_TYPING = {
  "Ctrl+a": selectAll,
  arrowright: () => turnBy(1),
  arrowleft: () => turnBy(-1),
  escape: clearSelection,
  f2: editLine,
  "Shift+?": showKeys,
  "?": showKeys,
};

addEventListener("keydown", (event) => {
  const { key, target, ctrlKey, metaKey, altKey, shiftKey } = event;
  if (event.defaultPrevented || event.isComposing || !key || closest(target, "dialog")) return;
  if (key === "Escape") showDrawer(false);
  if (!currentPage()) return;
  const held = [(ctrlKey || metaKey) && "Ctrl", altKey && "Alt", shiftKey && "Shift"];
  const chord = [...held.filter(Boolean), key.toLowerCase()].join("+");
  const pane = closest(target, "#text");
  const isSideways = key === "ArrowLeft" || key === "ArrowRight";
  if (isSideways && pane && pane.scrollWidth > pane.clientWidth) return;
  const isInPane = target === byId("text") || target === byId("viewport");
  const action =
    ALWAYS[chord] ??
    (hasTyping() || closest(target, "input") ? undefined : UNDOING[chord]) ??
    (takesTyping(target) ? undefined : UNLESS_TYPING[chord]) ??
    (chord === "enter" && isInPane ? editLine : undefined);
  if (!action) return;
  event.preventDefault();
  action();
});
