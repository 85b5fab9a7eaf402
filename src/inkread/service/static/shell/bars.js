// Keeps the bars around the page up to date: its file's state, the pager and the buttons.

import { historyOf } from "../document/history.js";
import { countDoubts } from "../document/pages.js";
import { byId, enable } from "../dom.js";
import { on } from "../events.js";
import { needsPassword } from "../files/failures.js";
import { resume, stop } from "../files/reading.js";
import { current, currentPage, isUnderWay, turnTo } from "../files/workspace.js";
import { hasTyping } from "../text/editor.js";
import { stateOf } from "./file-list.js";
import { label } from "./language.js";

const place = byId("place", HTMLInputElement);

on(["files"], () => {
  document.body.dataset.view = current ? (currentPage() ? "page" : "file") : "welcome";
  document.title = current ? `${current.name} – inkread` : "inkread";
  if (!current) return;
  const { name, pages, count, state, failure } = current;
  const [busy, failed] = [isUnderWay(current), state === "failed"];
  byId("name").textContent = byId("short-name").textContent = name;
  byId("state-bar").hidden = !busy && !failed && pages.length >= (count || 1);
  byId("state-bar").className = `bar ${busy ? "busy" : state}`;
  label(byId("failure"), failed ? failure : undefined);
  /** @type {Message | undefined} */
  const part = pages.length ? ["partial", pages.length, count] : undefined;
  label(byId("state"), failed ? part : stateOf(current));
  const again = needsPassword(failure) ? "enterPassword" : pages.length ? "readRest" : "retry";
  label(byId("state-action"), [busy ? "stop" : again]);
  byId("choose-other").hidden = busy || pages.length > 0;

  byId("pager").hidden = byId("copy-page").hidden = count < 2;
  byId("last").textContent = `/ ${pages.at(-1)?.number}`;
  enable("previous", current.place > 0);
  enable("next", current.place < pages.length - 1);
  label(byId("copy-label"), [count > 1 ? "copyAll" : "copy"]);
});

on(["files", "revise", "history"], () => {
  if (!current) return;
  const doubts = current.pages.reduce((sum, page) => sum + countDoubts(page), 0);
  label(byId("check-label"), doubts ? ["check", doubts] : ["noDoubts"]);
  enable("check", doubts);
  enable("undo", historyOf(current.id).undo.length || hasTyping());
  enable("redo", historyOf(current.id).redo.length);
});

// The button that had the focus may be gone.
on(["picture"], () => {
  const focused = document.activeElement;
  if (currentPage() && (focused === document.body || !focused?.checkVisibility())) {
    byId("text").focus({ focusVisible: false });
  }
});

const showPlace = () => (place.value = String(currentPage()?.number ?? ""));
on(["turn"], showPlace);

/** @param {number} step */
export const turnBy = (step) => turnTo((current?.place ?? 0) + step);

place.onfocus = () => place.select();
place.onchange = () => {
  const wanted = Number.parseInt(place.value.normalize("NFKC"));
  const index = current?.pages.findLastIndex((page) => page.number <= wanted) ?? 0;
  if (!Number.isNaN(wanted)) turnTo(Math.max(index, 0));
  showPlace();
};
byId("previous").onclick = () => turnBy(-1);
byId("next").onclick = () => turnBy(1);
byId("state-action").onclick = () => current && (isUnderWay(current) ? stop : resume)(current);
