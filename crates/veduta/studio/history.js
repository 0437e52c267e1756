// Earlier runs: a gallery of the latest, and a list of them all to search.

import { coverUrl, listRuns, pageOf } from "./shared/api.js";
import { fill, h } from "./shared/dom.js";
import { icon } from "./shared/icons.js";
import { openDialog } from "./shared/overlays.js";
import { hasPicture, statusBadge, statusOf } from "./shared/status.js";
import { moment, t } from "./wording/language.js";
import { say } from "./wording/messages.js";

const PAGE = 30;

/** @param {string} run @param {boolean} isThere */
export const cover = (run, isThere) =>
  h("span.cover", isThere ? h("img", { loading: "lazy", src: coverUrl(run), alt: "" }) : icon("mark"));

/** @param {Api["Listed"]} run */
const summary = (run) => [
  h("span.request", run.first_request),
  run.revises && h("span.request.hint", say(run.request)),
  h("span.meta", statusBadge(statusOf(run)), h("time", moment(run.started))),
];

/** @param {Api["Listed"][]} runs */
export const recentRuns = (runs) =>
  runs.length > 0 &&
  h(
    "section",
    h("h2.eyebrow", t("Recent")),
    h(
      "div.gallery",
      runs.map((run) => h("a", { href: pageOf(run.run) }, cover(run.run, hasPicture(run)), summary(run))),
    ),
  );

export function openHistory() {
  const list = h("div.run-list");
  const more = h("button", { hidden: true, onclick: () => load(false) }, t("Show older runs"));
  /** @type {Api["Listed"][]} */
  let runs = [];
  let turn = 0;

  /** @param {Api["Listed"]} run */
  const row = (run) => h("a", { href: pageOf(run.run), onclick: () => dialog.close() }, summary(run));

  /** @param {boolean} isNewSearch */
  async function load(isNewSearch) {
    const own = ++turn;
    const earlier = isNewSearch ? [] : runs;
    try {
      const page = await listRuns({ q: search.value, before: earlier.at(-1)?.run, limit: PAGE });
      if (own !== turn) return;
      runs = [...earlier, ...page];
      fill(list, runs.length ? runs.map(row) : h("p.hint", t("Nothing here yet.")));
      if (!isNewSearch) list.querySelectorAll("a")[Math.min(earlier.length, runs.length - 1)].focus();
      more.hidden = page.length < PAGE;
    } catch (error) {
      fill(list, h("p.problem", { role: "alert" }, error.message));
    }
  }

  const label = t("Search requests");
  const search = h("input", {
    type: "search",
    autofocus: true,
    placeholder: label,
    "aria-label": label,
    oninput: () => load(true),
  });
  const dialog = openDialog("drawer", t("History"), search, list, more);
  load(true);
}
