// Has the service write the corrected results, and hands them to the browser.

import { correctedResult } from "../document/result.js";
import { byId, element } from "../dom.js";
import { ask, opened } from "../shell/dialogs.js";
import { label } from "../shell/language.js";
import { announce, partialWarning, warn, working } from "../shell/notices.js";
import { formFor, written } from "./client.js";
import { causeOf, isAbort, needsPassword } from "./failures.js";
import { askForPassword } from "./reading.js";
import { contentOf, current, files } from "./workspace.js";

const dialog = byId("formats", HTMLDialogElement);
const everyFile = byId("every-file", HTMLInputElement);

/** @param {boolean} all Whether the dialog starts with all files chosen. */
async function download(all) {
  const own = current;
  const hasPages = (/** @type {OpenFile} */ file) => file.pages.length > 0;
  const chosen = () => (everyFile.checked ? [...files] : own ? [own] : []);
  everyFile.checked = all;
  byId("scope").hidden = files.length < 2;
  label(byId("every-file-label"), ["everyFile", files.filter(hasPages).length]);
  everyFile.onchange = () => label(byId("download-warning"), partialWarning(chosen()));
  everyFile.dispatchEvent(new Event("change"));
  const format = await opened(dialog, own);
  const button = [...dialog.querySelectorAll("button")].find(({ value }) => value === format);
  if (!format || !button) return;
  const [wanted, zipped] = [chosen().filter(hasPages), everyFile.checked];
  if (!wanted.length) return announce(["noText"]);
  /** @type {Message | undefined} */
  let warning = partialWarning(chosen());
  const work = working();
  /** @type {File[]} */
  const outputs = [];
  try {
    for (const [done, file] of wanted.entries()) {
      work.say(zipped ? ["preparingSeveral", done + 1, wanted.length] : ["preparing"]);
      try {
        const content = await convert(file, button, work.signal);
        const name = unusedName(file.name, button.dataset.extension ?? "", outputs);
        outputs.push(new File([content], name, { type: content.type }));
      } catch (error) {
        if (isAbort(error)) return;
        warn(["notDownloaded", file.name], causeOf(error));
        warning = ["someFiles", outputs.length, wanted.length];
      }
    }
    if (!outputs.length) return;
    const saved = zipped ? await archive(outputs) : outputs[0];
    const href = URL.createObjectURL(saved);
    element("a", { href, download: saved.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
    if (outputs.length < wanted.length) warning = ["someFiles", outputs.length, wanted.length];
    announce(["downloaded", saved.name], warning);
  } finally {
    work.end();
  }
}

/** @type {(file: OpenFile, format: HTMLButtonElement, signal: AbortSignal) => Promise<Blob>} */
async function convert(file, format, signal) {
  const result = await correctedResult(file);
  const content = "pixels" in format.dataset ? await contentOf(file) : undefined;
  const { checked } = byId("highlight", HTMLInputElement);
  /** @type {Options} */
  const options = { format: format.value, highlight: String(checked) };
  for (;;) {
    try {
      return await written(result, formFor(file, content), options, signal);
    } catch (error) {
      const cause = isAbort(error) ? undefined : causeOf(error);
      if (cause?.[0] === "signed") {
        if ((await ask(["unsign", file.name], { about: current })) === null) throw error;
        options.discard_signature = "true";
      } else if (!needsPassword(cause) || !(await askForPassword(file))) throw error;
    }
  }
}

/** @type {(uploaded: string, extension: string, taken: File[]) => string} */
function unusedName(uploaded, extension, taken) {
  const stem = uploaded.replace(/(?<=.)\.[a-z][a-z\d]{1,3}$/i, "").replace(/[/\\\p{Cc}]/gu, "_");
  const names = new Set(taken.map(({ name }) => name.toLowerCase()));
  for (let number = 1; ; number++) {
    const name = stem + (number > 1 ? ` (${number})` : "") + extension;
    if (!names.has(name.toLowerCase())) return name;
  }
}

/** @param {File[]} outputs */
async function archive(outputs) {
  const { downloadZip } = await import("../vendor/client-zip.js");
  const zip = await downloadZip(outputs, { compress: /^text\/|json|[/+]xml/ }).blob();
  return new File([zip], "inkread.zip", { type: "application/zip" });
}

byId("download").onclick = () => download(false);
byId("download-all").onclick = () => download(true);
