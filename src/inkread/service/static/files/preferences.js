// Small settings in the browser's storage, which a user may have turned off.

/** @typedef {"localStorage" | "sessionStorage"} Area */

/** @type {Map<string, string>} */
const unstored = new Map();

/** @type {(area: Area, name: string) => string} */
export function recall(area, name) {
  try {
    return unstored.get(name) ?? window[area].getItem(name) ?? "";
  } catch {
    return "";
  }
}

/** @type {(area: Area, name: string, value: string) => void} */
export function keep(area, name, value) {
  try {
    window[area].setItem(name, value);
  } catch {
    unstored.set(name, value);
  }
}
