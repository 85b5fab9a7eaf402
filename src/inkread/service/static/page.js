// Takes a file, and leads through its pages.

import { Refusal, converted, previews } from "./client.js";
import { opened } from "./dialogs.js";
import { show, zoomBy } from "./view.js";
import { label, switchLanguage, translate } from "./words.js";

const $ = (id) => document.getElementById(id);
const NOTICE_MILLISECONDS = 1500;
// The server's messages are English, so the usual ones get a sentence of their own.
const CAUSES = { unknownKind: /^not an image/, tooLarge: /is too large/, damaged: /is (damaged|cut short|empty)/ };
const wordFor = (message) => Object.keys(CAUSES).find((word) => CAUSES[word].test(message)) ?? "failed";

let upload = null, pages = [], place = 0, doubts = 0;
let requests = new AbortController(); // of the present upload
const activities = new Set(); // what is under way, each as { word }

async function read(file, password) {
  if (!file) return;
  requests.abort();
  const own = (upload = { file, password, options: chosenOptions() });
  pages = [];
  turnTo(0);
  $("name").textContent = file.name;
  await doing("reading", async (signal, onBusy, activity) => {
    $("viewport").focus({ preventScroll: true }); // the button that had the focus may be gone
    for await (const page of previews(own, signal, onBusy)) {
      activity.word = "reading";
      if (pages.push(page) > 1) refresh();
      else turnTo(0);
    }
  });
}

async function download(format) {
  await doing("preparing", async (signal, onBusy) => {
    const file = await converted(upload, { format, highlight: $("highlight").checked }, signal, onBusy), href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}

// Shows `word` while the work lasts, and afterwards what went wrong.
async function doing(word, work) {
  if (requests.signal.aborted) requests = new AbortController();
  const activity = { word }, own = upload;
  const onBusy = () => { activity.word = "waiting"; refresh(); };
  label($("problem"), "");
  activities.add(activity);
  refresh();
  try {
    await work(requests.signal, onBusy, activity);
  } catch (error) {
    if (own !== upload) return;
    if (error instanceof Refusal) label($("problem"), wordFor(error.message), error.message);
    else if (error.name !== "AbortError") label($("problem"), "lost");
    else if (word === "reading" && pages.length) label($("problem"), "stopped");
  } finally {
    activities.delete(activity);
    refresh();
  }
}

function turnTo(wanted) {
  place = Math.max(Math.min(wanted, pages.length - 1), 0);
  doubts = show(pages[place]);
  $("place").value = pages[place]?.number ?? "";
  refresh();
}

function refresh() {
  const page = pages[place], activity = [...activities].at(-1), several = pages.length > 1;
  $("welcome").hidden = Boolean(page || activity);
  $("result").hidden = $("another").hidden = !$("welcome").hidden;
  $("pager").hidden = $("copy-page").hidden = !several;
  $("count").textContent = `/ ${pages.at(-1)?.number}`;
  $("previous").ariaDisabled = place === 0; // a disabled button would lose the focus
  $("next").ariaDisabled = place >= pages.length - 1;
  $("copy").disabled = $("download").disabled = !page;
  $("stop").hidden = !activity;
  $("status").classList.toggle("busy", Boolean(activity));
  label($("copy"), several ? "copyAll" : "copy");
  const verdict = page?.lines.length ? ["sure", "doubt"][doubts] ?? "doubts" : "blank";
  const word = activity?.word ?? verdict, { dataset } = $("status");
  if (word !== dataset.word || String(doubts) !== dataset.detail) label($("status"), word, doubts); // or it is announced again
}

async function copy(some) {
  const texts = some.map((page) => page.blocks.map((block) => block.text).filter(Boolean).join("\n"));
  const text = texts.filter(Boolean).join("\n\n");
  try {
    await navigator.clipboard.writeText(text);
  } catch { // over plain HTTP, browsers give that only to localhost
    const fill = (event) => { event.clipboardData.setData("text/plain", text); event.preventDefault(); };
    addEventListener("copy", fill, { once: true });
    document.execCommand("copy");
  }
  label($("status"), "copied");
  setTimeout(refresh, NOTICE_MILLISECONDS);
}

function chosenOptions() {
  const form = new FormData($("options").querySelector("form"));
  return Object.fromEntries([...form].filter(([, value]) => value.trim()));
}

$("show-options").onclick = async () => {
  await opened($("options"));
  const options = chosenOptions();
  $("show-options").classList.toggle("changed", Object.keys(options).length > 0);
  if (upload && JSON.stringify(options) !== JSON.stringify(upload.options)) read(upload.file, upload.password);
};
$("choose").onclick = $("another").onclick = () => $("file").click();
$("file").onchange = ({ target }) => { read(target.files[0]); target.value = ""; };
$("language").onclick = switchLanguage;
$("previous").onclick = () => turnTo(place - 1);
$("next").onclick = () => turnTo(place + 1);
$("place").onchange = ({ target }) => turnTo(pages.findLastIndex((page) => page.number <= target.value));
$("smaller").onclick = () => zoomBy(1 / 1.4);
$("larger").onclick = () => zoomBy(1.4);
$("stop").onclick = () => requests.abort();
$("copy").onclick = () => copy(pages);
$("copy-page").onclick = () => copy([pages[place]]);
$("download").onclick = async () => {
  const format = await opened($("formats"));
  if (format) download(format);
};

addEventListener("paste", ({ clipboardData }) => read(clipboardData.files[0]));
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dragging");
});
addEventListener("dragleave", () => document.body.classList.remove("dragging"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dragging");
  read(event.dataTransfer.files[0]);
});
addEventListener("keydown", ({ key, target, altKey, ctrlKey, metaKey, shiftKey }) => {
  const step = { ArrowLeft: -1, ArrowRight: 1 }[key], scrolls = target.scrollWidth > target.clientWidth;
  const taken = scrolls || altKey || ctrlKey || metaKey || shiftKey || target.closest("input, dialog");
  if (step && !taken && pages[place + step]) turnTo(place + step);
});

translate();
