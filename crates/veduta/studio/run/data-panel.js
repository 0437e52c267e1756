// The run's own documents as they were read. A correction makes the picture again.

import { readTables, startRun } from "../shared/api.js";
import { fill, h } from "../shared/dom.js";
import { asksBeforePainting } from "../shared/preferences.js";
import { tableCards } from "../shared/tables.js";
import { t } from "../wording/language.js";

/** @param {RunView} view */
export function dataPanel(view) {
  const element = h("div");
  let isAsked = false;
  // Another header gives other columns, so the request is read anew.
  const again = async () =>
    view.manifest.revises
      ? view.revise({ refresh: true })
      : startRun({
          retries: view.id,
          request: view.manifest.request,
          review: asksBeforePainting(view.config),
        });

  /** @param {Record<string, Api["Corrections"]>} [corrections] */
  async function load(corrections) {
    const read = await readTables({ run: view.id, corrections });
    const remake = h(
      "button.primary",
      { onclick: () => again().catch((error) => view.fail(error)) },
      t("Make it again with these corrections"),
    );
    fill(
      element,
      corrections && remake,
      tableCards(read, (file, own) => load({ [file]: own }).catch((error) => view.fail(error))),
      !read.tables.length && h("p.hint", t("No table was found. Its text will be searched.")),
    );
  }
  function draw() {
    if (isAsked) return;
    isAsked = true;
    load().catch((error) => view.fail(error));
  }
  return { element, draw };
}
