// An entity's neighbourhood on a Poincaré disc, which shows what is near in detail and keeps the rest in sight.

import { count, entityRoute, fitted, go, h, put, shorten, shortRelation, svg, textWidth } from "./dom.js";
import { geodesic, modulus, negate, placeTree, translate } from "./hyperbolic.js";

const colours = 7;
const arrows = { ArrowLeft: [0.12, 0], ArrowRight: [-0.12, 0], ArrowUp: [0, 0.12], ArrowDown: [0, -0.12] };

/** The tree's relations, those nearest to its centre and commonest first. */
function rankRelations(tree) {
  const scores = new Map();
  for (const { step, parent } of tree.slice(1)) {
    scores.set(step.relation.label, (scores.get(step.relation.label) ?? 0) + (parent === 0 ? 10 : 1));
  }
  return [...scores.keys()].sort((a, b) => scores.get(b) - scores.get(a));
}

function describe(branch, tree) {
  if (!branch.step) return branch.label;
  const ends = [tree[branch.parent].label, branch.label];
  const fact = (branch.step.incoming ? ends.reverse() : ends).join(` — ${branch.step.relation.label} → `);
  return `${fact}\n${count(branch.facts, "fact")}`;
}

const overlaps = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;

export class Disc {
  #nodes = [];
  #radius = 1;
  #frame = 0;
  #drag = null;
  #rim = svg("circle", { class: "rim" });
  #drawing = svg("g");
  #legend = h("ul", { class: "legend" });
  #svg = svg(
    "svg",
    {
      tabindex: 0,
      role: "application",
      "aria-label":
        "Neighbourhood. The arrow keys move it, Enter opens the entity nearest the centre, and Home goes back.",
      onkeydown: (event) => this.#press(event),
      onpointerdown: (event) => this.#grab(event),
      onpointermove: (event) => this.#pull(event),
      onpointerup: (event) => this.#release(event),
    },
    this.#rim,
    this.#drawing,
  );

  constructor() {
    const holder = fitted(h("div", {}, this.#svg), (width) => {
      this.#radius = width / 2 - 4;
      this.#svg.setAttribute("viewBox", `${-width / 2} ${-width / 2} ${width} ${width}`);
      this.#rim.setAttribute("r", this.#radius);
      this.#draw();
    });
    const hint = h(
      "figcaption",
      { class: "muted" },
      "A sample of the neighbourhood. Drag it, use the arrow keys, or choose an entity.",
    );
    this.element = h("figure", { class: "card disc", hidden: true }, holder, this.#legend, hint);
  }

  /** Entities that were already on the disc glide to their new places. */
  show(tree) {
    const before = new Map(this.#nodes.map((node) => [node.id, node.at]));
    const homes = placeTree(tree.map(({ parent }) => parent));
    const relations = rankRelations(tree);
    const nodes = [];
    for (const [i, branch] of tree.entries()) {
      const rank = relations.indexOf(branch.step?.relation.label);
      const colour = i === 0 ? "centre" : `colour-${Math.min(rank, colours)}`;
      const name = shorten(branch.label, 22);
      const parent = nodes[branch.parent];
      nodes.push({
        id: branch.id,
        parent,
        home: homes[i],
        at: before.get(branch.id) ?? parent?.at ?? homes[i],
        size: i === 0 ? 11 : Math.min(4.5 + Math.log2(branch.facts), 10),
        width: textWidth(name, 1, i === 0 ? 700 : 400),
        line: parent && svg("path", { class: colour }),
        dot: svg("circle", { class: colour, "data-node": i }, svg("title", {}, describe(branch, tree))),
        label: svg("text", { class: colour, "data-node": i }, name),
      });
    }
    this.#nodes = nodes;
    put(
      this.#drawing,
      ["line", "dot", "label"].map((part) => nodes.map((node) => node[part])),
    );
    const key = (label, i) => h("li", { class: `colour-${i}` }, i < colours ? shortRelation(label) : "other");
    put(this.#legend, relations.slice(0, colours + 1).map(key));
    this.element.hidden = false;
    this.#goHome();
  }

  #goHome() {
    const duration = matchMedia("(prefers-reduced-motion: reduce)").matches ? 1 : 550;
    const starts = this.#nodes.map(({ at }) => at);
    const began = performance.now() - 1;
    const step = () => {
      const done = 1 - (1 - Math.min((performance.now() - began) / duration, 1)) ** 3;
      this.#move((node, i) => starts[i].map((start, axis) => start + done * (node.home[axis] - start)));
      if (done < 1) this.#frame = requestAnimationFrame(step);
    };
    step();
  }

  /** Gives each node a new place, unless that would lose the whole tree at the rim. */
  #move(place) {
    cancelAnimationFrame(this.#frame);
    const places = this.#nodes.map(place);
    if (!places.some((z) => modulus(z) < 0.9) && this.#nodes.some(({ at }) => modulus(at) < 0.9)) return;
    for (const [i, node] of this.#nodes.entries()) node.at = places[i];
    this.#draw();
  }

  #inwardFirst() {
    return this.#nodes.toSorted((a, b) => modulus(a.at) - modulus(b.at));
  }

  #draw() {
    const taken = [];
    const spots = this.#inwardFirst().map((node) => {
      const scale = 1 - modulus(node.at) ** 2;
      const [x, y] = node.at.map((value) => value * this.#radius);
      const r = Math.max(node.size * scale * Math.min(this.#radius / 260, 1), 1.2);
      for (const [name, value] of Object.entries({ cx: x, cy: y, r })) node.dot.setAttribute(name, value);
      node.line?.setAttribute("d", geodesic(node.parent.at, node.at, this.#radius));
      node.line?.setAttribute("stroke-width", 0.5 + 1.5 * scale);
      if (scale > 0.5) taken.push({ left: x - r, right: x + r, top: y - r, bottom: y + r });
      return { node, scale, x, y, r };
    });
    for (const spot of spots) this.#label(spot, taken);
  }

  /** Puts a node's name on the first free side of it, or hides it. */
  #label({ node, scale, x, y, r }, taken) {
    const size = 9.5 + 4.5 * scale;
    const [wide, high] = [(node.width * size) / 2 + 4, size / 2 + 2.5];
    const [outX, outY] = [Math.sign(x) || 1, Math.sign(y) || 1];
    const sides = [
      [x, y + outY * (r + high + 0.1)],
      [x + outX * (r + wide + 0.1), y],
      [x, y - outY * (r + high + 0.1)],
      [x - outX * (r + wide + 0.1), y],
    ];
    const free = sides
      .map(([cx, cy]) => ({ cx, cy, left: cx - wide, right: cx + wide, top: cy - high, bottom: cy + high }))
      .find(
        (box) => scale > 0.24 && Math.abs(box.cx) + wide < this.#radius && !taken.some((other) => overlaps(box, other)),
      );
    node.label.setAttribute("display", free ? "inline" : "none");
    if (!free) return;
    taken.push(free);
    for (const [name, value] of Object.entries({ x: free.cx, y: free.cy, "font-size": size }))
      node.label.setAttribute(name, value);
  }

  #pointAt(event) {
    const { left, top, width } = this.#svg.getBoundingClientRect();
    const z = [event.clientX - left, event.clientY - top].map((value) => (value - width / 2) / this.#radius);
    return z.map((value) => value / Math.max(modulus(z) / 0.92, 1));
  }

  #grab(event) {
    if (event.button !== 0) return;
    const places = this.#nodes.map(({ at }) => at);
    this.#drag = { from: this.#pointAt(event), places, node: this.#nodes[event.target.dataset.node], event };
    this.#svg.setPointerCapture(event.pointerId);
  }

  #pull(event) {
    if (!this.#svg.hasPointerCapture(event.pointerId)) return;
    const { from, places, event: first } = this.#drag;
    if (this.#drag.node && Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) < 5) return;
    this.#drag.node = null;
    const to = this.#pointAt(event);
    this.#move((node, i) => translate(to, translate(negate(from), places[i] ?? node.at)));
  }

  #release(event) {
    if (this.#svg.hasPointerCapture(event.pointerId) && this.#drag.node) go(entityRoute(this.#drag.node.id));
  }

  #press(event) {
    if (event.altKey || event.metaKey) return;
    if (event.key in arrows) this.#move(({ at }) => translate(arrows[event.key], at));
    else if (event.key === "Home") this.#goHome();
    else if (event.key === "Enter") go(entityRoute(this.#inwardFirst()[0].id));
    else return;
    event.preventDefault();
  }
}
