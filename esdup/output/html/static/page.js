const all = (root, selector) => [...root.querySelectorAll(selector)];

/** Put values in the place of {0}, {1} and so on in an element's wording. */
function say(element, ...values) {
  element.textContent = element.dataset.wording.replace(/\{(\d)\}/g, (_, number) => values[number]);
}

/** Figures sort largest first and words alphabetically. Sorting again reverses the order. */
function sortBy(header) {
  const body = header.closest("table").tBodies[0];
  const isFigure = header.matches(".figure");
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : isFigure;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");

  const collator = new Intl.Collator(document.documentElement.lang, { numeric: true });
  const compare = (a, b) =>
    isFigure ? a.dataset.value - b.dataset.value : collator.compare(a.textContent, b.textContent);
  const cells = [...body.rows].map((row) => row.cells[header.cellIndex]);
  cells.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  for (const cell of cells) body.append(cell.parentNode);
}

/** Hide what lacks any word in the search box, whatever its case or width, and then call `after`. */
function enableSearch(after = () => {}) {
  const box = document.getElementById("search");
  const folded = (text) => text.normalize("NFKC").toLowerCase();
  let items;
  box?.addEventListener("input", () => {
    items ??= all(document, "[data-searchable]").map((element) => [element, folded(element.textContent)]);
    const words = folded(box.value).split(/\s+/);
    for (const [element, text] of items) element.hidden = !words.every((word) => text.includes(word));
    after();
  });
}

for (const header of all(document, ".sortable thead th")) header.addEventListener("click", () => sortBy(header));

for (const button of all(document, "[data-print]")) {
  button.addEventListener("click", () => {
    document.body.classList.toggle("print-all", button.dataset.print === "all");
    print();
  });
}

// Paper cannot be unfolded.
let folded = [];
addEventListener("beforeprint", () => {
  folded = all(document, "details:not([open])");
  for (const details of folded) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of folded) details.open = false;
  document.body.classList.remove("print-all");
});
