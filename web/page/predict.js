// The view for completing a fact.

import { answersCard, declined, untrained } from "./answers.js";
import { get, post, Region } from "./api.js";
import { memoryAttention } from "./attention.js";
import { Combobox, searchEntities } from "./combobox.js";
import { announce, chips, go, h, put, route, shortRelation } from "./dom.js";

async function predict(end, name, relation, signal) {
  const result = await post("predict", { [end]: name, relation, top: 10, trails: 3, explain: true }, signal);
  announce(result.reason ?? result.answers.map(({ label }) => label).join(", "));
  if (result.reason) {
    const retry = ({ id, label }) => h("a", { class: "chip", href: route("predict", { [end]: id, relation }) }, label);
    return {
      cards: declined(result, result.linked.length === 0 && result.suggestions && chips(result.suggestions.map(retry))),
    };
  }
  const [given] = result.linked;
  const guess = (answer) => {
    const [head, tail] = end === "head" ? [given, answer] : [answer, given];
    return {
      head: head.id,
      head_label: head.label,
      relation: result.relation.id,
      relation_label: result.relation.label,
      tail: tail.id,
      tail_label: tail.label,
      inferred: true,
      probability: answer.probability,
    };
  };
  const caveat = h(
    "p",
    { class: "muted caveat" },
    "Known facts are left out. Each probability takes it as given that the graph is missing an answer.",
  );
  return {
    given,
    cards: [answersCard(result, "candidate", guess), caveat, result.memory && memoryAttention(result.memory)],
  };
}

function examples({ can_predict, relations }) {
  if (!can_predict) return untrained("link", "predict missing facts");
  const example = ({ id, label, example: fact }) =>
    h(
      "a",
      { class: "chip", href: route("predict", { head: fact.head, relation: id }) },
      h("bdi", {}, fact.head_label ?? fact.head),
      h("span", { class: "relation" }, ` ${shortRelation(label)} → `),
      "?",
    );
  return h("div", { class: "examples" }, chips(relations.slice(0, 6).map(example)));
}

export function predictView() {
  let chosen = null;
  const choose = (entity) => {
    chosen = entity;
    field.input.value = entity.label;
  };
  const field = new Combobox(
    { id: "predict-entity", placeholder: "Name or id", required: true },
    searchEntities,
    choose,
  );
  const relation = h("select", { required: true });
  const end = h(
    "select",
    {},
    h("option", { value: "head" }, "entity → ?"),
    h("option", { value: "tail" }, "? → entity"),
  );
  const results = new Region("stack");
  const submit = (event) => {
    event.preventDefault();
    const name = chosen?.label === field.input.value ? chosen.id : field.input.value;
    go(route("predict", { [end.value]: name, relation: relation.value }));
  };
  const element = h(
    "div",
    { class: "view predict" },
    h(
      "header",
      { class: "hero" },
      h("h1", {}, "Predict a missing fact"),
      h("p", {}, "Ranks what the graph does not say yet, and shows why."),
    ),
    h(
      "form",
      { class: "card query", onsubmit: submit },
      h("div", { class: "field" }, h("label", { for: "predict-entity" }, "Entity"), field.element),
      h("label", { class: "field" }, "Relation", relation),
      h("label", { class: "field" }, "Direction", end),
      h("button", { class: "primary", type: "submit" }, "Predict"),
    ),
    results.element,
  );

  function show(query, schema) {
    end.value = query.has("tail") ? "tail" : "head";
    const name = query.get(end.value);
    element.classList.toggle("asked", name !== null);
    if (name !== chosen?.id) field.input.value = name ?? "";
    results.load(async (signal) => {
      const known = await schema.catch(() => get("schema", { limit: 10000 }, signal));
      const sorted = known.relations.toSorted((a, b) => a.label.localeCompare(b.label));
      const option = ({ id, label }) => h("option", { value: id, selected: id === query.get("relation") }, label);
      put(relation, sorted.map(option));
      if (name === null) return examples(known);
      const { given, cards } = await predict(end.value, name, query.get("relation") ?? "", signal);
      if (given) choose(given);
      return cards;
    });
  }
  return { element, show };
}
