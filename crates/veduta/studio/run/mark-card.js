// One mark: the rows behind it, and what can be done with it.

import { getRows } from "../shared/api.js";
import { fill, grid, h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { rowNumber } from "../shared/tables.js";
import { counted, t } from "../wording/language.js";

/** @param {Api["Behind"]} behind */
function rowsTable({ count, rows }) {
  const [first] = rows;
  const all = counted(count, "1 row", "{n} rows");
  const files = [...new Set(rows.map((row) => row.file))].slice(0, 3).join(", ");
  return [
    h(
      "p.hint",
      [count > rows.length && first ? t("The first {n} of {all}", { n: rows.length, all }) : all, files]
        .filter(Boolean)
        .join(" · "),
    ),
    first &&
      grid(
        t("Its rows"),
        [t("Row"), ...first.cells.map(([column]) => column)],
        rows.map(({ place, cells }) => [rowNumber(place), ...cells.map(([, cell]) => cell)]),
      ),
  ];
}

/**
 * @param {RunView} view @param {Api["Spot"]} spot @param {Api["Spot"][]} all
 * @param {(change: Api["Adjustment"]) => void} adjust @param {() => void} close
 */
export function markCard(view, spot, all, adjust, close) {
  const { name, series, value, block, mark, is_highlighted: isLit } = spot;
  const lit = all
    .filter((own) => own.block === block && own.is_highlighted && own.name !== name)
    .map((own) => own.name);
  const highlight = () => adjust({ highlight: [...new Set(isLit ? lit : [...lit, name])] });
  const behind = h("div");
  /** @param {Api["Manifest"]["facts"][number]} fact */
  const cited = (fact) => h("p.hint", `${fact.label}: “${fact.quote}” · ${fact.source}`);
  const quote = () => fill(behind, view.manifest.facts.filter((fact) => fact.subject === name).map(cited));
  // A mark that is no table's has a quotation.
  if (!view.result.page.blocks[block - 1].selection) quote();
  else
    getRows(view.id, { image: view.result.number, block, mark }).then(
      (rows) => fill(behind, rowsTable(rows)),
      quote,
    );
  return h(
    "section.mark-card",
    {
      "aria-label": name || t("A mark"),
      onkeydown: (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close(),
    },
    h("h2", name, series && ` · ${series}`, value && h("span", value)),
    h(
      "div.inline",
      name && h("button", { onclick: highlight }, isLit ? t("Stop highlighting") : t("Highlight")),
      name &&
        h(
          "button",
          { onclick: () => adjust({ remove: mark }) },
          series ? t("Remove all of {name}", { name }) : t("Remove"),
        ),
      h("button.quiet.close", { onclick: close, "aria-label": t("Close") }, icon("close")),
    ),
    behind,
  );
}
