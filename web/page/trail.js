// Draws facts as a layered graph. An arrow points from a fact's head to its tail, whichever way it was walked.

import { entityRoute, fitted, h, percent, put, shorten, shortRelation, svg, textWidth } from "./dom.js";
import { Graph, layout } from "./lib/dagre.esm.js";

export const factKey = (fact) => JSON.stringify([fact.head, fact.relation, fact.tail]);

export const distinct = (facts) => [...new Map(facts.map((fact) => [factKey(fact), fact])).values()];

const isEntity = (id) => id !== "?" && !id.startsWith("photo:");

/** Numbers the entities by how many facts lie between them and the start, so that the drawing reads in walking order. */
function depthsOf(facts, starts, ends) {
  const depths = new Map(starts.map((id) => [id, 0]));
  const spread = () => {
    for (const [id, depth] of depths) {
      if (ends.includes(id) && depth > 0) continue;
      for (const { head, tail } of facts) {
        const other = head === id ? tail : tail === id ? head : id;
        if (!depths.has(other)) depths.set(other, depth + 1);
      }
    }
  };
  spread();
  for (const id of facts.flatMap((fact) => [fact.head, fact.tail])) {
    if (!depths.has(id)) depths.set(id, 0) && spread();
  }
  for (const id of ends) if (!starts.includes(id)) depths.set(id, depths.get(id) + facts.length);
  return depths;
}

function caption(fact) {
  const relation = shortRelation(fact.relation_label ?? fact.relation);
  return fact.inferred ? `${relation} · ${percent(fact.probability ?? 0)}` : relation;
}

function arrange({ facts, starts, ends }, rankdir, ranksep) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir, nodesep: 16, edgesep: 14, ranksep, marginx: 6, marginy: 8 });
  const depths = depthsOf(facts, starts, ends);
  const ids = [...depths.keys()];
  const node = (id, label) => {
    const name = `n${ids.indexOf(id)}`; // an id could clash with the library's own keys
    const text = shorten(label, rankdir === "LR" ? 30 : 20);
    graph.setNode(name, { id, label, text, width: Math.max(textWidth(text, 14, 600) + 28, 44), height: 36 });
    return name;
  };
  for (const [i, fact] of facts.toReversed().entries()) {
    // the layout puts the last first
    const pair = [node(fact.head, fact.head_label ?? fact.head), node(fact.tail, fact.tail_label ?? fact.tail)];
    const backwards = depths.get(fact.head) > depths.get(fact.tail);
    const edge = { fact, backwards, width: textWidth(caption(fact), 12) + 12, height: 20, labelpos: "c" };
    graph.setEdge(...(backwards ? pair.reverse() : pair), edge, `e${i}`);
  }
  layout(graph);
  return graph;
}

/** The points that an edge passes from one node to another, with its label and its ends made straight. */
function waypoints(edge, from, to, across) {
  const [along, aside, size] = across ? ["x", "y", "width"] : ["y", "x", "height"];
  const way = Math.sign(to[along] - from[along]);
  const ahead = (point, distance) => ({ ...point, [along]: point[along] + way * distance });
  const port = (node, toward, sign) => {
    const room = across ? 9 : node.width / 2 - 16;
    const shift = Math.max(-room, Math.min(room, (toward[aside] - node[aside]) / 5));
    return ahead({ [along]: node[along], [aside]: node[aside] + shift }, sign * (node[size] / 2 + 2));
  };
  const inner = edge.points.slice(1, -1);
  const [first, last] = [port(from, inner[0], 1), port(to, inner.at(-1), -1)];
  const isLabel = (point) => Math.abs(point[along] - edge[along]) < 1;
  const passed = inner.flatMap((p) => (isLabel(p) ? [ahead(p, -edge[size] / 2), ahead(p, edge[size] / 2)] : [p]));
  return edge.backwards
    ? [first, ahead(first, 8), ...passed, last].reverse()
    : [first, ...passed, ahead(last, -8), last];
}

