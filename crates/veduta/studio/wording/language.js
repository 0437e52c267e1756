// The English wording is its own key; chinese.js translates it.

import { preference } from "../shared/preferences.js";
import { CHINESE } from "./chinese.js";

export const language = () => preference("language", navigator.language.startsWith("zh") ? "zh" : "en");

/** @param {string} english @param {object} [values] */
export function t(english, values = {}) {
  const text = language() === "zh" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return text.replace(/\{(\w+)\}/g, (whole, name) => (Object.hasOwn(values, name) ? values[name] : whole));
}

/** @param {number} n @param {string} one @param {string} many */
export const counted = (n, one, many) =>
  t(n === 1 && language() === "en" ? one : many, { n: n.toLocaleString(language()) });

/** @param {number} amount */
export const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;

/**
 * A model's name without its address.
 * @param {string | null} spec
 */
export const modelName = (spec) => spec?.split("@")[0];

/** @param {string} time */
export function moment(time) {
  const date = new Date(time);
  if (Number.isNaN(date.getTime())) return "";
  return date.toLocaleString(language(), {
    month: "short",
    day: "numeric",
    hour: "numeric",
    minute: "2-digit",
  });
}
