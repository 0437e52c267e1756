// A brand, from a few colours and a logo or from a brand file. The browser remembers the first kind.

import { t } from "../wording/language.js";
import { checkbox, field, form, h } from "./dom.js";
import { openDialog } from "./overlays.js";
import { prefer, preference } from "./preferences.js";

/** @typedef {{ colors: string[], background: string | null, logo: { name: string, data: string } | null }} Brand */

/** @type {Brand} */
const FIRST = { colors: ["#23609e", "#d9822b"], background: null, logo: null };

/** @param {File} file @returns {Promise<Brand["logo"]>} */
const kept = (file) =>
  new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve({ name: file.name, data: String(reader.result).split(",")[1] });
    reader.onerror = () =>
      reject(new Error(t("{name} has changed on disk since it was added. Add it again.", file)));
    reader.readAsDataURL(file);
  });

/** @param {Brand} brand */
function filesOf({ colors, background, logo }) {
  const name = logo && `logo.${logo.name.split(".").at(-1).replace(/\W/g, "")}`;
  const given = Object.entries({ colors, background, logo: name }).filter(([, value]) => value);
  const lines = given.map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  const bytes = logo && Uint8Array.from(atob(logo.data), (letter) => letter.charCodeAt(0));
  return [new File(lines, "brand.toml"), ...(logo ? [new File([bytes], name)] : [])];
}

/** @param {(files: File[]) => unknown} use is given a brand file, with the files that it names */
export function openBrand(use) {
  /** @type {Brand} */
  const brand = { ...preference("brand", FIRST) };
  const colours = [...brand.colors, brand.background ?? "#ffffff"].map((value) =>
    h("input", { type: "color", value }),
  );
  const [main, second, background] = colours;
  const logo = h("input", { type: "file", accept: "image/*" });
  const whole = h("input", { type: "file", multiple: true });
  const ground = field(t("Background"), background);
  ground.hidden = !brand.background;
  let keepsLogo = true;

  const send = async () => {
    Object.assign(brand, {
      colors: [main.value, second.value],
      background: ground.hidden ? null : background.value,
      logo: logo.files[0] ? await kept(logo.files[0]) : keepsLogo ? brand.logo : null,
    });
    await use(whole.files.length ? [...whole.files] : filesOf(brand));
    if (!whole.files.length) prefer("brand", brand);
    dialog.close();
  };
  const dialog = openDialog(
    "small",
    t("Brand"),
    form(
      "form.stack",
      send,
      h("div.inline", field(t("Main colour"), main), field(t("Second colour"), second), ground),
      checkbox(t("A background of its own"), !ground.hidden, (isOn) =>
        ground.toggleAttribute("hidden", !isOn),
      ),
      brand.logo &&
        checkbox(t("Keep {name}", brand.logo), true, (isOn) => {
          keepsLogo = isOn;
        }),
      field(t("Logo"), logo),
      h(
        "details",
        h("summary", t("Use a brand file instead")),
        field(t("The TOML file, with its logo and fonts"), whole),
      ),
      h("button.primary", { type: "submit" }, t("Use this brand")),
    ),
  );
}
