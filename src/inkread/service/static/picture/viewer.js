// Shows the picture, with all that is marked on it.

import { isCorrected } from "../document/pages.js";
import { byId, svgElement } from "../dom.js";
import { on } from "../events.js";
import { currentPage } from "../files/workspace.js";
import * as marks from "../marks.js";
import * as camera from "./camera.js";
import { outlineOf } from "./geometry.js";
import { draw, sheet } from "./sheet.js";

const canvas = byId("picture", HTMLCanvasElement);
/** @type {Map<string, string>} The outlines in each layer. */
const drawn = new Map();
let frame = 0;

function paint() {
  frame = 0;
  const matrix = camera.matrix();
  draw(canvas, [camera.width, camera.height], matrix);
  byId("outlines", SVGGElement).setAttribute("transform", String(matrix));
  if (sheet) canvas.dataset.page = String(sheet.page.number);
  else delete canvas.dataset.page;
}

/** @typedef {[Span, Extent | undefined]} Part */

/** @type {(part: Part) => Point[]} */
const outline = ([span, extent]) =>
  sheet ? outlineOf(span, sheet.shapes[span.index], extent) : [];

/** @type {(id: string, parts: Iterable<Part>) => void} */
function layer(id, parts) {
  const outlines = sheet ? [...parts].map((part) => outline(part).join(" ")) : [];
  if (drawn.get(id) === outlines.join(";")) return; // or each key would repaint the picture
  drawn.set(id, outlines.join(";"));
  const polygons = document.createDocumentFragment();
  for (const points of outlines) polygons.append(svgElement("polygon", { points }));
  byId(id, SVGGElement).replaceChildren(polygons);
}

/** @type {(spans: (Span | undefined)[]) => Part[]} */
const entire = (spans) => spans.filter((span) => !!span).map((span) => [span, undefined]);

const spans = () => sheet?.page.spans ?? [];

// The last picture stays until the next is ready, which is calmer than an empty view between them.
on(["turn"], () => {
  camera.show(currentPage());
  if (!currentPage()) paint();
});
on(["picture", "camera"], () => {
  if (sheet) frame ||= requestAnimationFrame(paint);
});
on(["picture"], () => {
  if (!sheet) paint();
  const lines = entire(spans().filter((span) => span.line >= 0));
  layer("line-outlines", lines);
  if (lines.length && !lines.map(outline).some(camera.shows)) camera.reveal(outline(lines[0]));
});
on(["picture", "revise"], () => {
  /** @type {(span: Span) => Part[]} */
  const doubtsOf = (span) => span.now.doubts.map((doubt) => [span, doubt.at]);
  layer("doubt-outlines", spans().flatMap(doubtsOf));
  layer("corrected-outlines", entire(spans().filter(isCorrected)));
});
on(["picture", "hover"], () => layer("hover-outline", entire([marks.hover])));
on(["picture", "choice"], () => layer("choice-outlines", marks.choice));
on(["picture", "hits"], () => {
  layer(
    "hit-outlines",
    marks.hits.flatMap((hit) => [...hit]),
  );
  layer("current-hit-outlines", marks.currentHit ?? []);
});
on(["picture", "cursor"], () => {
  const { span, extent } = marks.cursor ?? {};
  layer("cursor-outline", entire([span]));
  if (span) camera.reveal(outline([span, extent]));
});

byId("smaller").onclick = () => camera.zoom(1 / 1.4);
byId("larger").onclick = () => camera.zoom(1.4);
byId("fit").onclick = camera.fit;
byId("rotate").onclick = camera.rotate;
