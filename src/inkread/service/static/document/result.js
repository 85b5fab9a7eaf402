// Makes a file's result, with its corrections, in the JSON that `/v1/write` takes.

import { assetsOf } from "../files/workspace.js";
import { isCorrected, locate } from "./pages.js";

/** @param {OpenFile} file */
export async function correctedResult(file) {
  /** @type {BlobPart[]} */
  const parts = [`{"version":1,"source":${JSON.stringify(file.name)},"pages":[`];
  for (const page of [...file.pages]) {
    const { result } = await assetsOf(page);
    const changed = page.spans.some((span) => span.now !== span.read);
    if (page.index) parts.push(",");
    parts.push(changed ? JSON.stringify(corrected(JSON.parse(await result.text()), page)) : result);
  }
  return new Blob([...parts, "]}"]);
}

/**
 * Only a line's own text is changed. The server makes its words, block or cell follow.
 * @param {ResultPage} result
 * @param {Page} page
 */
function corrected(result, page) {
  for (const [index, block] of page.blocks.entries()) {
    for (const [place, { spans }] of block.cells.entries()) {
      const table = result.tables[result.blocks[index].table ?? 0];
      if (spans[0].line < 0) table.cells[place].text = spans[0].now.text;
    }
  }
  for (const span of page.spans.filter((each) => each.line >= 0 && each.now !== each.read)) {
    const line = result.lines[span.line];
    const { text } = span.now;
    if (isCorrected(span)) line.text = span.healed && text ? `${text}-` : text;
    else confirm(line, span);
  }
  return result;
}

/**
 * What was checked and found right is sure, so Word and Excel files do not highlight it.
 * @param {ResultLine} line
 * @param {Span} span
 */
function confirm(line, { read, now }) {
  const { owners } = locate(line, read.text, 0);
  const open = new Set(now.doubts.map((doubt) => doubt.read[0]));
  const checked = read.doubts.filter((doubt) => !open.has(doubt.read[0]));
  const sure = new Set(checked.flatMap((doubt) => owners.slice(...doubt.read)));
  for (const char of sure) char.confidence = 1;
  for (const word of line.words.filter(({ chars }) => chars.some((char) => sure.has(char)))) {
    const shown = word.chars.filter((char) => owners.includes(char));
    word.confidence = Math.min(...shown.map((char) => char.confidence));
  }
  if (checked.length && !open.size) line.confidence = 1;
}
