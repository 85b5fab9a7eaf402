// What is marked on the page in view. The picture and the text both show it.

import { emit, on } from "./events.js";

/** @type {Span | undefined} Under the pointer. */
export let hover;
/** @type {{ span: Span, extent?: Extent } | undefined} The line that Enter edits. */
export let cursor;
/** @type {Choice} What Ctrl+C copies. */
export let choice = new Map();
/** Whether the browser's own selection shows the choice in the text. */
export let isNative = false;
/** @type {Choice[]} Of the search. */
export let hits = [];
/** @type {Choice | undefined} */
export let currentHit;

/** @param {Span} [span] */
export function setHover(span) {
  if (span === hover) return;
  hover = span;
  emit("hover");
}

/** @type {(span?: Span, extent?: Extent) => void} */
export function setCursor(span, extent) {
  cursor = span && { span, extent };
  emit("cursor");
}

/** @type {(chosen?: Choice, native?: boolean) => void} */
export function setChoice(chosen = new Map(), native = false) {
  if (!chosen.size && !choice.size) return;
  [choice, isNative] = [chosen, native];
  emit("choice");
}

/** @type {(all: Choice[], chosen?: Choice) => void} */
export function setHits(all, chosen) {
  [hits, currentHit] = [all, chosen];
  emit("hits");
}

/**
 * @param {Span[]} spans
 * @returns {Choice}
 */
export const whole = (spans) => new Map(spans.map((span) => [span, [0, span.now.text.length]]));

on(["turn"], () => {
  hover = cursor = currentHit = undefined;
  [choice, hits] = [new Map(), []];
});
on(["revise"], () => setChoice());
