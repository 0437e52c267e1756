// What can be pointed at on the picture: its titles, its blocks and its marks.

import { getSpots } from "../shared/api.js";
import { entry, fill, focusKey, h, isComposing } from "../shared/dom.js";
import { t } from "../wording/language.js";
import { markCard } from "./mark-card.js";

/** How near a click has to come to a thin mark, as a share of the picture's width. */
const REACH = 0.008;

/** @param {Api["Spot"]} spot */
const keyOf = ({ kind, block, mark }) => `spot/${kind}/${block}/${mark}`;
/** @param {Api["Spot"]} spot */
const area = ({ bounds: [left, top, right, bottom] }) => (right - left) * (bottom - top);

/** @param {Api["Spot"]} spot */
function labelOf({ kind, name, series, value, block }) {
  if (kind === "mark")
    return [series ? `${name} · ${series}` : name, value].filter(Boolean).join(": ") || t("A mark");
  if (kind === "block") return t("Block {n}: {name}", { n: block, name });
  return t("Retype “{name}”", { name });
}

/** @param {HTMLImageElement} picture @param {number} x @param {number} y */
function colourAt(picture, x, y) {
  const pen = h("canvas", { width: 1, height: 1 }).getContext("2d");
  pen.drawImage(picture, -Math.floor(x), -Math.floor(y));
  return pen.getImageData(0, 0, 1, 1).data;
}

/**
 * The smallest spot at a point of the picture. Slices and places have boxes that overlap, and go by their colour.
 * @param {Api["Spot"][]} spots @param {HTMLImageElement} picture @param {number} x @param {number} y
 */
function spotAt(spots, picture, x, y) {
  /** @param {number} reach */
  const within = (reach) =>
    spots.filter(
      ({ bounds: [left, top, right, bottom] }) =>
        x > left - reach && x < right + reach && y > top - reach && y < bottom + reach,
    );
  const inside = within(0).some(({ kind }) => kind !== "block")
    ? within(0)
    : within(REACH * picture.naturalWidth);
  const seen = inside.filter((spot) => spot.colour).length > 1 && colourAt(picture, x, y);
  /** @param {Api["Spot"]} spot */
  const isOther = ({ colour }) =>
    Number(Boolean(seen && colour?.some((level, at) => Math.abs(level - seen[at]) > 12)));
  return inside.toSorted((a, b) => isOther(a) - isOther(b) || area(a) - area(b))[0];
}

/** @param {RunView} view @param {HTMLImageElement} picture @param {HTMLElement} below where a mark's card goes */
export function spotLayer(view, picture, below) {
  const { width, height, number } = view.result;
  const element = h("div.spots", {
    role: "toolbar",
    "aria-label": t("Parts of the picture. Arrow keys move among them."),
  });
  /** @type {Map<Api["Spot"], HTMLButtonElement>} */
  const buttons = new Map();

  /** @template {HTMLElement} E @param {E} box @param {Api["Spot"]} spot */
  function placed(box, { bounds: [left, top, right, bottom] }) {
    const shares = {
      left: left / width,
      top: top / height,
      width: (right - left) / width,
      height: (bottom - top) / height,
    };
    for (const [side, share] of Object.entries(shares)) box.style.setProperty(`--${side}`, `${share * 100}%`);
    return box;
  }

  /** @param {Api["Spot"]} spot */
  function retype(spot) {
    const change = (/** @type {string} */ words) => {
      view.place.spot = keyOf(spot);
      view.adjust(spot.kind === "title" ? { block: spot.block, title: words } : { subtitle: words });
    };
    const input = placed(
      entry("retyped", spot.name, change, { class: "retyped", "aria-label": t("New words") }),
      spot,
    );
    input.addEventListener("keydown", (event) => {
      if (event.key === "Escape") input.value = spot.name;
      if (!["Enter", "Escape"].includes(event.key) || isComposing(event)) return;
      event.preventDefault();
      buttons.get(spot).focus();
    });
    input.addEventListener("blur", () => setTimeout(() => input.remove()));
    element.after(input);
    input.select();
    input.focus();
  }

  /** @param {Api["Spot"] | undefined} spot */
  function choose(spot) {
    for (const [own, button] of buttons)
      button.classList.toggle("chosen", own === spot && own.kind !== "title");
    const close = () => {
      choose(undefined);
      buttons.get(spot).focus();
    };
    /** @param {Api["Adjustment"]} change */
    const adjust = (change) => {
      view.place.spot = keyOf(spot);
      view.adjust({ block: spot.block, ...change });
    };
    const card = spot?.kind === "mark" && markCard(view, spot, [...buttons.keys()], adjust, close);
    fill(below, card);
    below.classList.toggle("left", Boolean(spot) && spot.bounds[2] > 0.62 * width);
    if (spot?.block)
      Object.assign(view.place, { block: spot.block, tab: spot.kind === "block" ? "edit" : view.place.tab });
    if (spot?.kind === "title" || spot?.kind === "subtitle") retype(spot);
    if (card) card.querySelector("button").focus();
    view.changed();
  }

  /** @param {MouseEvent} event */
  function under(event) {
    const box = element.getBoundingClientRect();
    const [x, y] = [
      ((event.clientX - box.left) / box.width) * width,
      ((event.clientY - box.top) / box.height) * height,
    ];
    return spotAt([...buttons.keys()], picture, x, y);
  }
  /** @param {Api["Spot"]} [spot] */
  function hover(spot) {
    for (const [own, button] of buttons) button.classList.toggle("hovered", own === spot);
    element.style.cursor = spot ? (spot.kind.endsWith("title") ? "text" : "pointer") : "";
  }
  element.addEventListener("click", (event) => event.target === element && choose(under(event)));
  element.addEventListener("mousemove", (event) => hover(under(event)));
  element.addEventListener("mouseleave", () => hover());
  element.addEventListener("keydown", (event) => {
    const all = [...buttons.values()];
    const at = all.indexOf(/** @type {HTMLButtonElement} */ (event.target));
    const to = {
      ArrowRight: at + 1,
      ArrowDown: at + 1,
      ArrowLeft: at - 1,
      ArrowUp: at - 1,
      Home: 0,
      End: -1,
    }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    all.at(to % all.length).focus();
  });
  // One stop for Tab, however many marks there are.
  element.addEventListener("focusin", (event) => {
    for (const button of buttons.values()) button.tabIndex = button === event.target ? 0 : -1;
  });

  /** @param {Api["Spot"][]} spots */
  function show(spots) {
    for (const spot of spots) {
      const attributes = {
        "aria-label": labelOf(spot),
        "data-key": keyOf(spot),
        tabindex: buttons.size ? -1 : 0,
      };
      buttons.set(
        spot,
        placed(h(`button.spot.${spot.kind}`, { ...attributes, onclick: () => choose(spot) }), spot),
      );
    }
    fill(element, [...buttons.values()]);
    element.hidden = !spots.length;
    const wanted = view.place.spot;
    view.place.spot = null;
    if (!wanted || !document.activeElement.matches("body, main")) return;
    focusKey(element, spots.some((spot) => keyOf(spot) === wanted) ? wanted : keyOf(spots[0]));
  }
  element.hidden = true;
  if (view.result.page)
    getSpots(view.id, number).then(
      (spots) => view.signal.aborted || show(spots),
      (error) => view.fail(error),
    );
  return element;
}
