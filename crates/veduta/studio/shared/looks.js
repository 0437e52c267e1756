// The themes and sizes that can be picked.

import { t } from "../wording/language.js";

export const sizes = () => [
  ["1536x1024", t("Landscape 3:2")],
  ["1024x1536", t("Portrait 2:3")],
  ["1024x1024", t("Square")],
  ["1920x1080", t("Slide 16:9")],
  ["1080x1920", t("Phone 9:16")],
  ["1200x630", t("Link preview")],
  ["A4", t("A4 print")],
  ["Letter", t("Letter print")],
];

export const themes = () => [
  ["light", t("Light")],
  ["dark", t("Dark")],
  ["paper", t("Paper")],
  ["bright", t("Bright")],
  ["newsprint", t("Newsprint")],
  ["blueprint", t("Blueprint")],
  ["chalk", t("Chalk")],
  ["meadow", t("Meadow")],
  ["dusk", t("Dusk")],
  ["ink", t("Ink")],
];
