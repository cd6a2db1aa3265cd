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

function arrange({ facts, starts, ends }, rankdir) {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ rankdir, nodesep: 16, edgesep: 14, ranksep: rankdir === "LR" ? 56 : 44, marginx: 6, marginy: 8 });
  const depths = depthsOf(facts, starts, ends);
  const ids = [...depths.keys()];
  const node = (id, label) => {
    const name = `n${ids.indexOf(id)}`; // an id could clash with the library's own keys
    const text = shorten(label, rankdir === "LR" ? 30 : 20);
    graph.setNode(name, { id, label, text, width: Math.max(textWidth(text, 14, 600) + 28, 44), height: 36 });
    return name;
  };
  for (const [i, fact] of facts.entries()) {
    const pair = [node(fact.head, fact.head_label ?? fact.head), node(fact.tail, fact.tail_label ?? fact.tail)];
    const backwards = depths.get(fact.head) > depths.get(fact.tail);
    const edge = { fact, backwards, width: textWidth(caption(fact), 12) + 12, height: 20, labelpos: "c" };
    graph.setEdge(...(backwards ? pair.reverse() : pair), edge, `e${i}`);
  }
  layout(graph);
  return graph;
}

/** Joins the layout's points by curves that leave and meet each one along the direction of the layers. */
function curve(graph, { v, w, name }) {
  const edge = graph.edge(v, w, name);
  const across = graph.graph().rankdir === "LR";
  const [along, size] = across ? ["x", "width"] : ["y", "height"];
  const side = (node, toward, gap) => {
    const other = across ? "y" : "x";
    const room = across ? 8 : node.width / 2 - 16;
    const shift = Math.max(-room, Math.min(room, (toward[other] - node[other]) / 4));
    return {
      [along]: node[along] + Math.sign(toward[along] - node[along]) * (node[size] / 2 + gap),
      [other]: node[other] + shift,
    };
  };
  const inner = edge.points.slice(1, -1);
  const points =
    v === w ? [...edge.points] : [side(graph.node(v), inner[0], 2), ...inner, side(graph.node(w), inner.at(-1), 2)];
  if (edge.backwards) points.reverse();
  const bend = (to, i) => {
    const from = points[i];
    const mid = (from[along] + to[along]) / 2;
    return across
      ? `C${mid},${from.y} ${mid},${to.y} ${to.x},${to.y}`
      : `C${from.x},${mid} ${to.x},${mid} ${to.x},${to.y}`;
  };
  const [before, tip] = points.slice(-2);
  const turn = (tip[along] > before[along] ? 0 : 180) + (across ? 0 : 90);
  return [
    svg("path", { class: "line", d: `M${points[0].x},${points[0].y}${points.slice(1).map(bend).join("")}` }),
    svg("path", { class: "tip", d: "M1,0L-8,-4.5V4.5Z", transform: `translate(${tip.x},${tip.y}) rotate(${turn})` }),
  ];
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
    .sort((a, b) => litFacts.has(factKey(graph.edge(a).fact)) - litFacts.has(factKey(graph.edge(b).fact)));
  const drawEdge = (key) => {
    const edge = graph.edge(key);
    const { fact } = edge;
    const flags = { edge: true, inferred: fact.inferred, missing: fact.missing, faint: !litFacts.has(factKey(fact)) };
    return svg("g", { class: classes(flags) }, curve(graph, key), box(edge, caption(fact), fact.relation));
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
  const { width, height } = graph.graph();
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "--width": `${width}px`, role: "group", "aria-label": "The trail as a graph" },
    edges.map(drawEdge),
    graph.nodes().map(drawNode),
  );
}

/** Draws facts that lead from the ids in starts to those in ends. All but the lit ones are faint. */
export function trailFigure({ facts, starts, ends, lit = facts }) {
  const picture = { facts: distinct(facts), starts: [...starts, "photo:"], ends, lit };
  const figure = h("div", { class: "trail" });
  return fitted(figure, (width) => {
    const across = arrange(picture, "LR");
    put(figure, draw(across.graph().width * 0.8 <= width ? across : arrange(picture, "TB"), picture));
  });
}
