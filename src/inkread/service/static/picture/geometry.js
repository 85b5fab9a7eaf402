// Where spans and their characters are, in pixels of the page.

import { moved } from "../document/revisions.js";

/** @typedef {{ left: number, top: number, right: number, bottom: number }} Box */

/** @type {(points: Point[], margin?: number) => Box} */
export function boxOf(points, margin = 0) {
  const [xs, ys] = [points.map(([x]) => x), points.map(([, y]) => y)];
  return {
    left: Math.min(...xs) - margin,
    top: Math.min(...ys) - margin,
    right: Math.max(...xs) + margin,
    bottom: Math.max(...ys) + margin,
  };
}

/** @type {(a: Box, b: Box) => boolean} */
export const overlap = (a, b) =>
  a.left <= b.right && b.left <= a.right && a.top <= b.bottom && b.top <= a.bottom;

/** @type {(box: Box) => Point} */
export const middle = ({ left, top, right, bottom }) => [(left + right) / 2, (top + bottom) / 2];

/** @type {(box: Box) => Point[]} */
export const cornersOf = ({ left, top, right, bottom }) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @type {(matrix: DOMMatrix, point: Point) => Point} */
export const mapped = ({ a, b, c, d, e, f }, [x, y]) => [a * x + c * y + e, b * x + d * y + f];

/** @type {(a: Point, b: Point) => number} */
export const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);

/** @type {(polygon: Point[]) => number} The height of a line, across its direction. */
export const thickness = (polygon) => distance(polygon[0], polygon[polygon.length - 1]);

/**
 * The outline of a part of a span's present text, or of all of the span.
 * @param {Span} span
 * @param {Shape} shape
 * @param {Extent} [extent]
 * @returns {Point[]}
 */
export function outlineOf(span, { polygon, quads }, extent) {
  const count = quads.length / 8;
  if (!extent || !count) return polygon;
  const [start, end] = moved(extent, span.now.text, span.read.text);
  const first = Math.min(start, count - 1);
  const last = Math.min(Math.max(end - 1, first), count - 1);
  /** @type {(unit: number, corner: number) => Point} */
  const at = (unit, corner) => [quads[8 * unit + 2 * corner], quads[8 * unit + 2 * corner + 1]];
  const isCurved = polygon.length > 4;
  const units = isCurved ? Array.from({ length: last - first + 1 }, (_, k) => first + k) : [last];
  const [top, bottom] = [1, 2].map((corner) => units.map((unit) => at(unit, corner)));
  return [at(first, 0), ...top, ...bottom.reverse(), at(first, 3)];
}

/**
 * How far a point is outside a line's polygon, along the line and across it.
 * @param {Point[]} polygon
 * @param {Point} point
 */
export function gapTo(polygon, point) {
  let least = { along: Infinity, across: Infinity, isPastMiddle: false };
  for (let k = 0; k + 1 < polygon.length / 2; k++) {
    const [start, end, below] = [polygon[k], polygon[k + 1], polygon[polygon.length - 1 - k]];
    const length = distance(start, end) || 1;
    const [cos, sin] = [(end[0] - start[0]) / length, (end[1] - start[1]) / length];
    const [x, y] = [point[0] - start[0], point[1] - start[1]];
    const [u, v] = [x * cos + y * sin, y * cos - x * sin];
    const along = Math.max(-u, u - length, 0);
    const across = Math.max(-v, v - distance(start, below), 0);
    if (along + across < least.along + least.across) {
      least = { along, across, isPastMiddle: u > length / 2 };
    }
  }
  return least;
}
