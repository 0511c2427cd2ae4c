// Calls to the service, and how their failures are shown.

import { isLabel, make, said } from "./words.js";

/** What GET /v1/status said last. */
export const status = {};

/** `code` chooses the advice that is shown. `message` is the service's own account, if it gave one. */
export class Failure extends Error {
  constructor(code, message = "", ...values) {
    super(message);
    Object.assign(this, { code, values });
  }
}

/** Resolves to the answer as a Blob. `body` is FormData or JSON. Unlike fetch, this can report progress. */
export function request(method, path, body, onProgress) {
  const isForm = body instanceof FormData;
  if (isForm && [...body.values()].reduce((sum, part) => sum + (part.size ?? 0), 0) > status.upload_bytes) {
    return Promise.reject(new Failure("past_upload_limit", "", Math.floor(status.upload_bytes / 2 ** 20)));
  }
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open(method, path);
    call.responseType = "blob";
    const token = sessionStorage.getItem("token");
    if (token) call.setRequestHeader("Authorization", `Bearer ${token}`);
    if (body && !isForm) call.setRequestHeader("Content-Type", "application/json");
    call.upload.onprogress = (event) => onProgress?.(event.loaded / event.total);
    call.onerror = () => reject(new Failure("unreachable"));
    call.onload = async () => (call.status === 200 ? resolve(call.response) : reject(await failureOf(call)));
    call.send(body && !isForm ? JSON.stringify(body) : body);
  });
}

export const requestJson = async (...what) => JSON.parse(await (await request(...what)).text());

async function failureOf(call) {
  if (call.status === 401) dispatchEvent(new Event("token-needed"));
  try {
    const { code, message } = JSON.parse(await call.response.text()).error;
    return new Failure(code, message);
  } catch {
    return new Failure(call.status === 413 ? "too_large" : "unreachable"); // a proxy's own page
  }
}

/** A form for a route under /v1/files/. A list repeats its field, and `false` leaves it out. */
export function formOf(fields) {
  const form = new FormData();
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value) form.append(name, value);
  }
  return form;
}

/** Show the parts of the page whose `data-when` suits the library and the token. */
export async function refreshStatus() {
  Object.assign(status, await requestJson("GET", "v1/status"));
  const holds = {
    empty: !status.documents,
    lean: status.lean,
    full: !status.lean,
    writable: !status.read_only,
    "read-only": status.read_only,
  };
  for (const each of document.querySelectorAll("[data-when]")) each.hidden = !holds[each.dataset.when];
  document.getElementById("size").replaceChildren(said("span", "library_size", status.documents));
}

// The library explains a refused file in English. These find the advice to give beside it, in either language.
const CAUSES = {
  scanned: /OCR/,
  locked: /it is protected/,
  unsupported: /supported|only with LibreOffice/,
  encoding: /encoding/,
  damaged: /damaged|cut short/,
  oversized: /is past the/,
  taken: /--replace/,
  column: /--text-field/,
};

export const causeOf = (message) => Object.keys(CAUSES).find((cause) => CAUSES[cause].test(message));

/** What to do about a failure, above what the service said. */
export function explanation(failure) {
  if (!(failure instanceof Failure)) throw failure;
  const cause = failure.code === "unreadable" && causeOf(failure.message);
  const key = [`advice_${cause}`, `advice_${failure.code}`, "advice_internal"].find(isLabel);
  return [said("b", key, ...failure.values), failure.message && make("p.detail", failure.message)].filter(
    Boolean,
  );
}

/** Do `work` with `button` marked busy, and show its failure in the first `.problem` under `root`. */
export async function attempt(root, button, work) {
  if (button?.ariaBusy === "true") return;
  const box = root.querySelector(".problem");
  box.hidden = true;
  button?.setAttribute("aria-busy", "true");
  try {
    await work();
  } catch (failure) {
    box.replaceChildren(...explanation(failure));
    box.hidden = false;
    box.scrollIntoView({ block: "nearest" });
  } finally {
    button?.removeAttribute("aria-busy");
  }
}

/** Do `work` when the form is sent, by its button or by Ctrl+Enter. */
export function onSubmit(form, work) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(form, form.querySelector("[type=submit]"), work);
  });
  form.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
  });
}

export function save(blob, name) {
  const link = Object.assign(make("a"), { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}
