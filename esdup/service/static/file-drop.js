// <file-drop>: files that were chosen, or dropped on it or its card. It sends "files" when they change.

import { make, said, say } from "./words.js";

const LISTED = 12;

class FileDrop extends HTMLElement {
  files = [];

  connectedCallback() {
    this.isMultiple = this.hasAttribute("multiple");
    this.input = Object.assign(make("input"), { type: "file", multiple: this.isMultiple });
    this.list = make("ul.chosen");
    const words = [said("span.prompt", this.dataset.label), said("span.note", `${this.dataset.label}_kinds`)];
    this.append(make("label.zone", this.input, ...words), this.list);
    this.input.addEventListener("change", () => {
      this.take([...this.input.files]);
      this.input.value = "";
    });
    const target = this.parentElement;
    target.addEventListener("dragover", (event) => this.classList.toggle("over", hasFiles(event)));
    target.addEventListener("dragleave", () => this.classList.remove("over"));
    target.addEventListener("drop", async (event) => {
      this.classList.remove("over");
      if (hasFiles(event)) this.take(await dropped(event.dataTransfer));
    });
  }

  take(files) {
    if (files.length) this.set(this.isMultiple ? [...this.files, ...files] : files.slice(0, 1));
  }

  set(files) {
    this.files = files;
    const chips = files.slice(0, LISTED).map((file) => {
      const remove = make("button", "×");
      remove.setAttribute("aria-label", say("leave_out", file.name));
      remove.addEventListener("click", () => this.keep((each) => each !== file));
      return make("li", make("bdi", file.name), remove);
    });
    if (files.length > LISTED) chips.push(said("li.plain", "and_more", files.length - LISTED));
    if (files.length > 1) {
      const clear = said("button.link", "clear_all");
      clear.addEventListener("click", () => this.keep(() => false));
      chips.push(make("li.plain", clear));
    }
    this.list.replaceChildren(...chips);
    this.dispatchEvent(new Event("files"));
  }

  keep(isWanted) {
    this.set(this.files.filter(isWanted));
    this.input.focus();
  }
}

/** Pasted text is sent as a file. The list is empty if nothing was pasted. */
export const pasted = (box, nameLabel) =>
  box.value.trim() ? [new File([box.value], `${say(nameLabel)}.txt`)] : [];

const hasFiles = (event) => event.dataTransfer.types.includes("Files");

/** The entries must be taken before the first await, after which the browser withdraws them. */
async function dropped(transfer) {
  const items = [...transfer.items].filter((item) => item.kind === "file");
  const found = items.map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry?.isDirectory ? filesUnder(entry) : item.getAsFile();
  });
  return (await Promise.all(found)).flat();
}

/** Each file is named by its path from the dropped folder, which tells two of the same name apart. */
async function filesUnder(entry) {
  if (/^(\.|~\$)/.test(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const entries = [];
  for (
    let some;
    (some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length;
  ) {
    entries.push(...some);
  }
  entries.sort((a, b) => a.name.localeCompare(b.name));
  return (await Promise.all(entries.map(filesUnder))).flat();
}

// Otherwise the browser would leave the page to show a file that misses its target.
for (const type of ["dragover", "drop"])
  addEventListener(type, (event) => hasFiles(event) && event.preventDefault());

customElements.define("file-drop", FileDrop);
