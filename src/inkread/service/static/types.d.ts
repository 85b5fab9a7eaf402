// The types that the scripts share. `Result` and its parts follow `result.schema.json`.

type Point = [number, number];
/** A start and an end in a string. */
type Extent = [number, number];
type Phrase = keyof typeof import("./shell/words.js").WORDS;
/** A phrase, and the values for its `#1`, `#2` and `#3`. */
type Message = [Phrase, ...(string | number)[]];

interface Placed {
  text: string;
  confidence: number;
  polygon: Point[];
}
interface ResultLine extends Placed {
  words: (Placed & { chars: Placed[] })[];
}
interface ResultPart {
  text: string;
  lines: number[];
}
interface ResultCell extends ResultPart {
  row: number;
  column: number;
  row_span: number;
  column_span: number;
}
interface ResultPage {
  number: number;
  width: number;
  height: number;
  angle: number;
  lines: ResultLine[];
  blocks: (ResultPart & { kind: string; level?: number; table?: number })[];
  tables: { header_rows: number; cells: ResultCell[] }[];
}
/** A line of `/v1/preview`. */
interface Preview {
  count: number;
  picture: string;
  tiles: { box: number[]; picture: string }[];
  doubts: Extent[][];
  result: { pages: ResultPage[] };
}
/** An error reply, or the last line of a preview that failed. */
interface Problem {
  detail: string;
  code: string | null;
  values: Record<string, string | number>;
  status?: number;
}

/** `read` is where it is in the text as it was read. */
interface Doubt {
  at: Extent;
  read: Extent;
}
interface Revision {
  text: string;
  doubts: Doubt[];
}
/** What is edited as one: a line as its block or cell shows it, or an empty cell. */
interface Span {
  index: number;
  /** Of the result's lines, or -1 for an empty cell. */
  line: number;
  /** Of the page's blocks. */
  block: number;
  /** The white space before and after it. */
  lead: string;
  gap: string;
  /** Its last word goes on in the next line, and is shown without the hyphen. */
  healed: boolean;
  read: Revision;
  now: Revision;
}
interface Cell {
  row: number;
  column: number;
  rowSpan: number;
  columnSpan: number;
  header: boolean;
  spans: Span[];
}
interface Block {
  kind: string;
  level: number;
  spans: Span[];
  /** Empty unless it is a table. */
  cells: Cell[];
}
/** The part of a page that stays in memory. `index` counts the pages that were read, from 0. */
interface Page {
  file: number;
  index: number;
  number: number;
  width: number;
  height: number;
  angle: number;
  blocks: Block[];
  spans: Span[];
}
/** Where a span is. `quads` has the four corners of each UTF-16 unit of its text as read. */
interface Shape {
  polygon: Point[];
  quads: Float32Array;
}
interface Tile {
  box: number[];
  picture: Blob;
}
/** The part of a page that is loaded only while it is needed. */
interface Assets {
  result: Blob;
  picture: Blob;
  tiles: Tile[];
  shapes: Shape[];
}
/** The chosen part of each span. */
type Choice = Map<Span, Extent>;

type Options = Record<string, string>;
/** What is stored about a file, besides its content and its pages. */
interface FileFacts {
  id: number;
  name: string;
  options: Options;
  state: "waiting" | "reading" | "stopped" | "failed" | "done";
  failure?: Message;
  /** The pages that were asked for, or 0 until the first has come. */
  count: number;
  /** The index of the page in view. */
  place: number;
  /** The file that this is a new reading of. */
  replaces?: number;
}
interface OpenFile extends FileFacts {
  pages: Page[];
  /** Never stored. */
  password?: string;
}

interface Events {
  /** The list, or the state of one of them. */
  files: [];
  /** Another file or page is in view. */
  turn: [];
  /** Its picture and shapes have been loaded. */
  picture: [];
  revise: [Page, Span];
  /** Another tab has corrected it. */
  overtaken: [Span];
  history: [];
  hover: [];
  cursor: [];
  choice: [];
  hits: [];
  camera: [];
}
