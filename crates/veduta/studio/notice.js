// Why a run rests, and the one action that lets it go on.

import { pageOf } from "./api.js";
import { reword } from "./composer.js";
import { field, form, h, redraw } from "./dom.js";
import { counted, dollars, modelName, t } from "./language.js";
import { thumbnail } from "./thumbnail.js";

/** The way out of a request that led nowhere, or to a plan that is not wanted. */
const wayBack = ({ manifest }) =>
  manifest.revises
    ? h("a.button", { href: pageOf(manifest.revises) }, t("Back to the earlier version"))
    : h("button", { onclick: () => reword(manifest.request) }, t("Change the request"));

const card = (view, { title, body, action, changes = () => ({}), extra }) =>
  form(
    "form.notice",
    () => view.resume(changes()),
    h("h2", title),
    body,
    h(
      "div.inline",
      extra,
      action && h("button.primary", { type: "submit" }, action),
      (!view.delivered.length || view.status === "review") && wayBack(view),
    ),
  );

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
    body: [h("ol.jobs", pendingJobs.map(job), later.map(laterJob)), h("p.hint", terms)],
    action: t("Approve and paint"),
    changes: () => ({ approve: true }),
  };
}

function cap(title, name, reached, step = 1) {
  const limit = h("input", { type: "number", required: true, min: reached, step, value: reached * 2 || 1 });
  return {
    title,
    extra: field(t("New limit"), limit),
    action: t("Resume"),
    changes: () => ({ [name]: Number(limit.value) }),
  };
}

function halted(view, { cause, detail }) {
  const reason = typeof detail === "string" && h("p", detail);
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

export function notice(view) {
  const element = h("div.notices");
  const build = () => {
    if (view.isLive) return [];
    const { ending } = view.story;
    const halt =
      view.manifest.status === "unfinished"
        ? { cause: "interrupted" }
        : view.manifest.stopped && ending?.halt;
    const { missing } = view.manifest;
    return [
      halt && card(view, halted(view, halt)),
      !halt && !view.delivered.length
        ? card(view, { title: t("No picture was made"), body: ending?.message && h("p", ending.message) })
        : ending?.message && h("p.notice", ending.message),
      missing.length > 0 &&
        h(
          "p.notice",
          counted(
            missing.length,
            "1 value was not in the sources, and was not guessed.",
            "{n} values were not in the sources, and were not guessed.",
          ),
        ),
    ];
  };
  return {
    element,
    draw: () => redraw(element, [view.isLive, view.manifest.status, view.story.ending], build),
  };
}
