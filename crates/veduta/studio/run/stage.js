// The picture itself, the others of its set, and what can be done with it.

import { blobUrl } from "../shared/api.js";
import { h, redraw, sourceLink } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { t } from "../wording/language.js";
import { downloads, refreshButton } from "./downloads.js";
import { stepName } from "./process.js";
import { brushPicture, openRedo } from "./revise.js";
import { openSaveCharacter } from "./save-character.js";
import { spotLayer } from "./spots.js";

/**
 * The slider is a native range over the whole picture, so it answers to touch and arrow keys.
 * @param {RunEvent} before
 */
function beforeAndAfter(before) {
  const slider = h("input", {
    type: "range",
    min: 0,
    max: 100,
    value: 50,
    "aria-label": t("Before and after"),
  });
  const element = h(
    "div.compare",
    h("img", { src: blobUrl(before.blob), alt: t("Before") }),
    h("span.side", t("Before")),
    h("span.side.after", t("After")),
    slider,
    h("span.divider", icon("compare")),
  );
  slider.addEventListener("input", () => element.style.setProperty("--split", `${slider.value}%`));
  return element;
}

/** @param {{ blob: string, width: number, height: number }} picture @param {string} alt */
function framed({ blob, width, height }, alt) {
  const frame = h("div.frame", h("img", { src: blobUrl(blob), alt }));
  frame.style.setProperty("--ratio", String(width / height));
  return frame;
}

/** @param {string} name @param {string} label @param {() => unknown} onclick */
const tool = (name, label, onclick) =>
  h("button.quiet", { onclick, "data-key": `tool/${name}` }, icon(name), label);

/** @param {RunView} view */
function resultTools(view) {
  const { has_painter: hadPainter, painter_edits: edits } = view.story.settings;
  const { slot, number, width, height, ai_generated: isPainted } = view.result;
  return [
    view.config.painter &&
      view.manifest.stopped !== "review" && [
        (edits || !hadPainter) && tool("brush", t("Brush"), () => brushPicture(view)),
        slot && isPainted && tool("again", t("Repaint"), () => openRedo(view)),
        isPainted && tool("person", t("Save character"), () => openSaveCharacter(view.id, number)),
      ],
    refreshButton(view),
    h("span.dimensions", `${width} × ${height}`, isPainted && ` · ${t("AI-painted")}`),
    downloads(view),
  ];
}

/** @param {RunView} view @param {RunEvent} picture */
function provenance(view, { kind, origin }) {
  const kinds = {
    input: t("Your picture"),
    found: t("Found picture"),
    carrier: t("Typeset layer"),
    draft: t("Draft"),
  };
  const credit = [origin.author, origin.licence].filter(Boolean).join(", ");
  return [
    h(
      "span.dimensions",
      kinds[kind],
      origin.location && [" · ", sourceLink(origin.location)],
      credit && ` · ${credit}`,
    ),
    view.delivered.length > 0 &&
      h("span.downloads", h("button", { onclick: () => view.pick(null) }, t("Back to the result"))),
  ];
}

/** @param {RunView} view */
export function stage(view) {
  const { story } = view;
  const easel = h("div.easel");
  const set = h("div.set");
  // Apart, so that an open menu stays open when the earlier picture arrives.
  const [comparing, tools] = [h("div.contents"), h("div.contents")];
  const element = h(
    "section.stage",
    { "aria-label": t("Picture") },
    easel,
    set,
    h("div.tools", comparing, tools),
  );
  let isComparing = false;

  const compareButton = () => {
    const toggle = () => {
      isComparing = !isComparing;
      view.changed();
    };
    return h(
      "button.quiet",
      { "aria-pressed": isComparing, "data-key": "compare", onclick: toggle },
      icon("compare"),
      t("Compare"),
    );
  };
  /** @param {Api["Shown"]} picture @param {number} at */
  const member = ({ blob }, at) => {
    const onclick = () => {
      Object.assign(view.place, { image: at, block: 1, draft: null });
      view.pick(null);
    };
    const attributes = {
      onclick,
      "data-key": `image/${at}`,
      "aria-current": !view.picked && at + 1 === view.result.number,
    };
    return h(
      "button.thumbnail",
      attributes,
      h("img", { src: blobUrl(blob), alt: t("Picture {n}", { n: at + 1 }) }),
    );
  };

  function draw() {
    const result = !view.picked && view.result;
    const picture = result || story.pictures.get(view.shown);
    const before = story.before(view.shown);
    const activity = view.status === "queued" ? t("Queued") : stepName(story.steps.at(-1)?.tool);
    element.hidden = !picture && !view.isLive;
    element.classList.toggle("working", view.isLive || view.isChanging);
    redraw(easel, picture ? [picture.blob, Boolean(result), isComparing && before?.id] : activity, () => {
      if (!picture) return h("div.waiting", icon("mark"), h("p", activity));
      const [frame, card] = [framed(picture, result ? result.alt : picture.caption), h("div.card-place")];
      if (isComparing && before) frame.append(beforeAndAfter(before));
      else if (result && view.isChangeable) frame.append(spotLayer(view, frame.querySelector("img"), card));
      return [frame, card];
    });
    const isSet = view.delivered.length > 1;
    redraw(
      set,
      [isSet, view.picked, view.result?.number],
      () => isSet && view.understood.pictures.map(member),
    );
    redraw(comparing, [before?.id, isComparing], () => before && compareButton());
    const cannotEdit = story.settings.painter_edits === false && story.settings.has_painter;
    redraw(
      tools,
      [picture?.blob, Boolean(result), view.isLive, cannotEdit],
      () => picture && (result ? resultTools(view) : provenance(view, picture)),
    );
  }
  return { element, draw };
}
