// The run step by step: what was asked of each tool, and what came of it.

import { h, redraw, sourceLink } from "../shared/dom.js";
import { t } from "../wording/language.js";
import { say } from "../wording/messages.js";
import { checkList, tally } from "./checks.js";
import { thumbnail } from "./thumbnail.js";

/** @param {string} [tool] */
export function stepName(tool) {
  const names = new Map([
    [undefined, t("Reading the request")],
    ["search_text", t("Searching the sources")],
    ["read_page", t("Reading")],
    ["query", t("Querying")],
    ["search_images", t("Finding pictures")],
    ["search_by_image", t("Finding similar pictures")],
    ["inspect", t("Looking closely")],
    ["compose", t("Typesetting")],
    ["plan", t("Planning")],
    ["paint", t("Painting")],
    ["retouch", t("Retouching")],
    ["reflect", t("Judging the drafts")],
    ["finish", t("Finishing")],
  ]);
  return names.get(tool) ?? t("An unusable reply");
}

/**
 * The arguments are the policy's own, and may have any shape.
 * @param {any} given
 */
function topic(given) {
  const asked = given?.queries ?? given?.source ?? given?.question ?? given?.title;
  return [asked]
    .flat()
    .filter((part) => typeof part === "string")
    .join(" · ");
}

/** @param {RunEvent} event */
const passage = ({ title, headings = [], fields, origin }) =>
  h(
    "details.passage",
    h("summary", [title, ...headings].join(" › ")),
    h(
      "blockquote",
      fields.map(({ key, text }) => h("p", key && h("span.hint", `${key}: `), text)),
    ),
    h("p.hint", sourceLink(origin.location)),
  );

/** @param {{ id: string, goal: string, checkpoints: string[] }} slot */
const slot = ({ id, goal, checkpoints }) =>
  h(
    "div.planned",
    h("span.slot", id),
    h(
      "div",
      h("p", goal),
      h(
        "ul.hint",
        checkpoints.map((text) => h("li", say(text))),
      ),
    ),
  );

/** @param {RunView} view @param {RunEvent} event */
function work(view, { image, job, prompt, checks, notes = [] }) {
  const name = !job
    ? t("Typeset layer")
    : job.base
      ? t("Change to picture {slot}", job)
      : t("Draft of picture {slot}", job);
  const faults = checks.filter((check) => check.verdict === "fail");
  return h(
    "div.work",
    thumbnail(view, image, name),
    h("div", h("strong", name), h("p.hint", tally(checks))),
    faults.length > 0 && checkList(faults),
    h(
      "details",
      h("summary", t("Details")),
      prompt && h("blockquote", prompt),
      checkList(checks.filter((check) => check.verdict !== "fail")),
      notes.map((note) => h("p.hint", say(note))),
    ),
  );
}

/** @param {RunView} view @param {string} image @param {...any} words */
const remark = (view, image, ...words) => h("div.remark", thumbnail(view, image), h("div", words));

/** @param {RunView} view @param {RunEvent} event */
function outcome(view, event) {
  switch (event.event) {
    case "passage_found":
      return passage(event);
    case "picture_rejected":
      return h(
        "div.rejected",
        h("strong", t("Rejected")),
        " ",
        sourceLink(event.location),
        h("p", say(event.reason)),
      );
    case "inspected":
      return remark(view, event.image, h("p", event.answer));
    case "planned":
      return event.slots.map(slot);
    case "composed":
    case "drafted":
      return work(view, event);
    case "reflected": {
      const decisions = {
        accept: t("Accepted"),
        repair: t("To be repaired"),
        redo: t("To be painted again"),
      };
      return remark(
        view,
        event.image,
        h("strong", decisions[event.decision]),
        event.defects.map((defect) => h("p.hint", say(defect))),
      );
    }
    case "observed":
      return !event.ok && h("p.rejected", say(event.text));
    default:
      return null;
  }
}

/** @param {RunView} view @param {Step} step */
function step(view, { tool, arguments: given, reasoning, events }) {
  const found = events.filter((event) => event.event === "picture_added" && event.kind === "found");
  return [
    h("h3", stepName(tool)),
    topic(given) && h("p.hint.topic", topic(given)),
    reasoning && h("details.passage", h("summary", t("Reasoning")), h("blockquote", reasoning)),
    h(
      "div.thumbnails",
      found.map(({ id }) => thumbnail(view, id)),
    ),
    events.map((event) => outcome(view, event)),
  ];
}

/** @param {RunView} view */
export function processPanel(view) {
  const { story } = view;
  const opening = h("li");
  const element = h("ol.steps", opening);
  function draw() {
    redraw(opening, story.inputs.length, () => [
      h("h3", stepName()),
      h(
        "div.thumbnails",
        story.inputs.map(({ id }) => thumbnail(view, id)),
      ),
    ]);
    story.steps.forEach((each, index) => {
      const item = element.children[index + 1] ?? element.appendChild(h("li"));
      redraw(item, each.events.length, () => step(view, each));
    });
    element.classList.toggle("working", view.isLive);
  }
  return { element, draw };
}
