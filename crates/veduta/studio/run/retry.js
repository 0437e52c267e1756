// A request that led nowhere or was partly understood, kept to be mended and sent again with all that came with it.

import { pageOf, startRun } from "../shared/api.js";
import { completion, namesIn } from "../shared/completion.js";
import { form, h, sendOnEnter } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { asksBeforePainting } from "../shared/preferences.js";
import { t } from "../wording/language.js";

/** @param {RunView} view @param {string} request */
const retry = (view, request) =>
  startRun({ retries: view.id, request, review: asksBeforePainting(view.config) });

/** @param {RunView} view */
export function retryForm(view) {
  const { request, revises } = view.manifest;
  const words = h("textarea", {
    rows: 1,
    required: true,
    "aria-label": t("Change the request"),
    onkeydown: sendOnEnter,
  });
  words.defaultValue = request;
  const names = namesIn(view.understood.tables);
  const isTyped = !/^(By hand: |Refresh$)/.test(request);
  return [
    isTyped &&
      form(
        "form.follow-up",
        () => retry(view, words.value),
        h("div.typed", words, !view.delivered.length && completion(words, () => names)),
        h("button", { type: "submit" }, t("Send again"), icon("arrow")),
      ),
    revises && h("a.button", { href: pageOf(revises) }, t("Back to the earlier version")),
  ];
}

/** The request with its unknown words marked, and what each may mean. @param {RunView} view */
export function unknownWords(view) {
  const { request } = view.manifest;
  const { unknown } = view.understood;
  /** A word, and not the same letters inside a longer one. @param {string} words */
  const pattern = (words) =>
    `(?<![A-Za-z])${words.replace(/[^\p{L}\p{N}\s]/gu, (mark) => `\\u{${mark.codePointAt(0).toString(16)}}`)}(?![A-Za-z])`;
  const parts = request.split(new RegExp(`(${unknown.map(({ words }) => pattern(words)).join("|")})`, "u"));
  /** @param {Api["Unknown"]} word */
  const choices = ({ words, meanings }) => {
    /** @param {string} label @param {string} meaning */
    const choice = (label, meaning) => {
      const mended = request
        .replace(new RegExp(pattern(words), "gu"), () => meaning)
        .replace(/ {2,}/g, " ")
        .trim();
      return form("form", () => retry(view, mended), h("button", { type: "submit" }, label));
    };
    return h(
      "div.inline.meanings",
      h("span", t("By “{words}”, did you mean", { words })),
      meanings.map((meaning) => choice(meaning, meaning)),
      request.trim() !== words && choice(t("Leave it out"), ""),
    );
  };
  return h(
    "section.notice.unknown",
    h(
      "p",
      parts.map((part, at) => (at % 2 ? h("mark", part) : part)),
    ),
    unknown.slice(0, 4).map(choices),
  );
}
