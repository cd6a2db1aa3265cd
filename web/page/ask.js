// The view for questions.

import { answersCard, declined, entityChips, untrained } from "./answers.js";
import { get, post, Region } from "./api.js";
import { stageAttention } from "./attention.js";
import { Combobox } from "./combobox.js";
import { announce, chips, go, h, route } from "./dom.js";
import { PhotoPicker } from "./photo.js";

const placeholder = "Ask about anything in the graph";

/** A field that completes names. Of several entities with one name, it remembers which was chosen. */
function questionField() {
  let typed = "";
  let meant = null;
  const complete = async (q, signal) => {
    if (field.input.selectionEnd < q.length) return [];
    const completion = await get("complete", { q, limit: 6 }, signal);
    typed = completion.typed;
    const finished = completion.matches.length === 1 && typed.startsWith(completion.matches[0].label);
    return finished ? [] : completion.matches;
  };
  const field = new Combobox({ "aria-label": "Question", placeholder, required: true }, complete, (match, matches) => {
    const { value } = field.input;
    field.input.value =
      (value.endsWith(typed) ? value.slice(0, -typed.length) : value.replace(/\S*$/, "")) + match.label;
    if (matches.some((other) => other !== match && other.label === match.label)) meant = match;
  });
  field.topic = () => (meant && field.input.value.includes(meant.label) ? meant.id : null);
  return field;
}

async function answer(query, schema, photo, signal) {
  const infer = query.has("infer");
  const request = { question: query.get("q"), topics: query.getAll("topic"), infer, top: 50, explain: true };
  const result = await post("ask", { ...request, scene: await photo.scene }, signal);
  announce(result.reason ?? result.answers.map(({ label }) => label).join(", "));
  if (!result.reason) {
    return [answersCard(result, "answer"), result.attention?.stages?.length > 0 && stageAttention(result.attention)];
  }
  const inferable = result.cause === "missing_fact" && !infer && (await schema).can_predict;
  return declined(
    result,
    result.suggestions && entityChips(result.suggestions),
    inferable && h("a", { class: "button", href: route("ask", [...query, ["infer", 1]]) }, "Infer the missing fact"),
  );
}

async function exampleChips(schema, signal) {
  if (!(await schema).can_ask) return untrained("qa", "answer questions");
  const { questions } = await get("examples", { limit: 6 }, signal);
  return chips(questions.map((q) => h("a", { class: "chip", href: route("ask", { q }) }, q)));
}

export function askView() {
  const element = h("div", { class: "view ask" });
  const field = questionField();
  const examples = new Region("examples");
  const results = new Region("stack");
  const infer = h("input", { type: "checkbox", onchange: () => field.input.value.trim() && form.requestSubmit() });
  const inferLabel = h("label", { class: "option", hidden: true }, infer, "Infer a fact that the graph lacks");
  const photo = new PhotoPicker(element, (present) => {
    field.input.placeholder = present ? "Ask about the people: the person on the left…" : placeholder;
    element.classList.toggle("with-photo", present);
    results.show();
    field.input.focus();
  });
  const submit = (event) => {
    event.preventDefault();
    const topic = field.topic();
    go(route("ask", { q: field.input.value, ...(topic && { topic }), ...(infer.checked && { infer: 1 }) }));
  };
  const form = h(
    "form",
    { onsubmit: submit },
    h("div", { class: "bar" }, field.element, photo.controls, h("button", { class: "primary", type: "submit" }, "Ask")),
    inferLabel,
  );
  element.append(
    h(
      "header",
      { class: "hero" },
      h("h1", {}, "Ask the graph"),
      h("p", {}, "Every answer comes with the trail of facts behind it."),
    ),
    form,
    examples.element,
    photo.element,
    results.element,
  );

  function show(query, schema) {
    const asked = query.has("q");
    element.classList.toggle("asked", asked);
    field.input.value = query.get("q") ?? "";
    infer.checked = query.has("infer");
    schema.then(
      ({ can_predict }) => inferLabel.toggleAttribute("hidden", !can_predict),
      () => {},
    );
    if (asked) {
      examples.show();
      const echo = h("p", { class: "echo" }, query.get("q")); // a phone's field cannot show it all
      results.load(async (signal) => [echo, await answer(query, schema, photo, signal)]);
    } else {
      results.show();
      examples.load((signal) => exampleChips(get("schema", { limit: 1 }, signal), signal));
    }
    if ((document.activeElement === document.body && matchMedia("(pointer: fine)").matches) || !asked)
      field.input.focus({ preventScroll: true });
  }
  return { element, show };
}
