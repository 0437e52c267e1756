// The picture itself, the others of its set, and what can be done with it.

import { blobUrl, fileUrl } from "./api.js";
import { h, redraw, sourceLink } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { stepName } from "./process.js";
import { brushPicture, openRedo } from "./revise.js";
import { openSaveCharacter } from "./save-character.js";
import { thumbnail } from "./thumbnail.js";

/** The slider is a native range over the whole picture, so it answers to touch and arrow keys. */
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

function framed(picture, before) {
  const frame = h(
    "div.frame",
    h("img", { src: blobUrl(picture.blob), alt: picture.caption }),
    before && beforeAndAfter(before),
  );
  frame.style.setProperty("--ratio", picture.width / picture.height);
  return frame;
}

const tool = (name, label, onclick) => h("button.quiet", { onclick }, icon(name), label);

function deliveredTools(view, image, number) {
  const { has_painter: hadPainter, painter_edits: edits } = view.story.settings;
  const download = (style, href, kind) =>
    h(
      `a.button${style}`,
      { href, download: `${view.id}-${number}.${kind}` },
      icon("download"),
      kind.toUpperCase(),
    );
  return [
    view.config.painter && [
      (edits || !hadPainter) && tool("brush", t("Brush"), () => brushPicture(view, image)),
      image.slot && tool("redo", t("Redo"), () => openRedo(view, image, number)),
      image.ai_generated && tool("person", t("Save character"), () => openSaveCharacter(view.id, number)),
    ],
    h("span.dimensions", `${image.width} × ${image.height}`, image.ai_generated && ` · ${t("AI-painted")}`),
    h(
      "span.downloads",
      h("a.button.quiet", { href: fileUrl(view.id, "report.html"), target: "_blank" }, t("Report")),
      image.pdf && download("", image.pdf, "pdf"),
      image.pdf && download("", fileUrl(view.id, `${number}.svg`), "svg"),
      view.manifest?.comic && h("a.button", { href: view.manifest.comic.pdf, download: `${view.id}.pdf` }, t("All on one page")),
      download("", fileUrl(view.id, "slides.pptx"), "pptx"),
      download(".primary", image.path, "png"),
    ),
  ];
}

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

export function stage(view) {
  const { story } = view;
  const easel = h("div.easel");
  const set = h("div.set");
  const tools = h("div.tools");
  const element = h("section.stage", { "aria-label": t("Picture") }, easel, set, tools);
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
  const member = ({ id }, index) => {
    const button = thumbnail(view, id, t("Picture {n}", { n: index + 1 }));
    button?.setAttribute("aria-current", id === view.shown);
    return button;
  };

  function draw() {
    const picture = story.pictures.get(view.shown);
    const before = story.before(view.shown);
    const index = view.delivered.findIndex((image) => image.id === view.shown);
    const activity = view.status === "queued" ? t("Queued") : stepName(story.steps.at(-1)?.tool);
    element.hidden = !picture && !view.isLive;
    element.classList.toggle("working", view.isLive);
    redraw(easel, picture ? [picture.id, isComparing && before?.id] : activity, () =>
      picture ? framed(picture, isComparing && before) : h("div.waiting", icon("mark"), h("p", activity)),
    );
    redraw(
      set,
      [view.delivered, view.shown, story.pictures.size],
      () => view.delivered.length > 1 && view.delivered.map(member),
    );
    redraw(
      tools,
      [picture?.id, before?.id, index, view.isLive, isComparing],
      () =>
        picture && [
          before && compareButton(),
          index >= 0 ? deliveredTools(view, view.delivered[index], index + 1) : provenance(view, picture),
        ],
    );
  }
  return { element, draw };
}
