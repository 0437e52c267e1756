// Builds elements. Strings only ever become text nodes, so no request, page or model can inject markup.

import { t } from "../wording/language.js";
import { icon } from "./icons.js";

/** @param {unknown} value */
const isPresent = (value) => value !== null && value !== undefined && value !== false && value !== "";
/** Without overrides of direction, which would reorder the words and figures around them. @param {string} text */
export const plain = (text) => text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
/** @param {any[]} children @returns {(Node | string)[]} */
const nodes = (children) =>
  children
    .flat(Infinity)
    .filter(isPresent)
    .map((child) => (typeof child === "string" ? plain(child) : child));

/**
 * `h("button.primary", { onclick }, "Make")`. The attributes may be left out.
 * @template {string} S @param {S} selector @param {...any} children @returns {ElementOf<S>}
 */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  if (tag === "button") element.setAttribute("type", "button");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("aria-") && typeof value === "boolean")
      element.setAttribute(name, String(value));
    else if (isPresent(value) || name === "alt")
      element.setAttribute(name, value === true ? "" : (value ?? ""));
  }
  element.append(...nodes(children));
  return /** @type {ElementOf<S>} */ (element);
}

export const focusedKey = () => document.activeElement?.getAttribute("data-key");

/** @param {Element} within @param {string} key */
export const focusKey = (within, key) =>
  /** @type {HTMLElement} */ (within.querySelector(`[data-key="${CSS.escape(key)}"]`))?.focus({
    preventScroll: true,
  });

/**
 * Replaces the children. The keyboard's focus returns to the control that has the same `data-key`.
 * @param {Element} element @param {...any} children
 */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) && focusedKey();
  element.replaceChildren(...nodes(children));
  if (focused) focusKey(element, focused);
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Fills only if `inputs` changed, so a live run does not close a quote or reset a slider.
 * @param {Element} element @param {unknown} inputs @param {() => any} build
 */
export function redraw(element, inputs, build) {
  const key = JSON.stringify(inputs ?? null);
  if (drawnFrom.get(element) === key) return;
  drawnFrom.set(element, key);
  fill(element, build());
}

/** @param {string} label @param {HTMLElement} control */
export const field = (label, control) => h("label.field", h("span", label), control);

/** @param {string} label @param {boolean} checked @param {(isOn: boolean) => unknown} onchange */
export function checkbox(label, checked, onchange, key = label) {
  const box = h("input", {
    type: "checkbox",
    checked,
    "data-key": key,
    onchange: () => onchange(box.checked),
  });
  return h("label.tick", box, label);
}

/**
 * @param {string} key @param {string[][]} options each a value and its name @param {string | null | undefined} chosen
 * @param {(value: any) => unknown} onchange @param {string} [label] where no field names it
 */
export function menu(key, options, chosen, onchange, label) {
  const select = h("select", {
    "data-key": key,
    "aria-label": label,
    onchange: () => onchange(select.value),
  });
  select.append(
    ...options.map(([value, name]) => new Option(plain(name), value, false, value === (chosen ?? ""))),
  );
  return select;
}

/**
 * An input whose value is taken on Enter, or when the user leaves it.
 * @param {string} key @param {unknown} value @param {(value: string) => unknown} onchange @param {object} [attributes]
 */
export function entry(key, value, onchange, attributes = {}) {
  const input = h("input", { type: "text", "data-key": key, value: String(value ?? ""), ...attributes });
  input.addEventListener("change", () => input.reportValidity() && onchange(input.value.trim()));
  return input;
}

/** @param {string} name @param {() => unknown} onclick */
export const removeButton = (name, onclick) =>
  h("button.quiet", { "aria-label": t("Remove {name}", { name }), onclick }, icon("close"));

/** A table that scrolls by itself. @param {string} label @param {any[]} headings @param {any[][]} rows each led by its own heading */
export const grid = (label, headings, rows) =>
  h(
    "div.grid",
    { tabindex: 0, role: "group", "aria-label": label },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((heading) => h("th", { scope: "col" }, heading)),
        ),
      ),
      h(
        "tbody",
        rows.map(([first, ...cells]) =>
          h(
            "tr",
            h("th", { scope: "row" }, first),
            cells.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );

/** Where evidence came from. Only a web address becomes a link. @param {string} location */
export const sourceLink = (location) =>
  /^https?:\/\//i.test(location)
    ? h(
        "a",
        { href: location, target: "_blank", rel: "noopener noreferrer" },
        location.replace(/^https?:\/\//i, ""),
      )
    : h("span", location);

/** Whether a key belongs to Chinese input that is still being composed. @param {KeyboardEvent} event */
export const isComposing = (event) => event.isComposing || event.keyCode === 229;

/** Enter sends and Shift+Enter breaks the line. @param {KeyboardEvent & { target: HTMLTextAreaElement }} event */
export function sendOnEnter(event) {
  if (event.key !== "Enter" || event.shiftKey || event.defaultPrevented || isComposing(event)) return;
  if (matchMedia("(pointer: coarse)").matches) return;
  event.preventDefault();
  event.target.form.requestSubmit();
}

/**
 * A form that cannot be sent again until `send` is done, and that shows why sending failed.
 * @param {string} selector @param {() => unknown} send @param {...any} children
 */
export function form(selector, send, ...children) {
  const problem = h("p.problem", { role: "alert" });
  const element = h(selector, ...children, problem);
  element.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (element.ariaBusy === "true") return;
    element.ariaBusy = "true";
    problem.textContent = "";
    try {
      await send();
    } catch (error) {
      problem.textContent = error.message;
    } finally {
      element.ariaBusy = "false";
    }
  });
  return element;
}
