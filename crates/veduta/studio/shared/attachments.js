// Pictures and documents that go with a request: picked, dropped anywhere on the page, or pasted.

import { t } from "../wording/language.js";
import { getPreview } from "./api.js";
import { h, removeButton } from "./dom.js";
import { icon } from "./icons.js";

/** Some browsers give a phone's photos no type. @param {File} file */
const isPicture = (file) => file.type.startsWith("image/") || /\.(hei[cf]|avif|tiff?)$/i.test(file.name);

/** The address of a picture as it is if the browser can show that, and otherwise as the server reads it. @param {File} file */
async function shown(file) {
  const own = h("img", { src: URL.createObjectURL(file) });
  // A vector picture has no size in pixels until the server gives it one.
  const isFit =
    file.type !== "image/svg+xml" &&
    (await own.decode().then(
      () => true,
      () => false,
    ));
  if (isFit) return own.src;
  URL.revokeObjectURL(own.src);
  return URL.createObjectURL(await getPreview(file));
}

/** A browser refuses to read a file that has changed on disk since it was picked. @param {File} file */
const isReadable = (file) =>
  file
    .slice(0, 1)
    .arrayBuffer()
    .then(
      () => true,
      () => false,
    );

export class Attachments {
  /** @type {File[]} */
  #files = [];
  /** @type {Map<File, Promise<string>>} */
  #previews = new Map();
  onChange = () => {};

  get images() {
    return this.#files.filter(isPicture);
  }

  get documents() {
    return this.#files.filter((file) => !isPicture(file));
  }

  /** @param {File} file */
  preview(file) {
    if (!this.#previews.has(file)) this.#previews.set(file, shown(file));
    return this.#previews.get(file);
  }

  /** A document takes the place of one with its name. Pasted pictures all have one name. @param {Iterable<File>} files */
  #add(files) {
    const added = [...files];
    this.#drop(this.documents.filter((old) => added.some((file) => file.name === old.name)));
    this.#files.push(...added);
    this.onChange();
  }

  /** @param {File[]} files */
  #drop(files) {
    for (const file of files) {
      this.#previews.get(file)?.then(URL.revokeObjectURL, () => {});
      this.#previews.delete(file);
    }
    this.#files = this.#files.filter((file) => !files.includes(file));
  }

  clearImages() {
    this.#drop(this.images);
  }

  /** The files to send. Any that has changed on disk is taken off and asked for again. @returns {Promise<Files>} */
  async checked() {
    const readable = await Promise.all(this.#files.map(isReadable));
    const changed = this.#files.filter((_, at) => !readable[at]);
    if (!changed.length) return { images: this.images, documents: this.documents };
    this.#drop(changed);
    this.onChange();
    const name = changed.map((file) => file.name).join(", ");
    throw new Error(t("{name} has changed on disk since it was added. Add it again.", { name }));
  }

  chips() {
    /** @param {File} file */
    const chip = (file) => {
      const face = h("span.face", icon("document"));
      const remove = () => {
        this.#drop([file]);
        this.onChange();
      };
      // Why a picture cannot be read is said when it is sent.
      if (isPicture(file))
        this.preview(file).then(
          (src) => face.replaceChildren(h("img", { src, alt: "" })),
          () => {},
        );
      return h("span.chip", face, h("span", file.name), removeButton(file.name, remove));
    };
    return [...this.images, ...this.documents].map(chip);
  }

  /** The button that picks files. Drops and pastes are taken too, until `signal` aborts. @param {AbortSignal} signal */
  picker(signal) {
    const input = h("input", { type: "file", multiple: true, hidden: true });
    input.addEventListener("change", () => {
      this.#add(input.files);
      input.value = "";
    });
    for (const type of ["dragover", "dragleave", "drop", "paste"]) {
      /** @param {DragEvent & ClipboardEvent} event */
      const listener = (event) => {
        const carried = event.dataTransfer ?? event.clipboardData;
        if (!carried?.types.includes("Files")) return;
        // Office programs copy text together with a picture of it, and the text is what is meant.
        if (type === "paste" && carried.types.includes("text/rtf")) return;
        event.preventDefault();
        document.body.classList.toggle("dropping", type === "dragover");
        if (type === "drop" || type === "paste") this.#add(carried.files);
      };
      document.addEventListener(type, listener, { signal });
    }
    const button = { title: t("Add pictures or documents"), onclick: () => input.click() };
    return [input, h("button.quiet", button, icon("attach"), h("span.wide-only", t("Add files")))];
  }
}