function arrow(path, tip, turn) {
  return [
    svg("path", { class: "line", d: path }),
    svg("path", { class: "tip", d: "M1,0L-8,-4.5V4.5Z", transform: `translate(${tip.x},${tip.y}) rotate(${turn})` }),
  ];
}

/** Joins the waypoints by curves that leave and meet each one along the direction of the layers. */
function curve(edge, from, to, across) {
  const points = waypoints(edge, from, to, across);
  const bend = ({ x, y }, i) => {
    const before = points[i];
    const [midX, midY] = [(before.x + x) / 2, (before.y + y) / 2];
    return across ? `C${midX},${before.y} ${midX},${y} ${x},${y}` : `C${before.x},${midY} ${x},${midY} ${x},${y}`;
  };
  const [before, tip] = points.slice(-2);
  const turn = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return arrow(`M${points[0].x},${points[0].y}${points.slice(1).map(bend).join("")}`, tip, turn);
}

/** A fact that joins an entity to itself hangs below it. */
function loop({ x, y }) {
  return arrow(`M${x - 10},${y + 19}c-14,30 20,30 20,8v-7`, { x: x + 10, y: y + 20 }, -90);
}

function box({ x, y, width, height }, text, title) {
  return [
    svg("title", {}, title),
    svg("rect", { x: x - width / 2, y: y - height / 2, width, height, rx: height / 2 }),
    svg("text", { x, y }, text),
  ];
}

const classes = (flags) =>
  Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");

function draw(graph, { starts, ends, lit }) {
  const litFacts = new Set(lit.map(factKey));
  const litIDs = new Set(lit.flatMap((fact) => [fact.head, fact.tail]));
  const edges = graph
    .edges()
    .reverse()
    .sort((a, b) => litFacts.has(factKey(graph.edge(a).fact)) - litFacts.has(factKey(graph.edge(b).fact)));
  const drawEdge = (key) => {
    const edge = graph.edge(key);
    const { fact } = edge;
    const flags = { edge: true, inferred: fact.inferred, missing: fact.missing, faint: !litFacts.has(factKey(fact)) };
    const [from, to] = [graph.node(key.v), graph.node(key.w)];
    const line = from === to ? loop(from) : curve(edge, from, to, graph.graph().rankdir === "LR");
    const place = from === to ? { ...edge, x: from.x, y: from.y + 54 } : edge;
    return svg("g", { class: classes(flags) }, line, box(place, caption(fact), fact.relation));
  };
  const drawNode = (name) => {
    const node = graph.node(name);
    const { id } = node;
    const flags = {
      node: true,
      start: starts.includes(id),
      end: ends.includes(id),
      missing: id === "?",
      faint: !litIDs.has(id),
    };
    const link = isEntity(id) && { href: entityRoute(id), "aria-label": node.label };
    return svg(link ? "a" : "g", { class: classes(flags), ...link }, box(node, node.text, node.label));
  };
  const { width } = graph.graph();
  const loops = edges.filter(({ v, w }) => v === w).map(({ v }) => graph.node(v).y + 68);
  const height = Math.max(graph.graph().height, ...loops);
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "--width": `${width}px`, role: "group", "aria-label": "The trail as a graph" },
    edges.map(drawEdge),
    graph
      .nodes()
      .sort((a, b) => graph.node(a).rank - graph.node(b).rank)
      .map(drawNode),
  );
}

/** Draws facts that lead from the ids in starts to those in ends. All but the lit ones are faint. */
export function trailFigure({ facts, starts, ends, lit = facts }) {
  const picture = { facts: distinct(facts), starts: [...starts, "photo:"], ends, lit };
  const figure = h("div", { class: "trail" });
  return fitted(figure, (width) => {
    let graph = arrange(picture, "LR", 140);
    if (graph.graph().width > width) graph = arrange(picture, "LR", 64);
    if (graph.graph().width * 0.8 > width) graph = arrange(picture, "TB", 64);
    put(figure, draw(graph, picture));
  });
}
