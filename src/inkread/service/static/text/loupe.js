// Shows the picture of the text that is being edited, enlarged, right beside it.

import { moved } from "../document/revisions.js";
import { byId } from "../dom.js";
import { on } from "../events.js";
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

/**
 * The turn, in degrees, that makes a line level. Chinese that runs down the page stays a column.
 * @type {(span: Span, polygon: Point[]) => { rotation: number, isColumn: boolean }}
 */
function postureOf(span, polygon) {
  const [[x, y], [endX, endY]] = [polygon[0], polygon[polygon.length / 2 - 1]];
  const quarters = Math.round(Math.atan2(endY - y, endX - x) / (Math.PI / 2));
  const runsDown = (90 * quarters - (sheet?.page.angle ?? 0) + 720) % 360 === 90;
  const isColumn = runsDown && /\p{sc=Han}/u.test(span.read.text);
  return { rotation: 90 * (Number(isColumn) - quarters), isColumn };
}

function paint() {
  if (!subject || !sheet) return;
  const { span, read } = subject;
  const shape = sheet.shapes[span.index];
  const outline = outlineOf({ ...span, now: span.read }, shape, read);
  canvas.hidden = !outline.length;
  if (canvas.hidden) return;
  const { rotation, isColumn } = postureOf(span, shape.polygon);
  if (loupe.classList.contains("column") !== isColumn) {
    loupe.classList.toggle("column", isColumn);
    place();
  }
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  const turned = new DOMMatrix().rotate(rotation);
  /** @type {(points: Point[]) => Extent} How far they reach along the line. */
  function reach(points) {
    const box = boxOf(points.map((point) => mapped(turned, point)));
    return isColumn ? [box.top, box.bottom] : [box.left, box.right];
  }
  const [part, line, room] = [reach(outline), reach(shape.polygon), isColumn ? height : width];
  const fitting = (room - 2 * GAP) / (part[1] - part[0]);
  const isDoubt = loupe.classList.contains("doubt");
  const natural = (isDoubt ? DOUBT_HEIGHT : LINE_HEIGHT) / (thickness(shape.polygon) || 1);
  const scale = Math.max(Math.min(natural, fitting), natural / 2);
  // As much of the line as fits is shown.
  const half = Math.min((room / 2 - 2 * GAP) / scale, (line[1] - line[0]) / 2);
  const centre = mapped(turned, middle(boxOf(outline)));
  const axis = Number(isColumn);
  centre[axis] = Math.min(Math.max(centre[axis], line[0] + half), line[1] - half);
  const matrix = new DOMMatrix()
    .translate(width / 2, height / 2)
    .scale(scale)
    .translate(-centre[0], -centre[1])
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
