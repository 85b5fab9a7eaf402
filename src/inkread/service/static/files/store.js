// Keeps the work in the browser's IndexedDB. What that refuses stays in memory until a reload.
// Each key is a list of numbers, and starts with the id of a file.

import { emit } from "../events.js";

/**
 * @typedef {object} Tables
 * @property {FileFacts} files
 * @property {Blob} contents
 * @property {Page} pages
 * @property {Assets} assets
 * @property {Revision | null} revisions
 */

/** @type {(keyof Tables)[]} */
const TABLES = ["files", "contents", "pages", "assets", "revisions"];

/** @type {Map<string, unknown>} Values that are being written, or could not be. */
const unsaved = new Map();
export let hasFailed = false;

/** @type {Promise<IDBDatabase>} */
const database = new Promise((resolve, reject) => {
  const request = indexedDB.open("inkread", 1);
  request.onupgradeneeded = () => TABLES.forEach((name) => request.result.createObjectStore(name));
  request.onsuccess = () => resolve(request.result);
  request.onerror = () => reject(request.error);
});

/**
 * @template Value
 * @param {keyof Tables} table
 * @param {IDBTransactionMode} mode
 * @param {(table: IDBObjectStore) => IDBRequest<Value>} work
 * @returns {Promise<Value>}
 */
async function inTable(table, mode, work) {
  const transaction = (await database).transaction(table, mode);
  const request = work(transaction.objectStore(table));
  if (mode === "readwrite") transaction.commit(); // or a reload right now would cancel it
  return new Promise((resolve, reject) => {
    transaction.oncomplete = () => resolve(request.result);
    transaction.onabort = () => reject(transaction.error);
  });
}

function noteFailure() {
  hasFailed = true;
  emit("files");
}

/**
 * @template {keyof Tables} Table
 * @param {Table} table
 * @param {number[]} key
 * @param {Tables[Table]} value
 */
export async function put(table, key, value) {
  const name = `${key},${table}`;
  unsaved.set(name, value);
  try {
    await inTable(table, "readwrite", (own) => own.put(value, key));
    if (unsaved.get(name) === value) unsaved.delete(name);
  } catch {
    noteFailure();
  }
}

/**
 * @template {keyof Tables} Table
 * @param {Table} table
 * @param {number[]} key
 * @returns {Promise<Tables[Table] | undefined>}
 */
export async function get(table, key) {
  const held = /** @type {Tables[Table] | undefined} */ (unsaved.get(`${key},${table}`));
  return held ?? inTable(table, "readonly", (own) => own.get(key)).catch(noteFailure);
}

/**
 * All that is stored, in the order of the keys.
 * @template {keyof Tables} Table
 * @param {Table} table
 * @returns {Promise<[number[], Tables[Table]][]>}
 */
export async function entries(table) {
  try {
    /** @type {IDBRequest | undefined} */
    let keys;
    const values = await inTable(table, "readonly", (own) => {
      keys = own.getAllKeys();
      return own.getAll();
    });
    return values.map((value, index) => [keys?.result[index], value]);
  } catch {
    noteFailure();
    return [];
  }
}

/** @param {number} [file] All files, by default. */
export async function remove(file) {
  for (const name of unsaved.keys()) {
    if (file === undefined || name.startsWith(`${file},`)) unsaved.delete(name);
  }
  const keys = IDBKeyRange.bound([file ?? 0], [file ?? Infinity, Infinity]);
  const removals = TABLES.map((table) => inTable(table, "readwrite", (own) => own.delete(keys)));
  await Promise.all(removals).catch(noteFailure);
}

addEventListener("beforeunload", (event) => {
  if (hasFailed && unsaved.size) event.preventDefault();
});
