
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const sourceOf = (element) => Number(element.dataset.source);

/** Dark enough for a white number, and each far from those before it. */
const PALETTE = "#c8501e #1f6fd0 #0f8160 #8b49c9 #967000 #c4357f #087c96 #5f7a14 #b3202c #2d3a8c #6b4226 #5c1a5e";
const UNLISTED_COLOUR = "#55606f";

/** Past the palette, each hue is the golden angle from the last, so that none comes round again. */
function colourOf(source) {
  return PALETTE.split(" ")[source] ?? `oklch(${0.42 + 0.07 * (source % 3)} 0.12 ${(source * 137.508) % 360})`;
}

/** On a page from a file, Chromium often loses what is stored if storage is first touched while the page loads. */
const storageIsReady = new Promise((resolve) => addEventListener("load", () => setTimeout(resolve, 100)));

/** Where storage is refused, as in a sandboxed frame, exclusions last only as long as the page. */
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

/** One checked text: its colours, its excluded sources and the passage open beside it. */
class Draft {
  constructor(root) {
    this.root = root;
    this.key = `esdup-excluded-${root.dataset.key}`;
    this.panel = root.querySelector(".panel");
    this.passages = all(root, ".passage");
    this.marks = all(root, "mark");
    this.rows = all(root, ".sources tbody tr");
    this.excluded = new Set();
    this.selected = null;
    root.addEventListener("click", (event) => this.click(event.target));
    root.addEventListener("keydown", (event) => this.press(event));
    root.addEventListener("change", (event) => this.toggle(event.target));
    this.paint();
    storageIsReady.then(() => this.restore());
  }

  /** Exclude what was excluded when this report was last open. */
  restore() {
    for (const source of stored((storage) => JSON.parse(storage.getItem(this.key))) ?? []) this.excluded.add(source);
    for (const box of all(this.root, ".choice input")) box.checked = this.counts(box.closest("tr"));
    if (!this.excluded.size) return;
    this.paint();
    this.recount();
  }

  counts(element) {
    return !this.excluded.has(sourceOf(element));
  }

  badge(source) {
    return this.rows[source].querySelector(".number").textContent;
  }

  colour(element, source) {
    element.style.setProperty("--hue", this.rows[source].matches(".unlisted") ? UNLISTED_COLOUR : colourOf(source));
  }

  /** The counted passages that cover a mark, best source first. The first gives the mark its badge. */
  passagesAt(mark) {
    const covering = mark.dataset.passages.split(" ").map((number) => this.passages[number]);
    return covering.filter((passage) => this.counts(passage)).sort((a, b) => sourceOf(a) - sourceOf(b));
  }

  paint() {
    for (const element of all(this.root, "[data-source]")) {
      this.colour(element, sourceOf(element));
      element.classList.toggle("excluded", !this.counts(element));
    }
    let previous;
    for (const mark of this.marks) {
      const [best] = this.passagesAt(mark);
      const set = (name, value) => (value ? mark.setAttribute(name, value) : mark.removeAttribute(name));
      const begins = best && best !== previous;
      if (best) this.colour(mark, sourceOf(best));
      mark.classList.toggle("excluded", !best);
      mark.classList.toggle("reworded", Boolean(best?.matches(".reworded")));
      set("data-number", begins && this.badge(sourceOf(best)));
      set("role", best && "button");
      set("tabindex", best && (begins ? "0" : "-1"));
      previous = best;
    }
  }

  toggle(checkbox) {
    const source = sourceOf(checkbox.closest("tr"));
    if (checkbox.checked) this.excluded.delete(source);
    else this.excluded.add(source);
    stored((storage) =>
      this.excluded.size ? storage.setItem(this.key, JSON.stringify([...this.excluded])) : storage.removeItem(this.key),
    );
    this.paint();
    this.select(null);
    this.recount();
  }

  /** A reported share, less the part of it that only excluded sources cover. */
  shareOf(figure, portions) {
    let [before, after] = [0, 0];
    for (const [[sources, section, isQuoted], weight] of portions) {
      if ("section" in figure.dataset && section !== Number(figure.dataset.section)) continue;
      if ("unquoted" in figure.dataset && isQuoted) continue;
      if (sources.length) before += weight;
      if (sources.some((source) => !this.excluded.has(source))) after += weight;
    }
    return figure.dataset.share * (before ? after / before : 1);
  }

