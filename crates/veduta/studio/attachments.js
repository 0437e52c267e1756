// Pictures and documents that go with a request: picked, dropped anywhere on the page, or pasted.

import { h } from "./dom.js";
import { icon } from "./icons.js";
import { t } from "./language.js";

export const removeButton = (name, onclick) =>
  h("button.quiet", { "aria-label": t("Remove {name}", { name }), onclick }, icon("close"));

export class Attachments {
  images = [];
  documents = [];
  #previews = new Map();

  preview(file) {
    if (!this.#previews.has(file)) this.#previews.set(file, URL.createObjectURL(file));
    return this.#previews.get(file);
  }

  #add(files) {
    for (const file of files) (file.type.startsWith("image/") ? this.images : this.documents).push(file);
  }

  #remove(file) {
    URL.revokeObjectURL(this.#previews.get(file));
    this.#previews.delete(file);
    this.images = this.images.filter((other) => other !== file);
    this.documents = this.documents.filter((other) => other !== file);
  }

  clear() {
    for (const file of [...this.images, ...this.documents]) this.#remove(file);
  }

  chips(onChange) {
    const chip = (file, face) => {
      const remove = () => {
        this.#remove(file);
        onChange();
      };
      return h("span.chip", face, h("span", file.name), removeButton(file.name, remove));
    };
    return [
      this.images.map((file) => chip(file, h("img", { src: this.preview(file), alt: "" }))),
      this.documents.map((file) => chip(file, icon("document"))),
    ];
  }

  /** The button that picks files. Drops and pastes are taken too, until `signal` aborts. */
  picker(signal, onChange) {
    const take = (files) => {
      this.#add(files);
      onChange();
    };
    const input = h("input", { type: "file", multiple: true, hidden: true });
    input.addEventListener("change", () => {
      take(input.files);
      input.value = "";
    });
    const highlight = (isOn) => document.body.classList.toggle("dropping", isOn);
    const onFiles = (type, handle) => {
      const listener = (event) => {
        const carried = event.dataTransfer ?? event.clipboardData;
        if (!carried?.types.includes("Files")) return;
        // Office programs copy text together with a picture of it, and the text is what is meant.
        if (type === "paste" && carried.types.includes("text/rtf")) return;
        event.preventDefault();
        highlight(type === "dragover");
        handle?.(carried.files);
      };
      document.addEventListener(type, listener, { signal });
    };
    onFiles("dragover");
    onFiles("dragleave");
    onFiles("drop", take);
    onFiles("paste", take);
    const button = { title: t("Add pictures or documents"), onclick: () => input.click() };
    return [input, h("button.quiet", button, icon("attach"), h("span.wide-only", t("Add files")))];
  }
}
