// What the mouse, fingers and keys do on the picture.

import { byId } from "../dom.js";
import { on } from "../events.js";
import * as marks from "../marks.js";
import { editAt } from "../text/editor.js";
import * as camera from "./camera.js";
import { boxOf, cornersOf, distance, middle } from "./geometry.js";
import { along, caretAt, spanAt, within } from "./picking.js";
import { sheet } from "./sheet.js";

const STILL = 4; // CSS pixels that a click may move
const KEY_STEP = 40; // CSS pixels
const WHEEL_PAUSE = 200; // milliseconds between two gestures
const TOOLS = ["select", "rectangle", "hand"];
/** @type {Record<string, Point>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

const viewport = byId("viewport");
/** @type {Map<number, Point>} Where each pointer that is down was last. */
const pointers = new Map();
/** @type {{ start: Point, from: Point, anchor?: Span, pans: boolean, moved: boolean } | undefined} */
let drag;
/** @type {[Point, Point] | undefined} Opposite corners, on the page. */
let rectangle;
let wheel = { last: -Infinity, scrolls: false };

/** @type {(event: MouseEvent) => Point} */
function pointOf({ clientX, clientY }) {
  const { left, top } = viewport.getBoundingClientRect();
  return [clientX - left, clientY - top];
}

/** @param {[Point, Point]} [corners] */
function setRectangle(corners) {
  if (corners && marks.cursor) marks.setCursor();
  if (corners && sheet) marks.setChoice(within(sheet, ...corners));
  rectangle = corners;
  const points = corners ? cornersOf(boxOf(corners)).join(" ") : "";
  byId("rectangle-outline", SVGPolygonElement).setAttribute("points", points);
}
on(["turn", "choice"], () => setRectangle());

for (const tool of TOOLS) {
  byId(`${tool}-tool`).onclick = ({ detail: clicks }) => {
    const chosen = viewport.dataset.tool === tool ? "select" : tool;
    viewport.dataset.tool = chosen;
    for (const each of TOOLS) byId(`${each}-tool`).ariaPressed = String(each === chosen);
    if (clicks || chosen !== "rectangle") return;
    // By keyboard, a rectangle appears, for the arrow keys to move.
    const at = (/** @type {number} */ share) =>
      camera.toPage([camera.width * share, camera.height * share]);
    setRectangle([at(0.35), at(0.65)]);
    viewport.focus();
  };
}

viewport.onpointerdown = (event) => {
  if (!sheet) return;
  const start = pointOf(event);
  const { tool } = viewport.dataset;
  viewport.setPointerCapture(event.pointerId);
  pointers.set(event.pointerId, start);
  const frames = tool === "rectangle" || event.shiftKey;
  const isTouch = event.pointerType === "touch";
  const pans = event.button > 0 || pointers.size > 1 || (!frames && (tool === "hand" || isTouch));
  const from = camera.toPage(start);
  drag = { start, from, anchor: frames ? undefined : spanAt(sheet, from), pans, moved: false };
  drag.moved = pointers.size > 1;
  if (!pans) getSelection()?.removeAllRanges();
};

viewport.onpointermove = (event) => {
  if (!sheet) return;
  const [point, before] = [pointOf(event), pointers.get(event.pointerId)];
  if (!drag || !before) {
    marks.setHover(spanAt(sheet, camera.toPage(point)));
    return viewport.classList.toggle("over-text", Boolean(marks.hover));
  }
  if (!(drag.moved ||= distance(point, drag.start) > STILL)) return;
  pointers.set(event.pointerId, point);
  const other = [...pointers].find(([id]) => id !== event.pointerId)?.[1];
  if (drag.pans) {
    camera.pan((point[0] - before[0]) / pointers.size, (point[1] - before[1]) / pointers.size);
    const spread = other && distance(point, other) / (distance(before, other) || 1);
    if (other && spread) camera.zoom(spread, middle(boxOf([point, other])));
    return;
  }
  /** @type {(at: number, size: number) => number} */
  const beyond = (at, size) => (at - Math.min(Math.max(at, 0), size)) / 2;
  const [right, down] = [beyond(point[0], camera.width), beyond(point[1], camera.height)];
  if (right || down) camera.pan(-right, -down);
  marks.setHover();
  if (drag.anchor) marks.setChoice(along(sheet, drag.anchor, drag.from, camera.toPage(point)));
  else setRectangle([drag.from, camera.toPage(point)]);
};

viewport.onpointerup = viewport.onpointercancel = (event) => {
  pointers.delete(event.pointerId);
  if (sheet && drag && !drag.moved && event.type === "pointerup" && !event.button) {
    const span = spanAt(sheet, drag.from);
    const caret = span ? caretAt(sheet, span, drag.from) : 0;
    marks.setChoice();
    setRectangle();
    marks.setCursor(span, [caret, caret]);
  }
  if (!pointers.size) drag = undefined;
};
viewport.onpointerleave = () => marks.setHover();
viewport.oncontextmenu = (event) => event.preventDefault(); // the right button moves the picture
viewport.ondblclick = () => {
  if (marks.cursor) editAt(marks.cursor.span, marks.cursor.extent?.[0] ?? 0);
};

viewport.addEventListener(
  "wheel",
  (event) => {
    event.preventDefault();
    const unit = event.deltaMode ? 33 : 1; // lines or pixels
    const [right, down] = [event.deltaX * unit, event.deltaY * unit];
    // Two fingers on a touchpad start gently or sideways, and a pinch there comes with Ctrl.
    const isNew = event.timeStamp - wheel.last > WHEEL_PAUSE;
    const scrolls = isNew ? right !== 0 || Math.abs(down) < 4 : wheel.scrolls;
    wheel = { last: event.timeStamp, scrolls };
    const rate = event.ctrlKey && Math.abs(down) < 50 ? 0.01 : 0.002;
    if (event.shiftKey) camera.pan(0, -(down || right));
    else if (scrolls && !event.ctrlKey) camera.pan(-right, -down);
    else camera.zoom(Math.exp(-down * rate), pointOf(event));
  },
  { passive: false },
);

viewport.onkeydown = (event) => {
  const { key, shiftKey } = event;
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const [right, down] = ARROWS[key] ?? [0, 0];
  const button = { "+": "larger", "=": "larger", "-": "smaller", 0: "fit", r: "rotate" }[
    key.toLowerCase()
  ];
  if (button) byId(button).click();
  else if (key === "Escape") return setRectangle();
  else if (!right && !down) return;
  else if (rectangle) {
    const [origin, step] = [camera.toPage([0, 0]), camera.toPage([right * 10, down * 10])];
    /** @type {(corner: Point) => Point} */
    const shifted = ([x, y]) => [x + step[0] - origin[0], y + step[1] - origin[1]];
    setRectangle([shiftKey ? rectangle[0] : shifted(rectangle[0]), shifted(rectangle[1])]);
    camera.reveal([rectangle[1]]);
  } else if (down || camera.scrollsSideways()) camera.pan(-right * KEY_STEP, -down * KEY_STEP);
  else return; // it turns the page
  event.preventDefault();
};
