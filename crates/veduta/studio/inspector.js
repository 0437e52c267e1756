// The tabs beside the picture: its facts, its checks, and how it was made.

import { checksPanel } from "./checks.js";
import { h } from "./dom.js";
import { factsPanel } from "./facts.js";
import { t } from "./language.js";
import { processPanel } from "./process.js";

export function inspector(view) {
  const panels = { facts: factsPanel(view), checks: checksPanel(view), process: processPanel(view) };
  const labels = { facts: t("Facts"), checks: t("Checks"), process: t("Process") };
  const names = Object.keys(panels);
  let chosen = null;

  const isUnderWay = () => !view.delivered.length || view.status === "review";
  /** Until the user chooses: the work while it goes on, and then its grounds. */
  const current = () =>
    chosen ?? (isUnderWay() ? "process" : view.manifest.facts.length ? "facts" : "checks");
  const choose = (name) => {
    chosen = name;
    draw();
    tabs[names.indexOf(name)].focus();
  };
  const onkeydown = (event) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (step) choose(names.at((names.indexOf(current()) + step) % names.length));
  };
  const tabs = names.map((name) =>
    h("button", { role: "tab", id: `tab-${name}`, onclick: () => choose(name), onkeydown }, labels[name]),
  );
  const bodies = names.map((name) => {
    // Working in a panel is a choice too: the run's end must not take it away.
    const attributes = {
      role: "tabpanel",
      tabindex: 0,
      "aria-labelledby": `tab-${name}`,
      onclick: () => (chosen = name),
    };
    return h("div.panel", attributes, panels[name].element);
  });

  function draw() {
    names.forEach((name, index) => {
      const isCurrent = name === current();
      Object.assign(tabs[index], { ariaSelected: isCurrent, tabIndex: isCurrent ? 0 : -1 });
      const body = bodies[index];
      body.hidden = !isCurrent;
      const wasAtEnd = body.scrollHeight - body.scrollTop - body.clientHeight < 40;
      panels[name].draw();
      // The newest step stays in sight, unless the user has scrolled back to read.
      if (name === "process" && view.isLive && wasAtEnd) body.scrollTop = body.scrollHeight;
    });
  }
  return { element: h("aside.inspector", h("div.tabs", { role: "tablist" }, tabs), bodies), draw };
}
