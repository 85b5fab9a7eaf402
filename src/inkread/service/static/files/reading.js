// Has the waiting files read, the one in view first, and stores their pages as they come.

import { hasCorrections, pageOf } from "../document/pages.js";
import { emit, on } from "../events.js";
import { ask } from "../shell/dialogs.js";
import { formFor, previews } from "./client.js";
import { Failure, causeOf, isAbort, needsPassword } from "./failures.js";
import * as pageLists from "./page-lists.js";
import * as store from "./store.js";
import { add, contentOf, current, files, isUnderWay, remove, save, select } from "./workspace.js";

const AT_ONCE = 2; // so that a short file need not wait for a long one

/** @type {Map<OpenFile, AbortController>} */
const running = new Map();

on(["files"], () => {
  for (const [file, request] of running) if (!files.includes(file)) request.abort();
  const waiting = files.filter((file) => file.state === "waiting" && !running.has(file));
  const next = waiting.find((file) => file === current) ?? waiting[0];
  if (next && running.size < AT_ONCE) read(next);
});

/** @param {OpenFile[]} some */
export function stop(...some) {
  const underWay = some.filter(isUnderWay);
  for (const file of underWay) {
    running.get(file)?.abort();
    file.state = "stopped";
  }
  underWay.forEach(save); // only now, or each that waits would start in turn
}

/**
 * Reads the pages that are missing.
 * @param {OpenFile} file
 */
export async function resume(file) {
  if (needsPassword(file.failure) && !(await askForPassword(file))) return;
  file.state = "waiting";
  save(file);
}

/**
 * The earlier reading stays until the new one is whole, and for good if it has corrections.
 * @type {(file: OpenFile, options: Options) => Promise<void>}
 */
export async function readAgain(file, options) {
  const content = await contentOf(file);
  stop(file);
  const again = add(content, file.name, options);
  Object.assign(again, { password: file.password, replaces: file.id });
  select(again);
  if (!file.pages.length) remove(file);
}

/**
 * Returns whether one was given.
 * @param {OpenFile} file
 */
export async function askForPassword(file) {
  /** @type {Message} */
  const question = [file.password ? "passwordAgain" : "password", file.name];
  file.password = (await ask(question, { secret: true, about: current })) ?? undefined;
  return Boolean(file.password);
}

/** @param {OpenFile} file */
async function read(file) {
  const request = new AbortController();
  running.set(file, request);
  Object.assign(file, { state: "reading", failure: undefined });
  save(file);
  try {
    await receive(file, request.signal);
    file.state = "done";
    const earlier = files.find((each) => each.id === file.replaces);
    if (earlier && !hasCorrections(earlier)) remove(earlier);
  } catch (error) {
    if (!isAbort(error)) Object.assign(file, { state: "failed", failure: causeOf(error) });
    request.abort();
  }
  if (file.failure?.[0] === "noToken") stop(...files); // or each would ask for it
  running.delete(file);
  save(file);
  emit("files"); // also for a file that was removed, so that the next one starts
  if (file === current && needsPassword(file.failure)) resume(file);
}

/** @type {(file: OpenFile, signal: AbortSignal) => Promise<void>} */
async function receive(file, signal) {
  const content = await contentOf(file);
  // The last page is read again, since the next one is linked to it.
  const last = file.pages.at(-1)?.number ?? 0;
  const options = { ...file.options };
  if (last) options.pages = pageLists.from(options.pages ?? "1-", last);
  for await (const preview of previews(formFor(file, content), options, signal)) {
    if (preview.result.pages[0].number <= last) continue;
    const { page, shapes } = pageOf(preview, file.id, file.pages.length);
    const key = [file.id, page.index];
    const saved = store.put("assets", key, {
      result: new Blob([JSON.stringify(preview.result.pages[0])]),
      picture: jpeg(preview.picture),
      tiles: preview.tiles.map(({ box, picture }) => ({ box, picture: jpeg(picture) })),
      shapes,
    });
    store.put("pages", key, page);
    file.count ||= preview.count;
    if (file.pages.push(page) === 1 && file === current) emit("turn");
    save(file);
    await saved; // a fast server must not fill the memory
  }
  if (file.pages.length < (file.count || 1)) throw new Failure(["lost"]);
}

/** @param {string} base64 */
const jpeg = (base64) => new Blob([Uint8Array.fromBase64(base64)], { type: "image/jpeg" });
