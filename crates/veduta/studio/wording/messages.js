// The server's messages in the user's language. It gives each as codes and their values, and has a template for each code.

import { language } from "./language.js";

const CHINESE_MARKS = { ".": "。", ". ": "。", "; ": "；", ", ": "，", ": ": "：" };

/** @type {Record<string, Record<string, string>>} */
let templates;
/** @type {Map<string, Api["Phrase"][]>} */
const phrasesOf = new Map();

export async function loadTemplates() {
  if (language() !== "en") templates ??= await (await fetch("/api/messages")).json();
}

/** Takes the phrases out of an answer, for `say`. @template T @param {T} answer @returns {T} */
export function learnMessages(answer) {
  for (const part of /** @type {any[]} */ ([answer].flat())) {
    for (const [text, phrases] of Object.entries(part?.messages ?? {})) phrasesOf.set(text, phrases);
  }
  return answer;
}

/** @param {Api["Phrase"][]} phrases @returns {string} */
function worded(phrases) {
  const each = phrases.map((phrase) => {
    if (typeof phrase === "string")
      return Object.hasOwn(CHINESE_MARKS, phrase) ? CHINESE_MARKS[phrase] : phrase;
    const template = templates[phrase.code][language()].replace(/。$/, "");
    return template.replace(/\{(\w+)\}/g, (_, name) => worded(phrase.values[name]));
  });
  return each.join("").replace(/([？！])。/g, "$1");
}

/** A text that the server gave. One that it has no code for stays as it is. @param {string} [text] */
export const say = (text) =>
  language() !== "en" && phrasesOf.has(text) ? worded(phrasesOf.get(text)) : text;
