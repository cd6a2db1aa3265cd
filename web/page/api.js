// Calls to the server, and the loading and error states around them.

import { announce, chips, h, notice, put, sentence } from "./dom.js";

let unlocking = null;

/** Asks for the token once, however many calls are waiting. It resolves to whether one was given. */
function unlock() {
  unlocking ??= new Promise((resolve) => {
    const dialog = document.getElementById("unlock");
    document.getElementById("unlock-hint").textContent = sessionStorage.getItem("token")
      ? "That token was refused. Try again."
      : "It is the value of HOPTRAIL_TOKEN where the server runs, and is kept until this tab closes.";
    dialog.onclose = () => {
      const given = dialog.returnValue === "given";
      if (given) sessionStorage.setItem("token", dialog.querySelector("input").value.trim());
      dialog.querySelector("form").reset();
      unlocking = null;
      resolve(given);
    };
    dialog.returnValue = "";
    dialog.showModal();
  });
  return unlocking;
}

async function call(path, options) {
  const token = sessionStorage.getItem("token");
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`v1/${path}`, { ...options, headers }).catch(() => {
    throw new Error("the server cannot be reached: check that `hoptrail serve` is still running");
  });
  if (response.status === 401 && (token !== sessionStorage.getItem("token") || (await unlock()))) {
    return call(path, options);
  }
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({}));
  throw new Error(problem.detail ?? `the server answered ${response.status}`);
}

export const get = (path, query, signal) => call(`${path}?${new URLSearchParams(query)}`, { signal });

export const post = (path, body, signal) =>
  call(path, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body), signal });

/**
 * A part of the page that shows what a call returns. A newer call cancels the one before, and what is there stays,
 * dimmed, until it is replaced.
 */
export class Region {
  #running = new AbortController();

  /** onFailure is shown with any error, beside the button that tries again. */
  constructor(className = "", onFailure = null) {
    this.onFailure = onFailure;
    this.element = h("div", { class: `region ${className}` });
  }

  show(...content) {
    this.#running.abort();
    this.element.removeAttribute("aria-busy");
    put(this.element, content);
  }

  /** Shows what render resolves to. It is given the signal to pass to its calls. */
  async load(render) {
    this.#running.abort();
    this.#running = new AbortController();
    const { signal } = this.#running;
    this.element.setAttribute("aria-busy", "true");
    if (!this.element.hasChildNodes())
      put(this.element, h("div", { class: "skeleton" }, h("span", { class: "unseen" }, "Loading")));
    const content = await render(signal).catch((error) => {
      if (!signal.aborted) announce(error.message);
      const retry = h("button", { type: "button", onclick: () => this.load(render) }, "Try again");
      return notice("error", "That did not work", sentence(error.message), chips(retry, this.onFailure));
    });
    if (!signal.aborted) this.show(content);
  }
}
