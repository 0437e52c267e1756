// The ways to change a result. Each starts a new run, so the earlier version stays.

import { blobUrl, startRun } from "./api.js";
import { Attachments } from "./attachments.js";
import { openBrush } from "./brush.js";
import { checkbox, field, fill, form, h, redraw, sendOnEnter } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";
import { openDialog } from "./overlays.js";
import { asksBeforePainting } from "./preferences.js";

const revise = (view, request, only, files) =>
  startRun(
    { request, revises: view.id, only: only ?? undefined, review: asksBeforePainting(view.config) },
    files,
  );

export const brushPicture = (view, image) =>
  openBrush(blobUrl(view.story.pictures.get(image.id).blob), "", (request, mask) =>
    revise(view, request, image.slot, { mask }),
  );

export function openRedo(view, image, number) {
  const words = h("input", { type: "text", autofocus: true });
  const send = () =>
    revise(
      view,
      words.value.trim() ? t("Redo: {words}", { words: words.value.trim() }) : t("Redo"),
      image.slot,
    );
  openDialog(
    "small",
    t("Redo picture {n}", { n: number }),
    h("p.hint", t("Only this picture is painted again. The present version is kept.")),
    form(
      "form.stack",
      send,
      field(t("Anything to do differently? (optional)"), words),
      h("button.primary", { type: "submit" }, t("Redo")),
    ),
  );
}

export function followUp(view) {
  const files = new Attachments();
  const attached = h("div.attached");
  const drawAttached = () => fill(attached, files.chips(drawAttached));
  const scope = h("span");
  let isOnlyShown = false;
  const shownOfSet = () =>
    view.delivered.length > 1 && view.delivered.find((image) => image.id === view.shown && image.slot);
  const label = t("Ask for a change");
  const request = h("textarea", {
    rows: 1,
    required: true,
    "aria-label": label,
    placeholder: label,
    onkeydown: sendOnEnter,
  });
  const send = () =>
    revise(view, request.value, isOnlyShown && shownOfSet() ? shownOfSet().slot : undefined, files);
  const element = h(
    "div",
    form(
      "form.follow-up",
      send,
      request,
      h(
        "div.controls",
        scope,
        files.picker(view.signal, drawAttached),
        h("button", { type: "submit" }, t("Revise"), icon("arrow")),
      ),
      attached,
    ),
    !view.config.painter &&
      h(
        "p.hint.advice",
        t("To brush edits and paint scenes, start the studio with an image model: --painter."),
      ),
  );
  function draw() {
    element.hidden = !view.delivered.length;
    redraw(
      scope,
      Boolean(shownOfSet()),
      () => shownOfSet() && checkbox(t("Only this picture"), isOnlyShown, (isOn) => (isOnlyShown = isOn)),
    );
  }
  return { element, draw };
}
