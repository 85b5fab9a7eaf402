// Finds the text under a point, a drag or a rectangle.

import { boxOf, gapTo, middle, outlineOf, overlap, thickness } from "./geometry.js";

const REACH = 0.6; // line heights around a line that still count as on it
const ACROSS = 10; // a point beside a line's end is nearer to it than to the next line

/** @typedef {{ page: Page, shapes: Shape[] }} Sheet */

/** @type {<Item>(items: Item[], cost: (item: Item) => number) => Item} */
function cheapest(items, cost) {
  const costs = items.map(cost);
  return items[costs.reduce((best, each, k) => (each < costs[best] ? k : best), 0)];
}

/** @type {(polygon: Point[], point: Point) => number} */
function costOf(polygon, point) {
  const { along, across } = gapTo(polygon, point);
  return along + ACROSS * across;
}

/** @type {(sheet: Sheet, point: Point) => Span | undefined} */
export function spanAt({ page, shapes }, point) {
  const near = page.spans.filter(({ index }) => {
    const { polygon } = shapes[index];
    const { along, across } = gapTo(polygon, point);
    return polygon.length && Math.max(along, across) <= REACH * thickness(polygon);
  });
  return cheapest(near, ({ index }) => costOf(shapes[index].polygon, point));
}

/** @type {(span: Span, shape: Shape) => { extent: Extent, outline: Point[] }[]} */
const charactersOf = (span, shape) =>
  [...span.now.text.matchAll(/\S/gu)].map(({ index, 0: { length } }) => {
    /** @type {Extent} */
    const extent = [index, index + length];
    return { extent, outline: outlineOf(span, shape, extent) };
  });

/**
 * The place between two characters that is nearest to a point.
 * @type {(sheet: Sheet, span: Span, point: Point) => number}
 */
export function caretAt({ shapes }, span, point) {
  const characters = charactersOf(span, shapes[span.index]);
  if (!characters.length) return 0;
  const { extent, outline } = cheapest(characters, (each) => costOf(each.outline, point));
  return extent[Number(gapTo(outline, point).isPastMiddle)];
}

/**
 * The text from one point to another in reading order, but only where the drag has passed.
 * @type {(sheet: Sheet, anchor: Span, from: Point, to: Point) => Choice}
 */
export function along(sheet, anchor, from, to) {
  const polygonOf = (/** @type {Span} */ span) => sheet.shapes[span.index].polygon;
  const swept = boxOf([from, to]);
  const touched = sheet.page.spans.filter((span) => overlap(boxOf(polygonOf(span)), swept));
  const focus = cheapest([anchor, ...touched], (span) => costOf(polygonOf(span), to));
  const [first, last] = [
    { span: anchor, caret: caretAt(sheet, anchor, from) },
    { span: focus, caret: caretAt(sheet, focus, to) },
  ].sort((a, b) => a.span.index - b.span.index || a.caret - b.caret);
  const region = boxOf([from, to, ...polygonOf(anchor), ...polygonOf(focus)]);
  /** @type {Choice} */
  const choice = new Map();
  for (const span of sheet.page.spans.slice(first.span.index, last.span.index + 1)) {
    const start = span === first.span ? first.caret : 0;
    const end = span === last.span ? last.caret : span.now.text.length;
    if (start < end && overlap(boxOf(polygonOf(span)), region)) choice.set(span, [start, end]);
  }
  return choice;
}

/**
 * The characters whose middle part is in a rectangle.
 * @type {(sheet: Sheet, from: Point, to: Point) => Choice}
 */
export function within({ page, shapes }, from, to) {
  const rectangle = boxOf([from, to]);
  /** @type {Choice} */
  const choice = new Map();
  for (const span of page.spans) {
    const shape = shapes[span.index];
    if (!overlap(boxOf(shape.polygon), rectangle)) continue;
    const inside = charactersOf(span, shape).filter(({ outline }) =>
      overlap(boxOf([middle(boxOf(outline))], thickness(outline) / 8), rectangle),
    );
    if (inside.length) choice.set(span, [inside[0].extent[0], inside[inside.length - 1].extent[1]]);
  }
  return choice;
}
