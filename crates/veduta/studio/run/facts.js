// Every value in the picture, each opening to the words of its source.

import { h, redraw, sourceLink } from "../shared/dom.js";
import { t } from "../wording/language.js";

/**
 * A carrier's fact, in the manifest's shape.
 * @param {Record<string, any>} fact
 */
const asInManifest = (fact) => ({
  ...fact,
  evidence: fact.source,
  source: fact.location || fact.source,
  inputs: fact.inputs?.map(asInManifest),
});

/** @param {Api["Fact"]} fact */
function highlighted({ quote, context }) {
  const start = context.indexOf(quote);
  if (start < 0) return h("mark", quote);
  return [context.slice(0, start), h("mark", quote), context.slice(start + quote.length)];
}

/** @param {Api["Fact"]} fact @param {RunView["story"]} story */
function grounds(fact, story) {
  const passage = story.passages.get(fact.evidence);
  const remarks = [
    fact.basis === "model_read" && t("Read from a picture by a model."),
    fact.basis === "computed" && t("Computed from the values below."),
    fact.basis === "queried" && fact.context,
    fact.policy_wording && t("The wording shown is the planner’s, not the source’s."),
    ...(fact.notes ?? []),
  ];
  const source = fact.evidence === "request" ? t("Your request") : sourceLink(fact.source);
  return h(
    "div.grounds",
    h("blockquote", fact.basis === "queried" ? h("mark", fact.quote) : highlighted(fact)),
    fact.basis !== "computed" &&
      h("p.hint", source, passage && ` · ${[passage.title, ...(passage.headings ?? [])].join(" › ")}`),
    remarks.filter(Boolean).map((remark) => h("p.hint", remark)),
    fact.inputs?.map((input) => grounds(input, story)),
  );
}

/** @param {Api["Fact"]} fact @param {RunView["story"]} story */
const row = (fact, story) =>
  fact.value === undefined
    ? h("div.fact.missing", h("span", fact.label), h("em", t("Not in the sources")))
    : h(
        "details.fact",
        { name: "fact" },
        h("summary", h("span", fact.label), h("strong", fact.display ?? fact.value)),
        grounds(fact, story),
      );

/** @param {{ facts: Api["Fact"][], missing: any[], credits?: string[] }} cited @param {RunView["story"]} story */
function list({ facts, missing, credits = [] }, story) {
  const subjects = [...Map.groupBy([...facts, ...missing], (fact) => fact.subject)];
  return [
    h("p.hint", facts.length ? t("Open a value to see the words of its source.") : t("No values are cited.")),
    subjects.map(([subject, rows]) =>
      h(
        "section.subject",
        h("h3", subject),
        rows.map((fact) => row(fact, story)),
      ),
    ),
    credits.length > 0 &&
      h(
        "section.credits",
        h("h3.eyebrow", t("Credits")),
        credits.map((credit) => h("p.hint", credit)),
      ),
  ];
}

/** @param {RunView} view */
export function factsPanel(view) {
  const element = h("div");
  function draw() {
    const carrier = view.story.latestCarrier;
    const cited = view.delivered.length
      ? view.manifest
      : { facts: carrier?.facts.map(asInManifest) ?? [], missing: carrier?.missing ?? [] };
    redraw(element, [cited.facts, cited.missing, view.story.passages.size], () => list(cited, view.story));
  }
  return { element, draw };
}
