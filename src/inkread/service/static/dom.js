// Finds and makes elements. Strings always become text, never markup.

/**
 * @template {Element} [Kind=HTMLElement]
 * @param {string} id
 * @param {new () => Kind} [kind]
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof (kind ?? HTMLElement))) throw new Error(`the page has no fitting #${id}`);
  return /** @type {Kind} */ (/** @type {Element} */ (found));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} [properties]
 * @param {(Node | string)[]} children
 */
export function element(tag, properties, children = []) {
  const made = Object.assign(document.createElement(tag), properties);
  for (const child of children) made.append(child);
  return made;
}

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
export function svgElement(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** @param {string} name A symbol of icons.svg. */
export function icon(name) {
  const made = svgElement("svg", { "aria-hidden": "true", class: "icon" });
  made.append(svgElement("use", { href: `static/icons.svg#${name}` }));
  return made;
}

/**
 * @param {EventTarget | null} target
 * @param {string} selector
 * @returns {HTMLElement | null}
 */
export const closest = (target, selector) =>
  target instanceof Element ? target.closest(selector) : null;

/** @param {EventTarget | null} target */
export const takesTyping = (target) => Boolean(closest(target, "input, [contenteditable]"));

/**
 * Unlike a disabled button, this keeps the focus.
 * @param {string} id
 * @param {unknown} enabled
 */
export const enable = (id, enabled) => (byId(id).ariaDisabled = String(!enabled));
