// Two texts side by side.

import { Failure, attempt, formOf, onSubmit, request, requestJson, save } from "./api.js";
import { pasted } from "./file-drop.js";
import { language, make, marked, said, say } from "./words.js";

const NAMES = ["side_a", "side_b"];
const LISTED = 30;

const form = document.querySelector("#view-compare form");
const view = document.getElementById("comparison");
const part = (selector) => view.querySelector(selector);
const sides = [...form.querySelectorAll(".sides > div")].map((side) => ({
  box: side.querySelector("textarea"),
  drop: side.querySelector("file-drop"),
}));

let files;

onSubmit(form, async () => {
  files = sides.map(({ box, drop }, place) => drop.files[0] ?? pasted(box, NAMES[place])[0]);
  if (files.includes(undefined)) throw new Failure("no_pair");
  const match = await requestJson("POST", "v1/files/compare", formOf({ files, side_by_side: true }));

  part("h2").replaceChildren(said("span", match.relation));
  part(".lead").replaceChildren(said("span", `${match.relation}_means`));
  part(".figures").replaceChildren(
    figure("share_a", match.query_coverage),
    figure("share_b", match.source_coverage),
    figure("figure_cosine", match.cosine),
    figure("figure_lcs", match.lcs),
  );
  part(".terms").replaceChildren(...differences(match));
  const headings = sides.map(({ drop }, place) =>
    make("div", said("b", NAMES[place]), " ", drop.files[0] && make("bdi.note", drop.files[0].name)),
  );
  part(".pair").replaceChildren(make("div.row.headings", ...headings), ...match.rows.map(row));
  form.hidden = true;
  view.hidden = false;
  part("h2").focus();
});

const figure = (key, share) => make("div", said("dt", key), make("dd", `${Math.floor(1000 * share) / 10}%`));

function differences({ differences, difference_kinds: kinds = [] }) {
  const words = (tag, text) =>
    text ? make(tag, text.length > 40 ? `${text.slice(0, 40)}…` : text) : said("span", "nothing");
  const chips = differences
    .slice(0, LISTED)
    .map(([a, b], place) =>
      make(
        "span.chip",
        kinds[place] && said("span.note", kinds[place]),
        " ",
        words("ins", a),
        " ≠ ",
        words("del", b),
      ),
    );
  return differences.length > LISTED
    ? [...chips, said("span.note", "and_more", differences.length - LISTED)]
    : chips;
}

function row({ shared, a, b }) {
  return make(shared ? "div.row.shared" : "div.row", marked(a, "ins"), marked(b, "del"));
}

async function download() {
  const report = await request("POST", "v1/files/compare", formOf({ files, format: "html", language }));
  save(report, `${say("name_comparison")}.html`);
}

for (const { box, drop } of sides)
  drop.addEventListener("files", () => (box.disabled = drop.files.length > 0));
part(".download").addEventListener("click", () => attempt(view, part(".download"), download));
part(".back").addEventListener("click", () => {
  view.hidden = true;
  form.hidden = false;
  form.querySelector("h1").focus();
});
