// Completes the names of columns and their values while a request is typed.

import { t } from "../wording/language.js";
import { fill, h, isComposing } from "./dom.js";

const MOST = 6;
const LONGEST_START = 40;

/** Columns first. @param {{ columns: Api["Column"][] }[]} tables */
export function namesIn(tables) {
  const columns = tables.flatMap((table) => table.columns);
  const values = columns.flatMap((column) => column.values.slice(0, 100));
  return [
    ...new Set([...columns.map((column) => column.name), ...values.filter((value) => value.length < 40)]),
  ];
}

/** The names that the end of a text begins, by the longest end that begins any. @param {string} typed @param {string[]} names */
function completions(typed, names) {
  for (let start = Math.max(0, typed.length - LONGEST_START); start < typed.length; start++) {
    const begun = typed.slice(start).toLowerCase();
    const isHan = /^\p{Script=Han}/u.test(begun);
    const opensWord = isHan || (/^[\p{L}\p{N}]./u.test(begun) && !/[A-Za-z\d]/.test(typed[start - 1] ?? ""));
    const found = opensWord ? names.filter((name) => name.toLowerCase().startsWith(begun)) : [];
    const isWhole = found.some((name) => name.length === begun.length);
    if (found.length) return { start, found: isWhole ? [] : found.slice(0, MOST) };
  }
  return { start: 0, found: [] };
}

/**
 * The list that goes under `input`. Tab takes the first name, and arrows and Enter any other.
 * @param {HTMLTextAreaElement} input @param {() => string[]} names
 */
export function completion(input, names) {
  const list = h("div.completions", {
    role: "listbox",
    id: "completions",
    "aria-label": t("Columns"),
    hidden: true,
  });
  let offered = completions("", []);
  let active = -1;

  /** @param {string} name */
  const take = (name) => {
    const space = /\p{Script=Han}$/u.test(name) ? "" : " ";
    input.setRangeText(name + space, offered.start, input.selectionEnd, "end");
    input.dispatchEvent(new Event("input"));
    offer(false);
  };
  /** @param {string} name @param {number} at */
  const option = (name, at) => {
    const attributes = { role: "option", id: `completion-${at}`, "aria-selected": at === active };
    // Pressing would otherwise take the focus from the request.
    const onmousedown = (/** @type {MouseEvent} */ event) => event.preventDefault();
    return h("span", { ...attributes, onmousedown, onclick: () => take(name) }, name);
  };
  function draw() {
    list.hidden = !offered.found.length;
    fill(list, offered.found.map(option));
    if (active < 0) input.removeAttribute("aria-activedescendant");
    else input.setAttribute("aria-activedescendant", `completion-${active}`);
  }
  /** @param {boolean} isWanted */
  function offer(isWanted) {
    offered = completions(input.value.slice(0, input.selectionEnd), isWanted ? names() : []);
    active = -1;
    draw();
  }

  input.setAttribute("aria-autocomplete", "list");
  input.setAttribute("aria-controls", list.id);
  input.addEventListener("input", () => offer(true));
  input.addEventListener("blur", () => offer(false));
  // Before the request's own Enter.
  input.addEventListener(
    "keydown",
    (event) => {
      const { found } = offered;
      const step = { ArrowDown: 1, ArrowUp: found.length - 1 }[event.key];
      if (!found.length || isComposing(event) || event.shiftKey) return;
      if (step !== undefined) active = (Math.max(active, step === 1 ? -1 : 0) + step) % found.length;
      else if (event.key === "Tab" || (event.key === "Enter" && active >= 0))
        take(found[Math.max(active, 0)]);
      else if (event.key === "Escape") offer(false);
      else return;
      event.preventDefault();
      draw();
    },
    { capture: true },
  );
  return list;
}
