
/** Groups are shown this many at a time, since laying out thousands would stall the page. */
const PAGE = 100;

const leastAlikeFirst = all(document, ".group");
let [groups, wanted] = [leastAlikeFirst, PAGE];

function showGroups(count) {
  wanted = count;
  const found = groups.filter((group) => !group.hidden);
  const reached = new Set(found.slice(0, wanted));
  for (const group of groups) group.classList.toggle("reached", reached.has(group));
  document.getElementById("more").hidden = found.length <= wanted;
  const figures = [reached.size, found.length].map((figure) => figure.toLocaleString("en"));
  say(document.getElementById("count"), ...figures);
}

if (groups.length) {
  enableSearch(() => showGroups(PAGE));
  document.getElementById("more").addEventListener("click", () => showGroups(wanted + 5 * PAGE));
  document.getElementById("order").addEventListener("change", ({ target }) => {
    groups = [...leastAlikeFirst];
    if (target.value === "size") groups.sort((a, b) => b.dataset.size - a.dataset.size);
    document.getElementById("groups").append(...groups);
    showGroups(PAGE);
  });
  showGroups(PAGE);
}
