// Takes the files that are chosen, dropped or pasted.

import { byId, takesTyping } from "../dom.js";
import { add, select } from "../files/workspace.js";
import { showDrawer } from "./file-list.js";
import { announce } from "./notices.js";
import { takeOptions } from "./options.js";

const input = byId("file", HTMLInputElement);

/** @param {File[]} given */
function take(given) {
  if (!given.length) return;
  const options = takeOptions();
  const [first] = given.map((file) => add(file, file.name, options));
  select(first);
  showDrawer(false);
  if (given.length > 1) announce(["added", given.length]);
}

/**
 * The files in a folder and its subfolders, apart from hidden ones.
 * @type {(entry: FileSystemEntry) => Promise<File[]>}
 */
async function filesIn(entry) {
  if (entry.isFile) {
    const file = /** @type {FileSystemFileEntry} */ (entry);
    return [await new Promise((resolve, reject) => file.file(resolve, reject))];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {() => Promise<FileSystemEntry[]>} */
  const more = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
  const entries = [];
  for (let part; (part = await more()).length;) entries.push(...part);
  const shown = entries.filter(({ name }) => !name.startsWith("."));
  shown.sort((a, b) => a.name.localeCompare(b.name, undefined, { numeric: true }));
  return (await Promise.all(shown.map(filesIn))).flat();
}

for (const id of ["choose", "choose-other", "add"]) byId(id).onclick = () => input.click();
input.onchange = () => {
  take([...(input.files ?? [])]);
  input.value = "";
};

addEventListener("paste", ({ clipboardData, target }) => {
  // Cells that are copied from a spreadsheet come with a picture of themselves.
  const isText = takesTyping(target) && clipboardData?.getData("text/plain");
  if (!isText) take([...(clipboardData?.files ?? [])]);
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer?.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesIn(entry) : file ? [file] : [];
  });
  const given = (await Promise.all(dropped)).flat();
  if (dropped.length && !given.length) announce(["noFiles"]);
  take(given);
});
