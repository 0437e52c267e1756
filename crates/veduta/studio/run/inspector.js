// The tabs beside the picture: its controls, its data, its facts, its checks, and how it was made.

import { h } from "../shared/dom.js";
import { t } from "../wording/language.js";
import { checksPanel } from "./checks.js";
import { dataPanel } from "./data-panel.js";
import { editPanel } from "./edit-panel.js";
import { factsPanel } from "./facts.js";
import { processPanel } from "./process.js";

/** @param {RunView} view */
export function inspector(view) {
  const panels = {
    edit: { label: t("Edit"), ...editPanel(view) },
    ...(view.understood.has_documents && { data: { label: t("Data"), ...dataPanel(view) } }),
    facts: { label: t("Facts"), ...factsPanel(view) },
    checks: { label: t("Checks"), ...checksPanel(view) },
    process: { label: t("Process"), ...processPanel(view) },
  };
  const names = Object.keys(panels);

  /** Until the user chooses: the work while it goes on, and then what can be changed or has been checked. */
  const current = () => {
    if (names.includes(view.place.tab)) return view.place.tab;
    if (!view.isChangeable) return "process";
    return view.result.page || view.result.layers.length ? "edit" : "checks";
  };
  /** @param {string} name */
  const choose = (name) => {
    view.place.tab = name;
    draw();
    tabs[names.indexOf(name)].focus();
  };
  /** @param {KeyboardEvent} event */
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) choose(names.at((names.indexOf(current()) + step) % names.length));
  };
  const tabs = names.map((name) =>
    h(
      "button",
      { role: "tab", id: `tab-${name}`, "data-key": `tab-${name}`, onclick: () => choose(name), onkeydown },
      panels[name].label,
    ),
  );
  const bodies = names.map((name) => {
    // Working in a panel is a choice too: the run's end must not take it away.
    const onclick = () => Object.assign(view.place, { tab: name });
    return h(
      "div.panel",
      { role: "tabpanel", tabindex: 0, "aria-labelledby": `tab-${name}`, onclick },
      panels[name].element,
    );
  });

  function draw() {
    for (const [at, name] of names.entries()) {
      const [isCurrent, body] = [name === current(), bodies[at]];
      Object.assign(tabs[at], { ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1 });
      body.hidden = !isCurrent;
      if (!isCurrent) continue;
      const wasAtEnd = body.scrollHeight - body.scrollTop - body.clientHeight < 40;
      panels[name].draw();
      // The newest step stays in sight, unless the user has scrolled back to read.
      if (name === "process" && view.isLive && wasAtEnd) body.scrollTop = body.scrollHeight;
    }
  }
  const element = h(
    "aside.inspector",
    { "aria-label": t("About the picture") },
    h("div.tabs", { role: "tablist" }, tabs),
    bodies,
  );
  return { element, draw };
}
