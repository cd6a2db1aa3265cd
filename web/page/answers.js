// Shows answers beside the trails of the chosen one, or why there are none.

import { chips, choice, count, entityLink, h, meter, notice, percent, put, sentence, shortRelation } from "./dom.js";
import { distinct, trailFigure } from "./trail.js";

/** So many answers share a drawing, unless it would have more than mostFacts. */
const perDrawing = 6;
const mostFacts = 10;

function factLine(fact) {
  return h(
    "li",
    {},
    h("bdi", {}, fact.head_label ?? fact.head),
    " ",
    h("span", { class: "relation", title: fact.relation }, shortRelation(fact.relation_label ?? fact.relation)),
    " ",
    h("bdi", {}, fact.tail_label ?? fact.tail),
    fact.inferred && h("span", { class: "tag inferred" }, `inferred, ${percent(fact.probability)}`),
    fact.scene && h("span", { class: "tag" }, "in the photo"),
  );
}

const factList = (title, facts) => h("div", { class: "facts" }, h("h3", {}, title), h("ol", {}, facts.map(factLine)));

/** A computed answer rests on all its trails together. Any other has each as a reason of its own. */
function trailLists({ trails, operation }) {
  if (operation) return factList("Computed from", distinct(trails.flatMap((trail) => trail.facts ?? [])));
  const title = (trail, i) => (trails.length > 1 ? `Trail ${i + 1} · weight ${percent(trail.weight)}` : "Trail");
  return trails.map((trail, i) => factList(title(trail, i), trail.facts ?? []));
}

function answerButton(answer) {
  return h(
    "button",
    { type: "button", class: "answer" },
    h("bdi", {}, answer.label),
    h("span", { class: "probability" }, percent(answer.probability)),
    meter(answer.probability),
    answer.operation && h("span", { class: "tag" }, answer.operation),
  );
}

/** guess, if given, returns the fact that an answer would add to the graph. */
export function answersCard({ answers, linked, total = answers.length }, noun, guess = () => []) {
  const factsOf = (answer) => [...answer.trails.flatMap((trail) => trail.facts ?? []), guess(answer)].flat();
  const evidence = h("div", { class: "evidence" });
  const buttons = choice(answers.map(answerButton), (chosen) => {
    const answer = answers[chosen];
    const fellows = answers.slice(chosen - (chosen % perDrawing)).slice(0, perDrawing);
    const drawn = distinct(fellows.flatMap(factsOf)).length <= mostFacts ? fellows : [answer];
    const picture = {
      facts: drawn.flatMap(factsOf),
      lit: factsOf(answer),
      starts: linked.map(({ id }) => id),
      ends: drawn.map(({ id }) => id).filter(Boolean),
    };
    put(
      evidence,
      picture.facts.length > 0 && trailFigure(picture),
      h("div", { class: "trails" }, trailLists(answer), answer.note && h("p", { class: "muted" }, answer.note)),
    );
  });
  const heading = total > answers.length ? `${answers.length} of ${count(total, noun)}` : count(total, noun);
  return h("section", { class: "card answers" }, h("div", { class: "list" }, h("h2", {}, heading), buttons), evidence);
}

/** Says why there is no answer, and draws how far the trail got. suggestions, if any, replace the reason's own list. */
export function declined(result, suggestions, ...advice) {
  const facts = result.missing && [...(result.reached ?? []), { ...result.missing, missing: true }];
  return notice(
    "declined",
    "No answer",
    sentence(suggestions ? result.reason.replace(/; near .*/s, "; these are near") : result.reason),
    suggestions,
    facts && trailFigure({ facts, starts: result.linked.map(({ id }) => id), ends: ["?"] }),
    advice,
  );
}

export const entityChips = (entities) => chips(entities.map((entity) => entityLink(entity, { class: "chip" })));

export const untrained = (model, purpose) =>
  notice(
    "",
    `No model to ${purpose} yet`,
    sentence(`run \`hoptrail train ${model}\`; the server picks it up by itself`),
  );
