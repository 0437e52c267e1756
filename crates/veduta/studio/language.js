// The English wording is its own key; chinese.js translates it.

import { CHINESE } from "./chinese.js";
import { preference } from "./preferences.js";

export const language = () => preference("language", navigator.language.startsWith("zh") ? "zh" : "en");

export function t(english, values = {}) {
  const text = language() === "zh" && Object.hasOwn(CHINESE, english) ? CHINESE[english] : english;
  return text.replace(/\{(\w+)\}/g, (whole, name) => (Object.hasOwn(values, name) ? values[name] : whole));
}

export const counted = (n, one, many) => t(n === 1 && language() === "en" ? one : many, { n });

export const dollars = (amount) => `$${amount.toFixed(amount > 0 && amount < 0.1 ? 3 : 2)}`;

/** A model's name without its address. */
export const modelName = (spec) => spec?.split("@")[0];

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
