// Tells the parts of the page that something has changed.

/** @type {Map<keyof Events, Function[]>} */
const listeners = new Map();

/**
 * @template {keyof Events} Name
 * @param {Name[]} names
 * @param {(...details: Events[Name]) => void} listener
 */
export function on(names, listener) {
  for (const name of names) listeners.set(name, [...(listeners.get(name) ?? []), listener]);
}

/**
 * @template {keyof Events} Name
 * @param {Name} name
 * @param {Events[Name]} details
 */
export function emit(name, ...details) {
  for (const listener of listeners.get(name) ?? []) listener(...details);
}
