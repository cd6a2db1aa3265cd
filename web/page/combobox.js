// A text field that offers entities as one types, after the WAI-ARIA combobox pattern.

import { get } from "./api.js";
import { count, h, put } from "./dom.js";

let made = 0;

export const searchEntities = async (q, signal) => (await get("search", { q, limit: 7 }, signal)).matches;

export class Combobox {
  #matches = [];
  #active = -1;
  #running = new AbortController();

  /** find(text, signal) resolves to matches; pick(match, matches) is called with the one that is chosen. */
  constructor(attributes, find, pick) {
    const id = `matches-${++made}`;
    this.find = find;
    this.pick = pick;
    this.list = h("div", { id, class: "matches", role: "listbox", "aria-label": "Entities", hidden: true });
    this.input = h("input", {
      role: "combobox",
      "aria-autocomplete": "list",
      "aria-controls": id,
      "aria-expanded": "false",
      autocomplete: "off",
      spellcheck: "false",
      maxlength: 1000,
      oninput: () => this.#search(),
      onkeydown: (event) => this.#press(event),
      onblur: () => this.close(),
      ...attributes,
    });
    this.element = h("div", { class: "combobox" }, this.input, this.list);
  }

  close() {
    this.#running.abort();
    this.#offer([]);
  }

  async #search() {
    this.#running.abort();
    this.#running = new AbortController();
    const { signal } = this.#running;
    // A failure shows when the form is sent.
    const matches = this.input.value.trim() ? await this.find(this.input.value, signal).catch(() => []) : [];
    if (!signal.aborted) this.#offer(matches);
  }

  #offer(matches) {
    this.#matches = matches;
    const option = (match, i) =>
      h(
        "div",
        { id: `${this.list.id}-${i}`, role: "option", onmousedown: (event) => this.#choose(event, i) },
        h("bdi", {}, match.label),
        h("small", {}, match.id !== match.label && `${match.id} · `, count(match.facts, "fact")),
      );
    put(this.list, matches.map(option));
    this.list.hidden = matches.length === 0;
    this.input.ariaExpanded = matches.length > 0;
    this.#activate(-1);
  }

  #activate(active) {
    this.#active = active;
    for (const [i, option] of [...this.list.children].entries()) option.ariaSelected = i === active;
    this.input.setAttribute("aria-activedescendant", this.list.children[active]?.id ?? "");
  }

  #choose(event, i) {
    event.preventDefault();
    const matches = this.#matches;
    this.close();
    this.pick(matches[i], matches);
  }

  #press(event) {
    const n = this.#matches.length;
    if (event.isComposing) return;
    if (event.key === "Enter" && this.#active >= 0) this.#choose(event, this.#active);
    else if (event.key === "Enter" || event.key === "Escape") this.close();
    else if (n > 0 && (event.key === "ArrowDown" || event.key === "ArrowUp")) {
      event.preventDefault();
      this.#activate(event.key === "ArrowDown" ? (this.#active + 1) % n : (Math.max(this.#active, 0) + n - 1) % n);
    }
  }
}
