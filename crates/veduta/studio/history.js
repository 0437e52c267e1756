// Earlier runs: a gallery of the latest, a searchable list, and the versions of one.

import { fileUrl, listRuns, pageOf } from "./api.js";
import { fill, h } from "./dom.js";
import { icon } from "./icons.js";
import { moment, t } from "./language.js";
import { openDialog, toast } from "./overlays.js";
import { hasPicture, statusBadge, statusOf } from "./status.js";

const cover = (run) =>
  h(
    "span.cover",
    hasPicture(run) ? h("img", { loading: "lazy", src: fileUrl(run.run, "1.png"), alt: "" }) : icon("mark"),
  );

const summary = (run) => [
  h("span.request", run.request),
  h("span.meta", statusBadge(statusOf(run)), h("time", moment(run.started))),
];

export const recentRuns = (runs) =>
  runs.length > 0 &&
  h(
    "section",
    h("h2.eyebrow", t("Recent")),
    h(
      "div.gallery",
      runs.slice(0, 6).map((run) => h("a", { href: pageOf(run.run) }, cover(run), summary(run))),
    ),
  );

export async function openHistory() {
  const runs = await listRuns().catch((error) => toast(error.message));
  if (!runs) return;
  const list = h("div.run-list");
  const draw = (words) => {
    const found = runs.filter((run) => run.request.toLowerCase().includes(words.toLowerCase()));
    const row = (run) => h("a", { href: pageOf(run.run), onclick: () => dialog.close() }, summary(run));
    fill(list, found.length ? found.map(row) : h("p.hint", t("Nothing here yet.")));
  };
  const label = t("Search requests");
  const search = h("input", {
    type: "search",
    placeholder: label,
    "aria-label": label,
    oninput: () => draw(search.value),
  });
  const dialog = openDialog("drawer", t("History"), search, list);
  draw("");
}

/** Every run that shares a first version with this one, each after the one that it revises. */
function family(runs, id) {
  const byId = new Map(runs.map((run) => [run.run, run]));
  let first = byId.get(id);
  while (byId.has(first?.revises)) first = byId.get(first.revises);
  const oldestFirst = runs.toReversed();
  const line = (run) => [run, ...oldestFirst.filter((other) => other.revises === run.run).flatMap(line)];
  return first ? line(first).sort((a, b) => new Date(a.started) - new Date(b.started)) : [];
}

export function versions(runs, id) {
  const all = family(runs, id);
  const version = (run, index) => {
    const parent = all.findIndex((other) => other.run === run.revises);
    const isBranch = parent >= 0 && parent !== index - 1;
    const name = isBranch
      ? t("Version {n}, from {parent}", { n: index + 1, parent: parent + 1 })
      : t("Version {n}", { n: index + 1 });
    const link = { href: pageOf(run.run), "aria-current": run.run === id && "page" };
    return h("a", link, cover(run), h("strong", name), h("span.request", run.request));
  };
  return (
    all.length > 1 && [
      h("h2.eyebrow", t("Versions")),
      h("nav", { "aria-label": t("Versions") }, all.map(version)),
    ]
  );
}
