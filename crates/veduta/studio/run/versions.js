// A picture's versions, with undo and redo, which only go from one to another.

import { cover } from "../history.js";
import { goTo, pageOf } from "../shared/api.js";
import { h, redraw } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { t } from "../wording/language.js";
import { say } from "../wording/messages.js";

/** So many on each side of the present one are shown, until all are asked for. */
const NEAR = 4;

/** A change by hand that was refused left nothing. @param {RunView} view */
const kept = ({ versions, id }) =>
  versions.filter(
    ({ run, request, pictures }) => pictures !== 0 || run === id || !/^(By hand: |Refresh$)/.test(request),
  );

/** @param {RunView} view */
export function undoAndRedo(view) {
  const earlier = () => view.versions.find(({ run }) => run === view.manifest.revises);
  const later = () => {
    const children = view.versions.filter(({ revises, pictures }) => revises === view.id && pictures > 0);
    return children.find(({ run }) => view.place.undone.includes(run)) ?? children.at(-1);
  };
  const undo = () => {
    if (!earlier() || view.isLive || view.isChanging) return;
    view.place.undone.push(view.id);
    goTo(earlier().run);
  };
  const redo = () => later() && !view.isChanging && goTo(later().run);

  /** @param {KeyboardEvent & { target: Element }} event */
  const onKey = (event) => {
    const typed = /** @type {HTMLInputElement} */ (
      event.target.closest("textarea, input[type=text], input[type=number]")
    );
    // Words that are still being typed have the browser's own undo.
    const isTaken = (typed && typed.value !== typed.defaultValue) || document.querySelector("dialog[open]");
    const act = { z: event.shiftKey ? redo : undo, y: redo }[event.key.toLowerCase()];
    if (!act || !(event.ctrlKey || event.metaKey) || event.altKey || isTaken) return;
    event.preventDefault();
    act();
  };
  document.addEventListener("keydown", onKey, { signal: view.signal });

  /** @param {string} name @param {string} label @param {string} keys @param {() => unknown} onclick */
  const button = (name, label, keys, onclick) =>
    h(
      "button.quiet",
      { "aria-label": label, title: `${label} (${keys})`, "data-key": name, onclick },
      icon(name),
    );
  const buttons = [
    button("undo", t("Undo"), "Ctrl+Z", undo),
    button("redo", t("Redo the change"), "Ctrl+Shift+Z", redo),
  ];
  function draw() {
    buttons[0].ariaDisabled = String(!earlier() || view.isLive);
    buttons[1].ariaDisabled = String(!later());
  }
  return { element: h("span.undoing", buttons), draw };
}

/** @param {RunView} view */
export function versionStrip(view) {
  const element = h("section.versions");
  let isWhole = false;
  function build() {
    const all = kept(view);
    const now = all.findIndex(({ run }) => run === view.id);
    /** @param {Api["Version"]} version @param {number} at */
    const link = ({ run, request, revises, pictures }, at) => {
      if (!isWhole && Math.abs(at - now) > NEAR) return null;
      const parent = all.findIndex((other) => other.run === revises);
      const name =
        parent >= 0 && parent !== at - 1
          ? t("Version {n}, from {parent}", { n: at + 1, parent: parent + 1 })
          : t("Version {n}", { n: at + 1 });
      const attributes = { href: pageOf(run), "aria-current": at === now && "page", "data-key": run };
      return h("a", attributes, cover(run, pictures > 0), h("strong", name), h("span.request", say(request)));
    };
    const showAll = () => {
      isWhole = true;
      view.changed();
    };
    const links = all.map(link);
    return (
      all.length > 1 && [
        h("h2.eyebrow", t("Versions")),
        links.includes(null) &&
          h("button.quiet", { onclick: showAll, "data-key": view.id }, t("Show all {n}", { n: all.length })),
        h("nav", { "aria-label": t("Versions") }, links),
      ]
    );
  }
  return { element, draw: () => redraw(element, [view.versions, isWhole], build) };
}
