// Changes the text of a span, and follows places in it through that change.

/**
 * How long the equal start and the equal end of two texts are.
 * @param {string} before
 * @param {string} after
 */
function unchanged(before, after) {
  const most = Math.min(before.length, after.length);
  let head = 0;
  let tail = 0;
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return { head, tail };
}

/**
 * Where an extent of one text is in another. Within the changed part, it is scaled.
 * @param {Extent} extent
 * @param {string} from
 * @param {string} to
 * @returns {Extent}
 */
export function moved([start, end], from, to) {
  const { head, tail } = unchanged(from, to);
  const [old, fresh] = [from.length - head - tail, to.length - head - tail];
  /** @param {number} at */
  const map = (at) =>
    at <= head ? at : at >= head + old ? at + fresh - old : head + ((at - head) * fresh) / old;
  return [Math.floor(map(start)), Math.ceil(map(end))];
}

/**
 * The doubts that the change touches are settled.
 * @param {Revision} revision
 * @param {string} typed
 * @returns {Revision}
 */
export function retyped(revision, typed) {
  const text = typed
    .toWellFormed()
    .replace(/[\s\p{Cc}\ufffe\uffff]+/gu, " ")
    .trim();
  if (text === revision.text || typed === revision.text) return revision;
  const { head, tail } = unchanged(revision.text, text);
  const changedEnd = revision.text.length - tail;
  const shift = text.length - revision.text.length;
  /** @type {(doubt: Doubt) => Doubt[]} */
  const kept = ({ at: [start, end], read }) => {
    if (end <= head) return [{ at: [start, end], read }];
    return start >= changedEnd ? [{ at: [start + shift, end + shift], read }] : [];
  };
  return { text, doubts: revision.doubts.flatMap(kept) };
}

/**
 * @param {Revision} revision
 * @param {Doubt} doubt
 * @returns {Revision}
 */
export const settled = ({ text, doubts }, doubt) => ({
  text,
  doubts: doubts.filter((each) => each.read[0] !== doubt.read[0]),
});
