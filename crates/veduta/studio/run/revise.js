// The ways to change a result. Each starts a new run, so the earlier version stays.

import { blobUrl, startRun } from "../shared/api.js";
import { Attachments } from "../shared/attachments.js";
import { openBrush } from "../shared/brush.js";
import { completion, namesIn } from "../shared/completion.js";
import { checkbox, field, fill, form, h, redraw, sendOnEnter } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { openDialog } from "../shared/overlays.js";
import { asksBeforePainting } from "../shared/preferences.js";
import { t } from "../wording/language.js";

/** @param {RunView} view @param {string} request @param {string} [only] @param {Files} [files] */
const revise = (view, request, only, files) =>
  startRun(
    { request, revises: view.id, only: only ?? undefined, review: asksBeforePainting(view.config) },
    files,
  );

/** @param {RunView} view */
export const brushPicture = (view) =>
  openBrush(blobUrl(view.result.blob), "", (request, mask) =>
    revise(view, request, view.result.slot, { mask }),
  );

/** @param {RunView} view */
export function openRedo(view) {
  const { slot, number } = view.result;
  const words = h("input", { type: "text", autofocus: true });
  const send = () =>
    revise(view, words.value.trim() ? t("Redo: {words}", { words: words.value.trim() }) : t("Redo"), slot);
  openDialog(
    "small",
    t("Repaint picture {n}", { n: number }),
    h("p.hint", t("Only this picture is painted again. The present version is kept.")),
    form(
      "form.stack",
      send,
      field(t("Anything to do differently? (optional)"), words),
      h("button.primary", { type: "submit" }, t("Repaint")),
    ),
  );
}

/** @param {RunView} view */
export function followUp(view) {
  const files = new Attachments();
  const attached = h("div.attached");
  files.onChange = () => fill(attached, files.chips());
  const scope = h("span");
  let isOnlyShown = false;
  const shownOfSet = () => view.delivered.length > 1 && view.result.slot;
  const label = t("Ask for a change");
  const request = h("textarea", {
    rows: 1,
    required: true,
    "aria-label": label,
    placeholder: label,
    onkeydown: sendOnEnter,
  });
  const send = async () =>
    revise(view, request.value, (isOnlyShown && shownOfSet()) || undefined, await files.checked());
  const element = h(
    "div",
    form(
      "form.follow-up",
      send,
      h(
        "div.typed",
        request,
        completion(request, () => namesIn(view.understood.tables)),
      ),
      h(
        "div.controls",
        scope,
        files.picker(view.signal),
        h("button", { type: "submit" }, t("Revise"), icon("arrow")),
      ),
      attached,
    ),
  );
  function draw() {
    element.hidden = !view.delivered.length || view.manifest.stopped === "review";
    redraw(
      scope,
      Boolean(shownOfSet()),
      () =>
        shownOfSet() &&
        checkbox(t("Only this picture"), isOnlyShown, (isOn) => {
          isOnlyShown = isOn;
        }),
    );
  }
  return { element, draw };
}
