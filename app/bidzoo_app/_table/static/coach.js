// What the coach says: a hint during a game, and the review after it.

import { post } from "./api.js";
import { button, el, panel, percent, show, svg } from "./dom.js";

const ROWS_IN_SIGHT = 15;

const points = (share) => (100 * share).toFixed(1);

export function hintTable({ moves, margin, warning }) {
  const cell = (key, move) => {
    const top = moves.length > 1 && moves.every((other) => other === move || other[key] < move[key]);
    const bar = el("span.meter", { "--share": move[key] }, percent(move[key]));
    return el(`td.${top ? "top" : ""}`, {}, bar);
  };
  const row = (move) =>
    el("tr", {}, el("th", { scope: "row" }, move.label), cell("probability", move), cell("chance", move));
  const titles = ["Move", "Champion plays it", "Chance of winning"];
  const more = moves.length > ROWS_IN_SIGHT && el("p.note", {}, `Scroll for all ${moves.length} moves.`);
  const head = el("thead", {}, el("tr", {}, titles.map((text) => el("th", { scope: "col" }, text))));
  return [
    el("div.scroll", { tabindex: 0 }, el("table.hint", {}, head, el("tbody", {}, moves.map(row)))),
    more,
    el("p.note", {}, `From what you know, if champions play on. Noise: ±${points(margin)} points.`),
    warning && el("p.note", {}, warning),
  ];
}

// The reviews that this tab has had, so that one stays at hand on the way to the replay viewer.
const reviews = new Map();

/** The review of a seat's game. `goTo(turn)` shows a decision, by default in the replay viewer. */
export function reviewPanel(id, game, seat, signal, goTo) {
  goTo ??= (turn) => (location.hash = `replay/${id}/${new URLSearchParams({ turn, seat })}`);
  const body = el("div");
  const key = `${id} ${seat}`;
  const present = (review) => show(body, chart(review, goTo), costliest(review, goTo));
  const offer = () => show(body, button("Review the game", start, "primary"));
  const start = async () => {
    const bar = el("progress", { "aria-label": "The review's progress" });
    show(body, el("p.quiet", {}, "Playing each decision out…"), bar);
    while (!signal.aborted && body.isConnected) {
      const review = await post(`tables/${id}/review`, { seat }).catch((error) => {
        offer();
        throw error;
      });
      if (review.done === review.steps) {
        reviews.set(key, review);
        return present(review);
      }
      Object.assign(bar, { max: review.steps, value: review.done });
    }
  };
  if (game.no_coach) show(body, el("p.quiet", {}, game.no_coach));
  else if (reviews.has(key)) present(reviews.get(key));
  else offer();
  return panel("coach", "Coach", body);
}

function chart({ points: decisions, mistakes, result }, goTo) {
  const [left, right, top, bottom] = [46, 290, 12, 120];
  const chances = [...decisions.map(({ chance }) => chance), result];
  const x = (index) => left + ((right - left) * index) / Math.max(decisions.length, 1);
  const ceiling = [0.2, 0.5].find((limit) => Math.max(...chances) <= limit) ?? 1;
  const y = (chance) => bottom - ((bottom - top) * chance) / ceiling;
  const line = chances.map((chance, index) => `${x(index)},${y(chance)}`).join(" ");
  const level = (chance) => [
    svg("line", { x1: left, x2: right, y1: y(chance), y2: y(chance) }),
    svg("text", { x: left - 13, y: y(chance) + 3.5, "text-anchor": "end" }, percent(chance)),
  ];
  const dot = ({ turn, moment, played, chance }, index) => {
    const rank = mistakes.findIndex((mistake) => mistake.turn === turn) + 1;
    const [cx, cy] = [x(index), y(chance)];
    return svg(
      "g",
      { class: rank ? "dot costly" : "dot", onclick: () => goTo(turn) },
      svg("title", {}, `${moment}: ${played}, ${percent(chance)}`),
      svg("circle", { cx, cy, r: rank ? 7.5 : 2.5 }),
      rank > 0 && svg("text", { x: cx, y: cy + 3.5, "text-anchor": "middle" }, rank),
    );
  };
  // The numbered dots come last, so that they lie on top.
  const dots = decisions.map(dot).sort((a, b) => a.classList.length - b.classList.length);
  const label = `Chance of winning, move by move: ${chances.map(percent).join(", ")}`;
  return [
    el("h3", {}, "Chance of winning, move by move"),
    svg(
      "svg",
      { class: "chart", viewBox: "0 0 300 142", role: "img", "aria-label": label },
      [0, ceiling / 2, ceiling].map(level),
      svg("polygon", { points: `${left},${bottom} ${line} ${x(decisions.length)},${bottom}` }),
      svg("polyline", { points: line }),
      svg("text", { x: left, y: 139 }, "first move"),
      svg("text", { x: right, y: 139, "text-anchor": "end" }, "result"),
      dots,
    ),
  ];
}

function costliest({ mistakes }, goTo) {
  if (!mistakes.length) return el("p", {}, "The coach found no better move.");
  const entry = ({ turn, moment, played, better, cost, margin }, index) => {
    const doubt = cost < margin ? ", which may be noise" : "";
    const text = el(
      "span",
      {},
      el("small", {}, moment),
      el("span", {}, el("b", {}, better), ` was better than ${played}`),
      el("small", {}, `by ${points(cost)} ± ${points(margin)} points${doubt}`),
    );
    const attributes = { type: "button", title: "Show this decision", onclick: () => goTo(turn) };
    return el("li", {}, el("button", attributes, el("b.number", {}, index + 1), text));
  };
  return [el("h3", {}, "The costliest decisions"), el("ol.mistakes", {}, mistakes.map(entry))];
}
