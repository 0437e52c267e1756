// The first page: a request, examples that work, and what is set up.

import { listCast, listRuns } from "./api.js";
import { composer } from "./composer.js";
import { h } from "./dom.js";
import { recentRuns } from "./history.js";
import { icon } from "./icons.js";
import { language, modelName, t } from "./language.js";

const isChinese = (text) => /\p{Script=Han}/u.test(text);

function examples(all, pick) {
  const inLanguage = all.filter((request) => isChinese(request) === (language() === "zh"));
  const example = (request) =>
    h("button", { onclick: () => pick(request) }, h("span", request), icon("arrow"));
  return h(
    "section",
    h("h2.eyebrow", t("Try one, on the example library")),
    h("div.examples", (inLanguage.length ? inLanguage : all).map(example)),
  );
}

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

export async function homePage(config, signal) {
  const [runs, cast] = await Promise.all([listRuns(), listCast()]);
  const { element, useExample } = composer(config, cast, signal);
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
    config.examples.length > 0 && examples(config.examples, useExample),
    recentRuns(runs),
    setup(config),
  );
}
