// Building blocks of the page. Text enters it only as text nodes, so no label can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...present(children));
  return element;
}

const present = (children) => children.flat(Infinity).filter((child) => child || child === 0);

export const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const put = (parent, ...children) => parent.replaceChildren(...present(children));

export const route = (view, query) => `#${view}?${new URLSearchParams(query)}`;

export const entityRoute = (id) => route("explore", { entity: id });

export const entityLink = (entity, attributes = {}) =>
  h("a", { href: entityRoute(entity.id), title: entity.id, ...attributes }, h("bdi", {}, entity.label));

export const chips = (...children) => h("div", { class: "chips" }, children);

export const count = (n, one, many = `${one}s`) => `${n.toLocaleString("en")} ${n === 1 ? one : many}`;

/** Never rounds to certainty. */
export function percent(p) {
  if (p > 0.99) return ">99%";
  return p < 0.01 ? "<1%" : `${Math.round(100 * p)}%`;
}

export const meter = (share) => h("span", { class: "meter", "--share": share });

export function shorten(text, most) {
  const letters = [...text];
  return letters.length > most ? `${letters.slice(0, most - 1).join("")}…` : text;
}

/** A relation's name may be a path, whose end says the most. */
export const shortRelation = (label) => shorten(label.split("/").slice(-2).join("/"), 40);

const ruler = document.createElement("canvas").getContext("2d");

export function textWidth(text, size, weight = 400) {
  ruler.font = `${weight} ${size}px ${getComputedStyle(document.body).fontFamily}`;
  return ruler.measureText(text).width;
}

/** Shows a message from the server, in which `backquotes` mark commands. */
export function sentence(message) {
  const text = message.charAt(0).toUpperCase() + message.slice(1) + (/[.?]$/.test(message) ? "" : ".");
  return h(
    "p",
    {},
    text.split("`").map((part, i) => (i % 2 ? h("code", {}, part) : part)),
  );
}

export const notice = (kind, title, ...children) =>
  h("div", { class: `notice ${kind}` }, h("strong", {}, title), children);

export function announce(text) {
  document.getElementById("announcer").textContent = text;
}

/** Calls draw with the element's width once it is on the page, and again whenever that changes. */
export function fitted(element, draw) {
  let drawn = 0;
  new ResizeObserver(([{ contentRect }]) => {
    const width = Math.floor(contentRect.width);
    if (width === 0 || width === drawn) return;
    drawn = width;
    requestAnimationFrame(() => draw(width));
  }).observe(element);
  return element;
}

/** A row of buttons of which one is pressed. It calls pick with its index, at first too. */
export function choice(buttons, pick, first = 0) {
  const press = (chosen) => {
    for (const [i, button] of buttons.entries()) button.setAttribute("aria-pressed", i === chosen);
    pick(chosen);
  };
  for (const [i, button] of buttons.entries()) button.addEventListener("click", () => press(i));
  press(first);
  return buttons;
}

/** Goes to an address, and shows it afresh if it is the present one. */
export function go(hash) {
  if (location.hash === hash) dispatchEvent(new HashChangeEvent("hashchange"));
  else location.hash = hash;
}
