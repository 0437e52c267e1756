// Taking a picture away, and bringing it up to date.

import { fileUrl } from "../shared/api.js";
import { h } from "../shared/dom.js";
import { icon } from "../shared/icons.js";
import { t } from "../wording/language.js";

/** A file's name from the picture's title. @param {RunView} view */
const stemOf = ({ result, understood }) =>
  (result.page?.title || understood.first_request)
    .replace(/[^\p{L}\p{N}]+/gu, " ")
    .trim()
    .slice(0, 60) || "picture";

/** @param {RunView} view */
export function downloads(view) {
  const { number, blocks } = view.result;
  const isSet = view.delivered.length > 1;
  /** @param {string} name @param {string} label @param {string} [style] @param {string} [suffix] */
  const link = (name, label, style = "", suffix = isSet ? ` ${number}` : "") => {
    const download = `${stemOf(view)}${suffix}.${name.split(".").at(-1)}`;
    return h(
      `a.button${style}`,
      { href: fileUrl(view.id, name), download },
      style === ".primary" && icon("download"),
      label,
    );
  };
  const others = h(
    "div.menu",
    { popover: true, id: "formats", onclick: () => others.hidePopover() },
    link(`${number}.pdf`, "PDF"),
    link(`${number}.svg`, "SVG"),
    link(`${number}.jpg`, "JPEG"),
    link("slides.pptx", "PowerPoint", "", ""),
    blocks.map(({ data }, at) =>
      link(
        data,
        blocks.length > 1 ? t("Data of block {n}, as CSV", { n: at + 1 }) : t("Its data, as CSV"),
        "",
        blocks.length > 1 ? ` ${at + 1}` : "",
      ),
    ),
    isSet && [
      link("comic.pdf", t("All on one page, as PDF"), "", ""),
      link("comic.png", t("All on one page, as PNG"), "", ""),
    ],
    link("all.zip", t("Everything, as ZIP"), "", ""),
    h("a.button", { href: fileUrl(view.id, "report.html"), target: "_blank" }, t("Report")),
  );
  const opener = h("button", { popovertarget: others.id, "data-key": "formats" }, t("Other formats"));
  others.addEventListener("toggle", () => {
    const [{ right, top }, own] = [opener.getBoundingClientRect(), others.getBoundingClientRect()];
    Object.assign(others.style, {
      left: `${Math.max(8, right - own.width)}px`,
      top: `${Math.max(8, top - own.height - 6)}px`,
    });
  });
  return h("span.downloads", opener, others, link(`${number}.png`, "PNG", ".primary"));
}

/** Where the run has documents of its own, it asks for the newer file. @param {RunView} view */
export function refreshButton(view) {
  /** @param {File[]} documents */
  const refresh = (documents) =>
    view.revise({ refresh: true }, { documents }).catch((error) => view.fail(error));
  const onchange = () =>
    refresh([...input.files]).finally(() => {
      input.value = "";
    });
  const input = h("input", { type: "file", multiple: true, hidden: true, name: "newer", onchange });
  const { has_documents: hasDocuments } = view.understood;
  const onclick = () => (hasDocuments ? input.click() : refresh([]));
  const label = hasDocuments ? t("Refresh from a newer file") : t("Refresh the data");
  return (
    view.manifest.credits.length > 0 && [
      input,
      h("button.quiet", { onclick, "data-key": "refresh" }, icon("history"), label),
    ]
  );
}
