// The bar at the top: home, history, language and theme.

import { openHistory } from "./history.js";
import { fill, h } from "./shared/dom.js";
import { icon } from "./shared/icons.js";
import { prefer, preference } from "./shared/preferences.js";
import { language, t } from "./wording/language.js";

const isDark = () => preference("dark", matchMedia("(prefers-color-scheme: dark)").matches);

/** Until the user chooses, the style sheet follows the system. */
export function applyTheme() {
  if (preference("dark", null) !== null) document.documentElement.dataset.theme = isDark() ? "dark" : "light";
}

function themeButton() {
  const button = h("button.quiet", { "aria-label": t("Dark theme"), title: t("Dark theme") });
  const draw = () => {
    button.ariaPressed = String(isDark());
    fill(button, icon(isDark() ? "sun" : "moon"));
  };
  button.addEventListener("click", () => {
    prefer("dark", !isDark());
    applyTheme();
    draw();
  });
  draw();
  return button;
}

/** @param {() => void} onLanguage */
export function masthead(onLanguage) {
  const [other, otherName] = language() === "zh" ? ["en", "English"] : ["zh", "中文"];
  const switchLanguage = () => {
    prefer("language", other);
    onLanguage();
  };
  return [
    h("a.wordmark", { href: "#/" }, icon("mark"), "Veduta"),
    h(
      "nav",
      h("a.button.quiet", { href: "#/" }, icon("plus"), h("span.wide-only", t("New picture"))),
      h("button.quiet", { onclick: openHistory }, icon("history"), h("span.wide-only", t("History"))),
      h("button.quiet", { lang: other, "data-key": "language", onclick: switchLanguage }, otherName),
      themeButton(),
    ),
  ];
}
