
// The page shows one view at a time, the overview or a draft, and prints only that one.
const views = all(document, ".view");
const drafts = new Map(all(document, ".draft").map((root) => [root, new Draft(root)]));

/** For each view that the reader has left: how far it was scrolled, and the link that led away. */
const places = new Map();
let current;

const viewNamed = (hash) => views.find((view) => `#${view.id}` === hash) ?? views[0];

function show(view, link) {
  if (view === current) return;
  if (current) places.set(current, { top: scrollY, link });
  current?.classList.remove("current");
  view.classList.add("current");
  const [isFirst, place] = [!current, places.get(view)];
  current = view;
  if (isFirst) return;
  scrollTo(0, place?.top ?? 0);
  for (const row of all(view, ".visited")) row.classList.remove("visited");
  place?.link?.closest("tr")?.classList.add("visited");
  place?.link?.focus({ preventScroll: true });
}

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='#']");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  const hash = link.getAttribute("href");
  try {
    // Unlike following the link, this does not scroll.
    history.pushState(null, "", hash);
  } catch {
    // A sandboxed frame may refuse, and then only the browser's own Back button is lost.
  }
  show(viewNamed(hash), link);
  if (link.dataset.partner) drafts.get(current).visitPartner(link.dataset.partner);
});

addEventListener("hashchange", () => show(viewNamed(location.hash)));
// The browser would restore a place before its view is shown. It does better after a reload.
addEventListener("pageshow", () => (history.scrollRestoration = "manual"));
addEventListener("pagehide", () => (history.scrollRestoration = "auto"));
show(viewNamed(location.hash));
enableSearch();
