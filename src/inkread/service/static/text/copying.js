// Puts the file, the page, a table or the selection on the clipboard, and says which it was.

import { clipOf } from "../document/clips.js";
import { byId, closest, takesTyping } from "../dom.js";
import { on } from "../events.js";
import { current, currentPage } from "../files/workspace.js";
import * as marks from "../marks.js";
import { announce, warn } from "../shell/notices.js";
import { pane } from "./pane.js";
import { followSelection } from "./selecting.js";

/** @typedef {import("../document/clips.js").Clip} Clip */

/** @type {Clip | undefined} What a button is copying, until the browser has taken it. */
let offered;

/** The selection or, without one, the line that was clicked or stepped to. */
function chosenClip() {
  const line = marks.whole(marks.cursor ? [marks.cursor.span] : []);
  return clipOf([currentPage()?.blocks ?? []], marks.choice.size ? marks.choice : line);
}

/** @type {(clip: Clip, done: Message, warning?: Message) => Promise<void>} */
async function copy(clip, done, warning) {
  if (!clip.text) return announce(["noText"], warning);
  // Unlike `navigator.clipboard`, this works over plain HTTP, and leaves the HTML as it is.
  offered = clip;
  document.execCommand("copy");
  const wasTaken = !offered;
  offered = undefined;
  try {
    const html = clip.html && { "text/html": clip.html };
    const item = () => new ClipboardItem({ "text/plain": clip.text, ...html });
    if (!wasTaken) await navigator.clipboard.write([item()]);
    announce(done, warning);
  } catch {
    warn(["notCopied"]);
  }
}

addEventListener("copy", (event) => {
  if (!offered) {
    followSelection();
    const isInText = pane.contains(getSelection()?.anchorNode ?? null);
    const isOurs =
      marks.choice.size || isInText || closest(document.activeElement, "#viewport, #text");
    if (takesTyping(document.activeElement) || !isOurs) return;
    if (!chosenClip().text) return announce(["noText"]);
    announce(["copiedSelection"]);
  }
  const { text, html } = offered ?? chosenClip();
  offered = undefined;
  event.preventDefault();
  event.clipboardData?.setData("text/plain", text);
  if (html) event.clipboardData?.setData("text/html", html);
});

byId("copy").onclick = () => {
  if (!current) return;
  const { pages, count } = current;
  /** @type {Message} */
  const done = pages.length < count ? ["copiedPart", pages.length, count] : ["copiedPages", count];
  const clip = clipOf(pages.map((page) => page.blocks));
  copy(clip, count > 1 ? done : ["copied"], pages.length < count ? ["restUnread"] : undefined);
};
byId("copy-page").onclick = () => {
  const page = currentPage();
  if (page) copy(clipOf([page.blocks]), ["copiedPage", page.number]);
};
byId("selection").onmousedown = (event) => event.preventDefault(); // or the selection is lost
byId("copy-selection").onclick = () => copy(chosenClip(), ["copiedSelection"]);
pane.addEventListener("click", ({ target }) => {
  const table =
    currentPage()?.blocks[Number(closest(target, ".copy-table")?.getAttribute("value"))];
  if (table) copy(clipOf([[table]]), ["copiedTable"]);
});
on(["choice", "turn"], () => (byId("selection").hidden = !marks.choice.size || marks.isNative));
