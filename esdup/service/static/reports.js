// The two jobs that end in a report: checking drafts, and checking a class.

import { Failure, attempt, formOf, onSubmit, refreshStatus, request, save, status } from "./api.js";
import { pasted } from "./file-drop.js";
import { language, make, said, say } from "./words.js";

// More than the default, since the page has no way to ask for the rest.
const SOURCES = 30;

/** <report-viewer>: takes the place of the form before it, until the reader goes back. */
class ReportViewer extends HTMLElement {
  connectedCallback() {
    this.form = this.previousElementSibling;
    const button = (name, key, action) => {
      const made = said(name, key);
      made.addEventListener("click", () => attempt(this, made, action));
      return made;
    };
    this.back = button("button.back", "go_back", () => this.close());
    const toolbar = make(
      "div.toolbar",
      this.back,
      make("p"),
      this.hasAttribute("spreadsheet") &&
        button("button.spreadsheet", "download_sheet", async () =>
          save(await this.fetch("xlsx"), `${this.name}.xlsx`),
        ),
      button("button.download.primary", "download_report", () => save(this.report, `${this.name}.html`)),
    );
    this.append(toolbar, Object.assign(make("div.problem"), { hidden: true, role: "alert" }));
    addEventListener("language", () => this.hidden || attempt(this, null, () => this.load()));
  }

  get name() {
    return say(this.nameLabel);
  }

  fetch(format) {
    return request("POST", this.path, formOf({ ...this.fields, format, language }));
  }

  async open(path, fields, nameLabel) {
    Object.assign(this, { path, fields, nameLabel });
    await this.load();
    this.form.hidden = true;
    this.hidden = false;
    this.back.focus();
  }

  async load() {
    this.report = await this.fetch("html");
    const report = await this.report.text();
    const frame = Object.assign(make("iframe"), { src: "page/frame.html", title: this.name });
    frame.addEventListener("load", () => frame.contentWindow.postMessage(report, "*"), { once: true });
    this.frame?.remove();
    this.append((this.frame = frame));
  }

  close() {
    this.frame.remove();
    this.hidden = true;
    this.form.hidden = false;
    this.form.querySelector("h1").focus();
  }
}

customElements.define("report-viewer", ReportViewer);

function reportOn(view, path, nameLabel, fieldsOf) {
  const form = document.querySelector(`#view-${view} form`);
  onSubmit(form, async () => form.nextElementSibling.open(path, await fieldsOf(form), nameLabel));
}

reportOn("check", "v1/files/query", "name_report", async (form) => {
  const files = [...pasted(form.elements.text, "name_pasted"), ...form.querySelector("file-drop").files];
  if (!files.length) throw new Failure("no_draft");
  // Against an empty library, every draft would look clean.
  await refreshStatus();
  if (!status.documents) throw new Failure("index_missing");
  return {
    files,
    top: SOURCES,
    topic: form.elements.topic.checked,
    count_all: form.elements.count_all.checked,
  };
});

reportOn("class", "v1/files/class", "name_class", (form) => {
  const { files } = form.querySelector("file-drop");
  if (!files.length) throw new Failure("no_essays");
  return { files, assignment: pasted(form.elements.assignment, "name_pasted") };
});
