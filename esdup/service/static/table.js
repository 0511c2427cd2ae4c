// Reviewing a table's groups of duplicates. The service keeps nothing, so the download sends the file again.

import { Failure, attempt, explanation, formOf, onSubmit, request, requestJson, save } from "./api.js";
import "./file-drop.js";
import { label, make, marked, said, say } from "./words.js";

const GROUPS_AT_ONCE = 40;
const ROWS_AT_ONCE = 8;
const NAMED = 10;

const byId = (id) => document.getElementById(id);
const form = document.querySelector("#view-table form");
const review = byId("review");

/** The file with how it was read, the service's answer, and the numbers of the records to leave out. */
let table, found, dropped;

onSubmit(form, async () => {
  const [file] = form.querySelector("file-drop").files;
  if (!file) throw new Failure("no_table");
  const columns = byId("columns")
    .value.split(/[,，、]/)
    .map((name) => name.trim());
  // A copy, so that the numbers still mean the same records if the file is edited during the review.
  const copy = new File(
    [await file.arrayBuffer().catch(() => Promise.reject(new Failure("unreachable")))],
    file.name,
  );
  table = { files: copy, text_field: columns, lines: /\.txt$/i.test(file.name) };
  found = await requestJson("POST", "v1/files/dedupe", formOf({ ...table, keep: byId("keep").value }));
  dropped = new Set(found.groups.flatMap((group) => group.dropped.map((row) => row.record)));

  const extension = file.name.split(".").at(-1).toLowerCase();
  byId("format").value = [...byId("format").options].some(({ value }) => value === extension)
    ? extension
    : "xlsx";
  label(
    byId("review-title"),
    found.groups.length ? "groups_found" : "groups_none",
    found.groups.length,
    found.records,
  );
  label(byId("review-lead"), found.groups.length ? "groups_lead" : "groups_none_lead");
  showRefused(found.refused);
  label(byId("passed-over"), "passed_over", found.passed_over.join(", ")).hidden = !found.passed_over.length;
  showConflicts(found.conflicts);
  byId("groups").replaceChildren();
  showMoreGroups();
  count();
  form.hidden = true;
  review.hidden = false;
  byId("review-title").focus();
});

/** A clean file that lacked the unreadable rows would pass for a whole one, so there is none. */
function showRefused(messages) {
  const box = review.querySelector(".problem");
  const details = messages.slice(0, NAMED).map((message) => make("p.detail", message));
  box.replaceChildren(...explanation(new Failure("rows_refused", "", messages.length)), ...details);
  box.hidden = !messages.length;
  byId("clean").disabled = messages.length > 0;
}

function count() {
  label(byId("tally"), "tally", found.records - dropped.size, dropped.size);
}

function showMoreGroups() {
  const shown = byId("groups").children.length;
  byId("groups").append(...found.groups.slice(shown, shown + GROUPS_AT_ONCE).map(groupCard));
  byId("more").hidden = shown + GROUPS_AT_ONCE >= found.groups.length;
}

function groupCard(group) {
  const rows = [group.kept, ...group.dropped];
  const more = make("button.link");
  const card = make("article.card.group", recordRow(group.kept, rows), more);
  let shown = 0;
  const showMoreRows = () => {
    const next = group.dropped.slice(shown, (shown = 4 * shown + ROWS_AT_ONCE));
    more.before(...next.map((row) => recordRow(row, rows)));
    label(more, "more_rows", group.dropped.length - shown).hidden = shown >= group.dropped.length;
  };
  more.addEventListener("click", showMoreRows);
  showMoreRows();
  return card;
}

function recordRow(row, group) {
  const box = Object.assign(make("input"), { type: "checkbox", checked: !dropped.has(row.record) });
  box.addEventListener("change", () => {
    const isLast = group.every((other) => other === row || dropped.has(other.record));
    box.setCustomValidity(!box.checked && isLast ? say("keep_one") : "");
    if (!box.reportValidity()) box.checked = true;
    dropped[box.checked ? "delete" : "add"](row.record);
    count();
  });
  const verdict =
    row.relation &&
    make(
      "p.verdict",
      said(`span.chip.${row.relation}`, row.relation),
      make("span.note", `${Math.floor(100 * row.score)}%`),
    );
  const original =
    row.original?.some(([kind]) => kind === "changed") &&
    make("div.original", said("span.note", "against_row", group[0].record), marked(row.original, "del"));
  return make(
    "div.record",
    make("label.keep", box, said("span", "keep_row", row.record)),
    content(row, original),
    verdict,
  );
}

function content({ title, text, fields }, original) {
  const others = Object.entries(fields).map(([name, value]) =>
    make("div", make("dt", name), make("dd", value)),
  );
  return make("div", title && make("b", title), marked(text, "ins"), original, make("dl.fields", ...others));
}

/** These questions stay, but one of two answer keys is probably wrong. */
function showConflicts(rows) {
  const box = byId("conflicts");
  const listed = rows
    .slice(0, GROUPS_AT_ONCE)
    .map((row) => make("div.record", said("span", "row_number", row.record), content(row)));
  box.querySelector("div").replaceChildren(...listed);
  if (rows.length > listed.length)
    box.querySelector("div").append(said("p.record", "and_more", rows.length - listed.length));
  label(box.querySelector("summary"), "conflicts_found", rows.length);
  box.hidden = !rows.length;
}

async function download() {
  const format = byId("format").value;
  const clean = await request(
    "POST",
    "v1/files/clean",
    formOf({ ...table, format, drop: JSON.stringify([...dropped]) }),
  );
  save(clean, `${table.files.name.replace(/\.\w+(\.gz)?$/i, "")}.clean.${format}`);
}

byId("more").addEventListener("click", showMoreGroups);
byId("clean").addEventListener("click", () => attempt(review, byId("clean"), download));
review.querySelector(".back").addEventListener("click", () => {
  review.hidden = true;
  form.hidden = false;
  form.querySelector("h1").focus();
});
