// Draws one page: its picture under selectable text, and its blocks beside it.

import { say } from "./words.js";

const LEAST_SURE = 0.7;
const HEIGHT = 32, FONT = `${HEIGHT}px/1 sans-serif`; // scaled afterwards: browsers enlarge small fonts
const MOST_ENLARGED = 1.5;
const TAGS = { heading: "h2", code: "pre" };
const [viewport, sheet, picture, outlines, layer, text] =
  ["viewport", "sheet", "picture", "outlines", "layer", "text"].map((id) => document.getElementById(id));
const ruler = document.createElement("canvas").getContext("2d");
ruler.lang = ruler.canvas.lang = layer.lang = "en"; // the language chooses the font
ruler.font = layer.style.font = FONT;

let shown = null, zoom = 1;

// Returns how many doubtful spots it marked.
export function show(page) {
  shown = page;
  URL.revokeObjectURL(picture.src);
  sheet.hidden = !page;
  text.replaceChildren(...(page?.blocks ?? []).filter((block) => block.lines.length).map((block) => blockElement(block, page)));
  if (!page) {
    zoom = 1;
    return 0;
  }
  const doubts = page.lines.flatMap(piecesOf).filter(isDoubtful);
  picture.src = URL.createObjectURL(page.picture);
  outlines.setAttribute("viewBox", `0 0 ${page.width} ${page.height}`);
  outlines.replaceChildren(...page.lines.map((line) => outline(line, "line")), ...doubts.map((each) => outline(each, "doubt")));
  layer.replaceChildren(...page.lines.map(lineElement));
  fit();
  viewport.scrollTop = text.scrollTop = 0;
  return doubts.length;
}

export function zoomBy(factor) {
  const before = zoom, { scrollLeft, scrollTop, clientWidth, clientHeight } = viewport;
  zoom = Math.min(Math.max(zoom * factor, 0.25), 8);
  fit();
  const centred = (start, size) => (start + size / 2) * zoom / before - size / 2;
  viewport.scrollTo(centred(scrollLeft, clientWidth), centred(scrollTop, clientHeight));
}

function fit() {
  if (!shown) return;
  const room = viewport.clientWidth - 2 * parseFloat(getComputedStyle(viewport).paddingLeft);
  const scale = zoom * Math.min(room / shown.width, MOST_ENLARGED);
  Object.assign(sheet.style, { width: `${shown.width * scale}px`, height: `${shown.height * scale}px` });
  layer.style.transform = `scale(${scale})`;
}
addEventListener("resize", fit);

// A run of Chinese is one word, so its characters are placed and doubted one by one.
const piecesOfWord = (word) => (/\p{Script=Han}/u.test(word.text) ? word.chars : [word]);
const piecesOf = (line) => line.words.flatMap(piecesOfWord);
// Doubt about a lone punctuation mark is mostly about its width, and would drown the rest.
const isDoubtful = (piece) => piece.confidence < LEAST_SURE && !/^\p{P}$/u.test(piece.text);

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function outline({ polygon }, kind) {
  const shape = document.createElementNS(outlines.namespaceURI, "polygon");
  shape.setAttribute("points", polygon.join(" "));
  shape.classList.add(kind);
  return shape;
}

// Text in a row, each piece stretched over its ink, and the row then laid along the line.
function lineElement(line) {
  const { polygon } = line, [x, y] = polygon[0], [endX, endY] = polygon[polygon.length / 2 - 1];
  const length = Math.hypot(endX - x, endY - y) || 1, cos = (endX - x) / length, sin = (endY - y) / length;
  const along = ([pointX, pointY]) => (pointX - x) * cos + (pointY - y) * sin;
  const row = element("div");
  let reached = 0;
  const add = (content, end) => {
    const span = element("span", content), natural = ruler.measureText(content).width || 1;
    const width = Math.max(end - reached, 1);
    Object.assign(span.style, { width: `${natural}px`, marginRight: `${width - natural}px`, scale: `${width / natural} 1` });
    row.append(span);
    reached += width;
  };
  for (const word of line.words) {
    if (reached) add(" ", along(word.polygon[0]));
    for (const piece of piecesOfWord(word)) add(piece.text, Math.max(...piece.polygon.map(along)));
  }
  const [downX, downY] = polygon.at(-1);
  row.style.transform = `matrix(${[cos, sin, (downX - x) / HEIGHT, (downY - y) / HEIGHT, x, y]})`;
  row.append(element("br"));
  return row;
}

function blockElement(block, page) {
  if (block.kind !== "table") {
    const made = element(TAGS[block.kind] ?? "p", ...marked(block, page));
    made.dataset.kind = block.kind;
    if (block.kind === "item") made.style.marginInlineStart = `${1.5 * ((block.level ?? 1) - 1)}em`;
    return made;
  }
  const { cells, header_rows: headerRows } = page.tables[block.table];
  const table = element("table");
  for (const cell of cells) {
    while (table.rows.length <= cell.row) table.insertRow();
    const spans = { rowSpan: cell.row_span, colSpan: cell.column_span };
    table.rows[cell.row].append(Object.assign(element(cell.row < headerRows ? "th" : "td", ...marked(cell, page)), spans));
  }
  return table;
}

// A block's text joins its lines, and may have lost the hyphens at their ends.
function* marked(part, page) {
  let given = 0, searched = 0;
  for (const piece of part.lines.flatMap((index) => piecesOf(page.lines[index]))) {
    const wanted = piece.text.replace(/(.)-$/, "$1"), start = part.text.indexOf(wanted, searched);
    if (start < 0) continue;
    searched = start + wanted.length;
    if (!isDoubtful(piece)) continue;
    yield part.text.slice(given, start);
    yield Object.assign(element("mark", wanted), { title: say("confidence", Math.round(100 * piece.confidence)) });
    given = searched;
  }
  yield part.text.slice(given);
}
