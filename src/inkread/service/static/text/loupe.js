// Shows the picture of the text that is being edited, enlarged, right beside it.

import { moved } from "../document/revisions.js";
import { byId } from "../dom.js";
import { on } from "../events.js";
import * as camera from "../picture/camera.js";
import { boxOf, mapped, middle, outlineOf, thickness } from "../picture/geometry.js";
import { draw, sheet } from "../picture/sheet.js";
import { label } from "../shell/language.js";
import { nodeOf, pane, positionOf } from "./pane.js";

const [DOUBT_HEIGHT, LINE_HEIGHT] = [44, 32]; // CSS pixels
const GAP = 8;

const loupe = byId("loupe");
const canvas = byId("loupe-picture", HTMLCanvasElement);
/** @type {{ span: Span, read: Extent, start: number } | undefined} `read` is of the text as read. */
let subject;

/** @type {(span: Span, extent: Extent, isDoubt: boolean) => void} */
export function open(span, extent, isDoubt) {
  subject = { span, read: moved(extent, span.now.text, span.read.text), start: extent[0] };
  loupe.hidden = false;
  loupe.classList.toggle("doubt", isDoubt);
  label(byId("loupe-hint"), [isDoubt ? "checkingKeys" : "editingKeys"]);
  label(byId("loupe-accept"), [isDoubt ? "accept" : "done"]);
  paint();
  place();
}

export function close() {
  subject = undefined;
  loupe.hidden = true;
}

/** @param {Extent} extent */
export function follow(extent) {
  if (!subject) return;
  const read = moved(extent, subject.span.now.text, subject.span.read.text);
  if (String(read) === String(subject.read)) return;
  subject.read = read;
  paint();
}

function paint() {
  if (!subject || !sheet) return;
  const { span, read } = subject;
  const shape = sheet.shapes[span.index];
  const outline = outlineOf({ ...span, now: span.read }, shape, read);
  canvas.hidden = !outline.length;
  if (canvas.hidden) return;
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const turned = new DOMMatrix().rotate(camera.rotation);
  /** @param {Point[]} points */
  const upright = (points) => boxOf(points.map((point) => mapped(turned, point)));
  const [part, line] = [upright(outline), upright(shape.polygon)];
  const fitting = (width - 2 * GAP) / (part.right - part.left);
  const isDoubt = loupe.classList.contains("doubt");
  const natural = (isDoubt ? DOUBT_HEIGHT : LINE_HEIGHT) / (thickness(shape.polygon) || 1);
  const scale = Math.max(Math.min(natural, fitting), natural / 2);
  // As much of the line as fits is shown.
  const half = Math.min((width / 2 - 2 * GAP) / scale, (line.right - line.left) / 2);
  const [x, y] = middle(part);
  const shown = Math.min(Math.max(x, line.left + half), line.right - half);
  const matrix = new DOMMatrix()
    .translate(width / 2, height / 2)
    .scale(scale)
    .translate(-shown, -y)
    .multiply(turned);
  draw(canvas, [width, height], matrix);
  const context = canvas.getContext("2d");
  if (!context || !isDoubt) return;
  const { left, top, right, bottom } = boxOf(outline, 3 / scale); // clear of the ink
  Object.assign(context, { strokeStyle: "#e08600", lineWidth: 2 / scale });
  context.strokeRect(left, top, right - left, bottom - top);
}

/** Below the span, where it hides nothing that was just read, or else above it. */
function place() {
  if (!subject) return;
  const range = new Range();
  range.setStart(...positionOf(subject.span, subject.start));
  range.setEnd(...positionOf(subject.span, subject.start + 1));
  const whole = nodeOf(subject.span).getBoundingClientRect();
  const start = [...range.getClientRects()].at(-1) ?? whole;
  const room = pane.getBoundingClientRect();
  const { offsetWidth: width, offsetHeight: height } = loupe;
  const above = whole.top - GAP - height;
  const fitsBelow = whole.bottom + GAP + height < room.bottom;
  const top = fitsBelow || above < 0 ? whole.bottom + GAP : above;
  const left = Math.min(
    Math.max(start.left - width / 2, room.left + GAP),
    room.right - width - GAP,
  );
  loupe.classList.toggle("above", top === above); // the picture is the side next to the text
  loupe.style.translate = `${Math.round(Math.max(left, 0))}px ${Math.round(top)}px`;
}

on(["picture", "camera"], paint);
on(["revise"], place);
pane.addEventListener("scroll", place);
new ResizeObserver(() => {
  if (subject) nodeOf(subject.span).scrollIntoView({ block: "nearest" });
  place();
}).observe(pane);
