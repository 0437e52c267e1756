// One run, live or finished: its picture on the left, and what was understood on the right.

import { h, plain, redraw } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { statusBadge } from "../shared/status.js";
import { counted, dollars, t } from "../wording/language.js";
import { say } from "../wording/messages.js";
import { inspector } from "./inspector.js";
import { notice } from "./notice.js";
import { followUp } from "./revise.js";
import { stage } from "./stage.js";
import { undoAndRedo, versionStrip } from "./versions.js";
import { RunView } from "./view.js";

/** @param {Api["Usage"]} usage @param {boolean} isLive */
function spending({ cost, known_cost: known, paintings, may_have_been_billed: doubtful }, isLive) {
  const unknown = known > 0 ? t("At least {amount}", { amount: dollars(known) }) : t("Cost unknown");
  return [
    cost === null ? unknown : t("Cost {amount}", { amount: dollars(cost) }),
    paintings > 0 && counted(paintings, "1 painting", "{n} paintings"),
    // The ledger also counts a painting that is merely on its way.
    !isLive && doubtful > 0 && t("{n} more may have been billed", { n: doubtful }),
  ].filter(Boolean);
}

/** @param {string} id @param {Api["Config"]} config @param {AbortSignal} signal */
export async function runPage(id, config, signal) {
  const view = await RunView.open(id, config, signal);
  const { request, revises } = view.manifest;
  const status = h("span", { role: "status" });
  const usage = h("span.usage");
  const problem = h("p.problem.floating", { role: "alert", onclick: () => view.fail(new Error()) });
  const stop = h(
    "button",
    { onclick: () => view.stop().catch((error) => view.fail(error)) },
    icon("stop"),
    t("Stop"),
  );
  const [steps, side] = [undoAndRedo(view), inspector(view)];
  const parts = [notice(view), stage(view), followUp(view), versionStrip(view)];
  const element = h(
    "div.run",
    { "data-family": view.place.family, "data-run": view.id },
    h(
      "div.desk",
      h(
        "header",
        h("h1", view.understood.first_request),
        h("div.meta", status, usage, revises && h("span.latest", say(request)), stop, steps.element),
      ),
      parts.map((part) => part.element),
    ),
    side.element,
    problem,
  );

  view.onChange = () => {
    redraw(status, view.status, () => statusBadge(view.status));
    const waiting =
      view.isLive && view.wait && t("Waiting {seconds} s: {why}", { ...view.wait, why: say(view.wait.why) });
    usage.textContent = waiting || spending(view.manifest.usage, view.isLive).join(" · ");
    redraw(problem, view.problem, () => view.problem);
    stop.hidden = !view.isLive || view.isStopping;
    element.classList.toggle("changing", view.isChanging);
    for (const part of [...parts, steps, side]) part.draw();
  };
  view.onChange();
  view.follow();
  if (!signal.aborted) {
    document.title = `${plain(view.understood.first_request).slice(0, 60)} · Veduta`;
    view.takeUpWaiting();
  }
  return element;
}
