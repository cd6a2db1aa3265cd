// The view of the models' learning curves.

import { untrained } from "./answers.js";
import { get, Region } from "./api.js";
import { count, fitted, h, put, svg } from "./dom.js";

const models = {
  qa: { title: "Question model", purpose: "answer questions" },
  link: { title: "Link model", purpose: "predict missing facts" },
};

const endings = {
  finished: "Ran all its steps",
  converged: "Ended when validation levelled off",
  budget: "Used its time budget",
  interrupted: "Interrupted",
};

const brief = (n) => n.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });

/** Round numbers that span the values. */
function ticks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / 4;
  const power = 10 ** Math.floor(Math.log10(rough));
  const gap = [1, 2, 5, 10].find((factor) => factor * power >= rough) * power;
  const first = Math.floor(low / gap);
  return Array.from({ length: Math.max(Math.ceil(high / gap) - first, 1) + 1 }, (_, i) => (first + i) * gap);
}

function plot(curve, measure, title, width) {
  const height = 170;
  const steps = ticks([0, ...curve.map((point) => point.step)]);
  const levels = ticks(curve.map((point) => point[measure]));
  const scale = (range, from, to) => (value) => from + ((value - range[0]) / (range.at(-1) - range[0])) * (to - from);
  const x = scale(steps, 42, width - 16);
  const y = scale(levels, height - 24, 8);
  const level = (value) => [
    svg("line", { x1: x(0), x2: width - 16, y1: y(value), y2: y(value) }),
    svg("text", { class: "level", x: 34, y: y(value) }, brief(value)),
  ];
  const dot = (point) =>
    svg(
      "circle",
      { cx: x(point.step), cy: y(point[measure]), r: 3 },
      svg("title", {}, `Step ${point.step}: ${point[measure].toFixed(3)}`),
    );
  const summary = `${title}: from ${brief(curve[0][measure])} to ${brief(curve.at(-1)[measure])}`;
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": summary },
    levels.map(level),
    steps.map((step) => svg("text", { x: x(step), y: height - 8 }, brief(step))),
    svg("polyline", { points: curve.map((point) => `${x(point.step)},${y(point[measure])}`).join(" ") }),
    curve.map(dot),
  );
}

function chart(curve, measure, title) {
  const holder = fitted(h("div"), (width) => put(holder, plot(curve, measure, title, width)));
  return h("figure", { class: `chart ${measure}` }, h("figcaption", {}, `${title} by step`), holder);
}

function runSection(run) {
  const about = [
    `${count(run.steps, "step")} in ${run.seconds.toFixed(1)} s`,
    count(run.examples, "example"),
    endings[run.stopped],
  ];
  return h(
    "section",
    { class: "run" },
    h(
      "div",
      {},
      h("h3", {}, run.name),
      run.curve?.length > 0 && h("p", { class: "best" }, run.best.toFixed(3), h("small", {}, "best validation score")),
      about.map((line) => h("p", { class: "muted" }, line)),
    ),
    run.curve?.length > 0 && [chart(run.curve, "score", "Validation score"), chart(run.curve, "loss", "Training loss")],
  );
}

function modelCard(name, training) {
  if (!training) return untrained(name, models[name].purpose);
  const absent = h("p", { class: "muted" }, "This model was trained elsewhere, so its curves are not here.");
  return h(
    "section",
    { class: "card" },
    h("h2", {}, models[name].title),
    training.runs.length > 0 ? training.runs.map(runSection) : absent,
  );
}

export function trainingView() {
  const cards = new Region("stack");
  const element = h("div", { class: "view training" }, h("h1", { class: "unseen" }, "Training"), cards.element);
  const load = async (signal) => {
    const { trainings } = await get("training", {}, signal);
    const trainingOf = (name) => trainings.find(({ model }) => model === name);
    return Object.keys(models).map((name) => modelCard(name, trainingOf(name)));
  };
  return { element, show: () => cards.load(load) };
}
