// Says the page's phrases in the chosen language.

import { keep, recall } from "../files/preferences.js";
import { WORDS } from "./words.js";

let chinese = (recall("localStorage", "language") || navigator.language).startsWith("zh");

/**
 * `{s}` is the plural ending, for the value before it.
 * @param {Message} message
 */
export function say([phrase, ...values]) {
  let latest = "";
  return WORDS[phrase][Number(chinese)].replace(/#(\d)|\{s\}/g, (_, place) =>
    place ? (latest = String(values[place - 1])) : latest === "1" ? "" : "s",
  );
}

/** @type {(stored: string) => Message} In index.html, it is only the phrase. */
const parsed = (stored) => (stored.startsWith("[") ? JSON.parse(stored) : [stored]);

/**
 * Sets an element's text. It keeps the message, so that a change of language reaches it.
 * @template {HTMLElement} Kind
 * @param {Kind} element
 * @param {Message} [message]
 */
export function label(element, message) {
  const text = message ? say(message) : "";
  if (message) element.dataset.word = JSON.stringify(message);
  else delete element.dataset.word;
  if (element.textContent !== text) element.textContent = text; // or it is announced again
  return element;
}

/**
 * The same for the name of an element that has no text of its own.
 * @type {(element: HTMLElement, message: Message) => void}
 */
export function name(element, message) {
  element.dataset.name = JSON.stringify(message);
  element.ariaLabel = say(message);
  const keys = element.getAttribute("aria-keyshortcuts");
  if (element.matches("button")) element.title = say(message) + (keys ? ` (${keys})` : "");
  if (element.hasAttribute("placeholder")) element.setAttribute("placeholder", say(message));
}

/** @param {string} selector */
const all = (selector) =>
  /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(selector));

export function translate() {
  document.documentElement.lang = chinese ? "zh-CN" : "en";
  for (const each of all("[data-word]")) label(each, parsed(each.dataset.word ?? ""));
  for (const each of all("[data-name]")) name(each, parsed(each.dataset.name ?? ""));
  for (const each of all("[data-en]")) each.textContent = each.dataset[chinese ? "zh" : "en"] ?? "";
}

export function switchLanguage() {
  chinese = !chinese;
  keep("localStorage", "language", chinese ? "zh" : "en");
  translate();
}
