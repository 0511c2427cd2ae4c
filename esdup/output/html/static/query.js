"use strict";

const HUES = 8;
const all = (root, selector) => [...root.querySelectorAll(selector)];
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const sourceOf = (element) => Number(element.dataset.source);

/** One checked text: its colours, its excluded sources and the passages open beside it. */
class Draft {
  constructor(root) {
    this.root = root;
    this.panel = root.querySelector(".panel");
    this.passages = all(root, ".passage");
    this.marks = all(root, "mark");
    this.excluded = new Set();
    this.selected = [];
    root.addEventListener("click", (event) => this.click(event.target));
    root.addEventListener("keydown", (event) => this.press(event));
    root.addEventListener("change", (event) => this.toggle(event.target));
    this.paint();
  }

  counts(passage) {
    return !this.excluded.has(sourceOf(passage));
  }

  /** The counted passages that cover a mark, best source first. */
  passagesAt(mark) {
    const covering = mark.dataset.passages.split(" ").map((number) => this.passages[number]);
    return covering.filter((passage) => this.counts(passage)).sort((a, b) => sourceOf(a) - sourceOf(b));
  }

  paint() {
    for (const element of all(this.root, "[data-source]")) {
      element.dataset.hue = sourceOf(element) % HUES;
      element.classList.toggle("excluded", !this.counts(element));
    }
    let previous;
    for (const mark of this.marks) {
      const [best] = this.passagesAt(mark);
      const set = (name, value) => (value ? mark.setAttribute(name, value) : mark.removeAttribute(name));
      mark.classList.toggle("excluded", !best);
      set("data-hue", best?.dataset.hue);
      set("data-number", best && best !== previous && sourceOf(best) + 1);
      set("role", best && "button");
      set("tabindex", best && "0");
      previous = best;
    }
  }

  toggle(checkbox) {
    const source = sourceOf(checkbox.closest("tr"));
    if (checkbox.checked) this.excluded.delete(source);
    else this.excluded.add(source);
    this.paint();
    this.select(this.selected.filter((passage) => this.counts(passage)));
    this.recount();
  }

  recount() {
    let covered = 0;
    let total = 0;
    for (const [sources, weight] of JSON.parse(this.root.dataset.weights)) {
      total += weight;
      if (sources.some((source) => !this.excluded.has(source))) covered += weight;
    }
    const headline = this.root.querySelector(".share");
    const reported = Number(headline.dataset.reused);
    const share = this.excluded.size ? covered / (total || 1) + Number(headline.dataset.unlisted) : reported;
    headline.textContent = percent(share);

    const note = this.root.querySelector(".exclusions");
    note.hidden = !this.excluded.size;
    note.textContent = note.dataset.wording.replace("{0}", this.excluded.size).replace("{1}", percent(reported));

    const cell = document.getElementById(`${this.root.id}-share`);
    if (cell) {
      cell.dataset.value = cell.querySelector("progress").value = share;
      cell.querySelector("span").textContent = percent(share);
    }
  }

  /** Open these passages in the panel, and return the marks that they cover. */
  select(passages) {
    for (const element of all(this.root, ".selected")) element.classList.remove("selected");
    this.selected = passages;
    const marks = this.marks.filter((mark) => this.passagesAt(mark).includes(passages[0]));
    for (const element of [...passages, ...marks]) element.classList.add("selected");
    this.panel.classList.toggle("open", passages.length > 0);
    this.panel.scrollTop = 0;
    return marks;
  }

  visit(passage) {
    if (passage && this.counts(passage)) this.select([passage])[0]?.scrollIntoView();
  }

  step(direction) {
    const counted = this.passages.filter((passage) => this.counts(passage));
    const current = counted.indexOf(this.selected[0]);
    this.visit(counted.at(current < 0 && direction < 0 ? -1 : (current + direction) % counted.length));
  }

  close() {
    const mark = this.root.querySelector("mark.selected");
    if (this.panel.contains(document.activeElement)) mark?.focus({ preventScroll: true });
    this.select([]);
  }

  click(target) {
    if (target.matches("mark:not(.excluded)")) {
      this.select(this.passagesAt(target));
      // On a narrow screen the panel rises over the text.
      if (getComputedStyle(this.panel).position === "fixed") target.scrollIntoView({ block: "nearest" });
    } else if (target.matches("[data-step]")) this.step(Number(target.dataset.step));
    else if (target.matches(".close")) this.close();
    else if (target.closest("button.name, [data-source] rect")) {
      // A source's bands come in the order of its passages.
      const source = sourceOf(target.closest("[data-source]"));
      const position = target.matches("rect") ? all(target.parentNode, "rect").indexOf(target) : 0;
      this.visit(this.passages.filter((passage) => sourceOf(passage) === source)[position]);
    }
  }

  press(event) {
    if (event.key === "Escape" && this.selected.length) this.close();
    else if (event.target.matches("mark") && ["Enter", " "].includes(event.key)) {
      event.preventDefault();
      this.click(event.target);
    }
  }
}

/** Figures sort largest first and words alphabetically. Sorting again reverses the order. */
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isFigure = header.matches(".figure");
  const descending = header.ariaSort ? header.ariaSort === "ascending" : isFigure;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const order = (a, b) =>
    isFigure ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
  const cells = [...body.rows].map((row) => row.cells[header.cellIndex]);
  cells.sort((a, b) => (descending ? order(b, a) : order(a, b)));
  for (const cell of cells) body.append(cell.parentNode);
}

for (const root of all(document, ".draft")) new Draft(root);
for (const header of all(document, "#overview th")) header.addEventListener("click", () => sortBy(header));
