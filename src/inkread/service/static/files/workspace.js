// The open files, and which file and page are in view.

import { emit } from "../events.js";
import { Failure } from "./failures.js";
import { keep, recall } from "./preferences.js";
import * as store from "./store.js";

/** @type {OpenFile[]} */
export let files = [];
/** @type {OpenFile | undefined} */
export let current;

const otherTabs = new BroadcastChannel("inkread");
otherTabs.onmessage = ({ data: id }) => forget(id);
let latestId = 0;

export const currentPage = () => current?.pages[current.place];
/** @param {OpenFile} file */
export const isUnderWay = ({ state }) => state === "waiting" || state === "reading";

/** Whether reading it again may help. @param {OpenFile} file */
export const isInterrupted = ({ state, failure }) =>
  state === "stopped" || (state === "failed" && ["lost", "noToken"].includes(failure?.[0] ?? ""));

/** @type {(content: Blob, name: string, options: Options) => OpenFile} */
export function add(content, name, options) {
  const id = (latestId = Math.max(latestId + 1, Date.now() * 1000));
  /** @type {OpenFile} */
  const file = { id, name, options, state: "waiting", count: 0, place: 0, pages: [] };
  files.push(file);
  store.put("contents", [id], content);
  save(file);
  return file;
}

/** @param {OpenFile} file */
export function save(file) {
  if (!files.includes(file)) return;
  const { id, name, options, state, failure, count, place, replaces } = file;
  store.put("files", [id], { id, name, options, state, failure, count, place, replaces });
  emit("files");
}

/** @param {OpenFile | undefined} file */
export function select(file) {
  current = file;
  keep("sessionStorage", "file", String(file?.id));
  emit("turn");
  emit("files");
}

/** @param {number} index */
export function turnTo(index) {
  if (!current?.pages[index] || index === current.place) return;
  current.place = index;
  emit("turn");
  save(current);
}

/** @param {OpenFile} [file] All files, by default, and so those of other tabs too. */
export function remove(file) {
  forget(file?.id);
  otherTabs.postMessage(file?.id);
  return store.remove(file?.id);
}

/** @param {number | undefined} id */
function forget(id) {
  const place = files.findIndex((file) => file.id === id);
  files = files.filter((file) => id !== undefined && file.id !== id);
  if (current && !files.includes(current)) select(files[place] ?? files.at(-1));
  else emit("files");
}

/** @type {<Value>(value: Value | undefined) => Value} */
function present(value) {
  if (!value) throw new Failure(["evicted"]);
  return value;
}

/** @param {OpenFile} file */
export const contentOf = async (file) => present(await store.get("contents", [file.id]));
/** @param {Page} page */
export const assetsOf = async (page) => present(await store.get("assets", [page.file, page.index]));

/** Loads the work from before a reload. Reading goes on where it was cut off. */
export async function restore() {
  const [facts, pages, revisions] = await Promise.all([
    store.entries("files"),
    store.entries("pages"),
    store.entries("revisions"),
  ]);
  /** @type {Map<number, OpenFile>} */
  const byId = new Map(facts.map(([[id], file]) => [id, { ...file, pages: [] }]));
  for (const [[id, index], page] of pages) {
    const own = byId.get(id)?.pages;
    if (own?.length !== index) continue;
    for (const span of page.spans) span.now = span.read;
    own.push(page);
  }
  for (const [[id, index, place], revision] of revisions) {
    const span = byId.get(id)?.pages[index]?.spans[place];
    if (span && revision) span.now = revision;
  }
  for (const file of byId.values()) {
    const lacksPages = file.state === "done" && file.pages.length < file.count;
    if (isUnderWay(file) || lacksPages || file.failure?.[0] === "lost") file.state = "waiting";
    file.place = Math.max(Math.min(file.place, file.pages.length - 1), 0);
  }
  for (const { id } of files) byId.delete(id); // added meanwhile
  files.unshift(...byId.values());
  select(current ?? byId.get(Number(recall("sessionStorage", "file"))) ?? files.at(-1));
}
