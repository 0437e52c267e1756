// Brushing the part of a picture that an edit may change.

import { t } from "../wording/language.js";
import { field, form, h } from "./dom.js";
import { icon } from "./icons.js";
import { openDialog, toast } from "./overlays.js";

/** @typedef {{ width: number, points: number[][] }} Stroke */

const TINT = "#ff4f7b";
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const KEY_STEP = 0.02;

/**
 * Points and widths are fractions of the picture, so that one stroke fits both the screen and the mask.
 * @param {HTMLCanvasElement} canvas @param {Stroke[]} strokes @param {string} colour
 */
function paint(canvas, strokes, colour) {
  const pen = canvas.getContext("2d");
  Object.assign(pen, { strokeStyle: colour, lineCap: "round", lineJoin: "round" });
  for (const { width, points } of strokes) {
    pen.lineWidth = width * canvas.width;
    pen.beginPath();
    for (const [x, y] of points) pen.lineTo(x * canvas.width, y * canvas.height);
    // Browsers drop a line of no length, and a single tap must leave a dot.
    const [x, y] = points.at(-1);
    pen.lineTo(x * canvas.width + 0.1, y * canvas.height);
    pen.stroke();
  }
}

/** @param {HTMLImageElement} picture @param {Stroke[]} strokes */
function maskOf(picture, strokes) {
  const canvas = h("canvas", { width: picture.naturalWidth, height: picture.naturalHeight });
  canvas.getContext("2d").fillRect(0, 0, canvas.width, canvas.height);
  paint(canvas, strokes, "#fff");
  return new Promise((resolve) => canvas.toBlob(resolve, "image/png"));
}

/**
 * A canvas over `picture` that takes strokes from a pointer or the keyboard.
 * @param {HTMLImageElement} picture @param {() => number} brushWidth
 */
function surface(picture, brushWidth) {
  const strokes = [];
  const canvas = h("canvas", {
    width: 1200,
    height: Math.ceil((1200 * picture.naturalHeight) / picture.naturalWidth),
    tabindex: 0,
    autofocus: true,
    role: "application",
    "aria-label": t("Arrow keys move the brush. Space, or Shift with an arrow, paints."),
  });
  const cursor = h("span.brush-cursor");
  let at = [0.5, 0.5];
  let isDown = false;

  const repaint = () => {
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    paint(canvas, strokes, TINT);
  };
  const moveTo = (point) => {
    at = point.map((fraction) => Math.min(1, Math.max(0, fraction)));
    Object.assign(cursor.style, {
      left: `${at[0] * 100}%`,
      top: `${at[1] * 100}%`,
      width: `${brushWidth() * 100}%`,
    });
    if (!isDown) return;
    strokes.at(-1).points.push(at);
    repaint();
  };
  const press = () => {
    if (!isDown) strokes.push({ width: brushWidth(), points: [] });
    isDown = true;
    moveTo(at);
  };
  const follow = (event) => moveTo([event.offsetX / canvas.clientWidth, event.offsetY / canvas.clientHeight]);

  canvas.addEventListener("pointermove", follow);
  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    follow(event);
    press();
  });
  canvas.addEventListener("keydown", (event) => {
    const arrow = ARROWS[event.key];
    if (!arrow && event.key !== " ") return;
    event.preventDefault();
    if (!arrow || event.shiftKey) press();
    if (arrow) moveTo(at.map((fraction, axis) => fraction + arrow[axis] * KEY_STEP));
  });
  for (const type of ["pointerup", "pointercancel", "keyup", "blur"])
    canvas.addEventListener(type, () => {
      isDown = false;
    });
  moveTo(at);

  const element = h("div.brush-surface", picture, canvas, cursor);
  element.style.setProperty("--ratio", String(picture.naturalWidth / picture.naturalHeight));
  const keep = (count) => {
    strokes.length = Math.max(0, count);
    repaint();
  };
  return { element, strokes, undo: () => keep(strokes.length - 1), clear: () => keep(0) };
}

/**
 * `send` is given the request and a PNG mask of the picture's own size.
 * @param {string | Promise<string>} address @param {string} request @param {(request: string, mask: Blob) => unknown} send
 */
export async function openBrush(address, request, send) {
  const picture = h("img", { alt: "" });
  try {
    picture.src = await address;
    await picture.decode();
  } catch (error) {
    return toast(error.message);
  }
  const size = h("input", { type: "range", min: 1, max: 30, value: 9 });
  const { element, strokes, undo, clear } = surface(picture, () => size.valueAsNumber / 100);
  const words = h("input", { type: "text", required: true, value: request });
  const submit = async () => {
    if (!strokes.length) throw new Error(t("First brush over the part that should change."));
    await send(words.value, await maskOf(picture, strokes));
  };
  openDialog(
    "brush",
    t("Brush a region"),
    h("p.hint", t("Only what you brush can change. Every other pixel stays as it is.")),
    element,
    h(
      "div.brush-tools",
      h("label.tick", t("Brush size"), size),
      h("button.quiet", { onclick: undo }, t("Undo")),
      h("button.quiet", { onclick: clear }, t("Clear")),
    ),
    form(
      "form.inline",
      submit,
      field(t("What should change there?"), words),
      h("button.primary", { type: "submit" }, t("Edit"), icon("arrow")),
    ),
  );
}
