// Lays text out for the clipboard, so that a table pastes into a spreadsheet as cells.

/** @typedef {{ text: string, html: string }} Clip */

// As in the CSV writer: what a spreadsheet would run as a formula.
const FORMULA = /^(?![-+](?:\d[\d,]*\.?\d*%?)?$)\s*[=+\-@＝＋－＠]/;
// Spreadsheets would drop the leading zeros of these, round them, or take `1-2` as a date.
const IDENTIFIER = /^(?:0\d+|\d{10,}|\d+[-/eE]\d+)$/;
// For Excel, and for LibreOffice.
const AS_TEXT = ` style="mso-number-format:'\\@'" sdnum="1033;0;@"`;

/**
 * `html` is empty unless there is a table.
 * @param {Block[][]} pages The blocks of each.
 * @param {Choice} [choice] All, by default.
 * @returns {Clip}
 */
export function clipOf(pages, choice) {
  const clips = pages.map((blocks) =>
    blocks.map((block) => blockClip(block, choice)).filter((clip) => clip.text.trim()),
  );
  const texts = clips.map((own) => own.map((clip) => clip.text).join("\n"));
  const all = clips.flat();
  const asHtml = () => all.map((clip) => clip.html || tagged("p", clip.text)).join("");
  return {
    text: texts.filter(Boolean).join("\n\n"),
    html: all.some((clip) => clip.html) ? `<meta charset="utf-8">${asHtml()}` : "",
  };
}

/** @type {(spans: Span[], choice?: Choice) => string} */
function textOf(spans, choice) {
  const parts = spans.map((span) => {
    const extent = choice ? choice.get(span) : [0];
    const text = extent ? span.now.text.slice(...extent) : "";
    const isCut = extent && (extent[0] > 0 || text.length < span.now.text.length);
    const gap = isCut && !span.now.text.endsWith(text) ? "\n" : span.gap;
    return text && (isCut ? "" : span.lead) + text + gap;
  });
  return parts.join("").trimEnd();
}

/** @type {(block: Block, choice?: Choice) => Clip} */
function blockClip(block, choice) {
  const chosen = block.cells.filter((cell) => cell.spans.some((span) => choice?.has(span) ?? true));
  if (chosen.length < 2) return { text: textOf(block.spans, choice), html: "" };
  const [top, bottom] = extentOf(chosen, (cell) => [cell.row, cell.row + cell.rowSpan]);
  const [left, right] = extentOf(chosen, (cell) => [cell.column, cell.column + cell.columnSpan]);
  const grid = Array.from({ length: bottom - top }, () => Array(right - left).fill(""));
  const rows = grid.map(() => "");
  for (const cell of block.cells) {
    // A merged cell may reach into the chosen part from outside.
    const [row, column] = [Math.max(cell.row, top), Math.max(cell.column, left)];
    const height = Math.min(cell.row + cell.rowSpan, bottom) - row;
    const width = Math.min(cell.column + cell.columnSpan, right) - column;
    if (height < 1 || width < 1) continue;
    const text = textOf(cell.spans, choice);
    const merged = height * width > 1 ? ` rowspan="${height}" colspan="${width}"` : "";
    grid[row - top][column - left] = field(text);
    rows[row - top] += tagged(cell.header ? "th" : "td", text, merged);
  }
  return {
    text: grid.map((row) => row.join("\t")).join("\n"),
    html: `<table>${rows.map((row) => `<tr>${row}</tr>`).join("")}</table>`,
  };
}

/** @type {(cells: Cell[], reach: (cell: Cell) => Extent) => Extent} */
const extentOf = (cells, reach) =>
  cells.map(reach).reduce((all, own) => [Math.min(all[0], own[0]), Math.max(all[1], own[1])]);

/** @param {string} text */
function field(text) {
  const safe = FORMULA.test(text) ? `'${text}` : text;
  return /^"|[\t\n]/.test(safe) ? `"${safe.replaceAll('"', '""')}"` : safe;
}

/** @type {(tag: string, text: string, attributes?: string) => string} */
function tagged(tag, text, attributes = "") {
  const escaped = text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  const lines = escaped.replaceAll("\n", '<br style="mso-data-placement:same-cell">');
  const format = FORMULA.test(text) || IDENTIFIER.test(text) ? AS_TEXT : "";
  return `<${tag}${attributes}${format}>${lines}</${tag}>`;
}
