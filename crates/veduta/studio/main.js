// Shows the page that the address names.

import { getConfig } from "./api.js";
import { fill, h } from "./dom.js";
import { homePage } from "./home-page.js";
import { language, t } from "./language.js";
import { applyTheme, masthead } from "./masthead.js";
import { closeDialogs } from "./overlays.js";
import { runPage } from "./run-page.js";

const page = document.getElementById("page");
let config;
let visit = new AbortController();

const failure = (error) =>
  h(
    "section.dead-end",
    h("h1", t("This page cannot be shown")),
    h("p", { role: "alert" }, error.message),
    h("button", { onclick: show }, t("Try again")),
  );

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  closeDialogs();
  document.documentElement.lang = language() === "zh" ? "zh-Hans" : "en";
  document.title = "Veduta";
  fill(document.getElementById("masthead"), masthead(show));
  const run = location.hash.match(/^#\/runs\/([\w-]+)$/)?.[1];
  let content;
  try {
    config ??= await getConfig();
    content = await (run ? runPage(run, config, signal) : homePage(config, signal));
  } catch (error) {
    content = failure(error);
  }
  if (signal.aborted) return;
  fill(page, content);
  scrollTo(0, 0);
  if (document.activeElement.dataset.key === "language") return;
  // On a phone, focusing the request would cover the page with the keyboard.
  const request = matchMedia("(pointer: fine)").matches && page.querySelector(".composer textarea");
  (request || page).focus({ preventScroll: true });
}

applyTheme();
addEventListener("hashchange", show);
show();
