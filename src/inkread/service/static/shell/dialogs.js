// Opens one dialog at a time. One that is about a file closes when another file comes into view.

import { byId, closest } from "../dom.js";
import { on } from "../events.js";
import { current } from "../files/workspace.js";
import { label } from "./language.js";

/** @type {{ about?: OpenFile, close: (value: string) => void } | undefined} */
let open;

/**
 * Resolves to the value of the button that closed it, or to "" if it was dismissed.
 * @type {(dialog: HTMLDialogElement, about?: OpenFile) => Promise<string>}
 */
export function opened(dialog, about) {
  open?.close("");
  dialog.showModal();
  return new Promise((resolve) => {
    const close = (/** @type {string} */ value) => {
      open = undefined;
      dialog.close();
      resolve(value);
    };
    open = { about, close };
  });
}

/**
 * Resolves to the secret that was typed, or to null if the question is dismissed.
 * @param {Message} question
 * @param {{ secret?: boolean, about?: OpenFile, yes?: Phrase }} how
 */
export async function ask(question, { secret = false, about, yes = "proceed" }) {
  const answer = byId("answer", HTMLInputElement);
  label(byId("asked"), question);
  label(byId("proceed"), [yes]);
  answer.value = "";
  answer.hidden = !secret;
  const agreed = await opened(byId("question", HTMLDialogElement), about);
  const typed = answer.value;
  answer.value = "";
  return agreed ? typed : null;
}

on(["turn"], () => {
  if (open?.about && open.about !== current) open.close("");
});

// The event "close" comes late, when the same dialog may be open again for another question.
for (const dialog of document.querySelectorAll("dialog")) {
  dialog.oncancel = () => open?.close("");
  dialog.onclick = ({ target }) => closest(target, ".cancel") && open?.close("");
  dialog.onsubmit = (event) => {
    if (event.defaultPrevented) return;
    event.preventDefault();
    open?.close(event.submitter?.getAttribute("value") ?? "");
  };
}
