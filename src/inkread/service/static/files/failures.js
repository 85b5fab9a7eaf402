// Names what went wrong in the page's own words, since the server's are English.

export class Failure extends Error {
  /** @param {Message} cause */
  constructor(cause) {
    super(cause[0]);
    this.said = cause;
  }
}

/** @type {Record<string, (values: Problem["values"]) => Message>} By the server's error code. */
const BY_CODE = {
  crashed: () => ["crashed"],
  damaged: ({ page }) => (page ? ["damagedPage", page] : ["damaged"]),
  empty: () => ["empty"],
  needs_font: () => ["noFont"],
  needs_heic: () => ["noHeic"],
  needs_password: () => ["locked"],
  no_such_page: ({ page, last }) => ["noSuchPage", page, last],
  out_of_memory: () => ["crashed"],
  overlay_too_large: () => ["overlayTooLarge"],
  server_fault: () => ["serverFault"],
  signed: () => ["signed"],
  timeout: ({ seconds }) => ["tooSlow", seconds],
  too_large: ({ limit }) => (limit ? ["overLimit", limit] : ["tooLarge"]),
  unknown_characters: ({ characters }) => ["unknownCharacters", characters],
  unknown_encryption: () => ["unknownEncryption"],
  unknown_format: () => ["unknownKind"],
  wrong_password: () => ["wrongPassword"],
};

/** @type {Record<number, Phrase>} For a reply without a code, which may be a proxy's. */
const BY_STATUS = { 403: "forbidden", 408: "slowUpload", 413: "tooLarge" };

/** @param {Problem} problem */
export function refusal({ detail, code, values, status = 200 }) {
  if (code && Object.hasOwn(BY_CODE, code)) return new Failure(BY_CODE[code](values));
  const phrase = status >= 500 ? "serverFault" : BY_STATUS[status];
  return new Failure(phrase ? [phrase] : ["failed", detail]);
}

/** @param {unknown} error */
export const isAbort = (error) => error instanceof DOMException && error.name === "AbortError";

/**
 * @param {unknown} error
 * @returns {Message}
 */
export function causeOf(error) {
  if (error instanceof Failure) return error.said;
  reportError(error);
  return ["failed", String(error)];
}

/** @param {Message | undefined} cause */
export const needsPassword = (cause) => cause?.[0] === "locked" || cause?.[0] === "wrongPassword";
