// Names what went wrong in the page's own words, since the server's are English.

export class Failure extends Error {
  /** @param {Message} cause */
  constructor(cause) {
    super(cause[0]);
    this.said = cause;
  }
}

/** @type {[RegExp, Phrase][]} The first that fits counts. Its groups are the phrase's values. */
const CAUSES = [
  [/encrypted.*password is wrong/, "wrongPassword"],
  [/encrypted.*password/, "locked"],
  [/encrypted/, "unknownEncryption"],
  [/discard_signature/, "signed"],
  [/^not an image|camera raw/, "unknownKind"],
  [/file is empty/, "empty"],
  [/there is no page (\d+): the last is page (\d+)/, "noSuchPage"],
  [/cannot read these allowed characters: (.*)/, "unknownCharacters"],
  [/is too large: the limit is (\d+ \w+)/, "overLimit"],
  [/overlay.*too (?:large|long)/, "overlayTooLarge"],
  [/overlay.*needs a font/, "noFont"],
  [/took over the limit of (\S+) s/, "tooSlow"],
  [/upload is too slow/, "slowUpload"],
  [/broke off|memory/, "crashed"],
  [/^page (\d+): .*(?:damaged|cut short)/, "damagedPage"],
  [/damaged|cut short|no pixels/, "damaged"],
  [/too (?:large|long|many|much)|nested over|HTTP 413/, "tooLarge"],
  [/needs pillow-heif/, "noHeic"],
  [/^without a token/, "forbidden"],
  [/fault of its own|cannot be held|temporary folder|HTTP 5/, "serverFault"],
];

/** @param {string} detail The server's message. */
export function refusal(detail) {
  for (const [pattern, phrase] of CAUSES) {
    const found = pattern.exec(detail);
    if (found) return new Failure([phrase, ...found.slice(1)]);
  }
  return new Failure(["failed", detail]);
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
