// Adding files to the library, one request each, so that each has its own progress and outcome.

import { Failure, attempt, causeOf, explanation, formOf, refreshStatus, requestJson } from "./api.js";
import "./file-drop.js";
import { showDocuments } from "./library.js";
import { label, make, said } from "./words.js";

const NAMED = 20;
const RETRY_MILLISECONDS = 1000;

const card = document.getElementById("adding");
const drop = card.querySelector("file-drop");
const uploads = document.getElementById("uploads");

/** The files of the current run. The first `done` of them are finished. */
let queue = [];
let done = 0;

function enqueue(files, { replace = false } = {}) {
  const isIdle = done === queue.length;
  if (isIdle) [queue, done] = [[], 0];
  const skip_duplicates = card.querySelector("[name=skip_duplicates]").checked;
  queue.push(...files.map((file) => ({ files: file, skip_duplicates, replace })));
  if (isIdle) addAll();
}

async function addAll() {
  document.getElementById("progress").hidden = false;
  const words = document.getElementById("progress-words");
  let troubled = 0;
  for (; done < queue.length; done++) {
    label(words, "adding_now", done + 1, queue.length, queue[done].files.name);
    const row = await add(queue[done]);
    // What needs attention comes first.
    if (row.matches(".refused")) (troubled++, uploads.prepend(row));
    else uploads.insertBefore(row, uploads.querySelector(":scope > :not(.refused)"));
  }
  card.querySelector("progress").value = 1;
  label(words, troubled ? "added_with_refusals" : "added_all", queue.length, troubled);
  attempt(document.getElementById("search"), null, async () => {
    await refreshStatus();
    await showDocuments();
  });
}

async function add(fields) {
  const row = make("li", make("bdi.file", fields.files.name));
  // Sending is the first half of a file's share of the bar, and indexing the second.
  const onProgress = (sent) => (card.querySelector("progress").value = (done + sent / 2) / queue.length);
  try {
    describe(row, fields.files, await requestJson("POST", "v1/files/documents", formOf(fields), onProgress));
  } catch (failure) {
    if (["busy", "rate_limited"].includes(failure.code)) {
      await new Promise((resolve) => setTimeout(resolve, RETRY_MILLISECONDS));
      return add(fields);
    }
    row.classList.add("refused");
    row.append(make("div.reason", ...explanation(failure)));
  }
  return row;
}

function describe(row, file, answer) {
  const counts = {
    new: answer.new,
    changed: answer.changed,
    unchanged: answer.unchanged,
    skipped: answer.skipped.length,
    refused: answer.refused.length,
  };
  const shown = Object.entries(counts).filter(([, count]) => count);
  row.append(
    make("p.counts", ...shown.map(([kind, count]) => said(`span.chip.${kind}`, `count_${kind}`, count))),
  );
  for (const { id, duplicate_of } of answer.skipped.slice(0, NAMED))
    row.append(said("p.note", "skipped_as", id, duplicate_of));
  for (const message of answer.refused.slice(0, NAMED)) {
    row.classList.add("refused");
    row.append(
      make("div.reason", ...explanation(new Failure("unreadable", message.replace(`${file.name}: `, "")))),
    );
  }
  if (answer.refused.length > NAMED) row.append(said("p.note", "and_more", answer.refused.length - NAMED));
  if (answer.refused.some((message) => causeOf(message) === "taken")) {
    const button = row.appendChild(said("button.replace", "replace_them"));
    button.addEventListener("click", () => {
      row.remove();
      drop.input.focus();
      enqueue([file], { replace: true });
    });
  }
}

drop.addEventListener("files", () => {
  const { files } = drop;
  if (!files.length) return;
  drop.set([]);
  enqueue(files);
});
addEventListener("beforeunload", (event) => done < queue.length && event.preventDefault());