  recount() {
    const portions = JSON.parse(this.root.dataset.portions);
    const show = (figure, share) => {
      figure.textContent = percent(share);
      if (figure.nextElementSibling?.matches("progress")) figure.nextElementSibling.value = share;
    };
    for (const figure of all(this.root, "[data-share]")) show(figure, this.shareOf(figure, portions));

    const headline = this.root.querySelector(".share");
    const note = this.root.querySelector(".exclusions");
    note.hidden = !this.excluded.size;
    say(note, [...this.excluded].sort((a, b) => a - b).map(this.badge, this).join(", "), percent(headline.dataset.share));

    const cell = document.getElementById(`${this.root.id}-share`);
    if (cell) {
      cell.dataset.value = this.shareOf(headline, portions);
      cell.classList.toggle("adjusted", this.excluded.size > 0);
      cell.title = this.excluded.size ? note.textContent : "";
      show(cell.firstElementChild, cell.dataset.value);
    }
  }

  /** Open a passage in the panel, with a tab for each source that covers `mark`, by default its first. */
  select(passage, mark) {
    for (const element of all(this.root, ".selected")) element.classList.remove("selected");
    const marks = this.marks.filter((each) => this.passagesAt(each).includes(passage));
    for (const element of passage ? [passage, ...marks] : []) element.classList.add("selected");
    [this.selected, this.place] = [passage, mark ?? marks[0]];
    this.showTabs(this.place ? this.passagesAt(this.place) : []);
    this.panel.classList.toggle("open", Boolean(passage));
    this.panel.scrollTop = 0;
  }

  showTabs(passages) {
    const tabs = this.panel.querySelector(".tabs");
    for (const tab of all(tabs, "button")) tab.remove();
    tabs.hidden = passages.length < 2;
    for (const passage of passages) {
      const tab = tabs.appendChild(document.createElement("button"));
      tab.className = "number";
      tab.textContent = this.badge(sourceOf(passage));
      tab.title = this.rows[sourceOf(passage)].querySelector(".name").textContent;
      tab.setAttribute("aria-pressed", passage === this.selected);
      this.colour(tab, sourceOf(passage));
      tab.addEventListener("click", () => {
        this.select(passage, this.place);
        tabs.querySelector("[aria-pressed=true]").focus({ preventScroll: true });
      });
    }
  }

  visit(passage, mark) {
    if (!passage || !this.counts(passage)) return;
    this.select(passage, mark);
    this.place?.scrollIntoView();
  }

  visitSource(source, position = 0) {
    this.visit(this.passages.filter((passage) => sourceOf(passage) === source)[position]);
  }

  /** In a class, open what this essay shares with another. */
  visitPartner(id) {
    const row = this.rows.find((each) => each.dataset.essay === id) ?? this.rows.find((each) => each.matches(".unlisted"));
    if (row) this.visitSource(sourceOf(row));
  }

  /** Go to the next badge in the text, or the one before. */
  step(direction) {
    const here = this.marks.indexOf(this.place);
    const badged = this.marks.filter((mark) => mark.dataset.number);
    const isPast = (mark) => Math.sign(this.marks.indexOf(mark) - here) === direction;
    const mark = direction > 0 ? (badged.find(isPast) ?? badged[0]) : (badged.findLast(isPast) ?? badged.at(-1));
    if (mark) this.visit(this.passagesAt(mark)[0], mark);
  }

  close() {
    if (this.panel.contains(document.activeElement)) this.place?.focus({ preventScroll: true });
    this.select(null);
  }

  click(target) {
    const mark = target.closest("mark:not(.excluded)");
    if (mark) {
      this.select(this.passagesAt(mark)[0], mark);
      // On a narrow screen the panel rises over the text.
      if (getComputedStyle(this.panel).position === "fixed") mark.scrollIntoView({ block: "nearest" });
    } else if (target.matches("[data-step]")) this.step(Number(target.dataset.step));
    else if (target.matches(".close")) this.close();
    else if (target.matches("[data-goes-to]")) this.root.querySelector(target.dataset.goesTo)?.scrollIntoView({ block: "center" });
    else if (target.closest("button.name, [data-source] rect")) {
      // A source's bands come in the order of its passages.
      const position = target.matches("rect") ? all(target.parentNode, "rect").indexOf(target) : 0;
      this.visitSource(sourceOf(target.closest("[data-source]")), position);
    }
  }

  press(event) {
    if (event.key === "Escape" && this.selected) this.close();
    else if (event.target.matches("mark") && ["Enter", " "].includes(event.key)) {
      event.preventDefault();
      this.click(event.target);
    }
  }
}
