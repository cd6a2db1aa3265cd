// Takes a photo that is chosen, dropped or pasted, and shows who is in it.

import { post, Region } from "./api.js";
import { announce, count, entityLink, h, shorten, svg } from "./dom.js";

const cameraIcon = () =>
  svg(
    "svg",
    { class: "icon", viewBox: "0 0 24 24", "aria-hidden": "true" },
    svg("path", { d: "M3 8h4l2-3h6l2 3h4v11H3z" }),
    svg("circle", { cx: 12, cy: 13, r: 3.5 }),
  );

function faceBox({ box, id, label }, i, photo) {
  const place = {
    "--x": box.x / photo.width,
    "--y": box.y / photo.height,
    "--w": box.width / photo.width,
    "--h": box.height / photo.height,
  };
  return h(
    "div",
    { class: id ? "face" : "face unknown", ...place },
    h("span", {}, id ? `${i + 1} ${shorten(label, 24)}` : i + 1),
  );
}

const person = (face) =>
  h(
    "li",
    {},
    face.id ? entityLink(face) : "Unknown",
    h("small", {}, face.reason ?? `similarity ${face.similarity.toFixed(2)}`),
  );

export class PhotoPicker {
  /** The ids of the people in the photo, left to right, once they are known. */
  scene = Promise.resolve(undefined);
  #remove = h("button", { type: "button", onclick: () => this.#set() }, "Remove photo");
  #region = new Region("", this.#remove);
  #url = "";

  /** Photos may be dropped on target. changed is told whether there now is one. */
  constructor(target, changed) {
    this.changed = changed;
    this.element = this.#region.element;
    const input = h("input", { type: "file", accept: "image/jpeg,image/png,image/webp", hidden: true });
    input.onchange = () => {
      this.#set(input.files[0]);
      input.value = "";
    };
    const attributes = {
      type: "button",
      class: "quiet",
      "aria-label": "Add a photo",
      title: "Add a photo, or drop one here",
    };
    this.controls = [h("button", { ...attributes, onclick: () => input.click() }, cameraIcon()), input];
    const take = (event, files) => {
      target.classList.remove("dropping");
      if (!target.isConnected || files.length === 0) return;
      event.preventDefault();
      this.#set(files[0]);
    };
    addEventListener("dragover", (event) => {
      if (!target.isConnected || !event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      target.classList.add("dropping");
    });
    addEventListener("dragleave", () => target.classList.remove("dropping"));
    addEventListener("drop", (event) => take(event, event.dataTransfer.files));
    addEventListener(
      "paste",
      (event) => event.clipboardData.types.includes("text/plain") || take(event, event.clipboardData.files),
    );
  }

  #set(file) {
    URL.revokeObjectURL(this.#url);
    this.#region.show();
    this.scene = Promise.resolve(undefined);
    if (file) {
      this.#url = URL.createObjectURL(file);
      this.#region.load((signal) => this.#identify(file, signal));
    }
    this.changed(Boolean(file));
  }

  async #identify(file, signal) {
    const identified = post("identify", file, signal);
    this.scene = identified.then(
      (photo) => photo.scene,
      () => undefined,
    );
    const photo = await identified;
    announce(`In the photo: ${photo.faces.map((face) => face.label).join(", ")}`);
    const boxes = photo.faces.map((face, i) => faceBox(face, i, photo));
    return h(
      "section",
      { class: "card photo" },
      h("div", { class: "frame" }, h("img", { src: this.#url, alt: "Your photo" }), boxes),
      h(
        "div",
        {},
        h("h2", {}, `${count(photo.faces.length, "face")}, left to right`),
        h("ol", {}, photo.faces.map(person)),
        this.#remove,
      ),
    );
  }
}
