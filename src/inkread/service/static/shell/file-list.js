// The list of files, with the progress or the failure of each.

import { hasCorrections } from "../document/pages.js";
import { byId, closest, element, icon } from "../dom.js";
import { on } from "../events.js";
import { resume, stop } from "../files/reading.js";
import * as store from "../files/store.js";
import { current, files, isInterrupted, isUnderWay, remove, select } from "../files/workspace.js";
import { ask } from "./dialogs.js";
import { label, name } from "./language.js";
import { announce } from "./notices.js";

/** @type {Map<OpenFile, ReturnType<typeof rowFor>>} */
const rows = new Map();

/** @type {(file: OpenFile) => Message} */
export function stateOf({ state, failure, pages, count }) {
  if (state === "failed" && failure) return failure;
  if (state === "waiting") return ["waiting"];
  if (state === "reading") return count ? ["readingPages", pages.length, count] : ["reading"];
  if (pages.length < count) return ["stoppedAt", pages.length, count];
  return count ? ["pageCount", count] : ["stopped"];
}

/** @param {OpenFile} file */
function rowFor(file) {
  const [state, progress] = [element("small"), element("progress", { ariaHidden: "true" })];
  const title = element("span", { textContent: file.name, title: file.name });
  const open = element("button", { className: "file" }, [title, state, progress]);
  const close = element("button", { className: "quiet square remove" }, [icon("close")]);
  name(close, ["removeFile", file.name]);
  open.onclick = () => {
    if (file !== current) select(file);
    showDrawer(false);
  };
  close.onclick = async () => {
    const question = () => ask(["removeCorrected", file.name], { yes: "remove" });
    if (hasCorrections(file) && (await question()) === null) return;
    remove(file);
    byId(files.length ? "add" : "choose").focus();
  };
  const item = byId("file-list").appendChild(element("li", {}, [open, close]));
  return { item, open, state, progress };
}

on(["files"], () => {
  for (const [file, { item }] of rows) {
    if (files.includes(file)) continue;
    item.remove();
    rows.delete(file);
  }
  for (const file of files) {
    const isNew = !rows.has(file);
    const row = rows.get(file) ?? rowFor(file);
    const justFailed = !isNew && file.state === "failed" && row.item.className !== "failed";
    if (justFailed && file !== current) {
      announce(["notRead", file.name], file.failure);
    }
    rows.set(file, row);
    row.item.className = file.state;
    row.open.ariaCurrent = String(file === current);
    label(row.state, stateOf(file));
    row.progress.hidden = file.state !== "reading";
    row.progress.value = file.pages.length / (file.count || 1);
  }
  byId("file-count").textContent = String(files.length);
  byId("file-count").classList.toggle(
    "failed",
    files.some((file) => file.state === "failed"),
  );
  byId("download-all").hidden = files.filter((file) => file.pages.length).length < 2;
  byId("stop-all").hidden = files.filter(isUnderWay).length < 2;
  byId("resume-all").hidden = files.filter(isInterrupted).length < 2;
  label(byId("kept"), [store.hasFailed ? "notKept" : "kept"]);
  byId("unkept-bar").hidden = !store.hasFailed || !files.length;
  if (!files.length) showDrawer(false);
});
on(["turn"], () => current && rows.get(current)?.item.scrollIntoView({ block: "nearest" }));

/**
 * On a narrow screen, the list lies over the page.
 * @param {boolean} isOpen
 */
export function showDrawer(isOpen) {
  const toggle = byId("show-files");
  const hadFocus = toggle.ariaExpanded === "true" && byId("files").contains(document.activeElement);
  toggle.ariaExpanded = String(isOpen);
  document.body.classList.toggle("drawer", isOpen);
  if (isOpen) byId("add").focus();
  else if (hadFocus) toggle.focus();
}
byId("show-files").onclick = () => showDrawer(!document.body.classList.contains("drawer"));
for (const type of ["pointerdown", "focusin"]) {
  addEventListener(type, ({ target }) => {
    if (!closest(target, "#files, #show-files, dialog")) showDrawer(false);
  });
}

byId("stop-all").onclick = () => stop(...files);
byId("resume-all").onclick = () => files.filter(isInterrupted).forEach(resume);
byId("clear").onclick = async () => {
  if ((await ask(["clearQuestion"], { yes: "clear" })) === null) return;
  await remove();
  announce(["cleared"]);
  byId("choose").focus();
};
