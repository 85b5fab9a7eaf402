// The options of reading. Those that are set are always in view.

import { byId, element } from "../dom.js";
import { on } from "../events.js";
import { causeOf } from "../files/failures.js";
import { tidied } from "../files/page-lists.js";
import { readAgain } from "../files/reading.js";
import { current } from "../files/workspace.js";
import { opened } from "./dialogs.js";
import { label } from "./language.js";
import { warn } from "./notices.js";

/** @type {Record<string, Phrase>} */
const CHIPS = {
  fast: "fastChip",
  accurate: "accurateChip",
  force: "forceChip",
  pages: "pagesChip",
  allow: "allowChip",
};
const form = byId("options-form", HTMLFormElement);
const pages = byId("pages", HTMLInputElement);
const modes = [byId("fast", HTMLInputElement), byId("accurate", HTMLInputElement)];

for (const mode of modes) {
  mode.onchange = () => {
    for (const other of modes) other.checked &&= other === mode;
  };
}

/** @type {Options} For the files that are added next. */
let upcoming = {};

/** A list of pages seldom fits another file, so it is used once. */
export function takeOptions() {
  const taken = { ...upcoming };
  delete upcoming.pages;
  showChips();
  return taken;
}

/** @type {(id: string, options: Options) => void} */
function showList(id, options) {
  const chips = Object.entries(options).map(([option, value]) =>
    label(element("span", { className: "chip" }), [CHIPS[option], value]),
  );
  byId(id).hidden = !chips.length;
  byId(`${id}-chips`).replaceChildren(...chips);
}

function showChips() {
  showList("used", current?.options ?? {});
  showList("upcoming", upcoming);
}
on(["turn"], showChips);

/** @param {boolean} isWrong */
function markPages(isWrong) {
  pages.ariaInvalid = String(isWrong);
  label(byId("pages-fault"), isWrong ? ["badPages"] : undefined);
}

form.onsubmit = (event) => {
  const list = tidied(pages.value);
  markPages(list === null);
  if (list !== null) pages.value = list;
  else {
    event.preventDefault();
    pages.focus();
  }
};

byId("show-options").onclick = async () => {
  const file = current;
  const shown = file?.options ?? upcoming;
  for (const input of form.querySelectorAll("input")) {
    if (input.type === "checkbox") input.checked = input.name in shown;
    else input.value = shown[input.name] ?? "";
  }
  markPages(false);
  label(byId("apply"), [file ? "readAgain" : "done"]);
  byId("apply-later").hidden = !file;
  const action = await opened(byId("options", HTMLDialogElement), file);
  const given = [...new FormData(form)].map(([option, value]) => [option, String(value).trim()]);
  const options = Object.fromEntries(given.filter(([, value]) => value));
  if (action === "now" && file) readAgain(file, options).catch((error) => warn(causeOf(error)));
  else if (action) upcoming = options;
  showChips();
};

byId("reset-upcoming").onclick = () => {
  upcoming = {};
  showChips();
  byId("show-options").focus();
};
