// What was read from the attached documents, or else from the server's libraries, and requests that fit it.

import { readTables } from "../shared/api.js";
import { namesIn } from "../shared/completion.js";
import { fill, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { tableCards } from "../shared/tables.js";
import { t } from "../wording/language.js";

/** @param {string} heading @param {string[]} requests @param {(request: string) => void} pick */
export const offers = (heading, requests, pick) =>
  requests.length > 0 &&
  h(
    "section",
    h("h2.eyebrow", heading),
    h(
      "div.examples",
      requests.map((request) =>
        h("button", { onclick: () => pick(request) }, h("span", request), icon("arrow")),
      ),
    ),
  );

/**
 * @param {Api["Config"]} config @param {import("../shared/attachments.js").Attachments} files
 * @param {(request: string) => void} pick
 */
export function dataSection(config, files, pick) {
  const problem = h("p.problem", { role: "alert" });
  const content = h("div.data-content");
  const element = h("div.data", { hidden: true }, problem, content);
  /** @type {string[]} */
  let names = [];
  /** @type {File[]} */
  let shownFor;
  let turn = 0;

  /** @param {Api["Tables"]} read */
  function draw(read) {
    const cards = tableCards(read, (file, corrections) => load({ [file]: corrections }));
    const isOwn = shownFor.length > 0;
    names = namesIn(read.tables);
    fill(
      content,
      offers(isOwn ? t("Try one, on your data") : t("Try one, on your library"), read.suggestions, pick),
      isOwn &&
        h(
          "section",
          h("h2.eyebrow", t("Your data")),
          cards.length ? cards : h("p.hint", t("No table was found. Its text will be searched.")),
        ),
      !isOwn && cards.length > 0 && h("details", h("summary", t("The library’s tables")), cards),
    );
  }

  /** @param {Record<string, Api["Corrections"]>} [corrections] */
  async function load(corrections) {
    const own = ++turn;
    const isWanted = shownFor.length > 0 || config.libraries.length > 0;
    element.hidden = !isWanted;
    element.ariaBusy = String(isWanted);
    problem.textContent = "";
    if (!corrections) {
      names = [];
      fill(content, shownFor.length > 0 && h("p.hint", { role: "status" }, t("Reading the documents…")));
    }
    try {
      const read = isWanted && (await readTables({ corrections }, (await files.checked()).documents));
      if (read && own === turn) draw(read);
    } catch (error) {
      if (own === turn && !corrections) fill(content);
      if (own === turn || !shownFor.length) problem.textContent = error.message;
      element.hidden = false;
    }
    if (own === turn) element.ariaBusy = "false";
  }

  function update() {
    const { documents } = files;
    if (shownFor?.length === documents.length && documents.every((file) => shownFor.includes(file))) return;
    shownFor = documents;
    load();
  }
  return { element, update, names: () => names };
}
