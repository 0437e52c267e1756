// Verdicts, with who gave each.

import { h, redraw } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { counted, t } from "../wording/language.js";
import { say } from "../wording/messages.js";

/** @param {Api["Check"]} check */
function checkRow({ text, verdict, checker, detail }) {
  const verdicts = { pass: t("Passed"), fail: t("Failed"), unchecked: t("Unchecked") };
  const checkers = { code: t("by code"), ocr: t("by text recognition"), vision: t("by the vision model") };
  const ruling =
    verdict === "unchecked" ? verdicts.unchecked : `${verdicts[verdict]} · ${checkers[checker] ?? ""}`;

  return h(
    "li",
    { "data-verdict": verdict },
    icon(verdict),
    h("div", h("p", say(text)), h("p.hint", ruling, detail && ` · ${say(detail)}`)),
  );
}

const URGENCY = ["fail", "unchecked", "pass"];

/** @param {Api["Check"][]} checks */
export const checkList = (checks) =>
  h(
    "ul.checks",
    checks.toSorted((a, b) => URGENCY.indexOf(a.verdict) - URGENCY.indexOf(b.verdict)).map(checkRow),
  );

/** @param {Api["Check"][]} checks */
export function tally(checks) {
  const passed = checks.filter((check) => check.verdict === "pass").length;
  if (passed === checks.length) return counted(passed, "1 check passes", "{n} checks pass");
  return t("{passed} of {n} checks pass", { passed, n: checks.length });
}

/** @param {RunView} view */
export function checksPanel(view) {
  const element = h("div");
  function draw() {
    const delivered = !view.picked && view.result;
    const work = view.story.works.get(view.shown);
    const checks = delivered ? [...view.manifest.brief, ...delivered.checkpoints] : (work?.checks ?? []);
    const notes = (delivered || work)?.notes ?? [];
    redraw(element, [checks, notes], () =>
      checks.length
        ? [h("h3", tally(checks)), checkList(checks), notes.map((note) => h("p.hint.note", say(note)))]
        : h("p.hint", t("Checks appear here for each picture that Veduta makes.")),
    );
  }
  return { element, draw };
}
