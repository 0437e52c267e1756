// What was understood, in words and as controls.

import { openBrand } from "../shared/brand.js";
import { checkbox, entry, field, h, menu, redraw } from "../shared/dom.js";
import { sizes, themes } from "../shared/looks.js";
import { t } from "../wording/language.js";
import { say } from "../wording/messages.js";
import { checkList, tally } from "./checks.js";
import { selectionControls } from "./selection.js";

const kinds = () => [
  ["bars", t("Bars")],
  ["chart", t("Lines")],
  ["area", t("Area")],
  ["pie", t("Pie")],
  ["ranking", t("Ranking")],
  ["table", t("Table")],
  ["number", t("Headline figures")],
  ["scatter", t("Scatter")],
  ["histogram", t("Histogram")],
  ["heatmap", t("Heat map")],
  ["map", t("Map")],
  ["comparison", t("Cards")],
  ["profile", t("Profile")],
  ["timeline", t("Timeline")],
];

/** @param {string} heading @param {...any} content */
const group = (heading, ...content) => h("section.group", h("h2.eyebrow", heading), content);

/** @param {RunView} view @param {Api["BlockControls"][]} blocks @param {number} block */
function blockPicker(view, blocks, block) {
  const names = blocks.map(({ title, reading }, at) => [
    String(at + 1),
    `${at + 1}. ${title || reading || t("Text")}`,
  ]);
  const pick = (/** @type {string} */ number) => {
    Object.assign(view.place, { block: Number(number), draft: null });
    view.changed();
  };
  /** @param {string} label @param {number} to */
  const mover = (label, to) => {
    const canMove = to >= 1 && to <= blocks.length;
    const onclick = () => {
      if (!canMove || view.isChanging) return;
      view.adjust({ block, move_to: to });
      view.place.block = to;
    };
    return h("button", { onclick, "aria-disabled": !canMove, "data-key": label }, label);
  };
  return [
    field(t("Block"), menu("block", names, String(block), pick)),
    h(
      "div.inline",
      mover(t("Earlier"), block - 1),
      mover(t("Later"), block + 1),
      h("button", { onclick: () => view.adjust({ block, delete: true }), "data-key": "delete" }, t("Delete")),
    ),
  ];
}

/** @param {RunView} view @param {Api["BlockControls"]} own @param {number} block */
function chartControls(view, { layout, selection, stacked, flat }, block) {
  /** @param {Api["Adjustment"]} change */
  const adjust = (change) => view.adjust({ block, ...change });
  const hasSeries = selection && selection.groups.length + selection.measures.length > 2;
  const ways = [
    ["false", t("Upright")],
    ["true", t("Lying")],
  ];
  const lie = (/** @type {string} */ isFlat) => isFlat && adjust({ flat: isFlat === "true" });
  return [
    kinds().some(([kind]) => kind === layout) &&
      h(
        "div.pair",
        field(
          t("Kind of chart"),
          menu("kind", kinds(), layout, (kind) => adjust({ layout: kind })),
        ),
        layout === "bars" &&
          selection &&
          field(
            t("Direction"),
            menu("flat", flat === null ? [["", t("Automatic")], ...ways] : ways, String(flat ?? ""), lie),
          ),
      ),
    layout === "bars" &&
      hasSeries &&
      checkbox(t("Stacked"), Boolean(stacked), (isOn) => adjust({ stacked: isOn })),
    selection && selectionControls(view, selection, (changed) => adjust({ selection: changed })),
  ];
}

/** @param {RunView} view @param {Api["PageControls"]} page */
function dataGroup(view, { blocks }) {
  const block = Math.min(view.place.block, blocks.length);
  const own = blocks[block - 1];
  if (!own?.reading && blocks.length < 2) return null;
  const retitle = (/** @type {string} */ title) => view.adjust({ block, title });
  return group(
    t("What it shows"),
    blocks.length > 1 && blockPicker(view, blocks, block),
    own.reading && h("p.reading", say(own.reading)),
    own.reading && chartControls(view, own, block),
    blocks.length > 1 && field(t("Block title"), entry("block-title", own.title, retitle)),
  );
}

/** @param {RunView} view */
function lookGroup(view) {
  const { page, width, height } = view.result;
  const size = { "2480x3508": "A4", "2550x3300": "Letter" }[`${width}x${height}`] ?? `${width}x${height}`;
  const known = sizes().some(([own]) => own === size)
    ? sizes()
    : [[size, `${width} × ${height}`], ...sizes()];
  const rebrand = () => openBrand((brand) => view.revise({ adjust: {} }, { brand }));
  return group(
    t("Look"),
    page?.blocks.length > 0 && [
      field(
        t("Title"),
        entry("title", page.title, (title) => view.adjust({ title })),
      ),
      field(
        t("Subtitle"),
        entry("subtitle", page.subtitle, (subtitle) => view.adjust({ subtitle })),
      ),
    ],
    h(
      "div.pair",
      page &&
        field(
          t("Theme"),
          menu("theme", themes(), page.theme, (theme) => view.adjust({}, { theme })),
        ),
      field(
        t("Size"),
        menu("size", known, size, (own) => view.adjust({}, { size: own })),
      ),
    ),
    page &&
      h(
        "button",
        { onclick: rebrand, "data-key": "brand" },
        view.understood.has_brand ? t("Change the brand…") : t("Brand…"),
      ),
  );
}

/** @param {RunView} view */
function layersGroup(view) {
  const { layers } = view.result;
  /** @param {(typeof layers)[number]} layer */
  const row = ({ number, request, undone }) => {
    const onclick = () => view.adjust(undone ? { redo: [number] } : { undo: [number] });
    const label = undone ? t("Redo layer {n}", { n: number }) : t("Undo layer {n}", { n: number });
    return h(
      "li",
      h("span.slot", String(number)),
      h(undone ? "s" : "span", say(request)),
      h(
        "button",
        { onclick, "aria-label": label, "data-key": `layer/${number}` },
        undone ? t("Bring back") : t("Undo"),
      ),
    );
  };
  return layers.length > 0 && group(t("Layers"), h("ol.layers", layers.map(row)));
}

/** @param {RunView} view */
export function editPanel(view) {
  const element = h("div");
  const build = () => {
    if (!view.isChangeable) return h("p.hint", t("Once there is a picture, it can be changed here."));
    const { page } = view.result;
    const { brief } = view.manifest;
    const open = brief.some((check) => check.verdict !== "pass");
    return [
      brief.length > 0 &&
        h(
          "details.brief",
          { open },
          h("summary", `${t("What was asked")} · ${tally(brief)}`),
          checkList(brief),
        ),
      layersGroup(view),
      page && dataGroup(view, page),
      lookGroup(view),
    ];
  };
  // A change that is refused puts its control back.
  const inputs = () => [
    view.isChangeable,
    view.result?.number,
    view.place.block,
    view.place.draft,
    view.problem,
  ];
  return { element, draw: () => view.isChanging || redraw(element, inputs(), build) };
}
