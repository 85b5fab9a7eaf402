// Lists of pages, such as `1-3,7`, as people type them.

/**
 * The list as the service takes it, or null if it is none.
 * @param {string} typed
 */
export function tidied(typed) {
  const ranges = typed
    .normalize("NFKC")
    .replace(/[第页]/g, "")
    .replace(/\s*[-‐–—−~〜至到]+\s*/g, "-")
    .split(/[\s,、;和]+/)
    .filter(Boolean);
  const isValid = (/** @type {string} */ range) => {
    const [first, last] = bounds(range);
    return /^\d{1,9}(-\d{0,9})?$/.test(range) && first >= 1 && last >= first;
  };
  return ranges.every(isValid) ? ranges.join(",") : null;
}

/**
 * The pages of a tidy list from `start` on.
 * @param {string} list
 * @param {number} start
 */
export const from = (list, start) =>
  list
    .split(",")
    .map(bounds)
    .filter(([, last]) => last >= start)
    .map(([first, last]) => `${Math.max(first, start)}-${last < Infinity ? last : ""}`)
    .join(",");

/** @param {string} range */
function bounds(range) {
  const [first, last = first] = range.split("-");
  return [Number(first), last ? Number(last) : Infinity];
}
