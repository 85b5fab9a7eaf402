// Tells the user what has happened, what is under way, and what has failed.

import { byId, element } from "../dom.js";
import { on } from "../events.js";
import { current } from "../files/workspace.js";
import { label } from "./language.js";

const SHORT = 2500; // milliseconds
const LONG = 9000;

const [notice, problem] = [byId("notice"), byId("problem")];
let timer = 0;

/** @param {(Message | undefined)[]} messages */
const sentences = (messages) =>
  messages.filter(Boolean).map((message) => label(element("span"), message));

/** @type {(message: Message, warning?: Message) => void} */
export function announce(message, warning) {
  notice.replaceChildren(...sentences([message, warning]));
  notice.classList.toggle("warning", Boolean(warning));
  clearTimeout(timer);
  timer = setTimeout(() => notice.replaceChildren(), warning ? LONG : SHORT);
}

/**
 * It stays until it is dismissed, other work starts, or another file comes into view.
 * @param {Message[]} messages
 */
export function warn(...messages) {
  problem.replaceChildren(...sentences(messages));
  byId("problem-bar").hidden = !messages.length;
}
byId("dismiss").onclick = () => warn();
let concerned = current;
on(["turn"], () => {
  if (concerned === current) return;
  concerned = current;
  warn();
  notice.replaceChildren();
});

/** Shows work that the user can cancel, until `end` is called. */
export function working() {
  const request = new AbortController();
  const text = element("span");
  const cancel = label(element("button", { onclick: () => request.abort() }), ["cancel"]);
  const shown = element("div", { className: "toast busy" }, [text, cancel]);
  warn();
  byId("work").append(shown);
  return {
    signal: request.signal,
    /** @param {Message} message */
    say: (message) => label(text, message),
    end: () => shown.remove(),
  };
}

/**
 * For a copy or a download that lacks pages.
 * @type {(files: OpenFile[]) => Message | undefined}
 */
export function partialWarning(files) {
  const partial = files.filter(({ pages, count }) => pages.length < (count || 1));
  if (!partial.length) return;
  if (files.length > 1) return ["partialFiles", partial.length, files.length];
  return ["partial", partial[0].pages.length, partial[0].count];
}
