// The first page: a request, examples that work, and what is set up.

import { recentRuns } from "../history.js";
import { listCast, listRuns } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { language, modelName, t } from "../wording/language.js";
import { composer } from "./composer.js";
import { offers } from "./data.js";

/** @param {string} text */
const isChinese = (text) => /\p{Script=Han}/u.test(text);

/** @param {string[]} all @param {(request: string) => void} pick */
function examples(all, pick) {
  const inLanguage = all.filter((request) => isChinese(request) === (language() === "zh"));
  return h(
    "div.built-in",
    offers(t("Try one, on the example library"), inLanguage.length ? inLanguage : all, pick),
  );
}

/** @param {Api["Config"]} config */
function setup({ policy, vision, painter, libraries, web }) {
  const part = (role, value, benefit, flag) =>
    h(
      "div",
      h("dt", role),
      h("dd", h("strong", value || t("Not set")), benefit && h("p", benefit), benefit && h("code", flag)),
    );
  const isBuiltin = !policy || policy === "builtin";
  const sources = [...libraries, web && t("The web")].filter(Boolean).join(", ");
  return h(
    "section",
    h("h2.eyebrow", t("This studio")),
    h(
      "dl.setup",
      part(
        t("Sources"),
        sources,
        !libraries.length && t("Drop documents on this page, or name a folder of your own."),
        "--library PATH",
      ),
      part(
        t("Planner"),
        isBuiltin ? t("Built in") : modelName(policy),
        isBuiltin && t("A language model would take on freer requests."),
        "--policy SPEC",
      ),
      part(
        t("Painter"),
        modelName(painter),
        !painter && t("An image model would add scenes, comics and brush edits."),
        "--painter SPEC",
      ),
      part(
        t("Vision"),
        modelName(vision),
        !vision && t("A vision model would check what is painted."),
        "--vision SPEC",
      ),
    ),
  );
}

/** @param {Api["Config"]} config @param {AbortSignal} signal */
export async function homePage(config, signal) {
  const [runs, cast] = await Promise.all([listRuns({ limit: 6 }), listCast()]);
  const { element, data, useExample } = composer(config, cast, signal);
  return h(
    "div.home",
    h(
      "section.opening",
      h("h1", t("Pictures that are right.")),
      h(
        "p.lede",
        t("Say what you need. Veduta looks it up, sets it in type, checks the result and shows its sources."),
      ),
      element,
    ),
    data,
    examples(config.examples, useExample),
    recentRuns(runs),
    setup(config),
  );
}
