// Moving between the views, the language, and signing in.

import "./adding.js";
import { Failure, attempt, explanation, refreshStatus, status } from "./api.js";
import "./compare.js";
import { showDocuments } from "./library.js";
import "./reports.js";
import "./table.js";
import { language, translate } from "./words.js";

const byId = (id) => document.getElementById(id);
const tabs = [...document.querySelectorAll("nav a")];
const signIn = byId("sign-in");

function showView() {
  const current = tabs.find((tab) => tab.hash === location.hash) ?? tabs[0];
  for (const tab of tabs) {
    tab.ariaCurrent = tab === current ? "page" : null;
    byId(`view-${tab.hash.slice(1)}`).hidden = tab !== current;
  }
  document.title = `${current.textContent} · esdup`;
  return byId(`view-${current.hash.slice(1)}`);
}

/** Others may have changed the library, so each view starts from its present state. */
async function refresh() {
  try {
    await refreshStatus();
    if (status.tenant_field && !status.tenant) throw new Failure("no_tenant");
    byId("trouble").hidden = true;
    signIn.close();
    if (!byId("view-library").hidden) await attempt(byId("search"), null, showDocuments);
  } catch (failure) {
    byId("trouble").replaceChildren(...explanation(failure));
    byId("trouble").hidden = failure.code === "token_needed";
  }
  byId("sign-out").hidden = !sessionStorage.getItem("token");
}

addEventListener("hashchange", () => {
  showView().querySelector("h1").focus();
  refresh();
});

addEventListener("token-needed", () => {
  signIn.querySelector(".problem").hidden = !sessionStorage.getItem("token");
  sessionStorage.removeItem("token");
  if (!signIn.open) signIn.showModal();
});

signIn.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", byId("token").value.trim());
  byId("token").value = "";
  refresh();
});

byId("sign-out").addEventListener("click", () => {
  sessionStorage.removeItem("token");
  location.reload();
});

byId("language").addEventListener("click", () => {
  translate(language === "zh" ? "en" : "zh");
  localStorage.setItem("language", language);
  showView();
  dispatchEvent(new Event("language"));
});

translate();
showView();
await refresh();
document.body.classList.add("ready");
