import { blobUrl } from "../shared/api.js";
import { h } from "../shared/dom.js";

/**
 * A small picture that puts itself on the stage.
 * @param {RunView} view @param {string} id @param {string} [label]
 */
export function thumbnail(view, id, label) {
  const picture = view.story.pictures.get(id);
  if (!picture) return null;
  const name = label ?? (picture.caption || id);
  return h(
    "button.thumbnail",
    { title: name, "data-key": id, onclick: () => view.pick(id) },
    h("img", { loading: "lazy", src: blobUrl(picture.blob), alt: name }),
  );
}
