// Which part of the page is in view: its zoom, its turn and its middle.

import { byId } from "../dom.js";
import { emit } from "../events.js";
import { boxOf, mapped, middle, overlap } from "./geometry.js";

const MARGIN = 12; // CSS pixels around the page
const MOST_FITTED = 1.5;
const MOST_ZOOMED = 8;
const LONG = 2.5; // a page that is this much higher than wide starts at the width of the view

const viewport = byId("viewport");
/** @type {Page | undefined} */
let page;
/** @type {"page" | "width" | null} Null after zooming by hand. */
let fitted = "page";
/** @type {Point} The point of the page that is in the middle of the view. */
let centre = [0, 0];
export let [width, height, scale, rotation] = [1, 1, 1, 0];
/** @type {WeakMap<Page, number>} */
const rotations = new WeakMap();

/** From pixels of the page to CSS pixels of the view. */
export const matrix = () =>
  new DOMMatrix()
    .translate(width / 2, height / 2)
    .scale(scale)
    .rotate(rotation)
    .translate(-centre[0], -centre[1]);

/** @param {Point} point In the view. */
export const toPage = (point) => mapped(matrix().inverse(), point);

const turnedSize = () =>
  !page ? [1, 1] : rotation % 180 ? [page.height, page.width] : [page.width, page.height];

/** @param {"page" | "width"} kind */
function scaleToFit(kind) {
  const [across, down] = turnedSize();
  const byHeight = kind === "page" ? (height - 2 * MARGIN) / down : Infinity;
  return Math.max(Math.min((width - 2 * MARGIN) / across, byHeight, MOST_FITTED), 1e-4);
}

/**
 * A page of the same size as the last keeps the zoom.
 * @param {Page | undefined} next
 */
export function show(next) {
  const isAlike = page?.file === next?.file && page?.width === next?.width;
  page = next;
  if (!page) return;
  rotation = rotations.get(page) ?? (360 - page.angle) % 360;
  if (!isAlike) {
    const [across, down] = turnedSize();
    fitted = down > LONG * across || height < width / 1.3 ? "width" : "page";
    centre = [page.width / 2, page.height / 2];
  }
  settle();
  pan(0, 1e7); // to the top
}

/** Keeps the page in view, and tells of the change. */
function settle() {
  if (!page) return;
  if (fitted) scale = scaleToFit(fitted);
  const room = rotation % 180 ? [height, width] : [width, height];
  const [x, y] = [page.width, page.height].map((side, axis) => {
    const half = Math.min((room[axis] / 2 - MARGIN) / scale, side / 2);
    return Math.min(Math.max(centre[axis], half), side - half);
  });
  centre = [x, y];
  emit("camera");
}

/**
 * Moves the picture by CSS pixels.
 * @type {(right: number, down: number) => void}
 */
export function pan(right, down) {
  centre = toPage([width / 2 - right, height / 2 - down]);
  settle();
}

export const scrollsSideways = () => turnedSize()[0] * scale > width;

/**
 * @param {number} factor
 * @param {Point} around The point of the view that stays in place.
 */
export function zoom(factor, around = [width / 2, height / 2]) {
  const held = toPage(around);
  scale = Math.min(Math.max(scale * factor, scaleToFit("page") / 2), MOST_ZOOMED);
  fitted = null;
  const [x, y] = mapped(matrix(), held);
  pan(around[0] - x, around[1] - y);
}

/** The whole page or, if that is in view already, its width. */
export function fit() {
  fitted = fitted === "page" ? "width" : "page";
  settle();
}

export function rotate() {
  rotation = (rotation + 90) % 360;
  if (page) rotations.set(page, rotation);
  fitted = "page";
  settle();
}

/** @param {Point[]} outline */
const inView = (outline) => boxOf(outline.map((point) => mapped(matrix(), point)));

/** Whether any of an outline is in view. @param {Point[]} outline */
export const shows = (outline) =>
  overlap(inView(outline), { left: 0, top: 0, right: width, bottom: height });

/**
 * Brings an outline into view, unless it is there.
 * @param {Point[]} outline
 */
export function reveal(outline) {
  if (!outline.length) return;
  const box = inView(outline);
  const [x, y] = middle(box);
  /** @type {(start: number, end: number, size: number) => boolean} */
  const isOut = (start, end, size) =>
    end - start > size ? start > size / 2 || end < size / 2 : start < 0 || end > size;
  const right = isOut(box.left, box.right, width) ? width / 2 - x : 0;
  const down = isOut(box.top, box.bottom, height) ? height / 2 - y : 0;
  if (right || down) pan(right, down);
}

new ResizeObserver(() => {
  if (!viewport.clientHeight) return;
  const [isFirst, top] = [width === 1, toPage([width / 2, 0])];
  [width, height] = [viewport.clientWidth, viewport.clientHeight];
  const shown = page;
  if (isFirst) {
    page = undefined;
    return show(shown);
  }
  settle();
  pan(0, -mapped(matrix(), top)[1]);
}).observe(viewport);
