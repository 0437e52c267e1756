// Keeps a delivered picture under a name, for later requests.

import { listCast, saveToCast } from "../shared/api.js";
import { checkbox, field, form, h } from "../shared/dom.js";
import { openDialog, toast } from "../shared/overlays.js";
import { t } from "../wording/language.js";

/** @param {string} run @param {number} picture */
export function openSaveCharacter(run, picture) {
  const name = h("input", { type: "text", required: true, maxlength: 60, autofocus: true });
  const description = h("input", { type: "text", maxlength: 600 });
  let style = false;
  const save = async () => {
    const wanted = name.value.trim();
    const replace = (await listCast()).some((saved) => saved.name.toLowerCase() === wanted.toLowerCase());
    const question = t("{name} is in use. Take the name, and keep the old one under another?", {
      name: wanted,
    });
    if (replace && !confirm(question)) return;
    await saveToCast({ name: wanted, run, picture, description: description.value, style, replace });
    dialog.close();
    toast(t("Saved. A request that says {name} now uses this picture.", { name: name.value }));
  };
  const dialog = openDialog(
    "small",
    t("Save character"),
    form(
      "form.stack",
      save,
      field(t("Name"), name),
      field(t("What must stay the same? (optional)"), description),
      checkbox(t("Keep the style, not the character"), style, (isOn) => {
        style = isOn;
      }),
      h("button.primary", { type: "submit" }, t("Save")),
    ),
  );
}
