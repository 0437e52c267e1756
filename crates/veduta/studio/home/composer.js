// The form that starts a run.

import { blobUrl, createRun, goTo } from "../shared/api.js";
import { Attachments } from "../shared/attachments.js";
import { openBrand } from "../shared/brand.js";
import { openBrush } from "../shared/brush.js";
import { completion } from "../shared/completion.js";
import { checkbox, field, fill, form, h, menu, removeButton, sendOnEnter } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { sizes, themes } from "../shared/looks.js";
import { asksBeforePainting, prefer } from "../shared/preferences.js";
import { t } from "../wording/language.js";
import { dataSection } from "./data.js";

// These outlive the page, so that a look at an earlier run or a change of language loses nothing.
const files = new Attachments();
const draft = {
  request: "",
  size: "",
  theme: /** @type {Api["Theme"] | ""} */ (""),
  count: "",
  brand: /** @type {File[]} */ ([]),
  example: false,
  edit: false,
  cast: /** @type {Set<string>} */ (new Set()),
};

/** @param {Api["Config"]} config @param {() => void} onBrand */
function options(config, onBrand) {
  /** @param {"size" | "theme" | "count"} name @param {string[][]} choices */
  const choice = (name, choices) =>
    menu(name, [["", t("Automatic")], ...choices], draft[name], (value) =>
      Object.assign(draft, { [name]: value }),
    );
  /** @param {File[]} brand */
  const useBrand = (brand) => {
    draft.brand = brand;
    onBrand();
  };
  return h(
    "div.options",
    { id: "options", hidden: !(draft.size || draft.theme || draft.count) },
    field(t("Size"), choice("size", sizes())),
    field(t("Theme"), choice("theme", themes())),
    config.painter &&
      field(
        t("Pictures"),
        choice(
          "count",
          ["1", "2", "3", "4", "6", "8"].map((count) => [count, count]),
        ),
      ),
    h("button", { onclick: () => openBrand(useBrand) }, t("Brand…")),
  );
}

/** @param {Api["Member"]} member */
function castMember({ name, description, pictures }) {
  const toggle = () => {
    if (!draft.cast.delete(name)) draft.cast.add(name);
    button.ariaPressed = String(draft.cast.has(name));
  };
  const face = pictures[0] && h("img", { src: blobUrl(String(pictures[0].blob)), alt: "" });
  const button = h(
    "button.chip",
    { "aria-pressed": draft.cast.has(name), title: description, onclick: toggle },
    face,
    h("span", name),
  );
  return button;
}

/** @param {Api["Config"]} config @param {string} request @param {Blob} [mask] */
async function send(config, request, mask) {
  const edit = Boolean(mask) || (draft.edit && files.images.length > 0);
  const order = {
    request,
    edit,
    size: (!edit && draft.size) || undefined,
    theme: draft.theme || undefined,
    count: Number(draft.count) || undefined,
    review: asksBeforePainting(config),
    cast: [...draft.cast],
    example: draft.example,
  };
  const run = await createRun(order, { ...(await files.checked()), brand: draft.brand, mask });
  // The documents stay, for the next picture of the same data.
  Object.assign(draft, { request: "", example: false, edit: false, cast: new Set() });
  await goTo(run);
  files.clearImages();
}

/** @param {Api["Config"]} config @param {File} first */
function editControls(config, first) {
  const brush = () =>
    openBrush(files.preview(first), draft.request, (request, mask) => send(config, request, mask));
  return [
    checkbox(t("Edit {name}", first), draft.edit, (edit) => Object.assign(draft, { edit })),
    config.painter && h("button", { onclick: brush }, icon("brush"), t("Brush a region")),
  ];
}

/** @param {Api["Config"]} config @param {Api["Member"][]} cast @param {AbortSignal} signal */
export function composer(config, cast, signal) {
  const request = h("textarea", {
    required: true,
    rows: 3,
    "aria-label": t("Request"),
    placeholder: t("Describe a poster, a chart or a comparison. Drop in any pictures and documents."),
    oninput: () => {
      draft.request = request.value;
      if (!request.value && draft.example) change({ example: false });
    },
    onkeydown: sendOnEnter,
  });
  request.value = draft.request;

  /** @param {string} text @param {boolean} example */
  function pick(text, example) {
    request.value = text;
    change({ request: text, example });
    make.focus();
  }
  const data = dataSection(config, files, (text) => pick(text, false));

  const attached = h("div.attached");
  /** @param {string} name @param {Partial<typeof draft>} without */
  const chip = (name, without) =>
    h(
      "span.chip",
      icon("document"),
      h("span", name),
      removeButton(name, () => change(without)),
    );
  /** @param {Partial<typeof draft>} [changes] */
  function change(changes) {
    Object.assign(draft, changes);
    fill(
      attached,
      draft.example && chip(t("Example library"), { example: false }),
      draft.brand.length > 0 && chip(t("Brand"), { brand: [] }),
      files.chips(),
      files.images.length > 0 && h("div.edit-controls", editControls(config, files.images[0])),
    );
    data.update();
  }
  files.onChange = change;
  change();

  const more = options(config, change);
  const toggleMore = () => {
    more.hidden = !more.hidden;
    toggle.ariaExpanded = String(!more.hidden);
  };
  const toggle = h(
    "button.quiet",
    { "aria-controls": "options", "aria-expanded": !more.hidden, onclick: toggleMore },
    icon("options"),
    h("span.wide-only", t("Options")),
  );
  const make = h("button.primary", { type: "submit" }, t("Make"), icon("arrow"));
  const element = form(
    "form.composer",
    () => send(config, request.value),
    h("div.typed", request, completion(request, data.names)),
    attached,
    config.painter && cast.length > 0 && h("div.attached", h("span.hint", t("With")), cast.map(castMember)),
    more,
    h(
      "div.controls",
      files.picker(signal),
      toggle,
      config.painter &&
        checkbox(t("Ask before painting"), asksBeforePainting(config), (isOn) => prefer("review", isOn)),
      make,
    ),
  );
  return { element, data: data.element, useExample: (/** @type {string} */ text) => pick(text, true) };
}
