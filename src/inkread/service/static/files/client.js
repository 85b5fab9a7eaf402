// Talks to the service.

import { ask } from "../shell/dialogs.js";
import { announce } from "../shell/notices.js";
import { Failure, refusal } from "./failures.js";
import { keep, recall } from "./preferences.js";

const PACKED_FROM = 1e6; // bytes of a result

/** @type {Promise<void> | undefined} One question serves all requests that need the token. */
let asking;

/**
 * @param {FormData} form
 * @param {Options} options
 * @param {AbortSignal} signal
 * @returns {AsyncGenerator<Preview>}
 */
export async function* previews(form, options, signal) {
  const { body } = await post("v1/preview", form, options, signal);
  const stream = /** @type {ReadableStream} */ (body).pipeThrough(new TextDecoderStream());
  const reader = stream.getReader();
  let rest = "";
  for (let part; !(part = await connected(reader.read(), signal)).done;) {
    const lines = part.value.split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    for (const line of lines.filter(Boolean)) {
      signal.throwIfAborted();
      const preview = JSON.parse(line);
      if (preview.detail) throw refusal(preview);
      yield preview;
    }
  }
}

/**
 * @param {Blob} result
 * @param {FormData} form
 * @param {Options} options
 * @param {AbortSignal} signal
 */
export async function written(result, form, options, signal) {
  const pack = () =>
    new Response(result.stream().pipeThrough(new CompressionStream("gzip"))).blob();
  form.set("result", result.size < PACKED_FROM ? result : await pack());
  return connected((await post("v1/write", form, options, signal)).blob(), signal);
}

/** @type {(file: OpenFile, content?: Blob) => FormData} */
export function formFor({ name, password }, content) {
  const form = new FormData();
  if (content) form.set("file", content, name);
  if (password) form.set("password", password);
  return form;
}

/**
 * Asks for the token if it is missing, and waits while the server is busy.
 * @type {(path: string, body: FormData, query: Options, signal: AbortSignal) => Promise<Response>}
 */
async function post(path, body, query, signal) {
  for (;;) {
    const token = recall("sessionStorage", "token");
    // A token is ASCII. Anything else is a wrong one, but would make `fetch` throw.
    const headers = new Headers();
    if (token) headers.set("Authorization", `Bearer ${token.replace(/[^!-~]/g, "?")}`);
    const address = `${path}?${new URLSearchParams(query)}`;
    const sent = fetch(address, { method: "POST", headers, body, signal });
    const response = await connected(sent, signal);
    if (response.ok) return response;
    if (response.status === 401) {
      if (token === recall("sessionStorage", "token")) await (asking ??= askForToken(token));
    } else if (response.status === 429) {
      announce(["busy"]);
      const seconds = Number(response.headers.get("Retry-After")) || 2;
      await new Promise((resume) => setTimeout(resume, 1000 * seconds));
    } else {
      throw refusal(await problemOf(response));
    }
  }
}

/** @type {(response: Response) => Promise<Problem>} */
async function problemOf(response) {
  const { status, headers } = response;
  const body = await response.json().catch(() => null); // a proxy's is no JSON
  return {
    status,
    detail: String(body?.detail ?? `HTTP ${status}`),
    code: headers.get("Inkread-Error"),
    values: JSON.parse(headers.get("Inkread-Error-Values") ?? "{}"),
  };
}

/** @param {string} wrong */
async function askForToken(wrong) {
  const token = await ask([wrong ? "tokenAgain" : "token"], { secret: true });
  asking = undefined;
  if (token === null) throw new Failure(["noToken"]);
  keep("sessionStorage", "token", token.trim());
}

/**
 * Browsers report a request that was stopped halfway as a network error.
 * @template Value
 * @param {Promise<Value>} transfer
 * @param {AbortSignal} signal
 */
async function connected(transfer, signal) {
  try {
    return await transfer;
  } catch {
    signal.throwIfAborted();
    throw new Failure(["lost"]);
  }
}
