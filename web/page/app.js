// Shows the view that the address names. Each view keeps its state in the address, so links and Back work.

import { get } from "./api.js";
import { askView } from "./ask.js";
import { count, put } from "./dom.js";
import { exploreView } from "./explore.js";
import { predictView } from "./predict.js";
import { trainingView } from "./training.js";

const views = new Map([
  ["ask", askView()],
  ["explore", exploreView()],
  ["predict", predictView()],
  ["training", trainingView()],
]);

function show() {
  const [, wanted, query] = location.hash.match(/^#?([^?]*)\??(.*)/);
  const name = views.has(wanted) ? wanted : "ask";
  const view = views.get(name);
  const main = document.querySelector("main");
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
    if (link.ariaCurrent) document.title = `${link.textContent} · hoptrail`;
  }
  // Asked for each time, as the server may have picked up another graph or model.
  const schema = get("schema", { limit: 10000 });
  schema.then(showSize, () => {});
  if (main.firstChild !== view.element) {
    put(main, view.element);
    scrollTo(0, 0);
  }
  view.show(new URLSearchParams(query), schema);
}

function showSize(schema) {
  document.getElementById("size").textContent = [
    count(schema.entities, "entity", "entities"),
    count(schema.total_relations, "relation"),
    count(schema.facts, "fact"),
  ].join(" · ");
}

addEventListener("hashchange", show);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target.matches("input, select")) return;
  event.preventDefault();
  document.querySelector("main [role=combobox]")?.focus();
});
show();
