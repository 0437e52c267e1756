// Shows the page that the address names.

import { homePage } from "./home/page.js";
import { applyTheme, masthead } from "./masthead.js";
import { runPage } from "./run/page.js";
import { getConfig } from "./shared/api.js";
import { fill, focusedKey, h } from "./shared/dom.js";
import { closeDialogs } from "./shared/overlays.js";
import { language, t } from "./wording/language.js";
import { loadTemplates } from "./wording/messages.js";

const page = document.getElementById("page");
/** @type {Api["Config"]} */
let config;
let visit = new AbortController();

/** @param {Error} error */
const failure = (error) =>
  h(
    "section.dead-end",
    h("h1", t("This page cannot be shown")),
    h("p", { role: "alert" }, error.message),
    h("button", { onclick: show }, t("Try again")),
  );

/** Another version of the same picture takes the place of this one without moving anything. @param {HTMLElement} content */
function swap(content) {
  const scrollers = () => [
    document.scrollingElement,
    ...page.querySelectorAll(".desk, .panel, .versions nav, .ticks"),
  ];
  const places = scrollers().map((own) => [own.scrollLeft, own.scrollTop]);
  fill(page, content);
  for (const [at, own] of scrollers().entries()) own.scrollTo(places[at]?.[0] ?? 0, places[at]?.[1] ?? 0);
  if (document.activeElement === document.body) page.focus({ preventScroll: true });
}

/** @param {HTMLElement} content */
function open(content) {
  const isSwitch = focusedKey() === "language";
  fill(page, content);
  scrollTo(0, 0);
  // On a phone, focusing the request would cover the page with the keyboard.
  const request = matchMedia("(pointer: fine)").matches && page.querySelector(".composer textarea");
  if (!isSwitch) /** @type {HTMLElement} */ (request || page).focus({ preventScroll: true });
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  closeDialogs();
  document.documentElement.lang = language() === "zh" ? "zh-Hans" : "en";
  fill(document.getElementById("masthead"), masthead(show));
  const run = location.hash.match(/^#\/runs\/([\w-]+)$/)?.[1];
  if (!run) document.title = "Veduta";
  let content;
  try {
    config ??= await getConfig();
    await loadTemplates();
    content = await (run ? runPage(run, config, signal) : homePage(config, signal));
  } catch (error) {
    content = failure(error);
  }
  if (signal.aborted) return;
  const { family } = content.dataset;
  const isSameFamily = family && family === page.firstElementChild?.getAttribute("data-family");
  (isSameFamily ? swap : open)(content);
  dispatchEvent(new Event("shown"));
}

applyTheme();
addEventListener("hashchange", show);
show();
