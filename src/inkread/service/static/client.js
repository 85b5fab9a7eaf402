// Talks to the service. An upload is { file, options, password }.

import { ask } from "./dialogs.js";

export class Refusal extends Error {}

export async function* previews(upload, signal, onBusy) {
  const response = await post("v1/preview", upload, {}, signal, onBusy);
  const stream = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = "", part; !(part = await stream.read()).done; ) {
    const lines = (rest + part.value).split("\n");
    rest = lines.pop();
    for (const line of lines.filter(Boolean)) {
      const { picture, result, detail } = JSON.parse(line);
      if (detail) throw new Refusal(detail);
      const jpeg = Uint8Array.from(atob(picture), (byte) => byte.charCodeAt());
      signal.throwIfAborted();
      yield { ...result.pages[0], picture: new Blob([jpeg], { type: "image/jpeg" }) };
    }
  }
}

// The server keeps nothing, so the file is sent and read again.
export async function converted(upload, query, signal, onBusy) {
  const response = await post("v1/read", upload, query, signal, onBusy);
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''").pop());
  const content = await response.blob();
  return new File([content], name, { type: content.type });
}

// Asks for what the server misses, and waits while it is busy.
async function post(path, upload, query, signal, onBusy) {
  for (;;) {
    const body = new FormData(), token = sessionStorage.token;
    body.set("file", upload.file);
    if (upload.password) body.set("password", upload.password);
    const headers = token ? { Authorization: `Bearer ${encodeHeader(token)}` } : {};
    const address = `${path}?${new URLSearchParams({ ...upload.options, ...query })}`;
    const response = await fetch(address, { method: "POST", headers, body, signal });
    if (response.ok) return response;
    const { status } = response;
    const { detail } = await response.json().catch(() => ({ detail: `HTTP ${status}` })); // a proxy's
    if (status === 401) {
      sessionStorage.token = (await ask(token ? "tokenAgain" : "token")).trim();
    } else if (status === 429) {
      onBusy();
      await new Promise((resume) => setTimeout(resume, 1000 * (Number(response.headers.get("Retry-After")) || 2)));
    } else if (/encrypted.*password/.test(detail)) {
      upload.password = await ask(upload.password ? "passwordAgain" : "password");
    } else if (detail.includes("discard_signature")) {
      await ask("signed", { secret: false });
      query.discard_signature = true;
    } else {
      throw new Refusal(detail);
    }
  }
}

// A token is ASCII; anything else is a wrong one, but would make `fetch` throw.
const encodeHeader = (text) => text.replace(/[^!-~]/g, "?");
