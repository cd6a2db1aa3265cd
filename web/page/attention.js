// Shows what the two networks attended to.

import { choice, count, h, meter, percent, put, shortRelation } from "./dom.js";

const panel = (title, hint, ...children) =>
  h(
    "details",
    { class: "card attention", open: true },
    h("summary", {}, h("h2", {}, title), h("span", { class: "muted" }, hint)),
    children,
  );

function heatmap({ phrases, readings }, weights) {
  const mostReadings = 6;
  const rows = weights.slice(0, mostReadings);
  const highest = Math.max(...rows.flat());
  const cell = (weight) => h("td", { "--heat": weight / highest }, percent(weight));
  return h(
    "table",
    {},
    h(
      "thead",
      {},
      h(
        "tr",
        {},
        h("th", { scope: "col" }, "Reading"),
        phrases.map((phrase) => h("th", { scope: "col" }, phrase)),
      ),
    ),
    h(
      "tbody",
      {},
      rows.map((row, i) => h("tr", {}, h("th", { scope: "row" }, readings[i]), row.map(cell))),
    ),
  );
}

export function stageAttention(attention) {
  const table = h("div", { class: "heatmap", tabindex: 0, role: "group", "aria-label": "Attention weights" });
  const button = (stage, i) =>
    h("button", { type: "button" }, `Stage ${i + 1} `, h("small", {}, `curvature ${stage.curvature.toFixed(2)}`));
  const stages = choice(attention.stages.map(button), (i) =>
    put(table, heatmap(attention, attention.stages[i].weights)),
  );
  return panel(
    "Attention",
    "how much each candidate path heeded each phrase",
    h("div", { class: "switch" }, stages),
    table,
  );
}

function slot({ weight, size, relations, entities, targets }) {
  const relation = (name) => (name.startsWith("^") ? `← ${shortRelation(name.slice(1))}` : `${shortRelation(name)} →`);
  return h(
    "li",
    {},
    h("span", { class: "relation" }, relations.map(relation).join(", ")),
    h("span", { class: "probability" }, percent(weight)),
    meter(weight),
    h("small", {}, entities.join(", "), targets ? `: ${targets.join(", ")}` : ` · ${count(size, "slot")}`),
  );
}

export function memoryAttention(layers) {
  const layer = ({ layer, share, slots }) =>
    h(
      "section",
      {},
      h("h3", {}, `Layer ${layer} · ${layer === 1 ? "facts" : "clusters"} · share ${percent(share)}`),
      slots.length > 0
        ? h("ul", {}, slots.map(slot))
        : h("p", { class: "muted" }, "Not read: a gate ended the descent above."),
    );
  return panel(
    "Memory",
    "what each layer attended to, from the top down",
    h("div", { class: "layers" }, layers.map(layer)),
  );
}
