// What floats over the page: dialogs and brief messages.

import { t } from "../wording/language.js";
import { h } from "./dom.js";
import { icon } from "./icons.js";

/**
 * A native modal, which traps the focus, gives it back, and closes on Escape.
 * @param {string} kind @param {string} title @param {...any} content
 */
export function openDialog(kind, title, ...content) {
  const close = h("button.quiet", { "aria-label": t("Close"), onclick: () => dialog.close() }, icon("close"));
  const dialog = h(
    `dialog.${kind}`,
    {
      "aria-label": title,
      closedby: kind === "brush" ? "closerequest" : "any",
      onclose: () => dialog.remove(),
    },
    h("header", h("h2", title), close),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export function closeDialogs() {
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
}

let fading;

/** @param {string} message */
export function toast(message) {
  const element = document.getElementById("toast");
  element.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => element.replaceChildren(), 6000);
}
