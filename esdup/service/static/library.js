// Searching the library, and reading or removing one of its documents.

import { attempt, onSubmit, refreshStatus, requestJson, status } from "./api.js";
import { label, make } from "./words.js";

const LISTED = 50;
const CHARACTERS_AT_ONCE = 100_000;

const form = document.getElementById("search");
const found = document.getElementById("found");
const reader = document.getElementById("reader");
const part = (selector) => reader.querySelector(selector);
const pathOf = (id) => `v1/documents/${encodeURIComponent(id)}`;
const lastName = (id) => id.split(/[/\\]/).at(-1) || id;

let latestSearch;
let shownId;
let unshown = "";

/** List what the search form asks for or, if it is empty, some of the library. */
export async function showDocuments() {
  const words = form.elements.words.value.trim();
  const search = (latestSearch = status.documents ? documentsFor(words, form.elements.mode.value) : []);
  const documents = await search;
  if (search !== latestSearch) return;
  document.getElementById("documents").replaceChildren(...documents.map(entry));
  found.hidden = !status.documents;
  if (!words)
    label(
      found,
      documents.length < status.documents ? "listed_some" : "listed_all",
      documents.length,
      status.documents,
    );
  else if (!documents.length) label(found, "found_none");
  else label(found, documents.length < LISTED ? "found_all" : "found_best", documents.length);
}

async function documentsFor(words, mode) {
  if (!words) return (await requestJson("GET", `v1/documents?top=${LISTED}`)).documents;
  if (mode === "topic")
    return (await requestJson("POST", "v1/query", { text: words, topic: true, top: LISTED })).matches;
  return (await requestJson("GET", `v1/search?${new URLSearchParams({ q: words, top: LISTED })}`)).matches;
}

function entry({ id, title, opening, snippet, highlights, terms }) {
  const name = make("button.link.name", make("bdi", title || lastName(id)));
  name.addEventListener("click", () => read(id, title));
  const heading = make("div.heading", name, title && make("bdi.note", lastName(id)));
  if (terms) return make("li", heading, make("p.terms", ...terms.map((term) => make("span.chip", term))));
  return make("li", heading, make("p.snippet", ...highlighted(snippet ?? opening ?? "", highlights ?? [])));
}

/** The service counts code points, and JavaScript's strings do not. */
function highlighted(text, spans) {
  const characters = [...text];
  const fragments = [];
  let position = 0;
  for (const [start, end] of spans) {
    fragments.push(
      characters.slice(position, start).join(""),
      make("mark", characters.slice(start, end).join("")),
    );
    position = end;
  }
  return [...fragments, characters.slice(position).join("")];
}

function read(id, title) {
  shownId = id;
  part("h2").textContent = title || lastName(id);
  for (const selector of ["dl", ".prose"]) part(selector).replaceChildren();
  part(".rest").hidden = true;
  askToRemove(false);
  reader.showModal();
  attempt(reader, null, async () => {
    const { text, title: _, ...fields } = await requestJson("GET", pathOf(id));
    if (id !== shownId) return;
    for (const [name, value] of Object.entries(fields)) {
      if (name.startsWith("_") || value === null) continue;
      const shown = typeof value === "string" ? value : JSON.stringify(value);
      part("dl").append(make("div", make("dt", name), make("dd", shown)));
    }
    unshown = text;
    showMore();
  });
}

function showMore() {
  part(".prose").append(unshown.slice(0, CHARACTERS_AT_ONCE));
  unshown = unshown.slice(CHARACTERS_AT_ONCE);
  part(".rest").hidden = !unshown;
}

function askToRemove(isAsking) {
  part(".confirm").hidden = !isAsking;
  part(".remove").hidden = isAsking;
  part(isAsking ? ".no" : ".remove").focus();
}

async function remove() {
  await requestJson("DELETE", pathOf(shownId));
  await refreshStatus();
  await showDocuments();
  reader.close();
  label(found, "removed", part("h2").textContent).hidden = false;
  found.focus();
}

onSubmit(form, showDocuments);
form.addEventListener("change", ({ target }) => {
  if (target.name !== "mode") return;
  label(document.getElementById("search-hint"), `hint_${target.value}`);
  form.requestSubmit();
});
form.elements.words.addEventListener("input", ({ target }) => target.value || form.requestSubmit());
part(".close").addEventListener("click", () => reader.close());
part(".rest").addEventListener("click", showMore);
part(".remove").addEventListener("click", () => askToRemove(true));
part(".no").addEventListener("click", () => askToRemove(false));
part(".yes").addEventListener("click", () => attempt(reader, part(".yes"), remove));
