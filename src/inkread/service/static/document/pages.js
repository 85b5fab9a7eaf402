// Turns a page of the result into the blocks, cells and spans that are shown and edited.

import { boxOf, cornersOf } from "../picture/geometry.js";

const BLANK = "____"; // an underlined blank, as in core/characters.py

/**
 * @param {Preview} preview
 * @param {number} file
 * @param {number} index
 * @returns {{ page: Page, shapes: Shape[] }}
 */
export function pageOf({ result, doubts }, file, index) {
  const { number, width, height, angle, lines, blocks, tables } = result.pages[0];
  /** @type {Page} */
  const page = { file, index, number, width, height, angle, blocks: [], spans: [] };
  /** @type {Shape[]} */
  const shapes = [];
  let parts = 0;

  /** @param {ResultPart} part */
  function spansOf({ text, lines: own }) {
    /** @param {number} codePoints */
    const offset = (codePoints) => [...text].slice(0, codePoints).join("").length;
    const doubted = doubts[parts++].map((extent) => extent.map(offset));
    let reached = 0;
    const pieces = own.map((line) => {
      const piece = locate(lines[line], text, reached);
      reached = piece.end;
      return piece;
    });
    return pieces.map(({ start, end, healed, quads }, k) => {
      const inside = doubted.filter(([from, to]) => from < end && to > start);
      const marked = inside.map(([from, to]) => {
        /** @type {Extent} */
        const at = [Math.max(from, start) - start, Math.min(to, end) - start];
        return { at, read: at };
      });
      shapes.push({ polygon: lines[own[k]].polygon, quads });
      const spacing = {
        lead: k ? "" : text.slice(0, start),
        gap: text.slice(end, pieces[k + 1]?.start),
      };
      return add(own[k], { text: text.slice(start, end), doubts: marked }, { ...spacing, healed });
    });
  }

  /** @type {(line: number, read: Revision, spacing?: Partial<Span>) => Span} */
  function add(line, read, spacing) {
    const place = { index: page.spans.length, line, block: page.blocks.length };
    const span = { ...place, lead: "", gap: "", healed: false, ...spacing, read, now: read };
    page.spans.push(span);
    return span;
  }

  /** @type {(cell: ResultCell, headerRows: number) => Cell} */
  function cellOf(cell, headerRows) {
    const { row, column, row_span: rowSpan, column_span: columnSpan } = cell;
    const spans = spansOf(cell);
    if (!spans.length) {
      shapes.push({ polygon: [], quads: new Float32Array() });
      spans.push(add(-1, { text: cell.text, doubts: [] }));
    }
    return { row, column, rowSpan, columnSpan, header: row < headerRows, spans };
  }

  for (const block of blocks) {
    const table = block.table === undefined ? null : tables[block.table];
    const cells = table?.cells.map((cell) => cellOf(cell, table.header_rows)) ?? [];
    const spans = table ? cells.flatMap((cell) => cell.spans) : spansOf(block);
    placeEmptyCells(cells, shapes, angle);
    page.blocks.push({ kind: block.kind, level: block.level ?? 1, spans, cells });
  }
  return { page, shapes };
}

/**
 * An empty cell is where the lines of its row cross those of its column.
 * @type {(cells: Cell[], shapes: Shape[], angle: number) => void}
 */
function placeEmptyCells(cells, shapes, angle) {
  const filled = cells.filter(({ spans }) => spans[0].line >= 0);
  /** @type {(side: "row" | "column") => Map<number, import("../picture/geometry.js").Box>} */
  const boxes = (side) => {
    const single = filled.filter((cell) => cell[`${side}Span`] === 1);
    const points = (/** @type {Cell} */ cell) => shapes[cell.spans[0].index].polygon;
    const groups = [...Map.groupBy(single, (cell) => cell[side])];
    return new Map(groups.map(([place, own]) => [place, boxOf(own.flatMap(points))]));
  };
  const [rows, columns] = [boxes("row"), boxes("column")];
  for (const { row, column, spans } of cells.filter((cell) => cell.spans[0].line < 0)) {
    const sides = [columns.get(column), rows.get(row)];
    const [across, down] = angle % 180 ? sides.reverse() : sides;
    if (!across || !down) continue;
    const corners = cornersOf({ ...across, top: down.top, bottom: down.bottom });
    shapes[spans[0].index].polygon = corners.map((_, k) => corners[(k + angle / 90) % 4]);
  }
}

/**
 * Finds a line in the text of its block or cell, which may differ in spaces and a last hyphen,
 * and have blanks between its lines.
 * @param {ResultLine} line
 * @param {string} text
 * @param {number} from
 */
export function locate(line, text, from) {
  /** @param {number} at */
  const pastSpace = (at) => {
    while (/\s/.test(text.charAt(at))) at++;
    return at;
  };
  const firstWord = line.words[0]?.chars.map((char) => char.text).join("") ?? "";
  let start = pastSpace(from);
  while (text.startsWith(BLANK, start) && !text.startsWith(firstWord, start)) {
    start = pastSpace(start + BLANK.length);
  }
  /** @type {Placed[]} The character of each unit of the text. A space has the one before it. */
  const owners = [];
  let healed = false;
  for (const char of line.words.flatMap((word) => word.chars)) {
    const at = pastSpace(start + owners.length);
    const found = text.startsWith(char.text, at);
    healed = !found && char.text === "-";
    while (found && start + owners.length < at) owners.push(owners[owners.length - 1]);
    while (found && start + owners.length < at + char.text.length) owners.push(char);
  }
  const quads = Float32Array.from(owners.flatMap((char) => char.polygon.slice(0, 4).flat()));
  return { start, end: start + owners.length, healed, quads, owners };
}

/**
 * A span with its spacing. One that was emptied leaves none, as in the downloads.
 * @param {Span} span
 */
export const spaced = ({ lead, now, gap }) => now.text && lead + now.text + gap;

/** @param {Page} page */
export const countDoubts = (page) =>
  page.spans.reduce((sum, span) => sum + span.now.doubts.length, 0);

/** @param {Span} span */
export const isCorrected = (span) => span.now.text !== span.read.text;

/** @param {OpenFile} file */
export const hasCorrections = (file) =>
  file.pages.some((page) => page.spans.some((span) => span.now !== span.read));
