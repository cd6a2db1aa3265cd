// The view of one entity: its neighbourhood, its facts, and the facts that it seems to lack.

import { entityChips, untrained } from "./answers.js";
import { get, Region } from "./api.js";
import { Combobox, searchEntities } from "./combobox.js";
import { Disc } from "./disc.js";
import { announce, chips, count, entityLink, entityRoute, go, h, meter, percent, route, shortRelation } from "./dom.js";

const firstPage = 12;

function stepName({ relation, incoming }) {
  const name = shortRelation(relation.label);
  const title = incoming
    ? `These have the relation ${relation.id} to it`
    : `It has the relation ${relation.id} to these`;
  return h("span", { class: "relation", title }, incoming ? `← ${name}` : `${name} →`);
}

const predictRoute = (id, { relation, incoming }) =>
  route("predict", { [incoming ? "tail" : "head"]: id, relation: relation.id });

/** The entities that are listed, and a button that brings the next ones. */
function members(id, group, offset) {
  const listed = offset + group.entities.length;
  const links = group.entities.map((entity) => entityLink(entity, { class: "chip" }));
  if (listed >= group.total) return links;
  const rest = new Region("inline");
  const load = async (signal) => {
    const page = await get(
      "neighbours",
      { entity: id, relation: group.relation.id, offset: listed, limit: 100 },
      signal,
    );
    const next = page.groups.find(({ incoming }) => incoming === group.incoming);
    return next && members(id, next, listed);
  };
  const more = async () => {
    await rest.load(load);
    rest.element.querySelector("a, button")?.focus();
  };
  rest.show(
    h(
      "button",
      { type: "button", class: "chip", onclick: more },
      `${(group.total - listed).toLocaleString("en")} more`,
    ),
  );
  return [links, rest.element];
}

function factsCard(entity, canPredict) {
  const group = (g) =>
    h(
      "div",
      { class: "group" },
      h("h3", {}, stepName(g)),
      chips(
        members(entity.id, g, 0),
        canPredict &&
          h(
            "a",
            {
              class: "chip more",
              href: predictRoute(entity.id, g),
              title: "Predict more",
              "aria-label": `Predict more for ${g.relation.label}`,
            },
            "+",
          ),
      ),
    );
  const about = [
    entity.id !== entity.label && entity.id,
    count(entity.facts, "fact"),
    entity.aliases && `also ${entity.aliases.join(", ")}`,
  ];
  return h(
    "section",
    { class: "card entity" },
    h("h2", {}, h("bdi", {}, entity.label)),
    h("p", { class: "muted" }, about.filter(Boolean).join(" · ")),
    h("div", { class: "groups" }, entity.groups.map(group)),
  );
}

function gapsCard(id, gaps) {
  const guess = (answer) =>
    h(
      "li",
      {},
      entityLink(answer),
      h("span", { class: "probability" }, percent(answer.probability)),
      meter(answer.probability),
    );
  const group = (gap) =>
    h(
      "div",
      { class: "group" },
      h("h3", {}, stepName(gap), h("a", { href: predictRoute(id, gap) }, "Show trails")),
      h("small", {}, `${percent(gap.share)} of similar entities have this`),
      h("ol", {}, gap.answers.map(guess)),
    );
  const hint =
    gaps.length > 0
      ? "Guesses, each given that such a fact exists."
      : "Nothing: it has the relations that similar entities have.";
  return h(
    "section",
    { class: "card gaps" },
    h("h2", {}, "Possibly missing"),
    h("p", { class: "muted" }, hint),
    h("div", { class: "guesses" }, gaps.map(group)),
  );
}

export function exploreView() {
  const attributes = { "aria-label": "Entity", placeholder: "Find an entity by name or id", required: true };
  const field = new Combobox(attributes, searchEntities, (match) => go(entityRoute(match.id)));
  const submit = (event) => {
    event.preventDefault();
    go(entityRoute(field.input.value));
  };
  const disc = new Disc();
  const facts = new Region();
  const gaps = new Region();
  const element = h(
    "div",
    { class: "view explore" },
    h("h1", { class: "unseen" }, "Explore"),
    h(
      "form",
      { class: "bar", onsubmit: submit },
      field.element,
      h("button", { class: "primary", type: "submit" }, "Go"),
    ),
    h("div", { class: "columns" }, disc.element, facts.element),
    gaps.element,
  );

  async function showEntity(name, schema, signal) {
    const [entity, { tree }, { can_predict }] = await Promise.all([
      get("neighbours", { entity: name, limit: firstPage }, signal),
      get("neighbourhood", { entity: name, limit: 180 }, signal),
      schema.catch(() => ({})),
    ]);
    disc.show(tree);
    announce(`${entity.label}, ${count(entity.facts, "fact")}`);
    if (can_predict)
      gaps.load(async (signal) => gapsCard(entity.id, (await get("gaps", { entity: entity.id }, signal)).gaps));
    else gaps.show(untrained("link", "predict missing facts"));
    return factsCard(entity, can_predict);
  }

  /** A name that is no entity's gets the nearest ones. With no name, the best-connected entity is shown. */
  async function find(name, schema, signal) {
    const matches = await searchEntities(name, signal);
    const named = matches.filter(({ id, label }) => id === name || label.toLowerCase() === name.toLowerCase());
    const meant =
      named.find(({ id }) => id === name) ??
      (named.length === 1 ? named[0] : (!name || matches.length === 1) && matches[0]);
    if (meant) return showEntity(meant.id, schema, signal);
    disc.element.hidden = true;
    gaps.show();
    const title = matches.length > 0 ? "Which entity do you mean?" : "No entity has a name like that";
    return h("div", { class: "notice" }, h("strong", {}, title), entityChips(matches));
  }

  function show(query, schema) {
    field.input.value = "";
    facts.load((signal) => find(query.get("entity") ?? "", schema, signal));
  }
  return { element, show };
}
