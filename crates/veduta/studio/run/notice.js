// Why a run rests, and the one action that lets it go on.

import { field, form, h, redraw } from "../shared/dom.js";
import { counted, dollars, modelName, t } from "../wording/language.js";
import { say } from "../wording/messages.js";
import { retryForm, unknownWords } from "./retry.js";
import { thumbnail } from "./thumbnail.js";

/** @typedef {{ title: string, body?: any, action?: string, changes?: () => Api["Resumption"], extra?: any }} Card */

/** @param {RunView} view @param {Card} card */
const card = (view, { title, body, action, changes = () => ({}), extra }) =>
  h(
    "section.notice",
    h("h2", title),
    body,
    action &&
      form(
        "form.inline",
        () => view.resume(changes()),
        extra,
        h("button.primary", { type: "submit" }, action),
      ),
    (!view.delivered.length || ["review", "refused"].includes(view.manifest.stopped)) && retryForm(view),
  );

/** @param {Api["Estimate"] | null} estimate */
function price(estimate) {
  if (!estimate) return null;
  const values = {
    paintings: counted(estimate.paintings, "1 painting", "{n} paintings"),
    amount: dollars(estimate.cost),
  };
  if (estimate.is_assumed)
    return t("{paintings}, at a price that is not known. The limit counts {amount}.", values);
  return estimate.cost > 0
    ? t("{paintings}, for about {amount}.", values)
    : t("{paintings}, at no known cost.", values);
}

/** @param {RunView} view */
function review(view) {
  const { pendingJobs, plan, revision, settings } = view.story;
  // Approval covers the pictures that build on these too, though their prompts are not written yet.
  const later = revision ? [] : plan.filter(({ id }) => !pendingJobs.some(({ slot }) => slot === id));
  const laterJob = ({ id, goal }) =>
    h("li", h("span.slot", id), h("div", h("p", goal), h("p.hint", t("Follows from the above."))));
  const job = ({ slot, prompt, base, overlay, references }) => {
    const ids = [base, overlay, references]
      .flat()
      .filter(Boolean)
      .map((given) =>
        String(given.image ?? given)
          .split(":")[0]
          .trim(),
      );
    return h(
      "li",
      h("span.slot", String(slot)),
      h(
        "div",
        h("p.prompt", String(prompt)),
        h(
          "div.thumbnails",
          ids.map((id) => thumbnail(view, id)),
        ),
      ),
    );
  };
  const terms = t(
    "Nothing has been painted yet. Approving lets {painter} paint and repair, up to {n} paintings and {amount} of known cost.",
    {
      painter: modelName(view.config.painter) ?? t("Painter"),
      n: settings.caps.paints,
      amount: dollars(settings.caps.cost),
    },
  );
  return {
    title: counted(
      pendingJobs.length + later.length,
      "Ready to paint 1 picture",
      "Ready to paint {n} pictures",
    ),
    body: [
      h("ol.jobs", pendingJobs.map(job), later.map(laterJob)),
      h("p.estimate", price(view.understood.estimate)),
      h("p.hint", terms),
    ],
    action: t("Approve and paint"),
    changes: () => ({ approve: true }),
  };
}

/** @param {string} title @param {string} name @param {number} reached */
function cap(title, name, reached, step = "1") {
  const limit = h("input", { type: "number", required: true, min: reached, step, value: reached * 2 || 1 });
  return {
    title,
    extra: field(t("New limit"), limit),
    action: t("Resume"),
    changes: () => ({ [name]: Number(limit.value) }),
  };
}

/** @param {RunView} view @param {{ cause: string, detail?: any }} halt */
function halted(view, { cause, detail }) {
  const reason = typeof detail === "string" && h("p", say(detail));
  switch (cause) {
    case "review":
      return review(view);
    case "turn_cap":
      return cap(t("Steps reached their limit of {n}", { n: detail }), "max_turns", detail);
    case "paint_cap":
      return cap(t("Paintings reached their limit of {n}", { n: detail }), "max_paints", detail);
    case "cost_cap":
      return cap(
        t("The next call would pass the limit of {amount}", { amount: dollars(detail) }),
        "max_cost",
        detail,
        "any",
      );
    case "unknown_outcome":
      return {
        title: t("A painting was sent, and no answer came"),
        body: [reason, h("p.hint", t("It may have been billed, so it was not sent again."))],
        action: t("Pay for another"),
        changes: () => ({ repaint: true }),
      };
    case "refused":
      return { title: t("The painter declined"), body: reason };
    case "repetition":
      return { title: t("The planner kept repeating itself"), action: t("Resume") };
    case "infrastructure":
      return { title: t("A model or a source failed"), body: reason, action: t("Try again") };
    default:
      return {
        title: t("Stopped"),
        body: h("p.hint", t("Resuming goes on from here, and repeats no finished call.")),
        action: t("Resume"),
      };
  }
}

/** @param {Api["Changed"][]} changes */
function changeList(changes) {
  /** @param {Api["Changed"]} change */
  const line = ({ subject, label, before, after }) =>
    h("li", `${[subject, label].filter(Boolean).join(", ")}: ${before ?? t("new")} → ${after ?? t("gone")}`);
  const summary = counted(changes.length, "1 value changed", "{n} values changed");
  return changes.length
    ? h(
        "details.notice.changes",
        { open: changes.length <= 4 },
        h("summary", summary),
        h("ul", changes.slice(0, 200).map(line)),
      )
    : h("p.notice", t("No value changed."));
}

/** @param {RunView} view */
export function notice(view) {
  const element = h("div.notices");
  const build = () => {
    if (view.isLive) return [];
    const { status, stopped, missing, changes, message: whole } = view.manifest;
    const { ending } = view.story;
    const halt = status === "unfinished" ? { cause: "interrupted" } : stopped && ending?.halt;
    const message = say(stopped ? ending?.message : whole);
    const hasUnknown = view.understood.unknown.length > 0;
    const lacking = missing
      .slice(0, 6)
      .map(({ subject, label }) => `${say(subject)} (${say(label)})`)
      .join(", ");
    const isOnlyUnknown = hasUnknown && missing.length <= view.understood.unknown.length;
    return [
      hasUnknown && unknownWords(view),
      halt && card(view, halted(view, halt)),
      !stopped && !halt && !view.delivered.length
        ? card(view, { title: t("No picture was made"), body: message && h("p", message) })
        : message && !isOnlyUnknown && h("p.notice", message),
      missing.length > 0 &&
        !message &&
        h("p.notice", t("Not shown, and not guessed: {lacking}", { lacking })),
      changes && view.delivered.length > 0 && changeList(changes),
    ];
  };
  const inputs = () => [view.isLive, view.manifest.status, view.manifest.stopped && view.story.ending];
  return { element, draw: () => redraw(element, inputs(), build) };
}
