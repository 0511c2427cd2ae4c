// The page's two languages, and building elements. Users' text only ever enters the page as a text node.

const labels = await (await fetch("page/labels.json")).json();

export let language = localStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh" : "en");

/** A label with its {0}, {1}… filled in. "{0|row|rows}" gives the number and the noun that suits it. */
export function say(key, ...values) {
  return (labels[language][key] ?? key).replace(
    /\{(\d)(?:\|([^|}]*)\|([^}]*))?\}/g,
    (_, place, one, many) => {
      const value = values[place];
      return value.toLocaleString(language) + (one ? ` ${value === 1 ? one : many}` : "");
    },
  );
}

export const isLabel = (key) => key in labels[language];

/** Give an element a label that follows the page's language. */
export function label(element, key, ...values) {
  element.dataset.say = key;
  element.dataset.values = JSON.stringify(values);
  element.textContent = say(key, ...values);
  return element;
}

/** An element from a name such as "p.note", with children that are elements or strings. */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  element.append(...children.filter(Boolean));
  if (tag === "button") element.type = "button";
  return element;
}

export const said = (name, key, ...values) => label(make(name), key, ...values);

/** A paragraph from the service's fragments of a text, with `tag` around the changed ones. */
export function marked(fragments, tag) {
  const names = { changed: tag, gap: "span.gap" };
  const paragraph = make(
    "p.prose",
    ...fragments.map(([kind, words]) => (names[kind] ? make(names[kind], words) : words)),
  );
  return Object.assign(paragraph, { dir: "auto" });
}

export function translate(chosen = language) {
  language = chosen;
  document.documentElement.lang = language === "zh" ? "zh-Hans" : "en";
  for (const each of document.querySelectorAll("[data-say]")) {
    each.textContent = say(each.dataset.say, ...JSON.parse(each.dataset.values ?? "[]"));
  }
  for (const each of document.querySelectorAll("[data-say-placeholder]")) {
    each.placeholder = say(each.dataset.sayPlaceholder);
  }
  for (const each of document.querySelectorAll("[data-say-label]")) {
    each.setAttribute("aria-label", say(each.dataset.sayLabel));
  }
}
